"""Learns the package registries from the clients in sealrun's own images, so that mirrors work unasked."""

import json
import time
from collections.abc import Iterable
from urllib.parse import urlsplit

from runner.config.atomic import write_whole
from runner.config.folders import cache_folder
from runner.config.host import HostSettings
from runner.engine.protocol import Engine, Job, NetworkPolicy, Progress
from runner.model import regex as re
from runner.model.keys import digest
from runner.model.limits import Limits
from runner.model.plan import ImageSpec

_LIFETIME = 7 * 24 * 3600
_ASK = (
    'failed=0; for script in /opt/sealrun/registries/*; do sh -e "$script" 2>/dev/null || failed=1; done; exit $failed'
)


def registries(engine: Engine, host: HostSettings, spec: ImageSpec, progress: Progress) -> tuple[str, ...]:
    """Each as `host:port`. Nothing of the repository's is present while they are learned."""
    from filelock import FileLock

    key = digest([tool.name for tool in spec.toolchains], dict(host.mirrors))
    record = cache_folder("registries") / f"{key}.json"
    with FileLock(record.with_suffix(".lock")):
        if record.exists() and time.time() - record.stat().st_mtime < _LIFETIME:
            return tuple(json.loads(record.read_text()))
        mirrors = _authorities(host.mirror_urls)
        image = engine.image(ImageSpec(spec.toolchains), progress)
        output = bytearray()
        job = Job(image, _ASK, env=host.mirrors, limits=Limits(timeout=120), network=NetworkPolicy(("*",), ("*",)))
        outcome = engine.run(job, output.extend)
        printed = re.findall(r"^https?://\S+$", output.decode(errors="replace"), re.MULTILINE)
        found = sorted(
            mirrors | _authorities(printed) | {_authority(each.host, each.port) for each in outcome.contacts}
        )
        if outcome.succeeded:
            write_whole(record, json.dumps(found))
        return tuple(found)


def _authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _authorities(urls: Iterable[str]) -> set[str]:
    parts = map(urlsplit, urls)
    return {
        _authority(url.hostname, url.port or (443 if url.scheme == "https" else 80)) for url in parts if url.hostname
    }

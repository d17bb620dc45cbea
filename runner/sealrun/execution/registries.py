"""Learns the package registries from the clients in sealrun's own images, so that mirrors work unasked."""

import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.config.host import HostSettings
from sealrun.engine.network_policy import Detour, NetworkPolicy
from sealrun.engine.protocol import Engine, Job, Progress
from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.model.limits import Limits
from sealrun.model.plan import ImageSpec
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.installers import SWITCH, installer_settings, language_of, part_of
from sealrun.tools.mirror_settings import mirror_files_script

# The ecosystems whose default registry the gate may answer for.
_DETOURED = {each.name: each for each in ECOSYSTEMS if each.detour_variable}
_VERSION = 2
_LIFETIME = 7 * 24 * 3600
# Lock files name the default registries even where a mirror is set, so each client is also asked without one.
_ASK_DEFAULTS = "".join(
    f'echo default {each.name} "$({command} 2>/dev/null)"\n' for each in ECOSYSTEMS for command in each.print_defaults
)
_RUN_IMAGES_SCRIPTS = (
    'failed=0; for script in /opt/sealrun/registries/*; do sh -e "$script" 2>/dev/null || failed=1; done; exit $failed'
)


@dataclass(frozen=True)
class Registries:
    """The package registries that an image's clients use."""

    # Each as `host:port`.
    hosts: tuple[str, ...]
    # The hosts that clients ask when they have no mirror, each with its ecosystem's name.
    defaults: Mapping[str, str]

    def detours(self, host: HostSettings) -> tuple[Detour, ...]:
        return tuple(
            Detour(name, _DETOURED[kind].detour_module, mirror)
            for name, kind in self.defaults.items()
            if kind in _DETOURED
            and (mirror := host.mirrors.get(_DETOURED[kind].detour_variable))
            and urlsplit(mirror).hostname not in self.defaults
        )


def known_defaults() -> tuple[str, ...]:
    """The default registries' hosts, of every image that has been asked on this machine."""
    found: set[str] = set()
    for record in cache_folder("registries").glob("*.json"):
        with suppress(OSError, ValueError):
            found.update(json.loads(record.read_text())[1])
    return tuple(sorted(found))


def registries(
    engine: Engine, host: HostSettings, spec: ImageSpec, progress: Progress, *, offline: bool = False
) -> Registries:
    """Nothing of the repository's is present while they are learned. Offline, they are as they were last learned."""
    from filelock import FileLock  # a cached run would pay about 20 ms for it

    from sealrun.config.load import load_user_config  # a fully cached run does without pydantic

    # A further version, or a part of one, asks the same hosts as the first.
    names = [tool.name for tool in spec.toolchains if language_of(tool.name) in ("", tool.name)]
    # With this switch, the scripts leave out the hosts that only a language's own installer would ask.
    switch = f"export {SWITCH}={installer_settings(load_user_config().installers).get(SWITCH, '')}\n"
    script = switch + mirror_files_script(host.mirrors) + _ASK_DEFAULTS + _RUN_IMAGES_SCRIPTS
    key = digest([name for name in names if not part_of(name)], dict(host.mirrors), script, _VERSION)
    record = cache_folder("registries") / f"{key}.json"
    with FileLock(record.with_suffix(".lock")):
        if record.exists() and (offline or time.time() - record.stat().st_mtime < _LIFETIME):
            hosts, defaults = json.loads(record.read_text())
            return Registries(tuple(hosts), defaults)
        if offline:
            return Registries(tuple(sorted(_authorities(host.mirror_urls))), {})
        image = engine.image(ImageSpec(spec.toolchains), progress)
        output = bytearray()
        job = Job(image, script, env=host.mirrors, limits=Limits(timeout=120), network=NetworkPolicy(("*",), ("*",)))
        outcome = engine.run(job, output.extend)
        text = output.decode(errors="replace")
        defaults = {
            name: kind
            for kind, urls in re.findall(r"(?m)^default (\w+) (.*)", text)
            for name in re.findall(r"https://([\w.-]+)", urls)
        }
        named = [
            *host.mirror_urls,
            *re.findall(r"(?m)^https?://\S+$", text),
        ]
        named += [f"https://{name}" for name, kind in defaults.items() if kind in _DETOURED]
        # A host that only a redirect led to may be shared with others, and must stay closed.
        asked = (each for each in outcome.contacts if each.outcome != "redirected")
        hosts = sorted(_authorities(named) | {_authority(each.host, each.port) for each in asked})
        if outcome.succeeded and hosts:
            write_atomically(record, json.dumps([hosts, defaults]))
        return Registries(tuple(hosts), defaults)


def _authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host.rstrip('.')}:{port}"


def _authorities(urls: Iterable[str]) -> set[str]:
    parts = map(urlsplit, urls)
    return {
        _authority(url.hostname, url.port or (443 if url.scheme == "https" else 80)) for url in parts if url.hostname
    }

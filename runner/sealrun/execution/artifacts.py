"""Keeps the files that a check declares, whether it passed or not."""

import hashlib

from sealrun.engine.protocol import Layer
from sealrun.evidence.masking import Masker
from sealrun.execution.context import Context
from sealrun.execution.result_parts import ResultParts
from sealrun.model import regex as re
from sealrun.model.limits import format_size
from sealrun.model.run import Artifact
from sealrun.model.text import listing


def keep_artifacts(context: Context, parts: ResultParts, layer: Layer | None, log_name: str) -> None:
    if layer is None:
        parts.notes.append("Its artifacts were lost with its workspace.")
        return
    limit = context.access.limits.artifact
    files = context.engine.read([layer], [f"repo/{pattern}" for pattern in parts.step.artifacts], limit)
    folder = f"artifacts/{log_name.removeprefix('logs/').removesuffix('.log')}"
    masker = Masker(secret.value for secret in context.access.secrets)
    kept = []
    for number, (name, content) in enumerate(files.contents.items(), 1):
        path, content = masker.text(name.removeprefix("repo/")), masker.feed(content) + masker.flush()
        # The name is sealrun's own, so that nothing from a container decides where a file goes.
        file = f"{folder}/{number}-{re.sub(r'[^A-Za-z0-9._-]+', '_', path.rpartition('/')[2])[-100:]}"
        (context.run_dir / folder).mkdir(parents=True, exist_ok=True)
        (context.run_dir / file).write_bytes(content)
        kept.append(Artifact(path, file, hashlib.sha256(content).hexdigest(), len(content)))
    parts.artifacts = tuple(kept)
    if dropped := listing([masker.text(name.removeprefix("repo/")) for name in files.over_limit]):
        parts.notes.append(
            f"Not kept, since they exceed the artifact limit of {format_size(limit)} or 2000 files: {dropped}."
        )

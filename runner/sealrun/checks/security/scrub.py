"""Takes the secrets that a scan found out of a run. Any check may have printed the line that holds one."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from sealrun.config.atomic import replacing
from sealrun.evidence.masking import MASK, Masker
from sealrun.evidence.seal import sha256_of
from sealrun.execution.cache.result_store import forget_results
from sealrun.model.reported_tests import CaseFile
from sealrun.model.run import Evidence, Finding, Result, Run
from sealrun.model.security import SecretPlace
from sealrun.source.archive import chunks_of
from sealrun.source.tree import MAX_READ, Tree

# Names by which the parts of a run are found again. None is filled from a file's content.
_KEPT = frozenset((
    "id", "project", "path", "file", "log", "directory", "rule", "sha256", "commit", "tree", "base", "parent",
    "base_judge_commit", "run_id", "run_dir", "repository", "scope", "image", "image_id", "key", "configuration",
    "base_tests_commit",
))  # fmt: skip


def secret_at(place: SecretPlace, tree: Tree) -> str:
    readable = place.path in tree and tree.entries[place.path].size <= MAX_READ
    content = tree.read(place.path) or b"" if readable else b""
    return os.fsdecode(content[place.offset : place.offset + place.length])


def places_in(results: Iterable[Result]) -> list[SecretPlace]:
    return [place for result in results if result.scan for place in result.scan.secrets]


def without_secrets(run: Run, tree: Tree, base_settings_tree: Tree | None) -> Run:
    twins = [each for each in run.checks if base_settings_tree and each.id.is_twin]
    run = Scrubber(places_in(each for each in run.checks if each not in twins), tree).scrub(run)
    return Scrubber(places_in(twins), base_settings_tree).scrub(run) if base_settings_tree else run


class Scrubber:
    def __init__(self, places: Iterable[SecretPlace], tree: Tree) -> None:
        secrets = {place: secret_at(place, tree) for place in places}
        self._masker = Masker(secrets.values())
        self._lines = {
            (place.path, place.line + below) for place, text in secrets.items() for below in range(text.count("\n") + 1)
        }
        self._logs: dict[str, tuple[str, int]] = {}

    def scrub(self, run: Run) -> Run:
        """Rewrites its logs, drops the cached results that hold a secret, and gives the run with its texts masked."""
        if not self._lines:
            return run
        run_dir = Path(run.run_dir)
        for path in sorted((run_dir / "logs").rglob("*")):
            if path.is_file():
                self._logs[path.relative_to(run_dir).as_posix()] = self._rewrite(path)
        forget_results(run.repository, self._holds_a_secret)
        scrubbed: Run = self._clean(run)
        return scrubbed

    def _holds_a_secret(self, path: Path) -> bool:
        masked = hashlib.sha256()
        for chunk in chunks_of(path):
            masked.update(self._masker.feed(chunk))
        masked.update(self._masker.flush())
        return masked.hexdigest() != sha256_of(path)

    def _rewrite(self, path: Path) -> tuple[str, int]:
        # A new file, since the old one may share its content with a cache.
        with replacing(path) as fresh, fresh.open("w+b") as file:
            file.writelines(map(self._masker.feed, chunks_of(path)))
            file.write(self._masker.flush())
            size = file.tell()
            file.seek(0)
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return sha256, size

    def _clean(self, value: Any) -> Any:
        if isinstance(value, Evidence):
            sha256, size = self._logs.get(value.log, (value.sha256, value.bytes))
            return replace(value, sha256=sha256, bytes=size)
        if isinstance(value, CaseFile):
            return replace(value, sha256=self._logs[value.file][0]) if value.file in self._logs else value
        if isinstance(value, Finding) and value.source:
            # Whole lines, since a quoted line may be cut in the middle of a secret.
            numbered = enumerate(value.source, value.source_start or 1)
            source = (MASK.decode() if (value.path, number) in self._lines else text for number, text in numbered)
            value = replace(value, source=tuple(source))
        if is_dataclass(value) and not isinstance(value, type):
            names = (each.name for each in fields(value) if each.init)
            return replace(value, **{name: self._field(name, getattr(value, name)) for name in names})
        if isinstance(value, Mapping):
            return {key: self._clean(each) for key, each in value.items()}
        if isinstance(value, tuple | list):
            return type(value)(map(self._clean, value))
        return self._masker.text(value) if isinstance(value, str) and not isinstance(value, Enum) else value

    def _field(self, name: str, value: Any) -> Any:
        return value if name in _KEPT and not is_dataclass(value) else self._clean(value)

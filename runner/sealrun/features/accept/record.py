"""The stored record of one criteria file: frozen proofs, revisions and attempts."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder, state_folder
from sealrun.model.acceptance import Fingerprint, Revision
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.keys import digest
from sealrun.model.text import to_json

FORMAT = 1
# Goes up when sealrun derives other commands or files for a proof from the same commit.
PLANNER = 3


@dataclass(frozen=True)
class FrozenProof:
    fingerprint: Fingerprint
    by: str
    when: str
    commit: str
    # The text of its smaller files, to show how they later differ.
    texts: Mapping[str, str] = field(default_factory=dict)
    # The value of PLANNER when it was frozen. The first records lack the field.
    planner: int = 1


@dataclass(frozen=True)
class CriterionAttempt:
    """One criterion in one attempt: its fingerprint's digest, and its checks or why it had none."""

    digest: str
    checks: tuple[str, ...] = ()
    refusal: str | None = None


@dataclass(frozen=True)
class Attempt:
    """One `accept` run. It is recorded before it starts, so that an interrupted one still replaces an earlier pass."""

    number: int
    when: str
    commit: str
    criteria: Mapping[str, CriterionAttempt]
    run_dir: str | None = None
    report_sha256: str | None = None
    passed: bool | None = None


@dataclass
class Record:
    criteria_file: str = ""
    frozen: dict[str, FrozenProof] = field(default_factory=dict)
    revisions: list[Revision] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)


def records_folder(repository: str) -> Path:
    return state_folder() / "acceptance" / digest(repository)


def load_record(file: Path) -> Record:
    if not file.exists():
        return Record()
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT:
            raise SealrunError(f"{file} was written by a newer sealrun", "Upgrade to read it.")
        if stored["checksum"] != digest(stored["record"]):
            raise ValueError
        return TypeAdapter(Record).validate_python(stored["record"])
    except (OSError, ValueError, KeyError, TypeError):
        raise SealrunError(
            f"the acceptance record {file} is damaged", "Restore it; or move it away, and freeze the criteria again."
        ) from None


@contextmanager
def edit_record(file: Path) -> Iterator[Record]:
    """Locks the record, and saves it atomically unless the block raises."""
    with FileLock(cache_folder("locks") / digest("acceptance", str(file))):
        record = load_record(file)
        yield record
        content = asdict(record)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, to_json({"format": FORMAT, "checksum": digest(content), "record": content}))
        except OSError as error:
            raise UsageError(f"cannot write {file}: {error.strerror}", "Pass --record a writable file.") from None

"""The file in a run's folder that lists one check's tests and their outcomes."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from sealrun.model.errors import SealrunError
from sealrun.model.reported_tests import Case, CaseFile, CaseOutcome

VERSION = 1


def write_cases(run_dir: Path, log_name: str, cases: Sequence[Case], runners: Sequence[str]) -> CaseFile:
    """The file goes beside the check's log."""
    name = f"{log_name.removesuffix('.log')}.tests.json"
    rows = [[each.id, each.outcome, each.name, each.path] for each in cases]
    content = json.dumps({"version": VERSION, "tests": rows}).encode()
    (run_dir / name).write_bytes(content)
    return CaseFile(name, hashlib.sha256(content).hexdigest(), tuple(runners))


def read_cases(run_dir: Path, stored: CaseFile) -> list[Case]:
    path = run_dir / stored.file
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != stored.sha256:
        raise SealrunError(f"the list of tests {stored.file} is missing or was changed", "Run it again.")
    rows = json.loads(content)["tests"]
    return [Case(test, CaseOutcome(outcome), name, file) for test, outcome, name, file in rows]

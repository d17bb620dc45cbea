"""What a commit changes, and what the gate said of it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.faults.checkout import git

SHAPES = ("only adds tests", "adds tests, and more", "edits tests", "touches no test file")
# On purpose not sealrun's own idea of a test file, which is under test.
_TEST_FILE = re.compile(r"(^|/)(tests?|spec|__tests__|testdata)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$")


@dataclass(frozen=True)
class Answer:
    repository: str
    commit: str
    shape: str
    seconds: float
    # `approval`, if only that is missing; another verdict; or `error`, if there was none.
    outcome: str
    reasons: list[str] = field(default_factory=list)
    # The names of what needs approval, by concern.
    concerns: dict[str, list[str]] = field(default_factory=dict)
    run_dir: str = ""


def shape_of(checkout: Path, commit: str) -> str:
    """A test file from which no line is removed counts as only added to."""
    rows = git(checkout, "diff", "--numstat", "--no-renames", "-z", f"{commit}^", commit).split("\0")[:-1]
    removed = {path: count for _, count, path in (row.split("\t", 2) for row in rows)}
    tests = [count for path, count in removed.items() if _TEST_FILE.search(path)]
    if not tests:
        return "touches no test file"
    if set(tests) != {"0"}:
        return "edits tests"
    return "only adds tests" if len(tests) == len(removed) else "adds tests, and more"


def read_report(report: dict[str, Any]) -> tuple[str, list[str], dict[str, list[str]], str]:
    concerns: dict[str, list[str]] = {}
    for item in report["for_review"]:
        if item["needs_approval"]:
            concerns.setdefault(item["concern"], []).append(item["name"])
    is_all_that_lacks = concerns and report["verdict"] == "incomplete" and len(report["reasons"]) == 1
    outcome = "approval" if is_all_that_lacks else report["verdict"]
    return outcome, report["reasons"], concerns, report["run_dir"]

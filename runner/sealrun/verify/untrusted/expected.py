"""What the base expects of a change. A run's folder keeps it, so that a replay and a merge need no run of the base."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from sealrun.execution.cache.decoding import decode
from sealrun.model.approval import ReviewItem
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB
from sealrun.model.plan import Kind
from sealrun.model.reported_tests import Case
from sealrun.model.run import Counts, Status

FILE = "expected.json"
VERSION = 1
_MOST_BYTES = 512 * MIB
Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Listing:
    """The tests of one check, in one run of the base."""

    # `error` means that the base could not be run, and `skipped` that a condition kept the check from running there.
    status: Status
    reason: str = ""
    # None if no runner wrote a report.
    cases: tuple[Case, ...] | None = None
    counts: Counts | None = None
    # A known runner left no report.
    lacks_report: bool = False
    # The ids that an earlier run of the same code spelled otherwise.
    unstable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Check:
    """What tells one check from another, even when its id changes."""

    id: str
    project: str
    kinds: tuple[Kind, ...]
    command: str
    directory: str = "."
    # For a step of CI: its job's family, its position there, and a hash of the variables that the job sets.
    job: str = ""
    position: str = ""
    variables: str = ""
    # The values of its matrix cell, if its job has several, and its toolchains' versions.
    cell: Pairs = ()
    toolchains: Pairs = ()
    tolerated_exits: tuple[int, ...] = ()
    # An action in CI runs it only for changes to certain paths.
    filtered: bool = False
    # For a check of the base that runs tests.
    listing: Listing | None = None


@dataclass(frozen=True)
class Expected:
    """All that the verdict on a change needs, beside its plan and its results."""

    # The commit that an approval must name. It is empty for uncommitted work.
    head: str
    # The base's required checks, where the change forked from it.
    checks: tuple[Check, ...] = ()
    # The command line chose some of the checks.
    narrowed: bool = False
    # The old and the new id of each test whose source only moved.
    moves: Pairs = ()
    # What the diff alone shows.
    items: tuple[ReviewItem, ...] = ()


def to_text(value: object) -> str:
    """As JSON. `asdict` would copy every test first."""

    def as_dict(each: Any) -> dict[str, Any]:
        return {field.name: getattr(each, field.name) for field in fields(each)}

    return json.dumps(value, default=as_dict, separators=(",", ":"))


def save_expected(folder: Path, expected: Expected) -> None:
    (folder / FILE).write_text(to_text({"version": VERSION, "expected": expected}))


def load_expected(folder: Path) -> Expected | None:
    """None for a run that was not held against a base."""
    if not (path := folder / FILE).exists():
        return None
    try:
        stored = json.loads(path.read_bytes()) if path.stat().st_size <= _MOST_BYTES else {}
        if stored["version"] > VERSION:
            raise SealrunError(f"{FILE} was written by a newer sealrun", "Upgrade to read it.")
        return decode(Expected, stored["expected"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise SealrunError(f"the run's {FILE} is damaged", "Run the checks again.") from None


def joined(parts: Iterable[Expected]) -> Expected:
    """Each shard has the lists for the checks that it ran. One that doubted a list has the better one."""
    first, *others = parts = list(parts)
    checks: dict[object, Check] = {}
    for check in (each for part in parts for each in part.checks):
        key = (check.job, check.position, check.cell) if check.job else check.id
        checks[key] = max(checks.get(key, check), check, key=_knowledge)
    moves = tuple(dict.fromkeys(each for part in parts for each in part.moves))
    # A shard leaves out an edit or a skip that it lists as a test's failure, and so does the whole.
    shared = set(first.items).intersection(*(each.items for each in others))
    return replace(
        first, checks=tuple(checks.values()), moves=moves, items=tuple(filter(shared.__contains__, first.items))
    )


def _knowledge(check: Check) -> tuple[bool, ...]:
    listing = check.listing
    return (False,) if listing is None else (True, listing.status is not Status.ERROR, bool(listing.unstable))

"""Divides one workflow file into the part that moves and the part that stays."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sealrun.ci.github.document import load
from sealrun.ci.github.errors import InvalidError, UnsupportedError
from sealrun.ci.github.matrix import Cell, cells, shared_budget
from sealrun.ci.github.shapes import has_template
from sealrun.ci.github.workflow import Workflow
from sealrun.features.adopt.editing import Location, with_own_path, without
from sealrun.features.adopt.eligibility import Finding

MOVED = ".sealrun/workflows"


@dataclass(frozen=True)
class Division:
    """What becomes of one workflow file."""

    workflow: Workflow
    # By job: why it stays, or why some of its cells do.
    stays: Mapping[str, str]
    # By job: the names under which GitHub no longer reports it.
    moves: Mapping[str, list[str]] = field(default_factory=dict)
    # The new contents, by path. None removes a file.
    files: Mapping[str, bytes | None] = field(default_factory=dict)

    def undone(self, reason: str) -> "Division":
        """All of it stays."""
        return Division(self.workflow, {**self.stays, **dict.fromkeys(self.moves, reason)})


def destination(workflow: Workflow) -> str:
    return f"{MOVED}/{workflow.path.rpartition('/')[2]}"


def divide(workflow: Workflow, data: bytes, found: Mapping[str, Finding]) -> Division:
    stays, moves = {}, {}
    # What each part goes without.
    moved: list[Location] = []
    kept: list[Location] = []
    for name, each in found.items():
        systems = " and ".join(dict.fromkeys(why.removeprefix("it runs on ") for why in each.elsewhere.values()))
        halves = _halves(workflow, data, name, each.elsewhere) if systems and not each.reason else None
        if halves:
            stays[name], moves[name] = f"only its cells for {systems}", each.statuses
            moved += halves[0]
            kept += halves[1]
        elif each.reason or systems:
            stays[name] = each.reason or f"its cells for {systems} cannot be taken out of its matrix"
            moved.append(("jobs", name))
        else:
            moves[name] = each.statuses
            kept.append(("jobs", name))
    if not moves:
        return Division(workflow, stays)
    new, old = (without(data, moved), without(data, kept)) if stays else (data, None)
    if new is None or (stays and old is None):
        return Division(workflow, stays, moves).undone("it shares an anchor or a line with a job that stays")
    target = destination(workflow)
    return Division(workflow, stays, moves, {target: with_own_path(new, workflow.path, target), workflow.path: old})


def _halves(workflow: Workflow, data: bytes, name: str, elsewhere: Collection[str]) -> list[list[Location]] | None:
    """What to take out of the matrix to leave exactly its Linux cells, and what to leave exactly the others."""
    strategy = workflow.jobs[name].get("strategy")
    if not isinstance(strategy, dict) or has_template(matrix := strategy.get("matrix")):
        return None
    every, halves = _cells(matrix), []
    for is_elsewhere in (False, True):
        wanted = [cell for cell in every if (cell.label in elsewhere) is is_elsewhere]
        half: list[Location] = [("jobs", name, "strategy", "matrix", *each) for each in _unused(matrix, wanted)]
        edited = without(data, half)
        if not edited or _cells(load(edited)["jobs"][name]["strategy"]["matrix"]) != wanted:
            return None
        halves.append(half)
    return halves


def _cells(matrix: Any) -> list[Cell]:
    try:
        return sorted(cells(matrix, 0, shared_budget()), key=lambda cell: cell.label)
    except (InvalidError, UnsupportedError):
        return []


def _unused(matrix: Any, wanted: list[Cell]) -> Iterator[Location]:
    def is_used(values: Mapping[str, Any]) -> bool:
        return any(all(cell.values.get(key) == value for key, value in values.items()) for cell in wanted)

    axes = [key for key in matrix if key not in ("include", "exclude")]
    unused = {key: [n for n, value in enumerate(matrix[key]) if not is_used({key: value})] for key in axes}
    if any(len(unused[key]) == len(matrix[key]) for key in axes):
        # The wanted cells all come from `include`.
        unused = {key: list(range(len(matrix[key] or ()))) for key in matrix if key != "include"}
    if "include" in matrix:
        unused["include"] = [n for n, entry in enumerate(matrix["include"] or ()) if not is_used(entry)]
    for key, positions in unused.items():
        yield from [(key,)] if len(positions) == len(matrix[key] or ()) else ((key, n) for n in positions)

"""Chooses which cells of a job's matrix run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sealrun.ci import machine
from sealrun.ci.expressions import to_text
from sealrun.languages.versions import numbers
from sealrun.model import regex as re
from sealrun.model.ci import CONDITION_FALSE
from sealrun.model.plan import Kind, Toolchain
from sealrun.model.releases import flavour, package_of
from sealrun.planning.options import ALL, ONE
from sealrun.planning.trace import Trace
from sealrun.tools.other_languages import title_of

# Matrix keys that only give a cell its name.
_TITLES = ("name", "title", "label", "description")
_LAST = 10**6
# These channels sort after every numbered release.
_CHANNELS = {"beta": (_LAST,), "nightly": (_LAST + 1,)}
_ONLY_A_VERSION = re.compile(r"[a-z]{0,8}-?\0")


def flattened(matrix: Mapping[str, Any], inside: str = "") -> Iterator[tuple[str, str]]:
    for key, value in matrix.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{inside}{key}.")
        else:
            yield inside + key, " ".join(map(to_text, value)) if isinstance(value, list) else to_text(value)


@dataclass(frozen=True, eq=False)
class Cell:
    trace: Trace
    values: Mapping[str, str]
    # By axis: the toolchain that this cell's value picks.
    picks: Mapping[str, Toolchain]

    @cached_property
    def can_be_had(self) -> bool:
        """Whether conda-forge is known to have all of its toolchains."""
        return not self.trace.refused and all(map(machine.is_sure, self.trace.toolchains))

    @cached_property
    def may_be_had(self) -> bool:
        return not self.trace.refused and not any(map(machine.unavailable, self.trace.toolchains))

    @cached_property
    def others(self) -> frozenset[tuple[str, str]]:
        """Its values on the axes that do more than pick a version."""
        masked = {key: self._masked(value) for key, value in self.values.items() if key not in self.picks}
        return frozenset(
            (key, value)
            for key, value in masked.items()
            if key.rpartition(".")[2].lower() not in _TITLES and not _ONLY_A_VERSION.fullmatch(value)
        )

    @cached_property
    def work(self) -> frozenset[object]:
        """What it runs, apart from the version. A step, or tox, may do more on one version, or only there count."""
        own = self.trace.job.variables
        inner = (
            (each.place.position, self._masked(name))
            for each in self.trace.checks
            for name in (
                *(f"{label.kind} {label.tool}" for label in each.inspection.labels),
                *(call.program for call in each.inspection.calls),
            )
        )
        return frozenset(inner) | frozenset(
            (
                each.place.position,
                each.place.optional,
                self._masked(each.task.script),
                self._masked(each.task.directory),
                frozenset((name, self._masked(text)) for name, text in each.task.env.items() if name not in own),
            )
            for each in self.trace.checks
            if each.task
        )

    @cached_property
    def positions(self) -> frozenset[str]:
        visits = self.trace.visits
        return frozenset(each.place.position for each in visits if each.is_live and not each.place.optional)

    @cached_property
    def covered(self) -> frozenset[str]:
        """The positions of the steps that it runs, and of those that no cell would, such as an upload."""
        reasons = {each.place.position: each.ruling.reason for each in self.trace.visits if each.ruling}
        return self.positions | {at for at, reason in reasons.items() if not reason.startswith(CONDITION_FALSE)}

    @cached_property
    def may_fail(self) -> bool:
        tests = [each for each in self.trace.checks if any(one.kind is Kind.TESTS for one in each.inspection.labels)]
        return self.trace.job.optional or (bool(tests) and all(each.place.optional for each in tests))

    def version(self, axis: str) -> tuple[int, ...]:
        """A series such as 18.x stands for its last release, which is later than 18.18.0."""
        if axis not in self.picks:
            return ()
        version = self.picks[axis].versions[0]
        return (*_CHANNELS.get(flavour(version), ()), *numbers(version), _LAST, _LAST)[:3]

    def _masked(self, text: str) -> str:
        return self._versions.sub("\0", text) if self.picks else text

    @cached_property
    def _versions(self) -> re.Pattern[str]:
        plain = {self.values[axis] for axis in self.picks}
        plain |= {each.removesuffix(".x") for each in plain}
        plain |= {each.replace("-", "") for each in plain}
        forms = plain | {each.replace(".", "") for each in plain}
        return re.compile(rf"(?<![\d.])(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})(?!\.?\d)")


def cells_of(traces: Sequence[Trace]) -> list[Cell]:
    """An axis picks a version if its values are the versions of one toolchain that the cells ask for."""
    values = [dict(flattened(each.job.matrix)) for each in traces]
    picked = [
        {key: tool for key, value in own.items() if (tool := _picked_by(value, each.toolchains))}
        for each, own in zip(traces, values, strict=True)
    ]
    seen: dict[str, set[str]] = {}
    for own, picks in zip(values, picked, strict=True):
        for key in picks:
            seen.setdefault(key, set()).add(own[key])
    axes = {key for key, found in seen.items() if len(found) > 1}
    return [
        Cell(each, own, {key: tool for key, tool in picks.items() if key in axes})
        for each, own, picks in zip(traces, values, picked, strict=True)
    ]


def _picked_by(value: str, toolchains: Sequence[Toolchain]) -> Toolchain | None:
    if not value.strip():
        return None
    in_image = machine.image_toolchain(value) if ":" in value else None
    for each in toolchains:
        if package_of(each.name):
            # YAML reads 8.0 as 8.
            if each.versions[0] in (number := value.removesuffix(".x"), f"{number}.0"):
                return each
            continue
        # Ruby's versions may have its name before them, and a workflow may put the `1.` before Go's or Rust's.
        forms = {value, value.removeprefix(f"{each.name}-"), *[f"1.{value}"] * value.isdigit()}
        if each == in_image or any(each == machine.toolchain(each.name, form, "") for form in forms):
            return each
    return None


def main_cell(cells: Sequence[Cell]) -> Cell:
    """On the default version if CI has it, and else on the newest. Among those, the plainest."""

    def rank(cell: Cell) -> tuple[object, ...]:
        picks = cell.picks.values()
        defaults = sum(numbers(each.versions[-1]) == _default_of(each.name) for each in picks)
        newest = [[-part for part in (*cell.version(axis), 0)] for axis in sorted(cell.picks)]
        return not cell.can_be_had, cell.may_fail, len(cell.others), -defaults, newest

    return min(cells, key=rank)


def _default_of(language: str) -> tuple[int, ...]:
    return numbers(machine.toolchain(language, "", "").versions[-1])


def choose(cells: Sequence[Cell], mode: str) -> list[Cell]:
    """The main cell comes first."""
    main = main_cell(cells)
    if mode == ONE:
        return [main]
    if mode == ALL or not main.can_be_had:
        return [main, *(each for each in cells if each is not main)]
    groups: dict[frozenset[tuple[str, str]], list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.others, []).append(cell)
    chosen = {cell for group in groups.values() for cell in _ends([each for each in group if each.can_be_had])}
    covered = {(cell.others, each) for cell in chosen for each in cell.work}
    for cell in (main, *reversed(cells)):
        if cell.can_be_had and not covered.issuperset(own := {(cell.others, each) for each in cell.work}):
            chosen.add(cell)
            covered |= own
    # A version that cannot be had is left out only if another runs all of its steps.
    for cell in cells:
        peers = [each for each in groups[cell.others] if each in chosen and each.can_be_had]
        if not cell.can_be_had and not (cell.picks and cell.positions <= {at for one in peers for at in one.covered}):
            chosen.add(cell)
    first = main_cell([each for each in cells if each in chosen])
    return [first, *(each for each in cells if each in chosen and each is not first)]


def beyond_the_ends(cells: Sequence[Cell], chosen: Sequence[Cell]) -> list[Cell]:
    """The cells that would be the oldest or newest if an installer has their versions. PyPy and 3.14t never are."""
    groups: dict[frozenset[tuple[str, str]], list[Cell]] = {}
    for cell in cells:
        flavours = {flavour(each.versions[0]) for each in cell.picks.values()}
        if cell.may_be_had and not cell.may_fail and flavours <= {"", *_CHANNELS}:
            groups.setdefault(cell.others, []).append(cell)
    ends = {cell for group in groups.values() for cell in _ends(group)}.difference(chosen)
    return [each for each in cells if each in ends and not each.can_be_had]


def _ends(cells: Sequence[Cell]) -> Iterator[Cell]:
    """The oldest and newest on each axis. A cell that may fail stands in for none."""
    yield from (each for each in cells if not each.picks or each.may_fail)
    cells = [each for each in cells if each.picks and not each.may_fail]
    for axis in sorted({axis for each in cells for axis in each.picks}):
        having = [each for each in cells if axis in each.picks]
        ordered = sorted(having, key=lambda each: (each.version(axis), *map(each.version, sorted(each.picks))))
        yield from (ordered[0], ordered[-1])


def gap(cell: Cell, chosen: Sequence[Cell]) -> str:
    """What is not covered when this cell is left out."""
    missed = [
        f"{title_of(package_of(tool.name) or tool.name)} {cell.values[axis].rpartition(':')[2].removesuffix('.x')}"
        for axis, tool in cell.picks.items()
        if all(each.picks.get(axis) != tool for each in chosen)
    ]
    return missed[0] if missed else f"other cells of {cell.trace.job.group.partition(':')[2]}"


def suffix(cell: Cell, chosen: Sequence[Cell]) -> str:
    """What follows `@` in the ids of its checks: the values that tell it from the first."""
    differing = {key: value for key, value in cell.values.items() if chosen[0].values.get(key) != value}
    telling = {key: value for key, value in differing.items() if key in cell.picks or key in dict(cell.others)}
    words = [
        f"{package_of(name := cell.picks[key].name) or name}-{value.rpartition(':')[2]}" if key in cell.picks else value
        for key, value in (telling or differing or cell.values).items()
    ]
    return re.sub(r"[^\w.+]+", "-", "+".join(words) or cell.trace.job.cell, flags=re.ASCII).strip("-+")[:60] or "cell"

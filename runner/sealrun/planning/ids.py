"""Names the checks of CI. The main one of each kind has the plain id, as it would with no CI."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from sealrun.ci.actions.numbering import takes_no_number
from sealrun.model import regex as re
from sealrun.model.ci import Disposition
from sealrun.model.plan import Kind, Step
from sealrun.model.step_id import StepId
from sealrun.model.tasks import positioned
from sealrun.planning.ci_checks import CiCheck

_VARIATION = re.compile(r"cov|e2e|integration|min|msrv|wasm|no.?std|cross|docs?\b|example|stress|nightly|miri")
_ROOT_INSTALL = StepId.of(".", Kind.DEPS)


def slug(text: str, most: int = 40) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:most].strip("-")


def _word(tool: str) -> str:
    """A tool's name for use in an id: without `@`, which starts the cell, or commas, which separate ids."""
    return re.sub(r"[^\w.+-]+", "-", tool, flags=re.ASCII)[:60]


class Namer:
    def __init__(self, taken: Iterable[str]) -> None:
        # An id that one cell uses is reserved in all cells, so that it means the same check in each.
        self._taken = {name for each in map(StepId, taken) for name in (each, each.stem)}
        self._last: Counter[StepId] = Counter()

    def unique(self, stem: StepId, cell: str = "") -> StepId:
        name = wanted = stem.in_cell(cell)
        while name in self._taken:
            self._last[wanted] += 1
            name = wanted.numbered(self._last[wanted] + 1)
        self._taken.add(name)
        return name

    def named(self, checks: Sequence[CiCheck]) -> list[Step]:
        """Gives the checks their ids, in the same order. Each is followed by its parts that have their own ids."""
        firsts: dict[object, CiCheck] = {}
        for each in checks:
            firsts.setdefault(_across_cells(each), each)
        ranked = sorted(firsts.values(), key=_rank)
        step_counts = Counter(held[:2] for each in ranked for held in each.holds)
        stems: dict[object, StepId] = {}
        parts: dict[object, list[tuple[StepId, tuple[str, Kind, str]]]] = {}
        for each in ranked:
            key, own = _across_cells(each), (each.project, each.kind, each.tool)
            stems[key] = self._stem(each)
            if step_counts[own[:2]] > 1 and own[2] and stems[key] == StepId.of(*own[:2]):
                parts[key] = list(self._free(stems[key].with_tool(_word(own[2])), own))
        for each in ranked:
            calls = Counter[object]()
            for held in each.holds:
                calls[held] += 1
                plain, tool = StepId.of(*held[:2]), _word(held[2]) + (f"-{calls[held]}" if calls[held] > 1 else "")
                names = [plain, *([plain.with_tool(tool)] if step_counts[held[:2]] > 1 and held[2] else [])]
                parts.setdefault(_across_cells(each), []).extend(p for name in names for p in self._free(name, held))
        steps = []
        for each in checks:
            key, chosen = _across_cells(each), each.chosen
            first = firsts[key] is each and not chosen.always_suffixed
            step = each.step(stems[key] if first else self.unique(stems[key], chosen.suffix or "cell"))
            steps.append(step)
            for name, held in parts.get(key, ()) if first or chosen.always_suffixed else ():
                steps.append(_part(step, name if first else self.unique(name, chosen.suffix), held))
        return steps

    def numbered(self, checks: Sequence[CiCheck]) -> list[Step]:
        """Under --ci-job, the named job's checks are numbered in their order."""
        steps, counts = [], Counter[str]()
        for each in checks:
            kind = Kind.TESTS if each.kind is Kind.TESTS else Kind.CUSTOM
            task, inspection = each.visit.task, each.visit.inspection
            name = each.visit.place.name
            if task and name in (task.uses, f"Run {task.uses}"):
                name = task.uses.partition("@")[0].rpartition("/")[2]
            elif task and name == task.shown.partition("\n")[0].strip():
                name = task.shown
            only_packages = inspection.packages and inspection.programs <= {"sudo", "apt", "apt-get"}
            counts[each.job.id] += not only_packages
            number = counts[each.job.id] + _actions_before(each)
            stem = StepId.of(".", kind).with_tool(
                f"{'' if only_packages else f'{number}-'}{slug(name, 32)}".rstrip("-")
            )
            step = replace(each, kind=kind, project=".", pieces=()).step(self.unique(stem, each.chosen.suffix))
            steps.append(step)
            if Kind.DEPS in step.kinds and not only_packages and _ROOT_INSTALL not in self._taken:
                steps.append(_part(step, self.unique(_ROOT_INSTALL), (".", Kind.DEPS, "")))
        return steps

    def _stem(self, check: CiCheck) -> StepId:
        job = slug(check.job.group.partition(":")[2], 30)
        plain = StepId.of(check.project, check.kind)
        if check.kind is Kind.CUSTOM:
            return self.unique(plain.with_tool(f"{job}-{slug(check.visit.place.name)}".rstrip("-")))
        if plain not in self._taken:
            return self.unique(plain)
        tool = _word(check.tool or job)
        repeated = check.kind is Kind.DEPS and plain.with_tool(tool) in self._taken
        return self.unique(plain.with_tool(f"{tool}-{job}" if repeated else tool))

    def _free(self, name: StepId, held: tuple[str, Kind, str]) -> Iterator[tuple[StepId, tuple[str, Kind, str]]]:
        if name not in self._taken and held[1] not in (Kind.CUSTOM, Kind.DEPS):
            yield self.unique(name), held


def _actions_before(check: CiCheck) -> int:
    """An action takes a number even if it is no check, unless it only sets the job up or its condition is false."""
    trace, count = check.chosen.trace, 0
    written = dict(positioned(trace.job.steps))
    for visit in takewhile(lambda each: each is not check.visit, trace.visits):
        step, ruling = written.get(visit.place.position), visit.ruling
        if not step or not step.uses or step.action or visit.is_check or takes_no_number(step.uses):
            continue
        if ruling and ruling.disposition is Disposition.UNSUPPORTED and not visit.place.optional:
            continue  # it is a check
        count += not (ruling and ruling.reason.startswith(("its condition", "its `if`")))
    return count


def _across_cells(check: CiCheck) -> object:
    return check.job.family, check.visit.place.position, check.project, check.kind


def _rank(check: CiCheck) -> tuple[bool, ...]:
    """Sorts first the check that best deserves a plain id such as `.:tests`."""
    chosen, name = check.chosen, check.job.group.partition(":")[2].lower()
    weak = (
        bool(check.unsupported),
        bool(check.visit.place.optional),
        bool(chosen.suffix) and not chosen.always_suffixed,
    )
    if check.kind is not Kind.TESTS:
        # A language's own tool comes before one that checks any file.
        return *weak, not any(each.language for each in check.visit.inspection.labels if each.kind is check.kind)
    plain = re.fullmatch(r"(unit[-_]?)?tests?|build|ci", name)
    return *weak, bool(_VARIATION.search(name)), not re.search(r"test|py|build|\bci\b", name), not plain


def _part(whole: Step, name: StepId, held: tuple[str, Kind, str]) -> Step:
    return Step(
        name,
        held[0],
        held[1],
        whole.command,
        whole.origin,
        held[2] or None,
        whole.environment,
        whole.directory,
        required=whole.required,
        uses_dependencies=False,
        skipped=whole.skipped,
        reason=whole.reason,
        kinds=(held[1],),
        part_of=whole.id,
    )

"""Which of CI's jobs and cells run, and why each of the others does not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from sealrun.ci import machine
from sealrun.ci.expressions import Partial
from sealrun.ci.reading import Event, Inputs, Rejection
from sealrun.config.schema import Config
from sealrun.model.ci import NO_TOOLCHAIN, NOT_CHOSEN, CiJob, Disposition, Ruling
from sealrun.model.errors import UsageError
from sealrun.model.releases import serves
from sealrun.planning import matrix
from sealrun.planning.matrix import Cell
from sealrun.planning.options import ALL, ENDS, ONE, CiOptions
from sealrun.planning.reading import group_named, read_ci, with_needs
from sealrun.planning.trace import Trace, trace
from sealrun.planning.waivers import Waivers
from sealrun.tools.files import within

Axes = Mapping[str, Sequence[str]]
_NOT_TRIED = "its matrix cell, whose toolchain may need an installer, was not chosen"


@dataclass(frozen=True)
class Chosen:
    """A matrix cell that is chosen to run. It has a `ruling` if a path filter skips it; its checks keep their ids."""

    trace: Trace
    # What follows `@` in its checks' ids.
    suffix: str = ""
    # Even the first cell's ids get the suffix, since --matrix named versions.
    always_suffixed: bool = False
    ruling: Ruling | None = None


@dataclass
class CiSelection:
    """CI's jobs, and the cells of them that were chosen to run."""

    # In the order in which they were read. The ones that do not run have a ruling.
    jobs: list[CiJob] = field(default_factory=list)
    chosen: list[Chosen] = field(default_factory=list)
    rejections: Sequence[Rejection] = ()
    notes: list[str] = field(default_factory=list)
    # The group that --ci-job names.
    named: str = ""
    event: Event | None = None


class CiSelector:
    def __init__(self, inputs: Inputs, config: Config, options: CiOptions, axes: Axes) -> None:
        self._inputs = inputs
        self._config = config
        self._options = options
        self._axes = axes
        self._selection = CiSelection(event=inputs.event)

    def select(self, extra: Sequence[CiJob] = ()) -> CiSelection:
        """`extra` are jobs to take in place of those that the CI files have."""
        selection, waivers = self._selection, Waivers(self._config.ci.waive)
        jobs, filtered = (list(extra), {}) if extra else self._read()
        families: dict[str, list[CiJob]] = {}
        for job in map(waivers.apply, jobs):
            families.setdefault(job.family, []).append(job)
        for cells in families.values():
            self._add(cells, filtered)
        order = {job.group: number for number, job in enumerate(jobs)}
        selection.jobs.sort(key=lambda job: order[job.group])
        unused = sorted(name for name in waivers.unused if not name.startswith(".pre-commit-config"))
        if unused and not extra and not self._options.job:
            selection.notes.append(
                f"These entries of `ci.waive` match no job or step of this commit: {', '.join(unused)}."
            )
        return selection

    def _read(self) -> tuple[list[CiJob], dict[str, Ruling]]:
        """Returns the jobs, and the ruling for each group that is skipped only because of a path filter."""
        inputs, selection = self._inputs, self._selection
        reading = read_ci(inputs)
        jobs, selection.rejections = list(reading.jobs), reading.rejections
        selection.notes += reading.notes
        if self._options.job:
            if selection.rejections and not any(
                self._options.job in (job.group, job.group.partition(":")[2]) for job in jobs
            ):
                return [], {}
            selection.named, selection.rejections = group_named(jobs, self._options.job), ()
            wanted = with_needs(jobs, {selection.named})
            left_out = Ruling(Disposition.ELSEWHERE, "--ci-job names another job")
            return [job if job.group in wanted or job.ruling else replace(job, ruling=left_out) for job in jobs], {}
        idle = {
            job.group: job.ruling for job in jobs if job.ruling and job.ruling.disposition is Disposition.NOT_GATING
        }
        if inputs.event.changed is None or not idle:
            return jobs, {}
        unfiltered = read_ci(replace(inputs, event=replace(inputs.event, changed=None))).jobs
        running = {job.group for job in jobs if not job.ruling}
        filtered = {job.group: idle[job.group] for job in unfiltered if not job.ruling and job.group in idle}
        filtered = {group: ruling for group, ruling in filtered.items() if group not in running}
        groups = {job.group for job in jobs}
        path_filtered = [job for job in unfiltered if job.group in filtered and groups.issuperset(job.awaited)]
        filtered = {job.group: filtered[job.group] for job in path_filtered}
        order = {job.group: number for number, job in enumerate(jobs)}
        kept = (job for job in jobs if job.group not in filtered)
        return sorted([*kept, *path_filtered], key=lambda job: order[job.group]), filtered

    def _add(self, jobs: Sequence[CiJob], filtered: Mapping[str, Ruling]) -> None:
        selection = self._selection
        selection.jobs += [job for job in jobs if job.ruling or job.gathers]
        cells = matrix.cells_of([self._trace(job) for job in jobs if not job.ruling and not job.gathers])
        if not cells:
            return
        picked = list(self._pick(cells))
        selection.chosen += [replace(each, ruling=filtered.get(each.trace.job.group)) for each in picked]
        running = {each.trace.job.id for each in picked}
        selection.jobs += [each.trace.job for each in picked]
        kept = [cell for cell in cells if cell.trace.job.id in running]
        for cell in (each for each in cells if each not in kept):
            reason = NOT_CHOSEN if cell.can_be_had else _NOT_TRIED if cell.may_be_had else NO_TOOLCHAIN
            ruling = Ruling(Disposition.ELSEWHERE, reason, matrix.gap(cell, kept))
            selection.jobs.append(replace(cell.trace.job, ruling=filtered.get(cell.trace.job.group, ruling)))

    def _trace(self, job: CiJob) -> Trace:
        seen = replace(job, contexts={**job.contexts, "matrix": Partial()}) if job.pending else job
        return replace(trace(seen, self._inputs.tree, self._inputs.fetch, self._options.secrets), job=job)

    def _pick(self, cells: list[Cell]) -> Iterator[Chosen]:
        options, first = self._options, cells[0].trace.job
        named = first.group == self._selection.named
        mode = options.cells or (ONE if named else self._config.ci.matrix)
        if any(each.trace.job.group in options.widened for each in cells):
            mode, cells = ALL, [each for each in cells if each.can_be_had] or cells
        if named and self._axes and not first.pending:
            cells, mode = _fitting(cells, self._axes), options.cells or (ONE if _is_one_cell(self._axes) else ALL)
        chosen = matrix.choose(cells, mode)
        asked = {} if options.job else self._axes
        used = {each.name for cell in chosen for each in cell.trace.toolchains}
        used |= {label.language for cell in chosen for label in cell.trace.labels}
        versions = {name: each for name, each in {**self._configured(chosen[0]), **asked}.items() if name in used}
        if not versions:
            yield from (Chosen(each.trace, matrix.suffix(each, chosen) if n else "") for n, each in enumerate(chosen))
            for each in matrix.beyond_the_ends(cells, chosen) if mode == ENDS else ():
                job = replace(each.trace.job, spare=matrix.gap(each, chosen))
                yield Chosen(replace(each.trace, job=job), matrix.suffix(each, chosen))
            return
        # Run each combination of the other axes on each version that was named.
        mains = list({each.others: each for each in reversed(chosen)}.values())[::-1]
        for combination in product(*versions.values()):
            wanted = dict(zip(versions, combination, strict=True))
            label = "+".join(f"{name}-{version}" for name, version in wanted.items() if name in asked)
            for number, main in enumerate(mains):
                found = self._on_versions([each for each in cells if each.others == main.others], main, wanted)
                suffix = "+".join(filter(None, [label, matrix.suffix(main, mains) if number else ""]))
                yield Chosen(found, suffix, always_suffixed=bool(label))

    def _configured(self, cell: Cell) -> dict[str, Sequence[str]]:
        """The versions that the configuration sets for the projects that the job checks."""
        versions = dict(self._config.toolchains)
        for name, project in self._config.projects.items():
            if any(within(label.directory, project.path or name) for label in cell.trace.labels):
                versions |= project.toolchains
        return {name: (version,) for name, version in versions.items()}

    def _on_versions(self, cells: Sequence[Cell], main: Cell, wanted: Mapping[str, str]) -> Trace:
        """CI's own cell for these versions, or else the main cell with its versions overridden."""
        for cell in (main, *cells):
            last = {each.name: each.versions[0] for each in cell.trace.toolchains}
            if all(_is_one_of(name, last.get(name, ""), each) for name, each in wanted.items()):
                return cell.trace
        job = main.trace.job
        values = {axis: wanted[tool.name] for axis, tool in main.picks.items() if tool.name in wanted}
        contexts = {**job.contexts, "matrix": {**job.contexts.get("matrix", {}), **values}}
        label = ", ".join(filter(None, [job.cell, *(f"on {name} {each}" for name, each in wanted.items())]))
        return self._trace(replace(job, cell=label, versions=wanted, contexts=contexts))


def _is_one_of(language: str, version: str, wanted: str) -> bool:
    return serves(version, machine.toolchain(language, wanted, "").versions[0])


def _has(cell: Cell, axis: str, values: Sequence[str]) -> bool:
    """`axis` may be a language's name, which means the version of it that the cell sets up."""
    if axis in cell.values:
        return cell.values[axis] in values
    last = {each.name: each.versions[0] for each in cell.trace.toolchains}
    return axis in last and any(_is_one_of(axis, last[axis], each) for each in values)


def _is_one_cell(axes: Axes) -> bool:
    return all(len(values) == 1 for values in axes.values())


def _axis_meant(cells: Sequence[Cell], name: str, values: Sequence[str]) -> str:
    """`NAME=V` also means the axis `NAME-version`, which a job may use without a set-up action."""
    axes: dict[str, set[str]] = {}
    for axis, value in (pair for cell in cells for pair in cell.values.items()):
        axes.setdefault(axis, set()).add(value)
    spellings = {f"{name.lower()}{separator}version" for separator in ("-", "_", "")}
    fitting = (axis for axis, own in axes.items() if axis.lower() in spellings and own.issuperset(values))
    return name if name in axes else next(fitting, name)


def _fitting(cells: Sequence[Cell], axes: Axes) -> list[Cell]:
    wanted = {_axis_meant(cells, name, values): values for name, values in axes.items()}
    fitting = [each for each in cells if all(_has(each, axis, values) for axis, values in wanted.items())]
    if not fitting:
        shown = "; ".join(" ".join(f"{axis}={value}" for axis, value in each.values.items()) for each in cells[:8])
        raise UsageError(
            "the job has no such matrix cell for Linux", f"Its cells are: {shown}." if shown else "It has no matrix."
        )
    return fitting

"""Stages, `needs` and `dependencies`: what each job waits for, and whose artifacts it gets."""

import json
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from sealrun.ci.gitlab import FILE
from sealrun.ci.gitlab.configuration import cells
from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import Place, RejectedError, UndefinedError, UnsupportedError
from sealrun.ci.gitlab.interpolation import BLOCK
from sealrun.ci.gitlab.pipeline import Job, Pipeline, elsewhere
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling


class Ordering:
    def __init__(self, pipeline: Pipeline, above: Sequence[Job]) -> None:
        """`above` holds the jobs of the parent pipeline."""
        self._pipeline = pipeline
        self._budget = pipeline.context.budget
        self._named = _by_name(pipeline.jobs)
        self._above = _by_name(above)
        # With an include unread, the order of the stages may be another.
        self._stages_known = all(each.defines for each in pipeline.configuration.missing)

    def named(self, forced: str) -> list[Job]:
        return [job for job in self._pipeline.jobs if is_named(job, forced)]

    def link(self, forced: str) -> None:
        jobs = self._pipeline.jobs
        started = self._force(self.named(forced))
        present = self._pipeline.present
        for job in jobs:
            job.waits, job.sources = [], []
            try:
                self._link(job, present)
            except UndefinedError as error:
                ruling = self._pipeline.configuration.ruling_for_undefined(error)
                # What a scanner's job reports is no input of another job.
                if ruling.disposition == Disposition.UNSUPPORTED:
                    job.ruling = job.ruling or ruling
        blocking = {job for job in present if not job.starts and not job.optional}
        for job in _in_order(jobs):
            if job.when not in ("never", "manual") and job not in started and (manual := _held_by(job, blocking)):
                reason = f"it waits for `{manual.cell.title}`, which does not start by itself"
                job.ruling = Ruling(Disposition.NOT_GATING, reason)

    def _force(self, waiting: list[Job]) -> set[Job]:
        """Start these jobs and what they need, whatever their rules say."""
        started: set[Job] = set()
        while waiting:
            if (job := waiting.pop()) not in started:
                started.add(job)
                if not job.starts:
                    job.ruling = job.definition.ruling or elsewhere(job)
                if job.when in ("never", "manual", "on_failure"):
                    job.when, job.optional = "on_success", job.keys.get("allow_failure") is True
                for need in _needs(job) or ():
                    names = [] if need.get("optional") else self._names(job, need)
                    waiting += [each for name in names for each in self._named.get(name, ())]
        return started

    def _link(self, job: Job, present: list[Job]) -> None:
        needs = _needs(job)
        if needs is None:
            if job.when != "never":
                self._budget.spend(len(present) // 8)
                job.waits = [each for each in present if each.stage < job.stage]
            job.sources = job.waits
        else:
            job.has_needs = True
            for need in needs:
                self._add_need(job, need)
        if job.keys.get("dependencies") is not None:
            place = job.keys.at("dependencies")
            wanted = {each for name in job.keys.texts("dependencies") for each in self._defined(job, name, place)}
            job.sources = [each for each in job.sources if each in wanted]
            self._check_dependencies_are_needed(job, place)
        job.sources = sorted(job.sources, key=lambda each: (each.context.depth, each.stage))

    def _check_dependencies_are_needed(self, job: Job, place: Place) -> None:
        listed = flat(job.keys.get("needs"))
        needed = {text(each.get("job") if isinstance(each, Map) else each) for each in listed}
        if listed and (extra := [name for name in job.keys.texts("dependencies") if name not in needed]):
            raise RejectedError(
                place, f"`{extra[0]}` is among the dependencies of `{job.cell.title}`, but not its needs"
            )

    def _add_need(self, job: Job, need: Map) -> None:
        if "project" in need or "pipeline" in need:
            found = self._above.get(job.text(need.get("job")), []) if "project" not in need else []
            job.sources += found
            if not found and "job" in need:
                reason = f"it needs the artifacts of `{text(need['job'])}` from another pipeline"
                job.ruling = job.ruling or Ruling(Disposition.UNSUPPORTED, reason)
            return
        for name in self._names(job, need):
            if need.get("optional") and name not in self._named:
                continue
            found = self._defined(job, name, need.place)
            self._budget.spend(len(found))
            there = [each for each in found if each.when != "never"]
            if job.when == "never":
                continue
            if not there and not need.get("optional"):
                self._absent(job, found[0], need.place)
            job.waits += there
            job.sources += there if need.get("artifacts") is not False else []

    def _absent(self, job: Job, needed: Job, place: Place) -> None:
        message = f"`{job.cell.title}` needs `{needed.cell.title}`, which its rules leave out of the pipeline"
        written = json.dumps([needed.keys.get(key) for key in ("rules", "only", "except")])
        unset = [name for name in re.findall(r"\$(?!CI_)(\w+)", written) if name not in needed.variables]
        if not unset and self._stages_known:
            raise RejectedError(place, message)
        # GitLab may well have the variable, in the project's settings.
        cause = f"${unset[0]} is not set" if unset else "an include was not read"
        job.ruling = job.ruling or Ruling(Disposition.UNSUPPORTED, f"{message} while {cause}")

    def _defined(self, job: Job, name: str, place: Place) -> list[Job]:
        if name not in self._named:
            raise UndefinedError(place, f"`{job.cell.title}` depends on `{name}`, which is not defined", name)
        found = self._named[name]
        if found[0].stage > job.stage and self._stages_known and not (job.definition.ruling or found[0].ruling):
            raise RejectedError(place, f"`{job.cell.title}` depends on `{name}`, which is in a later stage")
        return found

    def _names(self, job: Job, need: Map) -> Iterator[str]:
        def own_value(block: re.Match[str]) -> str:
            name = block[1].strip().removeprefix("matrix.")
            if name not in job.cell.values:
                raise RejectedError(need.place, f"the matrix of `{job.definition.name}` has no `{name}`")
            return job.cell.values[name]

        name = text(need.get("job"))
        for cell in cells(name, need, self._budget):
            title = BLOCK.sub(own_value, cell.title)
            # A cell's title is tried first, and then every cell that has these values.
            values = {key: BLOCK.sub(own_value, value) for key, value in cell.values.items()}
            others = [] if title in self._named or not values else self._named.get(name, [])
            self._budget.spend(len(others))
            yield from [each.cell.title for each in others if values.items() <= each.cell.values.items()] or [title]


def is_named(job: Job, forced: str) -> bool:
    """A job of a child pipeline also names the job that triggers it."""
    name = job.group.removeprefix(f"{FILE}:")
    asked = {forced, forced.removeprefix(f"{FILE}:")}
    inside = job.definition.is_trigger and any(each.startswith(f"{name}/") for each in asked)
    return bool(forced) and (name in asked or inside)


def by_group(jobs: Sequence[Job]) -> list[Job]:
    """A run waits for all the cells of a job, so they come together, after all that any of them waits for."""
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.group, []).append(job)
    graph = {name: {each.group: 0 for job in own if job.starts for each in job.waits} for name, own in groups.items()}
    try:
        return [job for name in TopologicalSorter(graph).static_order() for job in groups[name]]
    except CycleError as error:
        place = groups[error.args[1][0]][0].keys.at("needs")
        raise UnsupportedError(place, "the cells of its matrices wait for one another in turn") from None


def _in_order(jobs: Iterable[Job]) -> list[Job]:
    """Each after those that it waits for."""
    try:
        return list(TopologicalSorter({job: job.waits for job in jobs}).static_order())
    except CycleError as error:
        cycle: list[Job] = error.args[1]
        names = ", ".join(each.cell.title for each in cycle[1:])
        raise RejectedError(cycle[0].keys.at("needs"), f"the needs of these jobs form a cycle: {names}") from None


def _held_by(job: Job, blocking: set[Job]) -> Job | None:
    """A manual job holds back the later stages unless it may fail, and always those that name it in `needs`."""
    idle = (each for each in job.waits if not each.starts)
    return next((each for each in idle if each in blocking or (job.has_needs and job.when != "always")), None)


def _by_name(jobs: Sequence[Job]) -> dict[str, list[Job]]:
    named: dict[str, list[Job]] = {}
    for job in jobs:
        for name in {job.definition.name, job.cell.title}:
            named.setdefault(name, []).append(job)
    return named


def _needs(job: Job) -> list[Map] | None:
    owner = job.rule if job.rule.get("needs") is not None else job.keys
    if owner.get("needs") is None:
        return None
    needs = []
    for each in flat(owner["needs"]):
        need = each
        if not isinstance(each, Map):
            need = Map(owner.at("needs"))
            need.put("job", each, need.place)
        if not (need.get("job") or need.get("pipeline")):
            raise RejectedError(need.place, f"an entry under `needs` of `{job.definition.name}` names no job")
        need.allow("job artifacts optional parallel project ref pipeline", "an entry under `needs`")
        needs.append(need)
    return needs

"""Adds the jobs of CI to a plan: their images, their checks, and an account of every step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.ci import machine
from sealrun.ci.reading import Rejection
from sealrun.config.schema import ProjectSettings
from sealrun.model.ci import CiJob, Disposition, Ruling
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Project, Step
from sealrun.model.releases import FROM_DEBIAN
from sealrun.model.step_id import StepId
from sealrun.model.tasks import Place, positioned
from sealrun.planning.accounting import entries_of
from sealrun.planning.ci_checks import CiCheck
from sealrun.planning.ci_selection import Chosen, CiSelection
from sealrun.planning.context import PlanContext
from sealrun.planning.defaults import owner
from sealrun.planning.environments import configured
from sealrun.planning.history import origin_for
from sealrun.planning.hooks import Hooks
from sealrun.planning.ids import Namer, slug
from sealrun.planning.pieces import pieces_of
from sealrun.planning.reading import with_needs
from sealrun.planning.splitting import PRECEDENCE
from sealrun.planning.trace import Trace, Visit
from sealrun.tools.kinds import checked_kinds
from sealrun.tools.runner_programs import HOOK_INSTALLER
from sealrun.tools.tasks.hooks import runner_programs

_MOST_REPEATS = 8
# For checks that only report, and run nothing.
_NOWHERE = Environment("job:none", ".", ImageSpec())


class JobPlanner:
    def __init__(self, plan: Plan, selection: CiSelection, hooks: Hooks, context: PlanContext) -> None:
        self._plan = plan
        self._selection = selection
        self._hooks = hooks
        self._context = context
        self._chosen = {each.trace.job.id: each for each in selection.chosen}

    def plan(self) -> Plan:
        plan, selection = self._plan, self._selection
        unnamed = [check for job in selection.jobs for check in self._checks(job)]
        namer = Namer(step.id for step in plan.steps if step.command)
        named = [each for each in unnamed if each.chosen.trace.job.group == selection.named]
        steps = [*namer.named([each for each in unnamed if each.chosen.trace.job.group != selection.named])]
        steps += namer.numbered(named)
        steps += [_rejected(each, namer) for each in selection.rejections]
        by_job: dict[str, dict[str, Step]] = {}
        for step in steps:
            by_job.setdefault(step.job, {})[step.position] = step
        jobs = [self._job(job) for job in selection.jobs]
        traces = {name: each.trace for name, each in self._chosen.items()}
        entries = (entry for job in jobs for entry in entries_of(job, traces.get(job.id), by_job.get(job.id, {})))
        environments = [self._environment(each.trace, by_job.get(name, {})) for name, each in self._chosen.items()]
        held = {(step.project, step.kind) for step in steps}
        own = [step for step in plan.steps if step.command or (step.project, step.kind) not in held]
        has_root = any(each.name == "." for each in plan.projects) or all(step.project != "." for step in steps)
        return replace(
            plan,
            projects=plan.projects if has_root else (*plan.projects, Project(".", ".", (), steps[0].origin)),
            environments=(*plan.environments, *environments, *[_NOWHERE] * any(_runs_nothing(each) for each in steps)),
            steps=(*steps, *own),
            notes=(*plan.notes, *selection.notes, *self._stand_ins()),
            jobs=tuple(jobs),
            ci=tuple(entries),
            remotes=tuple(dict.fromkeys(remote for job in jobs for remote in job.remotes)),
        )

    def _checks(self, job: CiJob) -> Iterator[CiCheck]:
        whole = Visit(Place("", job.source, "job", job.optional))
        if chosen := self._chosen.get(job.id):
            visits = [each for each in chosen.trace.visits if each.is_check or _is_unsupported(each)]
            yield from (self._check(chosen, each) for each in (visits if job.steps or not job.pending else [whole]))
        elif job.ruling and _is_unsupported(whole := replace(whole, ruling=job.ruling)):
            check = self._check(Chosen(Trace(job, (), ()), slug(job.cell)), whole)
            yield replace(check, environment=_NOWHERE.id)

    def _check(self, chosen: Chosen, visit: Visit) -> CiCheck:
        job, found, place = chosen.trace.job, visit.inspection, visit.place
        holds = tuple(
            dict.fromkeys(
                (
                    owner(self._plan, self._context.tree, each),
                    each.kind if each.kind in PRECEDENCE else Kind.CUSTOM,
                    each.tool,
                )
                for each in found.labels
            )
        )
        project, kind, tool = min(holds, key=lambda each: PRECEDENCE.index(each[1]), default=(".", Kind.CUSTOM, ""))
        unsupported = visit.ruling.reason if visit.ruling else _lacks_a_program(chosen.trace, visit)
        if job.system != "local" and not place.optional:
            unsupported = unsupported or self._hooks.blocker(found)
        return CiCheck(
            chosen,
            visit,
            (*holds, *self._repeats(visit, holds)),
            project,
            kind,
            tool,
            environment=f"job:{job.id}",
            directory=visit.directory if self._context.tree.under(visit.directory) else ".",
            builds_on=base.id if (base := self._base(job)) else None,
            unsupported=unsupported,
            pieces=pieces_of(self._context.tree, visit, job.system) if len({each[0] for each in holds}) == 1 else (),
        )

    def _repeats(self, visit: Visit, holds: Sequence[tuple[str, Kind, str]]) -> Iterator[tuple[str, Kind, str]]:
        """A static check again for each further way in which the step calls its tool."""
        for held in holds:
            if held[1] in (Kind.TYPES, Kind.LINT, Kind.FORMAT) and sum(each[1:] == held[1:] for each in holds) == 1:
                calls = (each for each in visit.inspection.calls if each.program == held[2])
                ways = {each.text for each in calls if held[1] in checked_kinds(each)}
                yield from [held] * min(len(ways) - 1, _MOST_REPEATS)

    def _job(self, job: CiJob) -> CiJob:
        if not (chosen := self._chosen.get(job.id)):
            # What does not run is only listed, so its contexts need not be kept.
            return job if job.gathers else replace(job, contexts={}, variables={}, files={})
        trace, config, event = chosen.trace, self._context.config, self._selection.event
        remotes = [step.action.remote for _, step in positioned(job.steps) if step.action and not step.ruling]
        remotes += [each for task in trace.tasks for each in task.remotes]
        if any(not each.inspection.programs.isdisjoint(runner_programs()) for each in trace.checks):
            remotes += self._hooks.remotes
        earlier = (
            with_needs(self._selection.jobs, {job.group}) if any(each.reads_artifacts for each in trace.tasks) else ()
        )
        senders = (each.group for each in self._selection.jobs if each.group in earlier and each.group != job.group)
        return replace(
            job,
            ruling=chosen.ruling,
            environment=f"job:{job.id}",
            artifacts_from=tuple(dict.fromkeys((*job.artifacts_from, *senders))),
            remotes=tuple(dict.fromkeys(filter(None, remotes))),
            origin=origin_for(trace, event, self._context.tree.repository) if event and job.system != "local" else None,
            services=job.services if config.services is None else (),
        )

    def _environment(self, trace: Trace, checks: dict[str, Step]) -> Environment:
        job, config, base = trace.job, self._context.config, self._base(trace.job)
        inspections = [each.inspection for each in trace.checks]
        # A script may never come to what only an installer has, so it asks for that as it runs.
        given = {each for task in trace.tasks for each in task.toolchains}
        wanted = [each for each in trace.toolchains if job.spare or each in given or machine.is_sure(each)]
        wanted = [each for each in wanted if each not in trace.refused and not each.name.startswith(FROM_DEBIAN)]
        asked = [*(base.image.toolchains if base else ()), *wanted]
        asked = [each for each in asked if each.name not in job.versions and not machine.unavailable(each)]
        asked[:0] = (machine.toolchain(name, version, machine.FORCED) for name, version in job.versions.items())
        programs = {name for each in inspections for name in each.programs}
        programs |= {name for task in trace.tasks for name in task.programs}
        programs |= {machine.ACTION_NODE for task in trace.tasks if task.runtime}
        programs |= {HOOK_INSTALLER} if job.system == "local" else set()
        packages = [*(name for each in inspections for name in each.packages)]
        packages += [*(name for task in trace.tasks for name in task.packages), *(base.image.packages if base else ())]
        image = machine.image_for(self._context.tree, job.image, asked, packages, programs)
        environment = Environment(
            f"job:{job.id}", ".", image, None, base.env if base else {}, base.path if base else ()
        )
        return configured(environment, config, *self._settings(list(checks.values())))

    def _base(self, job: CiJob) -> Environment | None:
        """Hooks that run the project's own tools start from its dependencies."""
        if job.system != "local" or not self._hooks.use_project:
            return None
        return next((each for each in self._plan.environments if each.directory == "." and each.install), None)

    def _settings(self, checks: Sequence[Step]) -> list[ProjectSettings]:
        names = {each.project for each in checks if each.kind is not Kind.CUSTOM} or {"."}
        return [each for name, each in self._context.config.projects.items() if name in names]

    def _stand_ins(self) -> Iterator[str]:
        images = dict.fromkeys(each.trace.job.image for each in self._selection.chosen if not each.ruling)
        return filter(None, (machine.stand_in_note(each) for each in images if each))


def _lacks_a_program(trace: Trace, visit: Visit) -> str | None:
    job, call = trace.job, trace.absent_call
    if call is None or not any(call is each for each in visit.inspection.calls):
        return None
    return f"it runs `{call.program}`, which the image {job.image} lacks and the job does not install"


def _is_unsupported(visit: Visit) -> bool:
    ruling: Ruling | None = visit.ruling
    return bool(ruling and ruling.disposition is Disposition.UNSUPPORTED and not visit.place.optional)


def _runs_nothing(step: Step) -> bool:
    return step.environment == _NOWHERE.id


def _rejected(rejection: Rejection, namer: Namer) -> Step:
    name = rejection.path.rpartition("/")[2]
    return Step(
        namer.unique(StepId.of(".", Kind.CUSTOM).with_tool(slug(name))),
        ".",
        Kind.CUSTOM,
        f"read {rejection.path}",
        f"{rejection.path}:{rejection.line}",
        environment=_NOWHERE.id,
        uses_dependencies=False,
        rejected=rejection.message,
    )

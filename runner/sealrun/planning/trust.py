"""An untrusted change is also judged by the base's checks, with the base's scripts and settings."""

from dataclasses import dataclass, field, replace

from sealrun.config.schema import Config
from sealrun.languages.suites import suite_changes
from sealrun.model.limits import Limits
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Step
from sealrun.model.run import JudgeChange
from sealrun.model.step_id import StepId
from sealrun.model.text import listing
from sealrun.planning.base_jobs import BASE, groups_to_repeat, jobs_of, twin_job
from sealrun.planning.check_config_diff import CheckConfigDiff, changed_paths, compare_judges, restore
from sealrun.planning.context import PlanOptions
from sealrun.planning.defaults import Matrix, NoProjectError
from sealrun.planning.options import CiOptions
from sealrun.planning.planner import make_plan
from sealrun.planning.steering import gates, neutral_events, steering_files
from sealrun.planning.untrusted_images import with_vetted_images
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import commit_with

_EMPTY = Plan((), (), ())
_NOWHERE = Environment("conditions@base", ".", ImageSpec())


@dataclass(frozen=True)
class Planner:
    config: Config
    config_file: str
    matrix: Matrix
    options: PlanOptions
    ci_options: CiOptions = field(default_factory=CiOptions)

    def plan(self, tree: Tree) -> Plan:
        return make_plan(tree, self.config, self.config_file, self.options, self.matrix, self.ci_options)

    def for_base(self) -> "Planner":
        """The base's jobs go by how their own earlier jobs ended, where those have run."""
        finished = self.ci_options.finished
        own = {group.removesuffix(BASE): each for group, each in finished.items() if group.endswith(BASE)}
        widened = frozenset(group.removesuffix(BASE) for group in self.ci_options.widened)
        return replace(self, ci_options=replace(self.ci_options, finished={**finished, **own}, widened=widened))

    def plan_if_any(self, tree: Tree) -> Plan:
        try:
            return self.plan(tree)
        except NoProjectError:
            return _EMPTY


@dataclass(frozen=True)
class PlanWithBase:
    plan: Plan
    changes: tuple[JudgeChange, ...] = ()
    # The head's code under the base's scripts and settings, where they differ.
    with_base_judge: Tree | None = None


def against_base(planner: Planner, base: Tree, head: Tree, limits: Limits, *, untrusted: bool) -> PlanWithBase:
    base_plan = planner.for_base().plan_if_any(base)
    head_plan = planner.plan_if_any(head) if untrusted and base_plan.steps else planner.plan(head)
    judge = compare_judges(base, head, base_plan)
    if not untrusted:
        return PlanWithBase(head_plan, _changes(judge, base, head))
    repeat = _to_repeat(planner.for_base(), head_plan, base_plan, judge, base, head)
    restored = _restored(judge, head, limits)
    restored_plan = planner.for_base().plan_if_any(restored) if restored else head_plan
    plan = _vetted(_union(head_plan, repeat, restored_plan, judge), planner, base, repeat.base)
    return PlanWithBase(plan, _changes(judge, base, head), restored)


def with_base_judge(planner: Planner, base: Tree, head: Tree, limits: Limits) -> PlanWithBase:
    """The base's job runs on the head, and again with the base's scripts and settings where those differ."""
    plan, again = planner.plan(base), planner.for_base().plan(base)
    judge = compare_judges(base, head, plan)
    repeat = _to_repeat(planner.for_base(), plan, again, judge, base, head)
    plan = _vetted(_union(plan, repeat, repeat.base, judge), planner, base, repeat.base)
    return PlanWithBase(plan, _changes(judge, base, head), _restored(judge, head, limits))


@dataclass(frozen=True)
class _Repeat:
    """The base's plan that twins are taken from, and its groups of jobs that get them."""

    base: Plan
    groups: set[str]
    # The groups with a check that should be repeated too, and that this plan does not run.
    lost: set[str] = field(default_factory=set)


def _to_repeat(
    planner: Planner, head_plan: Plan, base_plan: Plan, judge: CheckConfigDiff, base: Tree, head: Tree
) -> _Repeat:
    """It adds the files with which the change steers a condition to the judge."""
    events = neutral_events(event) if (event := planner.ci_options.event) and base_plan.jobs else []
    neutral = [
        replace(planner, ci_options=replace(planner.ci_options, event=each)).plan_if_any(base) for each in events
    ]
    running = gates(base_plan)
    plan = max([base_plan, *neutral], key=lambda each: len(gates(each) - running))
    files = steering_files(plan, base, head)
    for path in sorted({path for paths in files.values() for path in paths} - judge.restored.keys()):
        restore(judge, base, head, path)
    groups = groups_to_repeat(head_plan, base_plan, judge.kinds, files)
    wanted = {gate for each in neutral for gate in gates(each)} - running
    wanted |= {gate for gate in running if gate[0] in groups}
    return _Repeat(plan, groups | {gate[0] for gate in wanted}, {gate[0] for gate in wanted - gates(plan)})


def _vetted(plan: Plan, planner: Planner, base: Tree, base_plan: Plan) -> Plan:
    if planner.ci_options.finished:
        # What earlier jobs gave came from the change's code, so it names no package of the base's.
        base_plan = replace(planner, ci_options=replace(planner.ci_options, finished={})).plan_if_any(base)
    return with_vetted_images(plan, base_plan)


def _changes(judge: CheckConfigDiff, base: Tree, head: Tree) -> tuple[JudgeChange, ...]:
    # Tests that the base gained after the change branched off were not removed by it.
    origin = base.at_fork_with(head)
    return (*judge.changes, *suite_changes(origin, head, changed_paths(origin, head)))


def _restored(judge: CheckConfigDiff, head: Tree, limits: Limits) -> Tree | None:
    if not judge.restored:
        return None
    return Tree(head.repository, commit_with(head.repository, head.commit, judge.restored, "The base's judge"), limits)


def _union(head: Plan, repeat: _Repeat, restored: Plan, judge: CheckConfigDiff) -> Plan:
    """The head's steps, and a twin of each of the base's that the head drops, alters or could sway."""
    base = repeat.base
    in_head = head.by_id
    in_base = base.by_id

    def holds(step: Step) -> bool:
        same = in_head.get(step.id)
        if (
            same is None
            or step.kind in judge.kinds
            or replace(same, origin=step.origin, view=step.view, warm=step.warm) != step
        ):
            return False
        ours, theirs = head.environment(same), base.environment(step)
        return (ours.env, ours.image.toolchains) == (theirs.env, theirs.image.toolchains)

    pending: list[str] = [
        step.id
        for step in base.steps
        if step.runs and step.required and step.kind is not Kind.DEPS and _is_plain(step) and not holds(step)
    ]
    jobs = jobs_of(base, repeat.groups)
    pending += [step.id for step in base.steps if step.job in jobs]
    wanted: set[str] = set()
    while pending:
        if (step_id := pending.pop()) in in_base and step_id not in wanted:
            wanted.add(step_id)
            step = in_base[step_id]
            pending += [*step.needs, step.builds_on or "", step.environment if step.uses_dependencies else ""]
    twins = [step for step in base.steps if step.id in wanted]
    # The base's commands, on the dependencies that the head's code needs.
    known = {
        each.id: each for each in (*base.environments, *restored.environments) if each.install or each.id not in in_base
    }
    known |= {each.id: each for each in base.environments if any(each.id == job.environment for job in jobs.values())}
    environments = [
        replace(known[name], id=_twin_id(name))
        for name in dict.fromkeys([*(step.environment for step in twins), *(job.environment for job in jobs.values())])
        if name
    ]
    twin_jobs = {name: twin_job(job, job.environment and _twin_id(job.environment)) for name, job in jobs.items()}
    steps = (replace(_twin(step, in_head.get(step.id)), job=step.job and twin_jobs[step.job].id) for step in twins)
    return replace(
        head,
        projects=tuple({each.name: each for each in (*base.projects, *head.projects)}.values()),
        environments=(*head.environments, *environments, *[_NOWHERE] * bool(repeat.lost)),
        steps=(*head.steps, *steps, *([_not_repeated(repeat.lost)] if repeat.lost else [])),
        confirm=base.confirm,
        jobs=(*head.jobs, *twin_jobs.values()),
        remotes=tuple(dict.fromkeys((*head.remotes, *(each for job in jobs.values() for each in job.remotes)))),
    )


def _not_repeated(groups: set[str]) -> Step:
    reason = (
        f"the change's message, author or branch decides which of the base's checks run, and {listing(sorted(groups))} "
        "cannot be repeated beside the others; run it again with a plain message and branch name"
    )
    return Step(
        StepId.of(".", Kind.CUSTOM, "conditions").twin,
        ".",
        Kind.CUSTOM,
        "repeat the base's jobs",
        "the base's CI",
        environment=_NOWHERE.id,
        uses_dependencies=False,
        unsupported=reason,
    )


def _is_plain(step: Step) -> bool:
    return not (step.job or step.part_of or step.rejected)


def _twin_id(step_id: str) -> StepId:
    return StepId(step_id).twin


def _twin(step: Step, in_head: Step | None) -> Step:
    return replace(
        step,
        id=_twin_id(step.id),
        origin=f"the base's {step.origin}",
        environment=step.environment and _twin_id(step.environment),
        needs=tuple(map(_twin_id, step.needs)),
        builds_on=step.builds_on and _twin_id(step.builds_on),
        base_settings=True,
        twin=in_head.id if in_head else None,
    )

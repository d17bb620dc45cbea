"""A twin is the base's form of a check, run on the change's code. Its id ends in `@base` or `+base`.

Twins run on two trees. The one with the base's settings keeps the head's tests, so that linters and coverage floors
judge those too. The other also has the base's tests, and runs only suites and their set-up. A step that runs on both
has the plain `@base` where it matters most: a suite with the base's tests, and any other with the base's settings.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from sealrun.model import derive
from sealrun.model.ci import CiJob
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.model.text import listing
from sealrun.planning.base_jobs import BASE, BASE_SETTINGS, jobs_of, twin_job
from sealrun.planning.selection import needed_for
from sealrun.planning.splitting import Splitter
from sealrun.planning.suite_steps import STATIC_KINDS, SuiteSteps, kinds_in

# For the steps that only report what cannot be repeated.
_NO_ENVIRONMENT = Environment("conditions@base", ".", ImageSpec())
_SET_UP = {Kind.DEPS, Kind.BUILD}
_NOT_A_SUITE = "it is no test, so it is not repeated with the base's tests"
_WITH_BASE_TESTS = "the base's settings are checked together with the base's tests"


@dataclass(frozen=True)
class Repeats:
    """The base's plan, and what the change's settings make it repeat."""

    base: Plan
    # The groups of the CI jobs, and the kinds of the other checks.
    groups: set[str]
    kinds: Collection[Kind]
    # The groups with a check that should be repeated too, but that this plan does not run.
    lost: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Side:
    """The twins on one tree, by the ids of their originals."""

    steps: Sequence[Step]
    jobs: dict[str, CiJob]
    base_tests: bool


def with_twins(head: Plan, repeats: Repeats, suites: SuiteSteps, plan_on: Callable[[bool], Plan]) -> Plan:
    """`plan_on` plans the tree with the base's tests if given True, and otherwise the one with only its settings."""
    base = repeats.base
    for_settings = _for_settings(head, repeats)
    tests = _tests_side(base, suites)
    settings, handed_over = _settings_side(base, for_settings, suites)
    both = {each.id for each in tests.steps} & {each.id for each in settings.steps}
    steps: list[Step] = []
    jobs: list[CiJob] = []
    environments: list[Environment] = []
    for side in (settings, tests):
        second = side is settings and suites.has_own_tree

        def name(original: str, side: _Side = side, second: bool = second) -> StepId:
            yields = original in both and (original in suites.suites) != side.base_tests
            if yields or (second and original not in base.by_id):
                return StepId(original).variant("tests" if side.base_tests else "settings").twin
            return StepId(original).twin

        suffix = BASE_SETTINGS if second else BASE
        own = {
            key: twin_job(job, job.environment and name(job.environment), suffix, base_tests=side.base_tests)
            for key, job in side.jobs.items()
        }
        jobs += own.values()
        environments += (replace(each, id=name(each.id)) for each in _environments(side, base, plan_on))
        for step in side.steps:
            lenient = side.base_tests and step.id in suites.suites and step.id not in handed_over
            job, in_head = step.job and own[step.job].id, step.id in head.by_id
            steps.append(
                derive.twin(step, name, job, in_head=in_head, base_tests=side.base_tests, outcomes_only=lenient)
            )
    plan = replace(
        head,
        projects=tuple({each.name: each for each in (*base.projects, *head.projects)}.values()),
        environments=(*head.environments, *environments),
        steps=(*head.steps, *steps),
        confirm=base.confirm,
        jobs=(*head.jobs, *jobs),
        remotes=tuple(dict.fromkeys((*head.remotes, *(each for job in jobs for each in job.remotes)))),
    )
    if not repeats.lost:
        return plan
    reason = (
        "the change's message, author or branch decides which of the base's checks run, and "
        f"{listing(sorted(repeats.lost))} cannot be repeated beside the others; "
        "run it again with a plain message and branch name"
    )
    return with_gap(plan, "conditions", "repeat the base's jobs", reason)


def with_gap(plan: Plan, name: str, command: str, reason: str) -> Plan:
    """Adds a step that cannot run, so that the plan cannot pass."""
    step = Step(
        StepId.of(".", Kind.CUSTOM, name).twin,
        ".",
        Kind.CUSTOM,
        command,
        "the base's CI",
        environment=_NO_ENVIRONMENT.id,
        uses_dependencies=False,
        unsupported=reason,
    )
    others = (each for each in plan.environments if each is not _NO_ENVIRONMENT)
    return replace(plan, environments=(*others, _NO_ENVIRONMENT), steps=(*plan.steps, step))


def _for_settings(head: Plan, repeats: Repeats) -> _Side:
    base, jobs = repeats.base, jobs_of(repeats.base, repeats.groups)
    steps = [
        step
        for step in base.steps
        if step.job in jobs
        or (_is_required_check(step) and (step.kind in repeats.kinds or not _is_kept(step, base, head)))
    ]
    return _Side(_with_needs(steps, base), jobs, base_tests=False)


def _tests_side(base: Plan, suites: SuiteSteps) -> _Side:
    if not suites.suites:
        return _Side((), {}, base_tests=True)
    splitter = Splitter(base)
    for step in base.steps:
        if step.id in suites.suites and step.kind is Kind.TESTS:
            splitter.remove(step, STATIC_KINDS, _NOT_A_SUITE)
    side = _narrowed(splitter.plan(), suites.suites, suites.with_set_up, _NOT_A_SUITE)
    return _Side([derive.with_measure(each, None) for each in side.steps], side.jobs, base_tests=True)


def _settings_side(base: Plan, whole: _Side, suites: SuiteSteps) -> tuple[_Side, set[str]]:
    """Without a coverage floor, a suite that runs with the base's tests need not run with the head's as well.

    Also gives those suites. They are then judged whole, in case they have a floor after all.
    """
    if not (suites.suites and whole.steps) or suites.has_floor:
        return whole, set()
    done = {
        each.id for each in whole.steps if each.id in suites.with_set_up and kinds_in(each) <= {Kind.TESTS, *_SET_UP}
    }
    # An unknown step may read what the suite before it wrote, and so may a later job.
    readers: set[str] = set()
    for step in reversed(whole.steps):
        if step.job in readers:
            done.discard(step.id)
        elif step.job and step.runs and Kind.CUSTOM in kinds_in(step):
            readers.add(step.job)
    wanted = {each.id for each in whole.steps if each.runs and each.id not in done}
    needed = needed_for(base, wanted, set())
    return _narrowed(base, wanted, needed, _WITH_BASE_TESTS), done - needed


def _narrowed(base: Plan, wanted: Collection[str], needed: Collection[str], reason: str) -> _Side:
    """The wanted steps with their jobs, in which the steps that are not needed are skipped."""
    groups = {job.id: job.group for job in base.jobs}
    jobs = jobs_of(base, {groups[job] for name in wanted if (job := base.by_id[name].job)})
    steps = _with_needs((each for each in base.steps if each.job in jobs or each.id in wanted), base)

    def kept(step: Step) -> Step:
        idle = step.job and step.runs and step.id not in needed
        return derive.required(derive.skipped(step, reason), False) if idle else step

    return _Side([*map(kept, steps)], jobs, base_tests=False)


def _is_required_check(step: Step) -> bool:
    """Outside CI's jobs, which are repeated whole."""
    own = not (step.job or step.part_of or step.rejected)
    return own and step.runs and step.required and step.kind is not Kind.DEPS


def _is_kept(step: Step, base: Plan, head: Plan) -> bool:
    """Whether the head runs this step of the base's in the same way."""
    same = head.by_id.get(step.id)
    if same is None or any(
        value != getattr(same, name) for name, value in vars(step).items() if name not in ("origin", "view", "warm")
    ):
        return False
    ours, theirs = head.environment(same), base.environment(step)
    return (ours.env, ours.image.toolchains) == (theirs.env, theirs.image.toolchains)


def _with_needs(steps: Iterable[Step], plan: Plan) -> list[Step]:
    """These and all that they wait for, in the plan's order."""
    pending: list[str] = [step.id for step in steps]
    wanted: set[str] = set()
    while pending:
        if (step := plan.by_id.get(pending.pop())) and step.id not in wanted:
            wanted.add(step.id)
            pending += [*step.needs, step.builds_on or "", step.environment if step.uses_dependencies else ""]
    return [step for step in plan.steps if step.id in wanted]


def _environments(side: _Side, base: Plan, plan_on: Callable[[bool], Plan]) -> list[Environment]:
    """The base's commands run on the dependencies that the head's code needs. CI's jobs install their own."""
    of_jobs = dict.fromkeys(job.environment for job in side.jobs.values())
    used = [name for name in dict.fromkeys([*(step.environment for step in side.steps), *of_jobs]) if name]
    restored = plan_on(side.base_tests).environments if any(name not in of_jobs for name in used) else ()
    known = {each.id: each for each in (*base.environments, *restored) if each.install or each.id not in base.by_id}
    known |= {each.id: each for each in base.environments if each.id in of_jobs}
    return [known[name] for name in used]

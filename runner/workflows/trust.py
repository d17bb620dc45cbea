"""An untrusted change is also judged by the base's checks, with the base's scripts and settings."""

from dataclasses import dataclass, field, replace

from runner.config.schema import Config
from runner.model.limits import Limits
from runner.model.plan import Kind, Plan, Step
from runner.model.run import JudgeChange
from runner.planning.defaults import Matrix, NoStackError
from runner.planning.planner import make_plan
from runner.source.tree import Tree
from runner.source.uncommitted import commit_with
from runner.stacks.judge import Judge, changed_paths, compare_judges
from runner.stacks.scene import Wishes
from runner.stacks.suites import suite_changes

_EMPTY = Plan((), (), ())


@dataclass(frozen=True)
class Planner:
    config: Config
    config_file: str
    matrix: Matrix
    wishes: Wishes = field(default_factory=Wishes)

    def plan(self, tree: Tree) -> Plan:
        return make_plan(tree, self.config, self.config_file, self.matrix, self.wishes)

    def plan_if_any(self, tree: Tree) -> Plan:
        try:
            return self.plan(tree)
        except NoStackError:
            return _EMPTY


@dataclass(frozen=True)
class Judged:
    plan: Plan
    changes: tuple[JudgeChange, ...] = ()
    # The head's code under the base's scripts and settings, where they differ.
    with_base_judge: Tree | None = None


def against_base(planner: Planner, base: Tree, head: Tree, limits: Limits, *, untrusted: bool) -> Judged:
    base_plan = planner.plan_if_any(base)
    head_plan = planner.plan_if_any(head) if untrusted and base_plan.steps else planner.plan(head)
    judge = compare_judges(base, head, base_plan)
    if not untrusted:
        return Judged(head_plan, _changes(judge, base, head))
    restored = _restored(judge, head, limits)
    restored_plan = planner.plan_if_any(restored) if restored else head_plan
    return Judged(_union(head_plan, base_plan, restored_plan, judge), _changes(judge, base, head), restored)


def with_base_judge(plan: Plan, base: Tree, head: Tree, limits: Limits) -> Judged:
    """For a plan that is already the base's."""
    judge = compare_judges(base, head, plan)
    return Judged(_union(plan, plan, plan, judge), _changes(judge, base, head), _restored(judge, head, limits))


def _changes(judge: Judge, base: Tree, head: Tree) -> tuple[JudgeChange, ...]:
    # Tests that the base gained after the change branched off were not removed by it.
    origin = base.at_fork_with(head)
    return (*judge.changes, *suite_changes(origin, head, changed_paths(origin, head)))


def _restored(judge: Judge, head: Tree, limits: Limits) -> Tree | None:
    if not judge.restored:
        return None
    return Tree(head.repository, commit_with(head.repository, head.commit, judge.restored, "The base's judge"), limits)


def _union(head: Plan, base: Plan, restored: Plan, judge: Judge) -> Plan:
    """The head's steps, and a twin of each of the base's that the head drops, alters or could sway."""
    in_head = {step.id: step for step in head.steps}
    in_base = {step.id: step for step in base.steps}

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

    pending = [
        step.id for step in base.steps if step.runs and step.required and step.kind is not Kind.DEPS and not holds(step)
    ]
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
    environments = [
        replace(known[name], id=_twin_id(name))
        for name in dict.fromkeys(step.environment for step in twins if step.environment)
    ]
    return Plan(
        tuple({each.name: each for each in (*base.projects, *head.projects)}.values()),
        (*head.environments, *environments),
        (*head.steps, *(_twin(step, in_head.get(step.id)) for step in twins)),
        head.notes,
        base.confirm,
    )


def _twin_id(step_id: str) -> str:
    return f"{step_id}+base" if "@" in step_id else f"{step_id}@base"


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

"""The stage after planning, for a change that has a base.

A change can edit the files that decide whether its own checks pass. Such edits are always listed. If the change is
untrusted, the base's checks also run on its code, with the base's scripts and settings.
"""

from sealrun.languages.suites import suite_changes
from sealrun.model.limits import Limits
from sealrun.model.plan import Plan
from sealrun.model.run import CheckConfigChange
from sealrun.planning.base_jobs import BASE, groups_to_repeat
from sealrun.planning.check_config_diff import CheckConfigDiff, changed_paths, diff_check_config, restore
from sealrun.planning.planner import Planner, PlanWithBase
from sealrun.planning.steering import neutral_events, required_ci_checks, steering_files
from sealrun.planning.twins import Repeats, with_twins
from sealrun.planning.untrusted_images import with_vetted_images
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import commit_with


def check_config_changes(planner: Planner, base: Tree, head: Tree) -> tuple[CheckConfigChange, ...]:
    """For a trusted change, whose plan stays as it is."""
    return _changes(diff_check_config(base, head, planner.plan_or_empty(base)), base, head)


def with_base_checks(plan: Plan, planner: Planner, base: Tree, head: Tree, limits: Limits) -> PlanWithBase:
    """Adds to an untrusted change's plan the base's checks that it drops, alters or could influence.

    Under --ci-job, `plan` is that of the base's job, which then runs on the head.
    """
    base_planner, one_job = _for_base(planner), bool(planner.ci_options.job)
    base_plan = base_planner.plan(base) if one_job else base_planner.plan_or_empty(base)
    if not (one_job or plan.steps or base_plan.steps):
        plan = planner.plan(head)  # raises if neither side has a project
    diff = diff_check_config(base, head, plan if one_job else base_plan)
    repeats = _repeats(base_planner, plan, base_plan, diff, base, head)
    tree = _with_base_settings(diff, head, limits)
    restored = repeats.base if one_job else base_planner.plan_or_empty(tree) if tree else plan
    plan = _vetted(with_twins(plan, repeats, restored, diff.kinds), planner, base, repeats.base)
    return PlanWithBase(plan, _changes(diff, base, head), tree)


def _for_base(planner: Planner) -> Planner:
    """In a later round, the base's jobs read the outputs of their own earlier jobs, where those have run."""
    finished = planner.ci_options.finished
    own = {group.removesuffix(BASE): each for group, each in finished.items() if group.endswith(BASE)}
    widened = frozenset(group.removesuffix(BASE) for group in planner.ci_options.widened)
    return planner.with_ci_options(finished={**finished, **own}, widened=widened)


def _repeats(
    planner: Planner, head_plan: Plan, base_plan: Plan, diff: CheckConfigDiff, base: Tree, head: Tree
) -> Repeats:
    """Also adds to `diff` the files with which the change switches a CI condition."""
    events = neutral_events(event) if (event := planner.ci_options.event) and base_plan.jobs else []
    neutral = [planner.with_ci_options(event=each).plan_or_empty(base) for each in events]
    running = required_ci_checks(base_plan)
    plan = max([base_plan, *neutral], key=lambda each: len(required_ci_checks(each) - running))
    files = steering_files(plan, base, head)
    for path in sorted({path for paths in files.values() for path in paths} - diff.restored.keys()):
        restore(diff, base, head, path)
    groups = groups_to_repeat(head_plan, base_plan, diff.kinds, files)
    wanted = {check for each in neutral for check in required_ci_checks(each)} - running
    wanted |= {check for check in running if check[0] in groups}
    return Repeats(
        plan, groups | {check[0] for check in wanted}, {check[0] for check in wanted - required_ci_checks(plan)}
    )


def _vetted(plan: Plan, planner: Planner, base: Tree, base_plan: Plan) -> Plan:
    if planner.ci_options.finished:
        # Earlier jobs ran the change's code, so a package that their outputs name does not count as the base's.
        base_plan = planner.with_ci_options(finished={}).plan_or_empty(base)
    return with_vetted_images(plan, base_plan)


def _changes(diff: CheckConfigDiff, base: Tree, head: Tree) -> tuple[CheckConfigChange, ...]:
    # Tests that the base gained after the change branched off were not removed by it.
    fork = base.at_fork_with(head)
    return (*diff.changes, *suite_changes(fork, head, changed_paths(fork, head)))


def _with_base_settings(diff: CheckConfigDiff, head: Tree, limits: Limits) -> Tree | None:
    if not diff.restored:
        return None
    return Tree(
        head.repository,
        commit_with(head.repository, head.commit, diff.restored, "The base's check configuration"),
        limits,
    )

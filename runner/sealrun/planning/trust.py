"""The stage after planning, for a change that has a base.

A change can edit the files that decide whether its own checks pass. Such edits are always listed. If the change is
untrusted, the base's checks also run on its code, with the base's scripts, settings and tests.
"""

from collections.abc import Mapping
from dataclasses import replace

from sealrun.languages.suites import suite_changes
from sealrun.model.limits import Limits
from sealrun.model.plan import Plan
from sealrun.model.run import CheckConfigChange
from sealrun.model.text import listing
from sealrun.planning.base_jobs import BASE, for_commit, groups_to_repeat, original_group
from sealrun.planning.base_tests import base_tests
from sealrun.planning.check_config_diff import CheckConfigDiff, changed_paths, diff_check_config, restore
from sealrun.planning.planner import Planner, PlanWithBase
from sealrun.planning.steering import neutral_events, required_ci_checks, steering_files
from sealrun.planning.suite_steps import SuiteSteps
from sealrun.planning.twins import Repeats, with_gap, with_twins
from sealrun.planning.untrusted_images import with_vetted_images
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import Replacement, commit_with


def check_config_changes(planner: Planner, base: Tree, head: Tree) -> tuple[CheckConfigChange, ...]:
    """For a trusted change, whose plan stays as it is."""
    return _changes(diff_check_config(base, head, planner.plan_or_empty(base)), base.at_fork_with(head), head)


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
    settled = _with_files(head, diff.restored, "The base's check configuration", limits)
    # Tests that the base gained after the change branched off need code that the change lacks.
    fork = base.at_fork_with(head)
    tests = base_tests(fork, head, diff.restored, diff.fixtures)
    tested = _with_files(settled or head, tests.restored, "The base's tests", limits)

    def plan_on(with_tests: bool) -> Plan:
        tree = tested if with_tests else settled
        return repeats.base if one_job else base_planner.plan_or_empty(tree) if tree else plan

    twinned = with_twins(plan, repeats, SuiteSteps(repeats.base, base, tests.restored.keys()), plan_on)
    own = {False: settled or head, True: tested or settled or head}
    jobs = (
        for_commit(each, head.commit.sha, own[each.base_tests].commit.sha) if each.base_settings else each
        for each in twinned.jobs
    )
    twinned = replace(twinned, jobs=tuple(jobs))
    if tests.unreadable:
        reason = f"{listing(tests.unreadable)} is too large or too deeply nested to tell its tests from its other code"
        twinned = with_gap(twinned, "tests", "restore the base's tests", reason)
    return PlanWithBase(_vetted(twinned, planner, base, repeats.base), _changes(diff, fork, head), settled, tested)


def _for_base(planner: Planner) -> Planner:
    """In a later round, the base's jobs read the outputs of their own earlier jobs, where those have run."""
    finished = planner.ci_options.finished
    # Of a job's two twins, the one with the base's tests counts.
    twins = sorted((group for group in finished if group.endswith(BASE)), key=len, reverse=True)
    own = {original_group(group): finished[group] for group in twins}
    widened = frozenset(map(original_group, planner.ci_options.widened))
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
    lost = {check[0] for check in wanted - required_ci_checks(plan)}
    return Repeats(plan, groups | {check[0] for check in wanted}, diff.kinds, lost)


def _vetted(plan: Plan, planner: Planner, base: Tree, base_plan: Plan) -> Plan:
    if planner.ci_options.finished:
        # Earlier jobs ran the change's code, so a package that their outputs name does not count as the base's.
        base_plan = planner.with_ci_options(finished={}).plan_or_empty(base)
    return with_vetted_images(plan, base_plan)


def _changes(diff: CheckConfigDiff, fork: Tree, head: Tree) -> tuple[CheckConfigChange, ...]:
    return (*diff.changes, *suite_changes(fork, head, changed_paths(fork, head)))


def _with_files(tree: Tree, files: Mapping[str, Replacement], subject: str, limits: Limits) -> Tree | None:
    return Tree(tree.repository, commit_with(tree.repository, tree.commit, files, subject), limits) if files else None

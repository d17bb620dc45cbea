"""Runs some checks of a commit that a change is measured against, in a scope that the change cannot write."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sealrun.ci.reading import Finished
from sealrun.evidence.store import log_names
from sealrun.execution.context import Context, Silent
from sealrun.execution.run_plan import Executed, run_plan
from sealrun.model import derive
from sealrun.model.plan import Plan
from sealrun.planning.planner import Planner
from sealrun.planning.selection import select
from sealrun.source.scope import Scope
from sealrun.source.snapshot import Snapshot
from sealrun.source.tree import Tree

LOGS = "logs/base"


def run_on_base(context: Context, planner: Planner, tree: Tree, plan: Plan, ids: Sequence[str]) -> Executed:
    """`plan` is the planner's for that tree. What the checks need runs too."""

    def replan(finished: Mapping[str, Finished], widened: frozenset[str]) -> Plan:
        return planner.with_ci_options(finished=finished, widened=widened).plan_or_empty(tree)

    (context.run_dir / LOGS).mkdir(parents=True, exist_ok=True)
    names = log_names(step.id for step in plan.steps)
    scope = Scope(tree.repository.location, f"base:{tree.commit.sha}")
    base_context = replace(
        context,
        scope=scope.offline() if context.access.offline else scope,
        observer=Silent(),
        log_names={step_id: name.replace("logs/", f"{LOGS}/") for step_id, name in names.items()},
        snapshot=Snapshot(tree),
        base_snapshot=None,
        base_tests_snapshot=None,
        resolved={},
        replan=replan,
    )
    steps = tuple(map(derive.without_artifacts, select(plan, ids, ()).steps))
    return run_plan(base_context, replace(plan, steps=steps, confirm=False), keep_going=True)

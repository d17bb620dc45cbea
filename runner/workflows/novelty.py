"""Tells a change's own failures from those that its base already has, by running the failed checks there."""

from dataclasses import replace

from runner.config.load import load_config
from runner.evidence.store import log_names
from runner.model.errors import SealrunError
from runner.model.plan import Plan
from runner.model.run import Finding, Result, Run, Status
from runner.pipeline.cache import LayerCache
from runner.pipeline.context import Context, Silent
from runner.pipeline.schedule import Schedule
from runner.pipeline.selection import select
from runner.source.diff import changed_lines
from runner.source.scope import Scope
from runner.source.snapshot import Snapshot
from runner.source.tree import Tree
from runner.stacks.ci_job import plan_ci_job
from runner.workflows.planning import Planned
from runner.workflows.trust import Planner


def against_base(run: Run, planned: Planned, context: Context) -> Run:
    """An old failure is marked so, and still fails."""
    assert run.base
    paths = {finding.path for each in run.checks for finding in each.findings}
    run = replace(run, changed_lines=changed_lines(planned.repository, run.base, run.commit, paths) if paths else {})
    failed = {each.id for each in run.checks if each.status is Status.FAILED}
    if not failed or run.interrupted:
        return run
    try:
        on_base, interrupted = _run_on_base(planned, context, failed)
    except SealrunError as error:
        return replace(run, notes=(*run.notes, f"The failures could not be tried on the base: {error.cause}."))
    checks = tuple(_marked(each, on_base.get(each.id)) if each.id in failed else each for each in run.checks)
    return replace(run, checks=checks, interrupted=interrupted)


def _run_on_base(planned: Planned, context: Context, ids: set[str]) -> tuple[dict[str, Result], bool]:
    assert planned.base
    repository = planned.repository
    tree = Tree(repository, planned.base, planned.access.limits)
    plan = _plan_of(tree, planned)
    shared = [step.id for step in plan.steps if step.id in ids and step.runs]
    if not shared:
        return {}, False
    context.observer.progress("", "trying the failed checks on the base")
    (context.run_dir / "logs/base").mkdir()
    sha = planned.base.sha
    names = log_names(step.id for step in plan.steps)
    base_context = replace(
        context,
        cache=LayerCache(context.engine, Scope(repository.location, f"base:{sha}")),
        observer=Silent(),
        log_names={step_id: name.replace("logs/", "logs/base/") for step_id, name in names.items()},
        snapshot=Snapshot(tree),
        base_snapshot=None,
        resolved={},
    )
    steps = tuple(replace(step, artifacts=()) for step in select(plan, shared, ()).steps)
    schedule = Schedule(base_context, replace(plan, steps=steps, confirm=False), keep_going=True)
    return {each.id: each for each in schedule.run()}, schedule.interrupted


def _plan_of(tree: Tree, planned: Planned) -> Plan:
    config, file = load_config(tree.read)
    if planned.ci_job:
        return plan_ci_job(tree, tree, planned.ci_job, planned.matrix, config)
    return Planner(config, file, planned.matrix, replace(planned.wishes, base=None)).plan_if_any(tree)


def _identity(finding: Finding) -> tuple[str, str | None, str]:
    """Without the line, which moves."""
    return finding.path, finding.rule, finding.message


def _marked(result: Result, on_base: Result | None) -> Result:
    if on_base and on_base.status in (Status.ERROR, Status.BLOCKED):
        return replace(result, notes=(*result.notes, f"It could not be judged on the base: {on_base.reason}."))
    old = [_identity(each) for each in on_base.findings] if on_base else []
    findings = []
    for finding in result.findings:
        known = _identity(finding) in old
        findings.append(replace(finding, novelty="existing" if known else "new"))
        if known:
            old.remove(_identity(finding))
    if not on_base or on_base.status is not Status.FAILED:
        new = True
    elif result.failed_tests:
        new = not set(result.failed_tests) <= set(on_base.failed_tests)
    else:
        new = any(each.novelty == "new" and each.severity == "error" for each in findings)
    evidence = on_base.evidence if on_base else None
    return replace(result, novelty="new" if new else "existing", findings=tuple(findings), base_evidence=evidence)

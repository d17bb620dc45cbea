"""Verifies one tree, in five stages: snapshot, plan, execute, decide, seal."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sealrun.evidence import store
from sealrun.execution.cache.history import add_to_history
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.connection import EngineConnection
from sealrun.execution.context import Observer
from sealrun.model.plan import Plan
from sealrun.model.run import Result, Run
from sealrun.source.repository import Repository, open_repository
from sealrun.verify.engine_processor import OtherProcessorError
from sealrun.verify.engines import engine_connection
from sealrun.verify.execution import Execution
from sealrun.verify.request import Planned, Request, check_request
from sealrun.verify.reuse import reuse_for
from sealrun.verify.saved_plans import load_saved_plan, save_plan
from sealrun.verify.sealing import provenance_of, seal
from sealrun.verify.verdict import decide_run


def verify(request: Request, observer: Observer) -> Run:
    with engine_connection(request) as connection:
        return verify_on(connection, request, observer)


def verify_on(connection: EngineConnection, request: Request, observer: Observer) -> Run:
    check_request(request)
    try:
        return _plan_and_run(connection, request, observer)
    except OtherProcessorError:
        return _plan_and_run(connection, request, observer)


def _plan_and_run(connection: EngineConnection, request: Request, observer: Observer) -> Run:
    with open_repository(request.directory) as repository:
        planned, reuse = _saved_plan(repository, request) or _new_plan(repository, request)
        # The platform that the cached results came from, or None if any step has to run.
        cached = reuse.fully_cached_platform
        execution = Execution(connection, planned, request, observer, cached_platform=cached, cold=request.no_cache)
        run, final_plan = run_and_seal(execution, reuse, trial=False)
        is_of_a_commit = not (run.untrusted or run.interrupted or request.worktree or request.staged)
        # A saved plan has run on this commit before.
        if planned.planner and is_of_a_commit and not run.selected_tests:
            from sealrun.verify.untrusted.lists import keep_lists

            keep_lists(planned, request, final_plan, run)
        # With the jobs that this run computed, the next one may find every result cached.
        if not cached and any(job.pending for job in planned.plan.jobs):
            save_plan(replace(planned, plan=final_plan), request)
        return run


def _saved_plan(repository: Repository, request: Request) -> tuple[Planned, Reuse] | None:
    """The last run's plan, if it has nothing left to run.

    Steps never run from a saved plan: it holds the jobs that the last run computed, and the refs that it resolved.
    """
    if request.no_cache or not (planned := load_saved_plan(repository, request)):
        return None
    reuse = reuse_for(planned, request)
    return (planned, reuse) if reuse.fully_cached_platform else None


def _new_plan(repository: Repository, request: Request) -> tuple[Planned, Reuse]:
    # These load the parsers, which takes longer than the whole of a run from a saved plan.
    from sealrun.verify.planning import plan_source
    from sealrun.verify.snapshot import take_snapshot

    source = take_snapshot(repository, request)
    planned = plan_source(source, request)
    save_plan(planned, request)
    return planned, reuse_for(planned, request)


def run_and_seal(
    execution: Execution, reuse: Reuse, patched_from: Planned | None = None, *, trial: bool = True
) -> tuple[Run, Plan]:
    """Also returns the plan as it ended up, with the jobs that could be read only during the run.

    A tree that sealrun itself made, as `fix` does, names the one that it is `patched_from`.
    """
    planned, request = execution.planned, execution.request
    context = execution.context(store.new_run_folder(request.out), reuse.scope)
    with ThreadPoolExecutor(1) as beside:
        provenance = beside.submit(provenance_of, planned, request, patched_from, trial=trial)
        executed = execution.run(context, planned.plan, reuse)
    decision = decide_run(planned, executed)
    if not (planned.access.untrusted or planned.selected_tests):
        add_to_history(reuse.scope, reuse.keys, decision.checks, context.memory)
    on_base: Mapping[str, Result] = {}
    # These two plan the base, and so load the parsers too.
    if planned.change and planned.change.plan is planned.plan:
        from sealrun.verify.untrusted.stage import hold_against_base

        # A repair's trial runs every check afresh, but its base is the same each time.
        reuses = not request.no_cache or patched_from is not None
        decision, on_base = hold_against_base(decision, execution, context, provenance.result().rerun, reuse=reuses)
    if planned.base:
        from sealrun.verify.baseline_comparison import compare_with_base

        decision = compare_with_base(decision, execution, context, on_base)
    if any(each.troubled for each in decision.checks):
        from sealrun.verify.drift import explain_drift

        decision = explain_drift(decision, planned.tree)
    return seal(execution, context, decision, provenance.result()), decision.plan

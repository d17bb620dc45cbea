"""Verifies one tree."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sealrun.evidence import store
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.context import Observer
from sealrun.model.run import Run
from sealrun.source.repository import open_repository
from sealrun.source.scope import Scope, find_scope
from sealrun.source.uncommitted import is_dirty
from sealrun.verify.execution import Execution, executing
from sealrun.verify.known_plans import known_plan, note_plan
from sealrun.verify.request import Planned, Request, check_request
from sealrun.verify.reuse import reuse_for


def verify(request: Request, observer: Observer) -> Run:
    check_request(request)
    with open_repository(request.directory) as repository:
        known = None if request.no_cache else known_plan(repository, request)
        if known and (
            run := _without_engine(known, request, reuse_for(known, request, scope_of(known, request)), observer)
        ):
            return run
        from sealrun.verify.planning import plan_in

        planned = plan_in(repository, request)
        note_plan(planned, request)
        reuse = reuse_for(planned, request, scope_of(planned, request))
        if run := _without_engine(planned, request, reuse, observer):
            return run
        with executing(planned, request, observer) as execution:
            run = run_and_record(execution, reuse.scope, reuse=reuse)
            if any(job.pending for job in planned.plan.jobs):
                note_plan(execution.planned, request)  # with the jobs that the run has read
            return run


def _without_engine(planned: Planned, request: Request, reuse: Reuse, observer: Observer) -> Run | None:
    """A run, if every step has already passed on the same inputs."""
    platform = reuse.fully_cached_platform()
    return (
        run_and_record(Execution(platform, planned, request, observer), reuse.scope, reuse=reuse) if platform else None
    )


def run_and_record(
    execution: Execution, scope: Scope, patched_from: Planned | None = None, reuse: Reuse | None = None
) -> Run:
    planned, request = execution.planned, execution.request
    repository, committed = planned.repository, request.source == "commit"
    context = execution.context(store.new_run_folder(request.out), scope)
    with ThreadPoolExecutor(1) as beside:
        dirty = beside.submit(lambda: committed and planned.tree.commit.sha == repository.head and is_dirty(repository))
        run = execution.run(context, scope, reuse or reuse_for(planned, request, scope))
    run = replace(
        run,
        source=request.source,
        parent=planned.merged.sha if planned.merged else None if committed else repository.head,
        dirty=dirty.result(),
        full=request.full,
        partial=request.narrowed,
        pull_request=request.pull_request,
        description=planned.pull_request.description if planned.pull_request else None,
        rerun=tuple(_rerun(request, planned)),
    )
    if planned.shard:
        from sealrun.verify.shards.split import as_shard

        run = as_shard(run, execution.planned.plan, planned.shard)
    if patched_from and patched_from.tree.commit != planned.tree.commit:
        run = replace(run, source="patched", parent=run.parent or patched_from.tree.commit.sha)
    if planned.base:
        from sealrun.verify.baseline_comparison import against_base

        run = against_base(run, planned, context)
    return execution.record(run, context)


def scope_of(planned: Planned, request: Request) -> Scope:
    committed = request.source == "commit"
    commit = planned.tree.commit.sha if committed or planned.access.untrusted else planned.repository.head
    return find_scope(
        planned.repository, request.revision or "HEAD", commit, committed=committed, untrusted=planned.access.untrusted
    )


def _rerun(request: Request, planned: Planned) -> Iterator[str]:
    yield from ("sealrun", "-C", str(planned.repository.work_tree or planned.repository.git_dir), "run")
    if request.pull_request:
        yield from ("--pr", str(request.pull_request))
    elif planned.merged:
        yield planned.merged.sha[:12]
    else:
        yield planned.tree.commit.sha[:12] if request.source == "commit" else f"--{request.source}"
    if request.base and planned.base:
        yield from ("--base", planned.base.sha[:12])
    flags = request.flags
    repeated = {
        "--matrix": [
            *filter(None, [request.cells]),
            *(f"{name}={','.join(versions)}" for name, versions in request.matrix.items()),
        ],
        "--allow-host": flags.hosts,
        "--allow-image": flags.images,
        "--secret": flags.secrets,
        "--env": flags.env,
        "--limit": [f"{name}={value}" for name, value in flags.limits.items()],
        "--ci-job": [request.ci_job] if request.ci_job else [],
        "--runtime": [request.runtime] if request.runtime else [],
        "--advisories": [str(request.advisories)] if request.advisories else [],
        "--engine": [request.engine] if request.engine != "docker" else [],
    }
    yield from (word for flag, values in repeated.items() for value in values for word in (flag, value))
    switches = {
        "--merge": request.merge,
        "--full": request.full,
        "--online": flags.online,
        "--untrusted": request.untrusted,
        "--continue": request.keep_going,
        "--confirm": request.confirm,
        "--allow-unenforced-limits": request.allow_unenforced_limits,
    }
    yield from (flag for flag, given in switches.items() if given)

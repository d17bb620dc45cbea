"""Verifies one tree: plan, run, judge, record."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime

from runner.config.host import read_host_settings
from runner.engine.docker.engine import DockerEngine
from runner.engine.protocol import Engine
from runner.evidence import store
from runner.model.errors import SealrunError
from runner.model.run import Platform, Run
from runner.pipeline.cache import LayerCache
from runner.pipeline.context import Context, Observer, with_retries
from runner.pipeline.eviction import evict
from runner.pipeline.schedule import Schedule
from runner.pipeline.verdict import decide, settle
from runner.reports.markdown import markdown
from runner.source.scope import Scope, find_scope
from runner.source.snapshot import Snapshot
from runner.source.uncommitted import is_dirty
from runner.workflows.planning import Planned, Request, planning


def verify(request: Request, observer: Observer) -> Run:
    started, clock = datetime.now(UTC), time.monotonic()
    host = read_host_settings()
    with planning(request) as planned, closing(DockerEngine(host, request.runtime or planned.user.runtime)) as engine:
        reaping = threading.Thread(target=_reap, args=(engine,), daemon=True)
        reaping.start()
        platform = with_retries(lambda: engine.prepare(lambda text: observer.progress("", text)))
        notes = (*planned.notes, *_unenforced_limits(platform, planned, request))
        repository, tree, plan = planned.repository, planned.tree, planned.plan
        scope = _scope(planned, request)
        committed = request.source == "commit"
        dirty = committed and tree.commit.sha == repository.head and is_dirty(repository)
        folder = store.new_run_folder(request.out)
        context = Context(
            engine=engine,
            cache=LayerCache(engine, scope),
            host=host,
            access=planned.access,
            observer=observer,
            run_dir=folder,
            log_names=store.log_names(step.id for step in plan.steps),
            snapshot=Snapshot(tree),
            base_snapshot=Snapshot(planned.with_base_judge) if planned.with_base_judge else None,
            # One more than the cores, since a step spends part of its time waiting for the engine.
            slots=threading.Semaphore(platform.cpus + 1),
        )
        schedule = Schedule(context, plan, keep_going=request.keep_going)
        results = settle(plan, schedule.run(), tree.missing)
        verdict, reasons = decide(results, tree.missing, interrupted=schedule.interrupted)
        run = Run(
            run_id=folder.name,
            run_dir=str(folder),
            commit=tree.commit.sha,
            tree=tree.commit.tree,
            verdict=verdict,
            checks=tuple(results),
            environment=platform,
            reasons=tuple(reasons),
            subject=tree.commit.subject,
            source=request.source,
            parent=None if committed else repository.head,
            dirty=dirty,
            partial=request.narrowed,
            interrupted=schedule.interrupted,
            untrusted=planned.access.untrusted,
            base=planned.base.sha if planned.base else None,
            pull_request=request.pull_request,
            description=planned.pull_request.description if planned.pull_request else None,
            judge_changes=planned.judge_changes,
            scope=scope.name,
            limits=planned.access.limits,
            started_at=started.isoformat(timespec="seconds"),
            seconds=round(time.monotonic() - clock, 2),
            notes=notes,
            rerun=tuple(_rerun(request, planned)),
        )
        store.save(run, markdown(run), repository.location)
        if not run.interrupted:
            with suppress(SealrunError, OSError):  # housekeeping never changes a verdict
                evict(engine, planned.user.cache_budget)
            reaping.join(30)
        return run


def _reap(engine: Engine) -> None:
    with suppress(SealrunError):
        engine.reap()


def _scope(planned: Planned, request: Request) -> Scope:
    committed = request.source == "commit"
    commit = planned.tree.commit.sha if committed or planned.access.untrusted else planned.repository.head
    return find_scope(
        planned.repository, request.revision or "HEAD", commit, committed=committed, untrusted=planned.access.untrusted
    )


def _unenforced_limits(platform: Platform, planned: Planned, request: Request) -> list[str]:
    if not platform.unenforced_limits:
        return []
    problem = f"this engine cannot limit {' or '.join(platform.unenforced_limits)}"
    if planned.access.untrusted and not request.allow_unenforced_limits:
        raise SealrunError(problem, "To run untrusted code on it all the same, pass --allow-unenforced-limits.")
    return [f"{problem.capitalize()}."]


def _rerun(request: Request, planned: Planned) -> Iterator[str]:
    yield from ("sealrun", "-C", str(planned.repository.work_tree or planned.repository.git_dir), "run")
    if request.pull_request:
        yield from ("--pr", str(request.pull_request))
    else:
        yield planned.tree.commit.sha[:12] if request.source == "commit" else f"--{request.source}"
    if request.base and planned.base:
        yield from ("--base", planned.base.sha[:12])
    flags = request.flags
    repeated = {
        "--matrix": [f"{name}={','.join(versions)}" for name, versions in request.matrix.items()],
        "--allow-host": flags.hosts,
        "--allow-image": flags.images,
        "--secret": flags.secrets,
        "--env": [each.partition("=")[0] for each in flags.env],
        "--limit": [f"{name}={value}" for name, value in flags.limits.items()],
        "--runtime": [request.runtime] if request.runtime else [],
    }
    yield from (word for flag, values in repeated.items() for value in values for word in (flag, value))
    switches = {
        "--untrusted": request.untrusted,
        "--continue": request.keep_going,
        "--allow-unenforced-limits": request.allow_unenforced_limits,
    }
    yield from (flag for flag, given in switches.items() if given)

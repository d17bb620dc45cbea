"""Runs a plan on the engine, judges it and records it. A run and a replay both come through here."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sealrun.checks.runners import runner_for
from sealrun.checks.sections import report_sections
from sealrun.checks.security.scrub import without_secrets
from sealrun.config.host import read_host_settings
from sealrun.engine.protocol import Engine
from sealrun.evidence import store
from sealrun.evidence.inputs import Resolved, save_inputs
from sealrun.execution.cache.eviction import drop_superseded, evict, prune_results_daily
from sealrun.execution.cache.history import add_to_history, priorities, read_history
from sealrun.execution.cache.layers import LayerCache
from sealrun.execution.cache.result_restorer import ResultRestorer
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.context import Context, Observer, with_retries
from sealrun.execution.jobs.support import CiSupport
from sealrun.execution.listing import cut_findings
from sealrun.execution.schedule import Schedule
from sealrun.execution.slots import Slots
from sealrun.model import interruption
from sealrun.model.errors import SealrunError
from sealrun.model.run import Platform, Run
from sealrun.reports.markdown import markdown
from sealrun.source.packs import fleeting_pack
from sealrun.source.scope import Scope
from sealrun.verify.engines import open_engine
from sealrun.verify.known_versions import known_versions
from sealrun.verify.request import Planned, Request
from sealrun.verify.verdict import decide, settle

if TYPE_CHECKING:
    from sealrun.config.schema import UserConfig


class _NoEngine:
    cancelled = False

    def cancel(self) -> None:
        pass


class Execution:
    def __init__(
        self,
        engine: Engine | Platform,
        planned: Planned,
        request: Request,
        observer: Observer,
        slots: Slots | None = None,
        *,
        cold: bool = False,
    ) -> None:
        """Where every result is reused, the platform that they came from stands in for the engine.

        With `cold`, no check starts from a compiler's cache.
        """
        self._cold = cold
        self._has_engine = not isinstance(engine, Platform)
        self.engine = cast(Engine, _NoEngine()) if isinstance(engine, Platform) else engine
        self.planned = planned
        self.request = request
        self.observer = observer
        self.platform = (
            engine if isinstance(engine, Platform) else with_retries(lambda: self.engine.prepare(self.progress))
        )
        self.slots = slots or Slots(self.platform)
        self._notes = (*planned.notes, *self._open_network(), *self._unenforced_limits())

    def progress(self, text: str) -> None:
        self.observer.progress("", text)

    def context(self, folder: Path, scope: Scope, pinned: Resolved | None = None) -> Context:
        planned, history = self.planned, read_history(scope.repository)
        return Context(
            engine=self.engine,
            cache=LayerCache(self.engine, scope),
            host=read_host_settings(),
            access=planned.access,
            observer=self.observer,
            run_dir=folder,
            log_names=store.log_names(step.id for step in planned.plan.steps),
            snapshot=planned.snapshot,
            base_snapshot=planned.base_snapshot,
            slots=self.slots,
            runner_for=runner_for,
            advisories=self.request.advisories,
            pinned=pinned or {},
            supports_overlay=self.platform.workspace == "overlay",
            # A recorded run's plan may be a stranger's, and is run as it would be with nothing cached.
            warm=pinned is None and self.platform.workspace in ("overlay", "copy") and not self._cold,
            make_ci=self._ci_support,
            replan=planned.replan,
            priorities=priorities(planned.plan, history),
            memory={name: each.memory for name, each in history.items()},
        )

    def run(self, context: Context, scope: Scope, reuse: Reuse | None = None) -> Run:
        planned, tree, access = self.planned, self.planned.tree, self.planned.access
        recall = ResultRestorer(reuse, context, self.platform, self._has_engine) if reuse else None
        schedule = Schedule(context, planned.plan, keep_going=self.request.keep_going, recall=recall)
        on_idle = self._tidy if self._has_engine and context.warm else None
        results = schedule.run(on_idle)
        self.planned = replace(planned, plan=schedule.plan)
        results = settle(schedule.plan, results, tree.missing)
        if reuse and not access.untrusted:
            add_to_history(scope.repository, scope.name, reuse.keys, results, context.memory)
        verdict, reasons = decide(
            results,
            tree.missing,
            interrupted=schedule.interrupted,
            deps_suffice=planned.plan.deps_suffice,
            untrusted=access.untrusted,
        )
        return Run(
            run_id=context.run_dir.name,
            run_dir=str(context.run_dir),
            commit=tree.commit.sha,
            tree=tree.commit.tree,
            verdict=verdict,
            checks=tuple(results),
            environment=self.platform,
            reasons=tuple(reasons),
            subject=tree.commit.subject,
            interrupted=schedule.interrupted,
            untrusted=access.untrusted,
            base=planned.base.sha if planned.base else None,
            base_judge_commit=planned.with_base_judge.commit.sha if planned.with_base_judge else None,
            judge_changes=planned.judge_changes,
            scope=scope.name,
            limits=access.limits,
            notes=self._notes,
            repository=planned.repository.location,
            configuration=planned.configuration,
            grants=access.names(),
            continued=self.request.keep_going,
            ci=schedule.plan.ci,
            online=access.online,
            started_at=self.request.started.isoformat(timespec="seconds"),
        )

    def record(self, run: Run, context: Context) -> Run:
        with interruption.deferred():
            self.save_inputs(run, context)
            return self.seal(run)

    def save_inputs(self, run: Run, context: Context) -> None:
        planned = self.planned
        tracked = {
            path
            for files in context.resolved.values()
            for path in files
            if path.startswith("repo/") and path[5:] in planned.tree
        }
        pack = fleeting_pack(planned.repository, [run.commit, *filter(None, [run.base_judge_commit])], run.base)
        resolved = dict(context.resolved)
        versions = {name: known_versions(files) for name, files in resolved.items()}
        save_inputs(run, planned.plan, resolved, versions, tracked, pack)

    def seal(self, run: Run) -> Run:
        run = replace(run, checks=tuple(map(cut_findings, run.checks)))
        run = without_secrets(run, self.planned.tree, self.planned.with_base_judge)
        run = replace(run, seconds=round((datetime.now(UTC) - self.request.started).total_seconds(), 2))
        store.save(run, markdown(run, report_sections(run)), run.repository)
        return run

    def _ci_support(self) -> CiSupport:
        from sealrun.source.remote import Remotes
        from sealrun.verify.ci_support import Support

        remotes = Remotes(self.planned.repository, self.planned.access.private_hosts)
        return Support(remotes, keep_going=self.request.keep_going)

    def _tidy(self) -> None:
        """Docker does nothing else with volumes while it removes one, so this waits until no step needs that."""
        with suppress(SealrunError, OSError):
            drop_superseded(self.engine)

    def _open_network(self) -> list[str]:
        problem = self.platform.open_network
        if problem and self.planned.access.untrusted:
            raise SealrunError(problem, "Untrusted code runs only where isolation holds; see docs/kubernetes.md.")
        return [f"Checks may have reached the network: {problem}."] if problem else []

    def _unenforced_limits(self) -> list[str]:
        if not self.platform.unenforced_limits:
            return []
        problem = f"this engine cannot limit {' or '.join(self.platform.unenforced_limits)}"
        if self.planned.access.untrusted and not self.request.allow_unenforced_limits:
            raise SealrunError(problem, "To run untrusted code on it all the same, pass --allow-unenforced-limits.")
        return [f"{problem.capitalize()}."]


@contextmanager
def executing(planned: Planned, request: Request, observer: Observer) -> Iterator[Execution]:
    from sealrun.config.load import load_user_config

    with tended_engine(request, load_user_config()) as engine:
        yield Execution(engine, planned, request, observer, cold=request.no_cache)


@contextmanager
def tended_engine(request: Request, user: "UserConfig") -> Iterator[Engine]:
    """Housekeeping happens around the run, and never changes its verdict."""
    with closing(open_engine(request, user)) as engine:
        reaping = threading.Thread(target=_reap, args=(engine,), daemon=True)
        reaping.start()
        yield engine
        if not engine.cancelled:
            with suppress(SealrunError, OSError):
                evict(engine, user.cache_budget)
            reaping.join(30)


def _reap(engine: Engine) -> None:
    with suppress(SealrunError, OSError):
        engine.reap()
        prune_results_daily()

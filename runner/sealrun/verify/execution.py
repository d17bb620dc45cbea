"""The third stage: runs a plan. A run, a replay, a shell and the features' trial runs all come through here.

What only a step that really runs needs is imported on use, which saves a cached run about 100 ms.
"""

from functools import partial
from pathlib import Path

from sealrun.evidence import store
from sealrun.evidence.inputs import Resolved
from sealrun.execution.cache.history import priorities, read_history
from sealrun.execution.cache.result_restorer import ResultRestorer
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.connection import EngineConnection
from sealrun.execution.context import Context, Observer, with_retries
from sealrun.execution.downloads.replayed import Replayed
from sealrun.execution.jobs.support import CiSupport
from sealrun.execution.run_plan import Executed, run_plan
from sealrun.execution.runners import Runner
from sealrun.execution.slots import Slots
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Plan, Step
from sealrun.model.processors import USUAL, processor_of
from sealrun.model.run import Platform
from sealrun.source.scope import Scope
from sealrun.tools.host_settings import read_host_settings
from sealrun.verify.engine_processor import confirm_processor
from sealrun.verify.request import Planned, Request


class Execution:
    """One plan on one engine.

    `cached_platform` is where the results came from, if all are reused; the engine is then never opened.
    With `cold`, no check starts from a compiler's cache. Runs that share an engine share its `slots`.
    """

    def __init__(
        self,
        connection: EngineConnection,
        planned: Planned,
        request: Request,
        observer: Observer,
        *,
        cached_platform: Platform | None = None,
        slots: Slots | None = None,
        cold: bool = False,
    ) -> None:
        self.connection = connection
        self.planned = planned
        self.request = request
        self.observer = observer
        self.platform = cached_platform or prepare_engine(connection, observer)
        if not cached_platform:
            confirm_processor(planned, request, self.platform)
        self.notes = (*planned.notes, *self._open_network(), *self._unenforced_limits())
        self._fully_cached = cached_platform is not None
        self._slots = slots or Slots(self.platform)
        self._cold = cold

    def context(
        self, folder: Path, scope: Scope, pinned: Resolved | None = None, replayed: Replayed | None = None
    ) -> Context:
        planned, history = self.planned, read_history(scope.repository)
        return Context(
            connection=self.connection,
            scope=scope,
            own_host=read_host_settings(),
            access=planned.access,
            observer=self.observer,
            run_dir=folder,
            log_names=store.log_names(step.id for step in planned.plan.steps),
            snapshot=planned.snapshot,
            base_snapshot=planned.base_snapshot,
            base_tests_snapshot=planned.base_tests_snapshot,
            slots=self._slots,
            runner_for=_runner_for,
            advisories=self.request.advisories,
            pinned=pinned or {},
            replayed=replayed,
            shares_cache=self.platform.workspace == "unpacked",
            processor=processor_of(self.platform.architecture) or USUAL,
            supports_overlay=self.platform.workspace == "overlay",
            # A recorded run's plan may be a stranger's, so it runs as it would with nothing cached.
            warm=pinned is None and self.platform.workspace in ("overlay", "copy") and not self._cold,
            watches=pinned is None and planned.plan.reuses_by_reads and not planned.access.untrusted,
            make_ci=partial(support_for, planned, self.request),
            replan=planned.replan,
            priorities=priorities(planned.plan, history),
            memory={name: each.memory for name, each in history.items()},
        )

    def run(self, context: Context, plan: Plan, reuse: Reuse | None = None) -> Executed:
        restorer = ResultRestorer(reuse, context, self.platform, self._fully_cached) if reuse else None
        return run_plan(context, plan, keep_going=self.request.keep_going, restorer=restorer)

    def connect(self) -> None:
        """For more steps than the plan's, which may all have been cached."""
        if self._fully_cached:
            prepare_engine(self.connection, self.observer)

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


def support_for(planned: Planned, request: Request) -> CiSupport:
    from sealrun.source.remote import Remotes
    from sealrun.verify.ci_support import Support

    access = planned.access
    remotes = Remotes(planned.repository, access.private_hosts, offline=access.offline, carried=planned.carried)
    return Support(remotes, keep_going=request.keep_going)


def _runner_for(step: Step) -> Runner:
    from sealrun.checks.runners import runner_for

    return runner_for(step)


def prepare_engine(connection: EngineConnection, observer: Observer) -> Platform:
    return with_retries(partial(connection.engine.prepare, partial(observer.progress, "")))

"""Many runs on one repository and one engine, for the workflows that try several trees."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sealrun.config.load import load_user_config
from sealrun.engine.protocol import Engine
from sealrun.execution.context import Context, Observer, Silent, with_retries
from sealrun.execution.slots import Slots
from sealrun.model.errors import InterruptError
from sealrun.model.run import Run
from sealrun.source.repository import Commit, Repository, open_repository
from sealrun.source.scope import Scope
from sealrun.verify.execution import Execution, tended_engine
from sealrun.verify.main import run_and_record, scope_of
from sealrun.verify.planning import plan_in
from sealrun.verify.request import Planned, Request, check_request


class Trials:
    """Its methods may be called from several threads; the runs share the engine's cores."""

    def __init__(self, repository: Repository, engine: Engine, request: Request, observer: Observer) -> None:
        self.repository = repository
        self.engine = engine
        self.request = request
        self.platform = with_retries(lambda: engine.prepare(lambda text: observer.progress("", text)))
        self._slots = Slots(self.platform)

    def plan(self, commit: Commit | None = None, request: Request | None = None) -> Planned:
        return plan_in(self.repository, request or self.request, commit)

    def run(
        self,
        planned: Planned,
        request: Request | None = None,
        observer: Observer | None = None,
        *,
        patched_from: Planned | None = None,
    ) -> Run:
        """A sealed run of its own. `planned` may have been given other steps.

        A tree that sealrun made names the one that it is `patched_from`: it reads that one's caches, and
        never writes them.
        """
        request = replace(request or self.request)
        execution = Execution(self.engine, planned, request, observer or Silent(), self._slots)
        run = run_and_record(execution, _scope(planned, request, patched_from), patched_from)
        if run.interrupted:
            raise InterruptError
        return run

    def context(self, planned: Planned, request: Request, folder: Path, *, patched_from: Planned) -> Context:
        """For steps that are no checks, and leave no run on record."""
        execution = Execution(self.engine, planned, request, Silent(), self._slots)
        return execution.context(folder, _scope(planned, request, patched_from))


def _scope(planned: Planned, request: Request, patched_from: Planned | None) -> Scope:
    scope = scope_of(patched_from or planned, request)
    return Scope(scope.repository, f"patched:{scope.name}", also=scope.readable[:-1]) if patched_from else scope


@contextmanager
def trials(request: Request, observer: Observer) -> Iterator[Trials]:
    check_request(request)
    with open_repository(request.directory) as repository, tended_engine(request, load_user_config()) as engine:
        yield Trials(repository, engine, request, observer)

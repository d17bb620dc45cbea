"""Many runs on one repository and one engine, for the workflows that try several trees."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sealrun.execution.connection import EngineConnection
from sealrun.execution.context import Context, Observer, Silent
from sealrun.execution.slots import Slots
from sealrun.model.errors import InterruptError
from sealrun.model.run import Run
from sealrun.source.repository import Commit, Repository, open_repository
from sealrun.source.scope import Scope
from sealrun.verify.engines import engine_connection
from sealrun.verify.execution import Execution, prepare_engine
from sealrun.verify.main import run_and_seal
from sealrun.verify.planning import plan_in
from sealrun.verify.request import Planned, Request, check_request
from sealrun.verify.reuse import reuse_for, scope_of


class Trials:
    """Its methods may be called from several threads; the runs share the engine's cores."""

    def __init__(
        self, repository: Repository, connection: EngineConnection, request: Request, observer: Observer
    ) -> None:
        self.repository = repository
        self.engine = connection.engine
        self.request = request
        self.platform = prepare_engine(connection, observer)
        self._connection = connection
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
        """Runs and seals `planned`, whose steps the caller may have changed.

        For a tree that sealrun made, `patched_from` is the original. The run reads that one's caches, and
        never writes them.
        """
        request = replace(request or self.request)
        execution = Execution(self._connection, planned, request, observer or Silent(), slots=self._slots)
        reuse = reuse_for(planned, request, _scope(planned, request, patched_from))
        run, _ = run_and_seal(execution, reuse, patched_from)
        if run.interrupted:
            raise InterruptError
        return run

    def context(self, planned: Planned, request: Request, folder: Path, *, patched_from: Planned) -> Context:
        """For steps that are no checks, and leave no run on record."""
        execution = Execution(self._connection, planned, request, Silent(), slots=self._slots)
        return execution.context(folder, _scope(planned, request, patched_from))


def _scope(planned: Planned, request: Request, patched_from: Planned | None) -> Scope:
    scope = scope_of(patched_from or planned, request)
    return Scope(scope.repository, f"patched:{scope.name}", also=scope.readable[:-1]) if patched_from else scope


@contextmanager
def trials(request: Request, observer: Observer) -> Iterator[Trials]:
    check_request(request)
    with open_repository(request.directory) as repository, engine_connection(request) as connection:
        yield Trials(repository, connection, request, observer)

"""Opens the engine that a request names, and looks after it for the length of a run."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from sealrun.engine.protocol import Engine
from sealrun.evidence.retention import remove_old_runs
from sealrun.execution.connection import EngineConnection
from sealrun.model import interruption
from sealrun.model.errors import SealrunError, UsageError
from sealrun.tools.host_settings import read_host_settings
from sealrun.verify.request import Request

if TYPE_CHECKING:
    from sealrun.config.schema import UserConfig


@contextmanager
def engine_connection(request: Request) -> Iterator[EngineConnection]:
    """It connects on first use."""
    with ExitStack() as stack:
        yield EngineConnection(lambda: stack.enter_context(_with_housekeeping(request)))


@contextmanager
def _with_housekeeping(request: Request) -> Iterator[Engine]:
    """Removes old runs and what dead runs left, and afterwards keeps the cache within its budget."""
    # Imported here, like the back ends below, because a fully cached run needs none of them.
    from sealrun.config.load import load_user_config
    from sealrun.execution.cache.eviction import drop_superseded, evict, prune_results_daily

    def reap() -> None:
        with suppress(SealrunError, OSError):
            if user.keep_runs != "all":
                remove_old_runs(user.keep_runs, user.keep_runs_for)
            engine.reap(quick=True)
            prune_results_daily()

    user, began = load_user_config(), time.time()
    with closing(open_engine(request, user)) as engine:
        reaping = threading.Thread(target=reap, daemon=True)
        reaping.start()
        yield engine
        if not engine.cancelled:
            with suppress(SealrunError, OSError):
                drop_superseded(engine, began)
                evict(engine, user.cache_budget, quick=True)
            reaping.join(30)


def open_engine(request: Request, user: "UserConfig") -> Engine:
    engine = _engine_for(request, user)
    interruption.cancellable.add(engine)
    return engine


def _engine_for(request: Request, user: "UserConfig") -> Engine:
    if request.engine == "kubernetes":
        from sealrun.verify.kubernetes import open_kubernetes

        return open_kubernetes(user.kubernetes, request.runtime or user.runtime)
    if request.engine != "docker":
        raise UsageError(f"`{request.engine}` is not an engine", "Choose from: docker, kubernetes.")
    from sealrun.engine.docker.engine import DockerEngine

    return DockerEngine(replace(read_host_settings(), offline=request.flags.offline), request.runtime or user.runtime)

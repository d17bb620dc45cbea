"""Tries the cluster's confinement before trusting it. Many clusters accept a NetworkPolicy and ignore it."""

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from sealrun.config.folders import cache_folder
from sealrun.engine.kubernetes import states
from sealrun.engine.kubernetes.helper import Helper
from sealrun.engine.kubernetes.manifests import CHECK, HELPER, HELPER_MEMORY, INSTALL, LISTENER_PORT, Manifests
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.states import Pod
from sealrun.engine.kubernetes.toolbox import INTERPRETER, probe_source
from sealrun.model.errors import TransientError
from sealrun.model.keys import digest
from sealrun.model.limits import Limits

_SECONDS_TO_REACH = 15
_SECONDS_CUT_OFF = 1.2
_PODS = {CHECK: "a check's pod", INSTALL: "an install's pod"}


@dataclass(frozen=True)
class Proof:
    # Why the network cannot be trusted. It is empty where isolation was shown.
    open_network: str
    limits_memory: bool
    # How many processes the node lets a pod have, if that is no more than the default limit.
    processes: int | None
    kernel: str
    architecture: str
    cpus: int

    @property
    def isolation(self) -> str:
        return (
            self.open_network
            or "proven: the proxy's pod reached sealrun's listener; a check's and an install's did not"
        )

    @property
    def unenforced_limits(self) -> tuple[str, ...]:
        held = {"memory": self.limits_memory, "processes": self.processes}
        return tuple(name for name, holds in held.items() if not holds)


def prove(session: Session, manifests: Manifests, store: Helper, gates: Helper) -> Proof:
    """The store's pod listens. A failure to reach it counts only if the gate's pod does reach it, before and after."""

    probe = partial(_probe, session)
    starts: dict[str, Future[Pod]] = {}
    pool = ThreadPoolExecutor(4)
    try:
        starts = {role: pool.submit(session.start, role, partial(manifests.helper, role=role)) for role in _PODS}
        gate = pool.submit(gates.pod)
        listening = store.pod()
        listener = (listening["status"]["podIP"], LISTENER_PORT)
        pods = {role: start.result() for role, start in starts.items()}
        control = partial(probe, gate.result(), "reaches", *listener, _SECONDS_TO_REACH)
        heard = control()
        tries = {role: pool.submit(probe, pod, "is_cut_off", *listener, _SECONDS_CUT_OFF) for role, pod in pods.items()}
        machine = probe(pods[CHECK], "machine")
        through = [_PODS[role] for role, attempt in tries.items() if not attempt.result()]
        processes = _process_limit(session, pods[CHECK], machine["boot"])
        heard = heard and control()
        if lost := states.loss(session.latest(listening)):
            raise TransientError(f"the listener's pod {lost}")
    finally:
        pool.shutdown(wait=False)
        for start in starts.values():
            start.add_done_callback(lambda done: None if done.exception() else session.discard(done.result()))
    if through:
        problem = f"the cluster does not enforce sealrun's NetworkPolicy: {' and '.join(through)} reached a listener"
    else:
        problem = "" if heard else "isolation could not be proven: not even the proxy's pod reached sealrun's listener"
    limits_memory = machine["memory"] == HELPER_MEMORY
    return Proof(problem, limits_memory, processes, machine["kernel"], machine["cpu"], machine["cores"])


def _probe(session: Session, pod: Pod, function: str, *arguments: object) -> Any:
    argv = [*INTERPRETER, probe_source(), function, json.dumps(arguments)]
    with closing(session.run(pod, HELPER, argv, stdin=False)) as process:
        return process.answer()["result"]


def _process_limit(session: Session, pod: Pod, boot: str) -> int | None:
    """Starting thousands of threads burdens the node, so its answer is kept for an hour."""
    record = cache_folder("nodes") / digest(pod["spec"]["nodeName"], boot, pod["spec"].get("runtimeClassName"))
    with suppress(OSError, ValueError):
        if time.time() - record.stat().st_mtime < 3600:
            return int(record.read_text()) or None
    found: int | None = _probe(session, pod, "process_limit", Limits().processes + 64)
    record.write_text(str(found or 0))
    return found

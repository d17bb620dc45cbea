"""The Jobs of one run: labelled, followed through one watch, and deleted when the run ends."""

import secrets
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from sealrun.config.folders import user_config_file
from sealrun.config.kubernetes import Kubernetes
from sealrun.engine.kubernetes import states
from sealrun.engine.kubernetes.api import Api, Object
from sealrun.engine.kubernetes.manifests import CHECK, INSTALL, NAME, OWNER, ROLE, STORE
from sealrun.engine.kubernetes.process import Process
from sealrun.engine.kubernetes.states import Pod
from sealrun.engine.protocol import Progress
from sealrun.model.errors import EngineError, InterruptError, TransientError
from sealrun.model.text import one_line

# The kubelet tries a pull again after 10 s, and then after 20.
_PULL_SECONDS = 25
_QUIET_SECONDS = 8
_STATUS_LAG = 8


class Session:
    def __init__(self, api: Api, settings: Kubernetes) -> None:
        self.api = api
        self.owner = secrets.token_hex(8)
        self.cancelled = threading.Event()
        self.progress: Progress = lambda _: None
        self._settings = settings
        self._changed = threading.Condition()
        self._pods: dict[str, Pod] = {}
        self._jobs: set[str] = set()
        self._processes: weakref.WeakKeyDictionary[Process, str] = weakref.WeakKeyDictionary()
        self._watching = self._closed = False
        self._fault: EngineError | None = None

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise InterruptError

    def start(self, role: str, manifest: Callable[[str], Object]) -> Pod:
        """A new Job's pod, once its containers run."""
        self.check_cancelled()
        name = f"sealrun-{role}-{secrets.token_hex(6)}"
        with self._changed:
            self._jobs.add(name)
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._watch, daemon=True).start()
        try:
            self.api.create_job(manifest(name))
            return self._await_start(name)
        except BaseException:
            self._delete(name)
            raise

    def discard(self, pod: Pod) -> None:
        self._delete(_job_of(pod))

    def run(self, pod: Pod, container: str, argv: Sequence[str], *, stdin: bool = True, tty: bool = False) -> Process:
        """Its connection is closed when the pod is lost, since a dead node closes none."""
        process = Process(self.api, pod["metadata"]["name"], container, argv, stdin=stdin, tty=tty)
        with self._changed:
            self._processes[process] = _job_of(pod)
            if states.loss(self.latest(pod)):
                process.close()
        return process

    def latest(self, pod: Pod) -> Pod:
        return self._pods.get(_job_of(pod)) or _as_deleted(pod)

    def fresh(self, pod: Pod) -> Pod:
        """The pod as the API server has it now. The watch may be behind."""
        found = self.api.pods(f"{NAME}={_job_of(pod)}")["items"]
        return found[0] if found else _as_deleted(self.latest(pod))

    def settled(self, pod: Pod) -> Pod:
        """After a program was cut short, the status that says why. The kubelet takes a moment to write it."""

        def tells() -> bool:
            latest = self.latest(pod)
            return bool(states.loss(latest) or states.limit_met(latest)) or self.cancelled.is_set()

        with self._changed:
            self._changed.wait_for(tells, _STATUS_LAG)
        self.check_cancelled()
        return self.latest(pod)

    @contextmanager
    def unless_cancelled(self) -> Iterator[None]:
        """A fault that follows from cancelling is the interruption."""
        try:
            yield
        except EngineError:
            self.check_cancelled()
            raise

    def cancel(self) -> None:
        """The store's pod stays, to give the run's leases up."""
        self.cancelled.set()
        with self._changed:
            self._changed.notify_all()
            for process in list(self._processes):
                process.close()
        with suppress(EngineError):
            self.api.delete_jobs(f"{OWNER}={self.owner},{ROLE}!={STORE}")

    def close(self) -> None:
        self.cancelled.set()
        self._closed = True
        if self._jobs:
            with suppress(EngineError):
                self.api.delete_jobs(f"{OWNER}={self.owner}")
            self._jobs.clear()

    def _delete(self, name: str) -> None:
        with suppress(EngineError):
            self.api.delete_job(name)
            with self._changed:
                self._jobs.discard(name)
                self._pods.pop(name, None)

    def _await_start(self, name: str) -> Pod:
        asked = moved = time.monotonic()
        pull_failed: float | None = None
        said = ""
        while True:
            with self._changed:
                pod = self._pods.get(name)
                if not (pod and states.is_up(pod)):
                    self._changed.wait(1)
                pod, now = self._pods.get(name), time.monotonic()
                busy = any(_is_working(each) for each in self._pods.values())
            self.check_cancelled()
            if self._fault:
                raise self._fault
            if pod and (lost := states.loss(pod)):
                raise TransientError(f"the pod {lost}")
            if pod and states.is_up(pod):
                return pod
            if pod and (fault := states.pull_fault(pod)):
                pull_failed = pull_failed or now
                if now - pull_failed >= min(_PULL_SECONDS, self._settings.start_timeout / 2):
                    raise EngineError(
                        f"the pod cannot pull its image: {fault}",
                        "Run `sealrun images push`, and check that the nodes may read the registry.",
                    )
            # Behind this run's own steps, a pod is only waiting its turn.
            if busy and not (pod and states.is_placed(pod)):
                asked = moved = now
            elif now - moved > self._settings.start_timeout:
                raise self._stuck(name, pod)
            elif not said and now - asked > _QUIET_SECONDS:
                said, asked = self._waiting_reason(name, pod), now
                if said and not pod and "exceeded quota" not in said:
                    raise self._stuck(name, pod)
                if said:
                    self.progress(f"waiting for a pod: {said}")

    def _waiting_reason(self, name: str, pod: Pod | None) -> str:
        if pod and (reason := states.unschedulable(pod) or states.pull_fault(pod)):
            return reason
        return one_line(self.api.last_warning(pod["metadata"]["name"] if pod else name), 500)

    def _stuck(self, name: str, pod: Pod | None) -> EngineError:
        reason = self._waiting_reason(name, pod) or f"nothing happened for {self._settings.start_timeout} s"
        stage = "was not made" if not pod else "did not start" if states.is_placed(pod) else "cannot be scheduled"
        return EngineError(
            f"the pod {stage}: {reason}",
            f"Its requests and `start_timeout` are under `kubernetes` in {user_config_file()}.",
        )

    def _watch(self) -> None:
        labels, failing_since = f"{OWNER}={self.owner}", None
        while not self._closed:
            try:
                listed = self.api.pods(labels)
                failing_since = self._fault = None
                present = {_job_of(pod): pod for pod in listed["items"]}
                for pod in ({name: _as_deleted(pod) for name, pod in self._pods.copy().items()} | present).values():
                    self._note(pod)
                for event in self.api.watch_pods(labels, listed["metadata"]["resourceVersion"]):
                    if self._closed or event["type"] == "ERROR":
                        break
                    self._note(_as_deleted(event["object"]) if event["type"] == "DELETED" else event["object"])
            except EngineError as error:
                failing_since = failing_since or time.monotonic()
                if not isinstance(error, TransientError) or time.monotonic() - failing_since > 30:
                    self._fault = error
                time.sleep(1)

    def _note(self, pod: Pod) -> None:
        name = _job_of(pod)
        with self._changed:
            if name in self._jobs:
                self._pods[name] = pod
            if states.loss(pod):
                for process in [each for each, job in self._processes.items() if job == name]:
                    process.close()
            self._changed.notify_all()


def _job_of(pod: Pod) -> str:
    return str(pod["metadata"]["labels"][NAME])


def _as_deleted(pod: Pod) -> Pod:
    return pod | {"metadata": pod["metadata"] | {"deletionTimestamp": "gone"}}


def _is_working(pod: Pod) -> bool:
    return pod["metadata"]["labels"][ROLE] in (CHECK, INSTALL) and states.is_placed(pod) and not states.loss(pod)

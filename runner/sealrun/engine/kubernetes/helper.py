"""A pod that serves a whole run, and is made again if it is lost."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from sealrun.engine.kubernetes import states
from sealrun.engine.kubernetes.manifests import HEARTBEAT, HELPER, Manifests
from sealrun.engine.kubernetes.process import Process
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.states import Pod
from sealrun.engine.kubernetes.toolbox import Toolbox, program
from sealrun.model.errors import EngineError, SealrunError, TransientError

_BEAT_SECONDS = 40


class Helper:
    def __init__(
        self, session: Session, manifests: Manifests, role: str, toolbox: Toolbox, home: str, marks: Sequence[str] = ()
    ) -> None:
        """The toolbox goes under `home`. Each heartbeat also touches the files in `marks`."""
        self.folder = f"{home}/toolboxes/{toolbox.id}"
        self._session = session
        self._manifests = manifests
        self._role = role
        self._toolbox = toolbox
        self._marks = marks
        self._starting = threading.Lock()
        self._pod: Pod | None = None
        self._failure: EngineError | None = None

    @property
    def alive(self) -> bool:
        latest = self._pod and self._session.latest(self._pod)
        return bool(latest and not states.loss(latest) and not states.endings(latest))

    def pod(self) -> Pod:
        with self._starting:
            if self._failure:  # others have waited behind the attempt, and would each wait as long again
                raise self._failure
            if not self._pod or not self.alive:
                try:
                    self._pod = self._start()
                except EngineError as error:
                    self._failure = None if isinstance(error, TransientError) else error
                    raise
            return self._pod

    @contextmanager
    def running(self, module: str, pod: Pod | None = None, *, with_libraries: bool = False) -> Iterator[Process]:
        argv = program(self.folder, module, with_libraries=with_libraries)
        with closing(self._session.run(pod or self.pod(), HELPER, argv)) as process:
            yield process

    def _start(self) -> Pod:
        session = self._session
        pod = session.start(self._role, lambda name: self._manifests.helper(name, self._role))
        try:
            with closing(session.run(pod, HELPER, self._toolbox.receiver(self.folder))) as receiver:
                self._toolbox.send(receiver)
        except BaseException:
            session.discard(pod)
            raise
        threading.Thread(target=self._beat, args=(pod,), daemon=True).start()
        return pod

    def _beat(self, pod: Pod) -> None:
        argv = ["/usr/bin/touch", "-c", HEARTBEAT, *self._marks]
        while not self._session.cancelled.wait(_BEAT_SECONDS) and pod is self._pod:
            # A lost pod is made again even if nothing needs it now, or the run's leases would lapse.
            with suppress(SealrunError), closing(self._session.run(self.pod(), HELPER, argv, stdin=False)) as process:
                list(process.output())

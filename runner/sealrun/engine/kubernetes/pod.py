"""A job's pod from its start to its removal, and whose fault it is when the pod goes wrong."""

from collections.abc import Callable
from dataclasses import dataclass

from sealrun.engine.commands import KILLED
from sealrun.engine.kubernetes import states
from sealrun.engine.kubernetes.gateway import Gateway
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.states import Pod
from sealrun.engine.protocol import Job, Outcome
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.text import one_line

# The pod's other containers count against the node's limit too.
_OWN_PROCESSES = 32


@dataclass(frozen=True)
class JobPod:
    session: Session
    pod: Pod
    job: Job
    gateway: Gateway | None
    # The layer that is reserved for what it writes.
    output: str | None
    # How many processes the node lets a pod have, if it has a limit.
    node_processes: int | None

    @property
    def most_processes(self) -> int:
        own = self.job.limits.processes
        return min(own, self.node_processes - _OWN_PROCESSES) if self.node_processes else own

    def checked_outcome(self, action: Callable[[], Outcome]) -> Outcome:
        """Runs the action and returns its outcome, but raises if the cluster caused a failure."""
        try:
            outcome = action()
        except TransientError as error:
            outcome = self._after_lost_step(error)
        # A pod that is being taken away can make a step fail in any way.
        if not outcome.succeeded:
            now = self.session.fresh(self.pod)
            if (lost := states.loss(now)) and not states.limit_met(now):
                raise TransientError(f"the step's pod {lost}")
        if outcome.limit == "processes" and self.most_processes < self.job.limits.processes - 2 * _OWN_PROCESSES:
            raise EngineError(
                f"the node lets a pod have only about {self.node_processes} processes",
                "Raise the kubelet's podPidsLimit.",
            )
        return outcome

    def _after_lost_step(self, error: TransientError) -> Outcome:
        """Returns an outcome if the step hit its own disk limit. Raises for any other cause."""
        pod = self.session.settled(self.pod)
        if states.limit_met(pod) == "disk" and states.loss(pod):
            return Outcome(KILLED, 0, "disk")
        if lost := states.loss(pod):
            raise TransientError(f"the step's pod {lost}") from None
        for name, ending in states.endings(pod).items():
            if ending.get("reason") == "StartError":
                raise TransientError(f"the {name} container did not start: {one_line(ending.get('message', ''), 400)}")
        raise error

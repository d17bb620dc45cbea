"""Runs one job in a pod of its own: the keeper unpacks, the step runs, the keeper looks the workspace over."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from runner.config.host import HostSettings
from runner.engine.kubernetes import states
from runner.engine.kubernetes.gateway import Gateway, open_gateway
from runner.engine.kubernetes.helper import Helper
from runner.engine.kubernetes.images import Images
from runner.engine.kubernetes.launcher import script
from runner.engine.kubernetes.manifests import (
    CHECK,
    INSTALL,
    KEEPER,
    LISTENER_PORT,
    TOOLBOX,
    Manifests,
)
from runner.engine.kubernetes.proof import Proof
from runner.engine.kubernetes.session import Session
from runner.engine.kubernetes.sidecars import Sidecars
from runner.engine.kubernetes.states import Pod
from runner.engine.kubernetes.step import KILLED, Step
from runner.engine.kubernetes.store import Store
from runner.engine.kubernetes.toolbox import program
from runner.engine.protocol import NOT_STARTED, Job, Outcome, Sink, Terminal
from runner.model.errors import EngineError, TransientError
from runner.model.text import one_line

# The pod's other containers count against the node's limit too.
_OWN_PROCESSES = 32


@dataclass(frozen=True)
class JobRunner:
    session: Session
    manifests: Manifests
    images: Images
    store: Store
    gates: Helper
    host: HostSettings
    proof: Proof

    def run(self, job: Job, log: Sink) -> Outcome:
        return self._in_pod(job, lambda step: step.run(log))

    def enter(self, job: Job, terminal: Terminal) -> Outcome:
        return self._in_pod(job, lambda step: step.enter(terminal))

    def _in_pod(self, job: Job, action: Callable[[Step], Outcome]) -> Outcome:
        session = self.session
        output = self.store.reserve() if job.keep else None
        with ExitStack() as stack:
            role = INSTALL if job.network else CHECK
            pod = session.start(role, lambda name: self.manifests.step(name, job, output, self.images.of))
            stack.callback(session.discard, pod)
            gateway = stack.enter_context(open_gateway(self.gates, self.host, job)) if job.network else None
            try:
                keeper = stack.enter_context(closing(session.run(pod, KEEPER, program(TOOLBOX, "keeper"))))
                step = Step(session, pod, job, keeper, output)
                self._unpack(step, gateway)
                with closing(Sidecars(session, self.images, pod, job)) as sidecars:
                    outcome = action(step) if sidecars.start() else Outcome(NOT_STARTED, 0.0)
                    outcome = replace(outcome, services=sidecars.states())
            except TransientError as error:
                outcome = self._after_death(pod, error)
            # A pod that is being taken away can make a step fail in any way.
            if not outcome.succeeded and (lost := states.loss(now := session.fresh(pod))) and not states.limit_met(now):
                raise TransientError(f"the step's pod {lost}")
            if outcome.limit == "processes" and self._most_processes(job) < job.limits.processes - 2 * _OWN_PROCESSES:
                raise EngineError(
                    f"the node lets a pod have only about {self.proof.processes} processes",
                    "Raise the kubelet's podPidsLimit.",
                )
            return replace(outcome, contacts=gateway.contacts()) if gateway else outcome

    def _most_processes(self, job: Job) -> int:
        bound = self.proof.processes
        return min(job.limits.processes, bound - _OWN_PROCESSES) if bound else job.limits.processes

    def _unpack(self, step: Step, gateway: Gateway | None) -> None:
        job = step.job
        # The proof was made on one node at one moment, so each pod repeats it before its step starts.
        listener = None if self.proof.open_network else (self.store.helper.pod()["status"]["podIP"], LISTENER_PORT)
        request = {
            "layers": [part for layer in job.layers for part in layer.parts],
            "tracked": job.tracked and job.tracked.id,
            "downloads": job.downloads and job.downloads.id,
            "script": script(
                job, {**job.env, **(gateway.env if gateway else {})}, step.mark, self._most_processes(job)
            ),
            "gate": gateway and gateway.route,
            "listener": listener,
        }
        if not step.ask_keeper(request)["cut_off"]:
            raise EngineError(
                f"the step's pod on {step.pod['spec']['nodeName']} is not isolated, although the run's first pods were",
                "Check the network plugin on that node, and the NetworkPolicies.",
            )

    def _after_death(self, pod: Pod, error: TransientError) -> Outcome:
        """Only a limit of the step's own is the project's failure."""
        pod = self.session.settled(pod)
        if states.limit_met(pod) == "disk" and states.loss(pod):
            return Outcome(KILLED, 0, "disk")
        if lost := states.loss(pod):
            raise TransientError(f"the step's pod {lost}") from None
        for name, ending in states.endings(pod).items():
            if ending.get("reason") == "StartError":
                raise TransientError(f"the {name} container did not start: {one_line(ending.get('message', ''), 400)}")
        raise error

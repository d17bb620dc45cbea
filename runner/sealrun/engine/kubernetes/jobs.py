"""Runs one job in a pod of its own: the keeper unpacks, the step runs, the keeper looks the workspace over."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from sealrun.config.host import HostSettings
from sealrun.engine.commands import TOOLBOX
from sealrun.engine.kubernetes.gateway import open_gateway
from sealrun.engine.kubernetes.helper import Helper
from sealrun.engine.kubernetes.images import Images
from sealrun.engine.kubernetes.launcher import script
from sealrun.engine.kubernetes.manifests import CHECK, INSTALL, KEEPER, LISTENER_PORT, Manifests
from sealrun.engine.kubernetes.pod import JobPod
from sealrun.engine.kubernetes.proof import Proof
from sealrun.engine.kubernetes.sandbox import PodSandbox
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.sidecars import Sidecars
from sealrun.engine.kubernetes.step import Step
from sealrun.engine.kubernetes.store import Store
from sealrun.engine.kubernetes.toolbox import program
from sealrun.engine.protocol import NOT_STARTED, Job, Outcome, Sink, Terminal
from sealrun.model.errors import EngineError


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

    def open(self, job: Job) -> PodSandbox:
        with ExitStack() as unless_opened:
            cleanup = unless_opened.enter_context(ExitStack())
            # Whether its layer is kept is known only at the end, and a pod's mounts are settled at its start.
            pod = self._start(replace(job, command="", env={}, explain="", keep=True), cleanup)
            # The services are closed first, and so are registered after the keeper.
            keeper = cleanup.enter_context(ExitStack())
            sidecars = cleanup.enter_context(closing(Sidecars(self.session, self.images, pod.pod, job)))
            sandbox = PodSandbox(pod, lambda: self._unpack(pod, keeper), sidecars, cleanup)
            unless_opened.pop_all()
            return sandbox

    def _in_pod(self, job: Job, action: Callable[[Step], Outcome]) -> Outcome:
        with ExitStack() as cleanup:
            pod = self._start(job, cleanup)

            def work() -> Outcome:
                step = self._unpack(pod, cleanup)
                with closing(Sidecars(self.session, self.images, pod.pod, job)) as sidecars:
                    outcome = action(step) if sidecars.start() else Outcome(NOT_STARTED, 0.0)
                    return replace(outcome, services=sidecars.states())

            outcome = pod.checked_outcome(work)
            return pod.gateway.gate.with_traffic(outcome) if pod.gateway else outcome

    def _start(self, job: Job, cleanup: ExitStack) -> JobPod:
        session = self.session
        output = self.store.reserve() if job.keep else None
        role = INSTALL if job.network else CHECK
        pod = session.start(role, lambda name: self.manifests.step(name, job, output, self.images.of))
        cleanup.callback(session.discard, pod)
        gateway = cleanup.enter_context(open_gateway(self.gates, self.host, job)) if job.network else None
        return JobPod(session, pod, job, gateway, output, self.proof.processes)

    def _unpack(self, pod: JobPod, cleanup: ExitStack) -> Step:
        job, gateway = pod.job, pod.gateway
        keeper = cleanup.enter_context(closing(self.session.run(pod.pod, KEEPER, program(TOOLBOX, "keeper"))))
        step = Step(self.session, pod.pod, job, keeper, pod.output)
        # The proof was made on one node at one moment, so each pod repeats it before its step starts.
        listener = None if self.proof.open_network else (self.store.helper.pod()["status"]["podIP"], LISTENER_PORT)
        request = {
            "layers": [part for layer in job.layers for part in layer.parts],
            "tracked": job.tracked and job.tracked.id,
            "downloads": job.downloads and job.downloads.id,
            "script": script(job, {**job.env, **(gateway.env() if gateway else {})}, step.mark, pod.most_processes),
            "gate": gateway and gateway.route,
            "certificates": gateway and gateway.certificates.decode(),
            "listener": listener,
        }
        if not step.ask_keeper(request)["cut_off"]:
            raise EngineError(
                f"the step's pod on {step.pod['spec']['nodeName']} is not isolated, although the run's first pods were",
                "Check the network plugin on that node, and the NetworkPolicies.",
            )
        return step

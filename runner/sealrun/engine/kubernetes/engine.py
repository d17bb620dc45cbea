"""The engine protocol on Kubernetes."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sealrun.config.host import HostSettings
from sealrun.config.kubernetes import Kubernetes
from sealrun.engine.kubernetes.api import Api
from sealrun.engine.kubernetes.helper import Helper
from sealrun.engine.kubernetes.images import Images
from sealrun.engine.kubernetes.jobs import JobRunner
from sealrun.engine.kubernetes.manifests import GATE, Manifests, describe_sandbox
from sealrun.engine.kubernetes.proof import prove
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.store import Store
from sealrun.engine.kubernetes.toolbox import Toolbox
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import (
    CacheEntry,
    CacheKey,
    Files,
    Image,
    Job,
    Layer,
    Outcome,
    Progress,
    Sandbox,
    Sink,
    Terminal,
)
from sealrun.model import interruption
from sealrun.model.errors import EngineError
from sealrun.model.limits import Limits
from sealrun.model.plan import ImageSpec
from sealrun.model.run import Platform
from sealrun.model.version import VERSION


class _Parts(NamedTuple):
    version: str
    manifests: Manifests
    store: Store
    gates: Helper


class KubernetesEngine:
    def __init__(self, host: HostSettings, settings: Kubernetes, images: Images, runtime: str | None = None) -> None:
        self._session = Session(Api(settings.context, settings.namespace), settings)
        self._host = host
        self._settings = settings
        self._images = images
        self._runtime = runtime
        self._assembling, self._preparing = threading.Lock(), threading.Lock()
        self._assembled: _Parts | None = None
        self._prepared: tuple[JobRunner, Platform] | None = None

    def prepare(self, progress: Progress) -> Platform:
        self._session.progress = progress
        with self._preparing, self._session.unless_cancelled():
            self._prepared = self._prepared or self._prepare()
        return self._prepared[1]

    def image(self, spec: ImageSpec, progress: Progress, *, granted: bool = False) -> Image:
        return self._images.provide(spec, progress, granted=granted).image

    def build(
        self,
        context: Iterable[bytes],
        dockerfile: str,
        key: str,
        network: NetworkPolicy,
        log: Sink,
        *,
        granted: Sequence[str] = (),
        bases: Mapping[str, Image] | None = None,
        env: Mapping[str, str] | None = None,
        limits: Limits | None = None,
    ) -> Image:
        raise EngineError(
            "a Dockerfile cannot be built on Kubernetes, since a restricted pod cannot run a builder",
            "Run this job on Docker, or waive the step.",
        )

    def can_watch(self, image: Image) -> bool:
        return False

    def put(self, archive: Iterable[bytes]) -> Layer:
        return self._parts.store.put(archive)

    def run(self, job: Job, log: Sink) -> Outcome:
        with self._session.unless_cancelled():
            return self._runner.run(job, log)

    def open(self, job: Job) -> Sandbox:
        with self._session.unless_cancelled():
            return self._runner.open(job)

    def enter(self, job: Job, terminal: Terminal) -> Outcome:
        with self._session.unless_cancelled():
            return self._runner.enter(job, terminal)

    def read(self, layers: Sequence[Layer], patterns: Sequence[str], most: int) -> Files:
        return self._parts.store.read(layers, patterns, most)

    def export(self, layer: Layer) -> Iterator[bytes]:
        return self._parts.store.export(layer)

    def publish(self, layer: Layer, key: CacheKey) -> None:
        self._parts.store.publish(layer, key)

    def find(self, repository: str, scopes: Sequence[str], *, key: str = "", family: str = "") -> Layer | None:
        return self._parts.store.find(repository, scopes, key, family)

    def entries(self, *, quick: bool = False) -> list[CacheEntry]:
        return self._parts.store.entries()

    def remove(self, entry: CacheEntry) -> bool:
        return self._parts.store.remove(entry)

    def discard(self, entry: CacheEntry) -> None:
        self.remove(entry)

    def reap(self, *, quick: bool = False) -> None:
        self._parts.store.reap()

    @property
    def cancelled(self) -> bool:
        return self._session.cancelled.is_set()

    def cancel(self) -> None:
        self._session.cancel()

    @interruption.deferred()
    def close(self) -> None:
        self._session.cancelled.set()
        try:
            if self._assembled:
                self._assembled.store.release()
        finally:
            self._session.close()

    @property
    def _runner(self) -> JobRunner:
        assert self._prepared, "prepare() comes first"
        return self._prepared[0]

    @property
    def _parts(self) -> _Parts:
        session = self._session
        with self._assembling:
            if not self._assembled:
                version = session.api.version()  # before an image is built for a cluster that is not there
                base = self._images.provide(ImageSpec(), lambda text: session.progress(text), granted=False)
                toolbox = Toolbox(self._host.certificates, base.image.id)
                manifests = Manifests(self._settings, session.owner, base.reference, toolbox.id, self._runtime)
                gates = Helper(session, manifests, GATE, toolbox, "/tmp")
                self._assembled = _Parts(version, manifests, Store(session, manifests, toolbox), gates)
            return self._assembled

    def _prepare(self) -> tuple[JobRunner, Platform]:
        version, manifests, store, gates = self._parts
        self._session.progress("  testing the cluster's network isolation")
        proof = prove(self._session, manifests, store.helper, gates)
        platform = Platform(
            VERSION,
            f"Kubernetes {version} on Linux {proof.kernel}",
            proof.architecture,
            proof.cpus,
            workspace="unpacked",
            runtime=self._runtime,
            unenforced_limits=proof.unenforced_limits,
            sandbox=describe_sandbox() | {"networkIsolation": proof.isolation},
            open_network=proof.open_network,
            parallel=self._settings.parallel,
        )
        return JobRunner(self._session, manifests, self._images, store, gates, self._host, proof), platform

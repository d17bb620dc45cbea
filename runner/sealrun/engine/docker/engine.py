"""The engine protocol on Docker."""

import hashlib
import io
import json
import os
import shlex
import tarfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from sealrun.config.host import HostSettings
from sealrun.engine.commands import TOOLBOX, scripts
from sealrun.engine.docker import layers
from sealrun.engine.docker.builder import Builder
from sealrun.engine.docker.connection import connect, engine_faults
from sealrun.engine.docker.description import Description
from sealrun.engine.docker.images import Images
from sealrun.engine.docker.jobs import JobRunner
from sealrun.engine.docker.probe import Capabilities, probe, require_runtime, shares_loopback
from sealrun.engine.docker.quick_start import QuickStart
from sealrun.engine.docker.sandbox import describe_sandbox
from sealrun.engine.docker.session import Session
from sealrun.engine.gate.files import gate_files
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
from sealrun.engine.recipes import recipe_for
from sealrun.model.errors import EngineError, UsageError
from sealrun.model.keys import digest
from sealrun.model.limits import Limits
from sealrun.model.plan import ImageSpec
from sealrun.model.run import Platform
from sealrun.model.version import VERSION
from sealrun.source import archive


class DockerEngine:
    def __init__(self, host: HostSettings, runtime: str | None = None, *, set_up: bool = True) -> None:
        self._session = Session(connect(set_up=set_up))
        self._host = host
        self._runtime = runtime
        self._preparing = threading.Lock()
        self._prepared: tuple[JobRunner, Image, Platform] | None = None
        self.images = Images(self._session, host)

    def describe(self) -> Platform:
        """What is known without starting a container."""
        with engine_faults("describe itself"):
            info, version = self._session.api.info(), self._session.version
        if self._runtime and self._runtime not in info.get("Runtimes", {}):
            raise UsageError(
                f"the engine has no runtime `{self._runtime}`", f"It has: {', '.join(info.get('Runtimes', {}))}."
            )
        product = "Podman" if self._session.is_podman else "Docker"
        name = f"{product} {version['Version']} on Linux {info['KernelVersion']}"
        return Platform(
            VERSION,
            name,
            info["Architecture"],
            info["NCPU"],
            runtime=self._runtime,
            sandbox=describe_sandbox(),
            memory=info.get("MemTotal", 0),
        )

    def description(self) -> Description:
        with engine_faults("describe itself"):
            session = self._session
            return Description.of(session.api.info(), session.version["Version"], is_podman=session.is_podman)

    @property
    def most_open_files(self) -> int | None:
        """Known once it is prepared."""
        return self._session.most_open_files

    def prepare(self, progress: Progress) -> Platform:
        with self._preparing, engine_faults("get ready"):
            self._prepared = self._prepared or self._prepare(progress)
        return self._prepared[2]

    def image(self, spec: ImageSpec, progress: Progress, *, granted: bool = False) -> Image:
        with engine_faults(f"provide the image {spec}"):
            if spec.reference:
                return self.images.pull(spec.reference, progress, granted=granted)
            return self.images.provide(recipe_for(spec), progress)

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
        def progress(text: str) -> None:
            log(f"{text}\n".encode())

        def base(name: str) -> Image:
            known = None if bases is None else bases.get(name)
            return known or self.images.pull(name, progress, granted=name in granted)

        with self._session.operation("build a Dockerfile"):
            builder = Builder(self._runner, self.images, network, limits or Limits(), env or {}, log)
            return builder.build(context, dockerfile, key, base)

    def can_watch(self, image: Image) -> bool:
        return self._runner.can_watch(image)

    def put(self, archive: Iterable[bytes]) -> Layer:
        with engine_faults("store a snapshot"):
            return self._runner.layers.put(archive)

    def run(self, job: Job, log: Sink) -> Outcome:
        with self._session.operation("run a step"):
            return self._runner.run(job, log)

    def open(self, job: Job) -> Sandbox:
        with self._session.operation("start a job"):
            return self._runner.open(job)

    def enter(self, job: Job, terminal: Terminal) -> Outcome:
        with engine_faults("open a shell"):
            return self._runner.enter(job, terminal)

    def read(self, layers: Sequence[Layer], patterns: Sequence[str], most: int) -> Files:
        assert self._prepared
        stream = io.BytesIO()
        command = shlex.join(["python3", "-IS", f"{TOOLBOX}/collect.py", str(most), *patterns])
        if not self.run(Job(self._prepared[1], command, tuple(layers)), stream.write).succeeded:
            raise EngineError("the files that a step left could not be read")
        stream.seek(0)
        with tarfile.open(fileobj=stream) as tar:
            files = {each.name: tar.extractfile(each) for each in tar}
            contents = {name: file.read() for name, file in files.items() if file}
        return Files(contents, tuple(name for name in files if name not in contents))

    def export(self, layer: Layer) -> Iterator[bytes]:
        with engine_faults("export a cache entry"):
            yield from self._runner.layers.export(layer)

    def publish(self, layer: Layer, key: CacheKey) -> None:
        with engine_faults("publish a cache entry"):
            self._runner.layers.publish(layer, key)

    def find(self, repository: str, scopes: Sequence[str], *, key: str = "", family: str = "") -> Layer | None:
        with engine_faults("look up a cache entry"):
            entry = self._runner.layers.find(repository, scopes, key, family)
        return entry.layer if entry else None

    def entries(self, *, quick: bool = False) -> list[CacheEntry]:
        with engine_faults("list the cache"):
            return (layers.known_entries if quick else layers.all_entries)(self._session)

    def remove(self, entry: CacheEntry) -> bool:
        if self._prepared:
            with engine_faults("release a cache entry"):
                self._runner.layers.leases.release_unless_needed(entry.layer.id)
        return layers.remove_entry(self._session, entry)

    def discard(self, entry: CacheEntry) -> None:
        layers.discard_entry(self._session, entry)

    def reap(self, *, quick: bool = False) -> None:
        with engine_faults("remove what dead runs left"):
            layers.reap(self._session, quick=quick)

    @property
    def cancelled(self) -> bool:
        return self._session.cancelled.is_set()

    def cancel(self) -> None:
        self._session.cancel()

    def close(self) -> None:
        self._session.close()

    @property
    def _runner(self) -> JobRunner:
        assert self._prepared, "prepare() comes first"
        return self._prepared[0]

    def _prepare(self, progress: Progress) -> tuple[JobRunner, Image, Platform]:
        """The toolbox gives any image the programs that a step needs. Its entry also records the probe."""
        platform = self.describe()
        base = self.images.provide(recipe_for(ImageSpec()), progress)
        if self._runtime:
            require_runtime(self._session, self._runtime, base)
        store = layers.Layers(self._session, base.id)
        files = {
            **scripts(),
            "step.sh": Path(__file__).with_name("step.sh").read_bytes(),
            "watcher.py": Path(__file__).with_name("watcher.py").read_bytes(),
            "collect.py": (Path(__file__).parents[1] / "collect.py").read_bytes(),
            **gate_files(),
            "ca.crt": self._host.certificates,
        }
        key = digest(base.id, platform.engine, [hashlib.sha256(content).hexdigest() for content in files.values()])
        if entry := store.find(layers.OWN, [layers.OWN], key, ""):
            toolbox, capabilities = entry.layer, Capabilities(**json.loads(entry.key.family))
        else:
            files["busybox"] = self.images.read_file(base.id, "/usr/bin/busybox")
            toolbox = store.put(
                [*(archive.file(name, content, 0, 0o755) for name, content in files.items()), archive.END]
            )
            capabilities = probe(JobRunner(self._session, store, self._host, base.id, toolbox, None), base)
            store.publish(toolbox, CacheKey(layers.OWN, layers.OWN, key, "toolbox", json.dumps(asdict(capabilities))))
        self._session.loopback_sysctls = capabilities.loopback_sysctls
        self._session.most_open_files = capabilities.most_open_files
        options = None if os.environ.get("SEALRUN_WORKSPACE") == "copy" else capabilities.overlay_options
        # Another runtime was not probed, and may make its network and its files in its own way.
        quick = None if self._runtime else capabilities.quick_start
        starter = QuickStart(self._session, store, **quick) if quick else None
        runner = JobRunner(self._session, store, self._host, base.id, toolbox, options, self._runtime, starter)
        runner = replace(runner, shares_loopback=not self._runtime or shares_loopback(runner, base))
        watches, counts = capabilities.watches and not self._runtime, "processes" not in capabilities.unenforced_limits
        return (
            replace(runner, memory=platform.memory, watches=watches, counts_processes=counts),
            base,
            replace(
                platform,
                workspace="overlay" if options else "copy",
                unenforced_limits=tuple(capabilities.unenforced_limits),
            ),
        )

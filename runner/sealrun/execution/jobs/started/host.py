"""Does for one job what an engine would: it makes networks and containers, within the sandbox's rules."""

import os
import posixpath
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from sealrun.engine.containers import Containers, Network
from sealrun.engine.protocol import Image
from sealrun.evidence.masking import Masker
from sealrun.execution.context import Context
from sealrun.execution.jobs.clock import JobClock
from sealrun.execution.jobs.started.builds import build_image
from sealrun.execution.jobs.started.calls import Call, Listener
from sealrun.execution.jobs.started.container import ContainerOptions, StartedContainer
from sealrun.execution.jobs.started.copies import Copies, fill_from_image, folders_among, put_file
from sealrun.execution.services import CheckServices
from sealrun.model import regex as re
from sealrun.model.containers import STDERR, Build, Caller, Container, ContainerSpec, DockerError
from sealrun.model.errors import EngineError, SealrunError, TransientError
from sealrun.model.plan import Environment, ImageSpec, Step
from sealrun.model.services import HOST_NAME, MOST_SERVICES, SCRATCH_FOLDER, Service
from sealrun.model.text import one_line

_MOST_MADE, _MOST_BUILDS, _MOST_MOUNTS, _MOST_PORTS = 200, 32, 64, 256
# A script that waits for what was refused would otherwise go on until its time limit.
_CALLS_AFTER_A_REFUSAL = 8
_ALWAYS_EMPTY = ("/tmp", "/var/tmp", "/run")


class StartedContainers:
    def __init__(
        self, context: Context, step: Step, services: CheckServices, engine: Containers, clock: JobClock
    ) -> None:
        """`step` stands for the whole job."""
        # By name, the id of each image that was used.
        self.images: dict[str, str] = {}
        self.processor = context.processor
        self._context = context
        self._step = step
        self._services = services
        self._engine = engine
        self._clock = clock
        self._containers: dict[str, StartedContainer] = {}
        self._built: dict[str, Image] = {}
        # Those that have held a container's data.
        self._volumes: set[str] = set()
        self._made = self._builds = self._calls_since = 0
        self.was_called = False
        self._refusal = ""
        self._closed = False
        self._lock = threading.RLock()
        self._client: Callable[[Caller, Sequence[str]], int] | None = None
        self._listener = Listener(engine, self._serve)

    @property
    def containers(self) -> Mapping[str, Container]:
        return self._containers.copy()

    @property
    def servers(self) -> tuple[Service, ...]:
        """The running ones that could be started ahead of a check, as its services."""
        specs = (each.spec for each in self._containers.copy().values() if each.state == "running")
        plain = (each for each in specs if not each.mounts and each.service.image not in self._built)
        return tuple(each.service for each in plain if each.published)

    def take_refusal(self) -> str:
        """Why a command since the last call could not be honoured."""
        refusal, self._refusal, self._calls_since = self._refusal, "", 0
        return refusal

    def close(self) -> None:
        """It may be called twice."""
        self._listener.close()
        self._closed = True
        for container in self._containers.copy().values():
            self._discard(container)
        if refusal := self.take_refusal():
            self._services.doubt(refusal)

    def pull(self, service: Service) -> None:
        if not service.debian:
            with self._clock.paused():
                self._image(str(service.image))

    def build(self, caller: Caller, image: str, build: Build) -> None:
        self._builds += 1
        if self._builds > _MOST_BUILDS:
            raise SealrunError(f"a job can build at most {_MOST_BUILDS} images")
        with self._clock.paused():
            self._built[image] = build_image(self._context, self._step, self._engine, caller, build, self._image)

    def has_built(self, image: str) -> bool:
        return image in self._built

    def create(self, spec: ContainerSpec) -> Container:
        service = spec.service
        self._refuse_excess(spec)
        folders = folders_among(self._engine, spec.mounts)
        with self._clock.paused():
            image, source = (None, None) if service.debian else self._image(str(service.image))
            sidecar = self._services.sidecar_of(service, image)
        settings = self._engine.settings_of(sidecar.image.id)
        self.images[str(service.image)] = sidecar.image.id
        exposed = settings.get("ExposedPorts") or ()
        if spec.network and not service.debian and any(each.endswith("/udp") for each in exposed):
            self._services.doubt(f"{spec.name} may serve UDP, and containers here reach each other only by TCP")
        is_built = service.image in self._built
        is_own = not service.debian and (
            is_built or bool(folders and spec.directory) or bool(source and source.toolchains)
        )
        files = [each for each in spec.mounts if each not in folders]
        mounted = [each.target for each in folders]
        # These start with what the image has there. The project's own code may write where it runs.
        filled = [posixpath.dirname(each.target) for each in files]
        filled += [spec.directory or settings.get("WorkingDir") or "/tmp"] * is_own
        filled = [each for each in filled if each not in _ALWAYS_EMPTY and not _is_below(each, mounted)]
        filled = [each.rstrip("/") for each in filled if each != "/" or any(f.target.count("/") == 1 for f in files)]
        filled += () if service.debian else [*service.writable, *(settings.get("Volumes") or ())]
        if wrong := [each for each in (*mounted, *filled) if not SCRATCH_FOLDER.fullmatch(each.rstrip("/"))]:
            raise SealrunError(f"it mounts something at {wrong[0] or '/'}, which cannot be written in a container here")
        with self._lock:
            self._refuse_excess(spec)
            self._take_volumes(spec)
            network = self._network_for(spec)
            self._made += 1
            inside = network.container(sidecar.image.id, [*service.writable, *mounted, *filled])
            copies = Copies(self._engine, inside, folders, [*service.writable, *(each.target for each in spec.mounts)])
            stands_in = sidecar.image.name.startswith("sealrun/") and not is_built
            sidecar = sidecar if spec.one_off else self._services.logged(sidecar)
            container = self._containers[spec.name] = StartedContainer(
                ContainerOptions(
                    spec,
                    sidecar,
                    settings,
                    network,
                    self._engine,
                    inside,
                    copies,
                    is_own,
                    stands_in,
                    self._services.doubt,
                    partial(self._refresh, spec.network),
                    self._clock,
                )
            )
        for folder in sorted({*filled} - {*mounted}):
            fill_from_image(inside, folder)
        for mount in files:
            put_file(self._engine, inside, mount)
        return container

    def remove(self, container: Container) -> None:
        if found := self._containers.get(container.spec.name):
            found.stop(0)
            self._discard(found)

    def forget_volumes(self, names: Collection[str] | None) -> None:
        used = {name for each in self.containers.values() for name in each.spec.volumes}
        self._volumes = {each for each in self._volumes if each in used or (names is not None and each not in names)}

    def _discard(self, container: StartedContainer) -> None:
        network = container.setting.network
        with self._lock:
            if not self._containers.pop(container.spec.name, None):
                return
            is_last = all(each.setting.network is not network for each in self._containers.values())
        container.close()
        if is_last:
            network.close()
        if not container.spec.one_off:
            self._services.ended(container.spec.service, container.setting.sidecar, container.outcome)

    def _serve(self, call: Call) -> None:
        self._calls_since += bool(self._refusal)
        if self._calls_since > _CALLS_AFTER_A_REFUSAL:
            call.abort()
        with self._lock:
            self.was_called = True
            self._client = self._client or self._context.ci.docker(self)
        try:
            status = self._client(call, call.argv)
        except DockerError as error:
            call.write(STDERR, os.fsencode(f"Error: {error.cause}\n"))
            status = 125 if call.argv[1:2] == ["run"] else 1
        except Exception as error:  # a fault of sealrun's own must not pass for the command's failure
            cause = error.cause if isinstance(error, SealrunError) else f"sealrun has a bug: {error!r}"
            masker = Masker(secret.value for secret in self._context.access.secrets)
            refusal = one_line(masker.text(f"`{_shown(call.argv)}` is not supported: {cause}"), 500)
            self._refusal = self._refusal or refusal
            call.write(STDERR, f"sealrun: {refusal}\n".encode(errors="replace"))
            status = 127
        call.exit(status)

    def _image(self, reference: str) -> tuple[Image, ImageSpec]:
        """A language's image has a stand-in. A bare system's has none, since the system is what it is run for."""
        context, spec = self._context, ImageSpec(reference=reference)
        if built := self._built.get(reference) or self._built.get(reference.removesuffix(":latest")):
            return built, spec
        try:
            return context.image(self._step, Environment("", ".", spec)), spec
        except TransientError:
            raise
        except EngineError as error:
            spec = context.ci.stand_in(reference, context.snapshot_for(self._step).tree)
            if not spec.toolchains:
                raise
            self._services.note(f"sealrun's own Debian image stood in for {reference}: {error.cause}.")
            return context.image(self._step, Environment("", ".", spec)), spec

    def _refuse_excess(self, spec: ContainerSpec) -> None:
        if self._closed:
            raise DockerError("the job has ended")
        if spec.name in self._containers:
            raise DockerError(f'Conflict. The container name "/{spec.name}" is already in use')
        if len(self._containers) >= 2 * MOST_SERVICES or self._made >= _MOST_MADE:
            raise SealrunError(
                f"a job can have at most {2 * MOST_SERVICES} containers at once, and {_MOST_MADE} in all"
            )
        if len(spec.mounts) + len(spec.service.writable) > _MOST_MOUNTS or len(spec.published) > _MOST_PORTS:
            raise SealrunError(f"a container can have at most {_MOST_MOUNTS} mounts and {_MOST_PORTS} ports")
        hidden = {inner for each in self._step.services for outer, inner in each.ports if outer != inner}
        if taken := hidden.intersection(outer for outer, _ in spec.published):
            raise SealrunError(f"one of the job's `services` listens on port {min(taken)} here")

    def _take_volumes(self, spec: ContainerSpec) -> None:
        """A volume is a folder of one container's own."""
        for name in spec.volumes:
            if others := [each.spec.name for each in self._containers.values() if name in each.spec.volumes]:
                raise SealrunError(f"{spec.name} and {others[0]} share the volume {name}, which containers here cannot")
            if name in self._volumes:
                self._services.doubt(f"the volume {name} lost its files when its container was removed")
        self._volumes.update(spec.volumes)

    def _network_for(self, spec: ContainerSpec) -> Network:
        """Each container has a loopback of its own, on which the servers of its network appear under their names."""
        if spec.shares:
            if not (shared := self._containers.get(spec.shares)):
                raise DockerError(f"No such container: {spec.shares}")
            return shared.setting.network
        peers = self._on_network(spec.network)
        for each in peers:
            if _own_ports(spec) & _own_ports(each.spec):
                self._check_unneeded(spec, each.spec)
                self._check_unneeded(each.spec, spec)
        network = self._engine.network()
        if spec.network:
            network.join(spec.network, _names_of(spec), sorted(_own_ports(spec)))
            network.add_names([*spec.neighbours, *(name for each in peers for name in _names_of(each.spec))])
        for each in peers:
            each.setting.network.add_names(_names_of(spec))
        return network

    def _on_network(self, name: str) -> list[StartedContainer]:
        return [each for each in self._containers.copy().values() if name and each.spec.network == name]

    def _refresh(self, name: str) -> None:
        """A program that starts after this reaches every server of the network that listens by now."""
        networks = list(dict.fromkeys(each.setting.network for each in self._on_network(name)))
        # In the first round each offers its servers, and in the second each finds the others'.
        for network in networks * 2 if len(networks) > 1 else ():
            network.refresh()

    def _check_unneeded(self, client: ContainerSpec, server: ContainerSpec) -> None:
        if client.service.debian and not client.one_off:
            return
        problem = f"{client.name} cannot reach {server.name}, as both use one port"
        words = re.findall(r"[\w.-]+", " ".join([*client.service.env.values(), *(client.service.arguments or ())]))
        if {server.service.name, *server.service.aliases}.intersection(words):
            raise SealrunError(problem)
        self._services.doubt(problem)


def _names_of(spec: ContainerSpec) -> list[str]:
    """What `compose run` starts does not take its service's name."""
    if spec.one_off and spec.project:
        return [spec.name] if HOST_NAME.fullmatch(spec.name) else []
    return [spec.service.name, *spec.service.aliases]


def _own_ports(spec: ContainerSpec) -> set[int]:
    return set() if spec.one_off and not spec.published else {inner for _, inner in spec.service.ports}


def _is_below(path: str, folders: Sequence[str]) -> bool:
    return any(f"{path}/".startswith(f"{each}/") for each in folders)


def _shown(argv: Sequence[str]) -> str:
    """The command without its options, which may hold a password."""
    words = [each for each in argv if re.fullmatch(r"[a-z][a-z-]{0,19}", each)]
    return " ".join(words[: 2 + (words[1:2] in (["compose"], ["container"], ["image"], ["network"], ["volume"]))])

"""Runs a check's services beside it: their images, their logs, and what their trouble means for its result."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count

from sealrun.engine.protocol import Image, Job, Outcome, Sidecar, SidecarState
from sealrun.evidence.logs import LogWriter, read_log
from sealrun.evidence.masking import Masker
from sealrun.execution.context import Context
from sealrun.execution.result_parts import Decision, ResultParts
from sealrun.model import regex as re
from sealrun.model.errors import EngineError, SealrunError
from sealrun.model.plan import Environment, ImageSpec, Kind, Step, Toolchain
from sealrun.model.run import Status
from sealrun.model.services import HOST_NAME, MOST_SERVICES, PATIENCE, SCRATCH_FOLDER, Service, ServiceRecord, StandIn
from sealrun.model.text import one_line

_STATIC = {Kind.DEPS, Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT}
# A preset makes its data folder at each start, which takes MySQL long on a busy machine.
_FIRST_START = 240
# Stands for Compose's published ports, where they differ from the service's own.
_FORWARDER = "sealrun-ports"
_FORWARD = """
import asyncio, contextlib, functools, sys
async def pipe(reader, writer):
    with contextlib.suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
        return writer.write_eof()
    writer.close()
async def join(port, reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))
        far_writer.close()
async def main():
    for outer, inner in (map(int, pair.split(":")) for pair in sys.argv[1:]):
        await asyncio.start_server(functools.partial(join, inner), "127.0.0.1", outer)
    await asyncio.Future()
asyncio.run(main())
"""


class CheckServices:
    """The services of one attempt at a check."""

    def __init__(self, context: Context, step: Step, attempt: int = 1) -> None:
        self._context = context
        self._step = step
        self._attempt = attempt
        self._images: dict[str, Image] = {}
        self._logs: dict[str, LogWriter] = {}
        self._closing = ExitStack()
        self._notes: list[str] = []
        # Why a failure of the check may not be the project's.
        self._doubts: list[str] = []
        # The stand-ins of another series, which matter only to a check that runs the project's code.
        self._unlike: list[str] = []
        # The containers that steps started, each under the name of its log, with how it fared.
        self._started: list[tuple[Service, SidecarState]] = []

    def join(self, job: Job, *, logged: bool = True) -> Job:
        if not self._step.services:
            return job
        _refuse_damage(self._step.services)
        present = [(each, sidecar) for each in self._step.services if (sidecar := self._sidecar(each, None))]
        sidecars = [
            replace(sidecar, log=self._open_log(sidecar.name).write if logged else None) for _, sidecar in present
        ]
        if forwards := {outer: inner for each, _ in present for outer, inner in each.ports if outer != inner}:
            pairs = tuple(f"{outer}:{inner}" for outer, inner in forwards.items())
            command = ("python3", "-IS", "-c", _FORWARD)
            sidecars.append(Sidecar((_FORWARDER,), self._image(ImageSpec()), command, pairs, ports=tuple(forwards)))
        return replace(job, services=tuple(sidecars))

    def sidecar_of(self, service: Service, image: Image | None) -> Sidecar:
        """For a container that a step starts. With no `image`, it has the service's own or its stand-in."""
        _refuse_damage((service,))
        sidecar = self._sidecar(service, image)
        assert sidecar
        return sidecar

    def logged(self, sidecar: Sidecar) -> Sidecar:
        """With a log, and a name that no other log has."""
        names = (f"{sidecar.name}-{number}" if number > 1 else sidecar.name for number in count(1))
        name = next(each for each in names if each.lower() not in map(str.lower, self._logs))
        self._images[name] = sidecar.image
        return replace(sidecar, names=(name,), log=self._open_log(name).write)

    def ended(self, service: Service, sidecar: Sidecar, state: SidecarState) -> None:
        self._started.append((replace(service, name=sidecar.name), state))

    def note(self, text: str) -> None:
        self._notes += [text] * (text not in self._notes)

    def doubt(self, why: str) -> None:
        self._doubts += [why] * (why not in self._doubts)

    def close(self) -> None:
        self._closing.close()

    def apply_to(self, parts: ResultParts, outcome: Outcome) -> None:
        """Call it once closed. A service is not the code under test, so its trouble fails nothing."""
        states = {each.name: each for each in outcome.services}
        records = tuple(self._record(each, states.get(each.name)) for each in self._step.services)
        started = (self._record(*each) for each in self._started)
        parts.services = (*records, *started)
        parts.notes += self._notes
        broken = [each for each in records if each.state in ("exited", "unhealthy")]
        if not all(each.healthy for each in outcome.services):
            first = broken[0] if broken else ServiceRecord(_FORWARDER, "unhealthy")
            hint = f"Its log is {first.log}. Adjust it under `services` in .sealrun.yml; `services: []` starts none."
            parts.decision = Decision(Status.ERROR, f"not run: {_trouble(first)}", first.log and hint)
            parts.output = replace(parts.output, exit_code=None)
            return
        doubts = [*map(_trouble, broken), *self._doubts]
        doubts += [] if {parts.step.kind, *parts.step.kinds} <= _STATIC and not parts.output.tests else self._unlike
        if doubts and parts.decision.status is Status.FAILED:
            parts.decision = parts.decision.in_doubt(doubts[0])
        else:
            parts.notes += (f"Meanwhile, {_trouble(each)}." for each in broken)

    def _image(self, spec: ImageSpec) -> Image:
        return self._context.image(self._step, Environment("", ".", spec))

    def _sidecar(self, service: Service, image: Image | None) -> Sidecar | None:
        entrypoint, health, patience = service.entrypoint, service.health, service.patience
        try:
            image = image or (self._image(ImageSpec(reference=service.image)) if service.image else None)
            lacking = None
        except EngineError as error:
            if not service.debian and not service.adopted:
                raise EngineError(f"the service {service.name}: {error.cause}", error.remedy) from None
            image, lacking = None, error
        if image is None and service.debian:
            used, image = self._stand_in(service.debian, service.closer)
            entrypoint = service.debian.entrypoint or entrypoint
            patience += _FIRST_START * bool(used.description and patience >= PATIENCE)
            # Its port then tells when it is ready.
            health = () if {*re.findall(r"[\w./-]+", " ".join(health))} & {*used.lacks} else health
            if lacking:
                self.note(f"{used.description} stood in for {service.image}: {lacking}")
                self._unlike += [f"{used.description} stood in for {service.image}"] * (not used.same_series)
        if image is None:
            self.note(f"CI's service {service.name} was not started: {lacking}")
            self.doubt(f"CI's service {service.name} was not started")
            return None
        self._images.setdefault(service.name, image)
        return Sidecar(
            (service.name, *service.aliases),
            image,
            entrypoint,
            service.arguments,
            service.env,
            service.writable,
            health,
            service.awaited,
            min(patience, self._context.access.limits.timeout),
            service.after,
        )

    def _stand_in(self, usual: StandIn, closer: StandIn | None) -> tuple[StandIn, Image]:
        def image_of(each: StandIn) -> Image:
            return self._image(ImageSpec((Toolchain("server", each.conda),) if each.conda else (), each.packages))

        with suppress(EngineError):
            if closer:
                return closer, image_of(closer)
        return usual, image_of(usual)

    def _open_log(self, name: str) -> LogWriter:
        context = self._context
        stem = context.log_name(self._step).removesuffix(".log")
        stem += "" if self._attempt == 1 else f".attempt-{self._attempt}"
        secrets = [secret.value for secret in context.access.secrets]
        self._logs[name] = LogWriter(context.run_dir, f"{stem}.service-{name}.log", context.access.limits.log, secrets)
        self._closing.callback(self._logs[name].close)
        return self._logs[name]

    def _record(self, service: Service, state: SidecarState | None) -> ServiceRecord:
        image, log = self._images.get(service.name), self._logs.get(service.name)
        record = ServiceRecord(service.name, "not started", service.origin)
        record = replace(record, image=image.name, image_id=image.id) if image else record
        if not (state and log and log.evidence):
            return record
        record = replace(record, seconds=state.seconds, log=log.evidence.log, sha256=log.evidence.sha256)
        if state.exit_code is not None:
            lines = read_log(log.path).strip().split("\n")[-20:]
            telling = [
                line for line in lines if re.search(r"error|fatal|denied|read-only|not found", line, re.IGNORECASE)
            ]
            return replace(
                record, state="exited", exit_code=state.exit_code, detail=one_line((telling or lines)[-1], 200)
            )
        # With no time spent on it, it was only not waited for, since another had failed.
        word = "healthy" if state.healthy else "unhealthy" if state.seconds else "not started"
        masker = Masker(secret.value for secret in self._context.access.secrets)
        return replace(record, state=word, detail=one_line(masker.text(state.detail), 200))


def _trouble(record: ServiceRecord) -> str:
    what = (
        f"exited with {record.exit_code}" if record.state == "exited" else f"was not healthy in {record.seconds:.0f} s"
    )
    return f"the service {record.name} {what}" + (f" ({record.detail})" if record.detail else "")


def _refuse_damage(services: tuple[Service, ...]) -> None:
    """Checked again here, since a replayed plan is untrusted input and these become file names and mounts."""
    sound = len(services) <= MOST_SERVICES and all(
        all(map(HOST_NAME.fullmatch, (each.name, *each.aliases))) and all(map(SCRATCH_FOLDER.fullmatch, each.writable))
        for each in services
    )
    if not sound:
        raise SealrunError("the plan is damaged: a service has a name or a folder that none may have")

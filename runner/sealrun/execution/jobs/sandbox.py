"""A job's sandbox: what it starts with, how a script runs in it, and what it leaves."""

import hashlib
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import TypeVar

from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Command, Files, Image, Job, Layer, Opened, Outcome, Sandbox, Sink
from sealrun.execution.cache.watching import inherited_by, reads_in, watch_of
from sealrun.execution.context import Context, forbidden_text
from sealrun.execution.jobs.caches import JobCaches, LaterCaches
from sealrun.execution.jobs.clock import JobClock
from sealrun.execution.jobs.freezing import RESTORE_CHANGED, SetUp, making_portable
from sealrun.execution.jobs.inputs import JobInputs, NoGateError
from sealrun.execution.jobs.records import constant_files
from sealrun.execution.jobs.report import TRANSFER
from sealrun.execution.jobs.started import CALLS_FOLDER, SHIM_FOLDER, StartedContainers, shim_files
from sealrun.execution.jobs.timeouts import READ_LOAD, overload
from sealrun.execution.jobs.transcripts import unless_named
from sealrun.execution.services import CheckServices
from sealrun.model import regex as re
from sealrun.model.ci import ARTIFACTS_IN, ARTIFACTS_OUT, ORIGIN, STATE, TEMP, Remote
from sealrun.model.errors import EngineError, SealrunError
from sealrun.model.keys import digest
from sealrun.model.plan import Step
from sealrun.model.reads import NOTHING, UNRECORDED, Reads
from sealrun.model.services import Service
from sealrun.model.tasks import Task
from sealrun.model.text import one_line
from sealrun.model.workspace import from_root
from sealrun.source.origin import Pack, origin_setup_script
from sealrun.tools.mirror_settings import mirror_files_script

T = TypeVar("T")
_LONGEST_JOB = 6 * 3600
# How long a sandbox may outlast its job's time limit, which leaves sealrun's own work out.
_TIME_FOR_OWN_WORK = 3600
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_OUTGOING = f"{STATE}/outgoing"
_EMPTY = "find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +"


@dataclass(frozen=True)
class Start:
    """Which of a job's checks a sandbox is for, and what it starts from."""

    steps: Sequence[Step]
    # The name of its stage, if it starts from the snapshot and is not for the whole job.
    stage: str = ""
    set_up: SetUp | None = None
    # The set-up's tasks that only gave the checkout its history, and that each commit needs again.
    clones: Sequence[tuple[Task, Step]] = ()
    gated: bool = True
    # Its caller holds a place for it among the sandboxes that run at once.
    has_slot: bool = False


class JobSandbox:
    def __init__(self, context: Context, inputs: JobInputs, start: Start) -> None:
        job, step = inputs.job, inputs.whole
        self.image = context.image(step, inputs.environment)
        self.machine = context.ci.machine(inputs.environment.image)
        self.services = CheckServices(context, step, inputs.attempt)
        self.clock = JobClock(job.timeout)
        self.images = {self.image.name: self.image.id}
        self._context, self._inputs, self._from = context, inputs, start
        self._ci_job, self._step = job, step
        self._tree = context.snapshot_for(step).tree
        # A job that sees only some folders has a history of its own.
        self._origin = None if step.view else job.origin
        self._telling = job.files.keys() - constant_files(job, self._tree.commit.sha).keys()
        self._stack = ExitStack()
        self.caches = (
            LaterCaches(context, job, step, self.image, start.steps, start.set_up.layer)
            if start.set_up
            else JobCaches(context, job, step, self.image, start.steps, start.stage)
        )
        # What its cache holds and its steps have downloaded, and whether all of that is sound.
        self.record, self.is_sound = self.caches.inherited, True
        # What it inherited, and what was read before its watch last began.
        self._reads = NOTHING
        self._started: StartedContainers | None = None
        self._has_had_containers = False
        self._sandbox: Sandbox
        self._job: Job
        self._opened_at = 0.0

    def open(self) -> None:
        """Call `set_up` next."""
        context, step, limits = self._context, self._step, self._context.access.limits
        snapshot, policy = context.snapshot_layer(step, whole=True), NetworkPolicy((), context.access.granted_hosts)
        others = [ORIGIN, *self._telling, *([] if self._from.gated else [SHIM_FOLDER])]
        job = Job(
            self.image,
            "",
            self._layers(snapshot),
            limits=replace(limits, timeout=min((self.clock.limit or _LONGEST_JOB) + _TIME_FOR_OWN_WORK, _LONGEST_JOB)),
            network=context.recording.applied(policy, None) if self._from.gated else None,
            set_up=self.machine.set_up,
            forbidden=forbidden_text({each.name: each.value for each in context.access.secrets}),
            watch=watch_of(snapshot, map(from_root, others)) if context.can_watch(self.image) else None,
        )
        self._job = self.services.join(self.caches.given_to(job))
        self._reads = inherited_by(self._job) if self._job.watch else UNRECORDED
        self._stack.callback(self.services.close)
        if not self._from.has_slot:
            priority, memory = context.priorities.get(step.id, 0), context.memory.get(step.id, 0)
            self._stack.enter_context(context.slots.turn(priority, memory))
        self._start(self._job)

    def _layers(self, snapshot: Layer) -> tuple[Layer, ...]:
        packs = self._context.origin_copy(self._step, self._origin).packs if self._origin else ()
        remotes, history = map(self._remote_layer, self._ci_job.remotes), map(self._history_layer, packs)
        if not (set_up := self._from.set_up):
            return (*(self._inputs.base or (snapshot,)), *remotes, *history)
        if set_up.is_portable:
            return (*history, snapshot, set_up.layer, *remotes)
        return (set_up.layer, snapshot, *remotes, *history)

    @property
    def states(self) -> Outcome:
        return Outcome(0, 0, services=self._sandbox.services)

    @property
    def wanted_services(self) -> tuple[Service, ...]:
        """Its own, and the servers that its steps have started."""
        return (*self._step.services, *(self._started.servers if self._started else ()))

    def refusal(self) -> SealrunError | None:
        """Why a `docker` command since the last call could not be honoured."""
        return SealrunError(cause) if self._started and (cause := self._started.take_refusal()) else None

    @property
    def alive(self) -> bool:
        return self._sandbox.alive and not self.clock.is_up

    def path(self, added: Sequence[str], own: str | None) -> str:
        """`own` is the PATH that the step's variables set, if they do."""
        usual = (*self.machine.path, SHIM_FOLDER, self.image.path or _DEFAULT_PATH, *self.machine.fallback_path)
        return ":".join([*added, *([own] if own else usual)])

    def run(self, command: Command, log: Sink) -> tuple[Outcome, Files]:
        if command.network and not self._job.network:
            raise NoGateError
        done = self.clock.run(command, lambda timed: self._sandbox.run(timed, log))
        if not self._job.network and self.alive and _may_have_called_docker(self._sandbox.opened()):
            raise NoGateError
        return done

    def reads(self) -> Reads:
        """What its steps have read so far, and what was read to make the layers that it started from."""
        if not self._job.watch:
            return self._reads
        return unless_named(reads_in(self._sandbox.opened(), self._tree), self._ci_job, self._tree) | self._reads

    def run_excused(self, run: Callable[[], T]) -> T:
        """For sealrun's own use of git, before any of the project's code has run."""
        self._reads = self.reads()
        found = run()
        self._sandbox.begin_watch()
        return found

    @property
    def is_plain(self) -> bool:
        """It has used no other container, and its downloads are sound."""
        has_containers = self._has_had_containers or bool(self._started and self._started.was_called)
        return self.is_sound and not has_containers and len(self.images) == 1

    def left_nothing(self) -> bool:
        opened = self._sandbox.opened(leftovers=True) if self.is_plain else None
        return bool(opened and not opened.leftovers)

    def freeze(self, key: str, *, only_if_portable: bool) -> SetUp | None:
        """Ends it, and caches its workspace. None if it goes on, since a new container would lose something."""
        opened, reads = self._sandbox.opened(leftovers=True), self.reads()
        if not (opened and self.is_plain) or opened.unsaved:
            return None
        if opened.folders or self._tree.submodules:
            reads |= Reads(everything="its set-up moved a folder")
        if (
            not reads.everything
            and not self._sandbox.run(making_portable(opened.written, self._telling), len)[0].succeeded
        ):
            reads = Reads(everything="its set-up removed a tracked file")
        if reads.everything and only_if_portable:
            return None
        self._end_containers()
        if not (layer := self._sandbox.finish(keep=True).layer):
            raise EngineError("the job's set-up could not be kept")
        self.caches.keep(layer := replace(layer.on(), reads=reads), self.record, cleaned=False, key=key)
        self.close()
        return SetUp(layer, self.record)

    def overload(self) -> str:
        """Says so if other work on the engine's machine has kept the job from the processors."""
        figures = bytearray()
        if self._sandbox.alive:
            self._sandbox.run(Command(READ_LOAD, "/", timeout=60), lambda data: figures.extend(data[:100]))
        return overload(figures.decode(errors="replace"), time.monotonic() - self._opened_at)

    def run_in(self, image: Image, command: Command, log: Sink) -> tuple[Outcome, Files]:
        """In another image, on this workspace. The job's background processes end, and its services start again."""
        if not self._job.network:
            raise NoGateError
        self.images[image.name] = image.id
        self._reads |= Reads(everything="it ran a container action")
        self._move(replace(self._job, image=image, services=(), set_up=""))
        done = self.run(command, log)
        if self.alive:
            self._move(self._job)
        return done

    def output_of(self, script: str, give: Mapping[str, bytes] | None = None) -> bytes:
        """Of one of sealrun's own scripts."""
        output = bytearray()
        env = {"PATH": self.path((), None), **self._context.host.mirrors, **self.machine.env}
        command = Command(script, env=env, give=give or {})
        if not self._sandbox.run(command, output.extend)[0].succeeded:
            raise EngineError(f"the job's sandbox failed: {one_line(output[-300:].decode(errors='replace'))}")
        return bytes(output)

    def artifacts(self) -> tuple[dict[str, tuple[str, str]], tuple[str, ...]]:
        """The files that it leaves for later jobs, and the names of those that are over the limit."""
        script = (
            f'for file in {ARTIFACTS_OUT}/* {ARTIFACTS_OUT}/.[!.]*; do [ ! -f "$file" ] || mv "$file" {_OUTGOING}; done'
        )
        command = Command(script, "/", take=from_root(_OUTGOING), most=self._context.access.limits.artifact)
        files, kept = self._sandbox.run(command, lambda _: None)[1], {}
        for name, content in sorted(files.contents.items()):
            # One folder for each file, since a reader of child pipelines goes by its name.
            path = f"{TRANSFER}/{digest(self._ci_job.id, name)}/{_plain(name)}"
            (self._context.run_dir / path).parent.mkdir(parents=True, exist_ok=True)
            (self._context.run_dir / path).write_bytes(content)
            kept[name] = path, hashlib.sha256(content).hexdigest()
        return kept, files.over_limit

    def finish(self, *, keep: bool, downloaded: bool, succeeded: bool) -> tuple[Outcome, Reads]:
        """Its downloads and compilers' caches are kept for its next run, if they are sound."""
        self._end_containers()
        reads, caches = self.reads(), self.caches
        cache = (downloaded or succeeded) and caches.is_worth_keeping(downloaded=downloaded)
        cache = cache and self.alive and self.is_sound and not self._job.forbidden
        if cleaned := cache and not keep and caches.needs_cleaning(downloaded=downloaded):
            self._sandbox.run(Command(f"export SEALRUN_WARM=1\n{self.machine.end}", "/"), lambda _: None)
        if self._from.set_up and not (keep or cache):  # it has no services to report on
            return Outcome(0, 0), reads
        outcome = self._sandbox.finish(keep=keep or cache)
        self._context.memory[self._from.steps[0].id if self._from.set_up else self._step.id] = outcome.memory
        layer = outcome.layer and replace(outcome.layer, reads=reads)
        if cache and layer:
            caches.keep(layer, self.record, cleaned=cleaned)
        return replace(outcome, layer=layer), reads

    def close(self) -> None:
        self._stack.close()

    def _start(self, job: Job) -> None:
        self._sandbox = self._stack.enter_context(closing(self._context.engine.open(job)))
        self._opened_at = time.monotonic()
        # In an image of its own, a job has no engine in CI either.
        if (engine := self._sandbox.containers) and job.image == self.image and not self._ci_job.image:
            self._started = StartedContainers(self._context, self._step, self.services, engine, self.clock)
            self._stack.callback(self._started.close)

    def _end_containers(self) -> None:
        if self._started:
            self._started.close()
            self._has_had_containers |= self._started.was_called
            self.images |= self._started.images
            self._started = None

    def _move(self, job: Job) -> None:
        if self._started and self._started.containers:
            self.services.doubt("a container action ended the containers that its steps had started")
        self._end_containers()
        layer = self._sandbox.finish(keep=True).layer
        self._sandbox.close()
        if layer is None:
            raise EngineError("a secret was written to the workspace, so it cannot go to a container action")
        self._start(replace(job, layers=(layer,), downloads=None, warm=None, warm_up="", watch=None))

    def set_up(self, clones: Sequence[Command] = ()) -> None:
        """A cached set-up needs only what belongs to this container and this commit. `clones` add its history."""
        job, context, set_up = self._ci_job, self._context, self._from.set_up
        is_new, is_portable = not set_up, not set_up or set_up.is_portable
        files = {**self.machine.files, **(shim_files() if self._started else {})} if is_new else {}
        if is_portable:
            own = {path: text for path, text in job.files.items() if is_new or path in self._telling}
            files |= {path: text.encode(errors="replace") for path, text in own.items()}
            files |= context.origin_copy(self._step, self._origin).files if self._origin else {}
            for number, sent in enumerate(self._inputs.upstream.artifacts):
                files |= {
                    f"{ARTIFACTS_IN}/{number:04}/{name}": (context.run_dir / path).read_bytes()
                    for name, (path, _) in sent.items()
                }
        files |= {f"{STATE}/gitconfig": context.ci.git_settings(job.remotes).encode()} if is_new else {}
        lines = [
            f"mkdir -p {shlex.join([TEMP, ARTIFACTS_OUT, ARTIFACTS_IN, CALLS_FOLDER])}",
            "mkdir -pm 700 /tmp/.runtime",
            RESTORE_CHANGED if is_portable and not is_new else "",
            origin_setup_script(self._origin) if self._origin and is_portable else "",
            mirror_files_script(context.host.mirrors) * is_new,
            f"(export {self.caches.cleaning_variables}\n{self.machine.start}\n)" * is_new,
            self.caches.settling,
            _EMPTY * job.empty,
        ]
        given = {from_root(path): content for path, content in files.items()}
        for clone in clones if is_portable else ():
            variables = (f"{name}={value}" for name, value in clone.env.items())
            lines.append(shlex.join(["env", "SEALRUN_AGAIN=1", *variables, "/bin/sh", "-c", clone.command]))
            given |= clone.give
        self.output_of("\n".join(lines), given)
        self._sandbox.begin_watch()

    def _history_layer(self, pack: Pack) -> Layer:
        context, description = self._context, f"history up to {pack.revisions[0][:12]}"
        most = context.access.limits.snapshot
        return context.cache.given(pack.key, description, lambda: context.engine.put(pack.stream(most)))

    def _remote_layer(self, remote: Remote) -> Layer:
        context = self._context
        key, description = digest("remote", remote.address, remote.ref, remote.commit), f"{remote.address} {remote.ref}"
        return context.cache.given(key, description, lambda: context.engine.put(context.ci.archive(remote)))


def _may_have_called_docker(opened: Opened | None) -> bool:
    return not opened or any(each.startswith(from_root(SHIM_FOLDER)) for each in opened.others)


def _plain(name: str) -> str:
    """Nothing from a container decides where a file goes."""
    return re.sub(r"[^A-Za-z0-9._-]", "_", name)[-100:].lstrip(".") or "_"

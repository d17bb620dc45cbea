"""A job's sandbox: what it starts with, how a script runs in it, and what it leaves."""

import hashlib
import posixpath
import shlex
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Command, Files, Image, Job, Layer, Outcome, Sandbox, Sink
from sealrun.execution.cache.compiler_cache import WARM, copying
from sealrun.execution.cache.downloads import Downloads
from sealrun.execution.context import Context, forbidden_text
from sealrun.execution.jobs.clock import JobClock
from sealrun.execution.jobs.report import TRANSFER
from sealrun.execution.jobs.started import CALLS_FOLDER, SHIM_FOLDER, StartedContainers, shim_files
from sealrun.execution.jobs.support import Upstream
from sealrun.execution.jobs.timeouts import READ_LOAD, overload
from sealrun.execution.services import CheckServices
from sealrun.model import regex as re
from sealrun.model.ci import ARTIFACTS_IN, ARTIFACTS_OUT, STATE, TEMP, CiJob, Remote
from sealrun.model.errors import EngineError, SealrunError
from sealrun.model.keys import digest
from sealrun.model.plan import HOME, Environment, Step
from sealrun.model.services import Service
from sealrun.model.text import one_line
from sealrun.source.origin import Pack, origin_setup_script
from sealrun.tools.mirror_settings import mirror_files_script

_ROOT = posixpath.dirname(HOME)
_LONGEST_JOB = 6 * 3600
# How long a sandbox may outlast its job's time limit, which leaves sealrun's own work out.
_TIME_FOR_OWN_WORK = 3600
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_OUTGOING = f"{STATE}/outgoing"
_EMPTY = "find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +"


def from_root(path: str) -> str:
    return path.removeprefix(f"{_ROOT}/")


class JobSandbox:
    """`step` stands for the whole job where a snapshot, an image or a service is asked for."""

    def __init__(
        self, context: Context, job: CiJob, step: Step, environment: Environment, base: tuple[Layer, ...], attempt: int
    ) -> None:
        self.image = context.image(step, environment)
        self.machine = context.ci.machine(environment.image)
        self.services = CheckServices(context, step, attempt)
        self.clock = JobClock(job.timeout)
        self.images = {self.image.name: self.image.id}
        self._context = context
        self._ci_job = job
        self._step = step
        self._base = base
        # A job that sees only some folders has a history of its own.
        self._origin = None if step.view else job.origin
        self._stack = ExitStack()
        tree, remotes = context.snapshot_for(step).tree, [each.commit for each in job.remotes]
        # What had a secret may hold it, so such a job neither takes nor leaves a cache.
        name = WARM + digest("job", job.group, self.image.name)
        family = "" if context.access.secrets else Downloads.family_of(context, name, tree)
        largest = context.access.limits.disk // 4
        self._downloads = Downloads.of(context, family, tree, job.cell, self.image.id, remotes, largest=largest)
        # What its cache holds and its steps have downloaded, and whether all of that is sound.
        self.record, self.is_sound = self._downloads.inherited, True
        self._started: StartedContainers | None = None
        self._sandbox: Sandbox
        self._job: Job
        self._opened_at = 0.0

    def open(self, upstream: Upstream, steps: Sequence[Step]) -> None:
        context, step, limits = self._context, self._step, self._context.access.limits
        snapshot = context.snapshot_layer(step, whole=True)
        packs = context.origin_copy(step, self._origin).packs if self._origin else ()
        others = (*map(self._remote_layer, self._ci_job.remotes), *map(self._history_layer, packs))
        layers = (*(self._base or (snapshot,)), *others)
        earlier, alike = self._downloads.earlier, self._downloads.built_alike
        usable = (each.warm for each in steps if each.warm and (alike or not each.warm.same_settings))
        caches = list(dict.fromkeys(usable)) if earlier and context.warm else []
        paths = tuple(dict.fromkeys(path for each in caches for path in each.paths if not path.startswith("home/")))
        self._job = self.services.join(
            Job(
                self.image,
                "",
                layers,
                limits=replace(
                    limits, timeout=min((self.clock.limit or _LONGEST_JOB) + _TIME_FOR_OWN_WORK, _LONGEST_JOB)
                ),
                network=context.recording.applied(NetworkPolicy((), context.access.granted_hosts), None),
                downloads=earlier,
                warm=earlier if paths else None,
                warm_up=copying(paths, "|".join(each.without for each in caches if each.without)) if paths else "",
                set_up=self.machine.set_up,
                forbidden=forbidden_text({each.name: each.value for each in context.access.secrets}),
            )
        )
        self._stack.callback(self.services.close)
        self._stack.enter_context(
            context.slots.turn(context.priorities.get(step.id, 0), context.memory.get(step.id, 0))
        )
        self._start(self._job)
        if all(each.healthy for each in self._sandbox.services):
            settle = "\n".join(dict.fromkeys(each.then for each in caches))
            keeping = f"SEALRUN_WARM={'1' * any(each.lasting for each in caches)} SEALRUN_REBUILD={'1' * (not alike)}"
            # They are written for a plain shell, in which a search that finds nothing stops nothing.
            self._set_up(upstream, f"(cd {_ROOT} && sh -c {shlex.quote(settle)})", keeping)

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
        return self.clock.run(command, lambda timed: self._sandbox.run(timed, log))

    def overload(self) -> str:
        """Says so if other work on the engine's machine has kept the job from the processors."""
        figures = bytearray()
        if self._sandbox.alive:
            self._sandbox.run(Command(READ_LOAD, "/", timeout=60), lambda data: figures.extend(data[:100]))
        return overload(figures.decode(errors="replace"), time.monotonic() - self._opened_at)

    def run_in(self, image: Image, command: Command, log: Sink) -> tuple[Outcome, Files]:
        """In another image, on this workspace. The job's background processes end, and its services start again."""
        self.images[image.name] = image.id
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

    def finish(self, *, keep: bool, cache: bool) -> Outcome:
        """With `cache`, its downloads and compilers' caches are kept for its next run."""
        self._end_containers()
        cache = cache and self.alive and self.is_sound and not self._job.forbidden
        if cache and not keep:
            self._sandbox.run(Command(f"export SEALRUN_WARM=1\n{self.machine.end}", "/"), lambda _: None)
        outcome = self._sandbox.finish(keep=keep or cache)
        self._context.memory[self._step.id] = outcome.memory
        if cache and outcome.layer:
            description = f"downloads and caches for {self._ci_job.id}"
            family = self._downloads.family
            self._downloads.note(outcome.layer)
            self._context.layer_records.keep(outcome.layer, self.record)
            self._context.cache.publish(outcome.layer, "", description, family=family, image=self.image.name)
        return outcome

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
        self._start(replace(job, layers=(layer,), downloads=None, warm=None, warm_up=""))

    def _set_up(self, upstream: Upstream, settle: str, keeping: str) -> None:
        job, context = self._ci_job, self._context
        files = {**self.machine.files, **{path: text.encode(errors="replace") for path, text in job.files.items()}}
        files |= shim_files() if self._started else {}
        files[f"{STATE}/gitconfig"] = context.ci.git_settings(job.remotes).encode()
        files |= context.origin_copy(self._step, self._origin).files if self._origin else {}
        for number, sent in enumerate(upstream.artifacts):
            files |= {
                f"{ARTIFACTS_IN}/{number:04}/{name}": (context.run_dir / path).read_bytes()
                for name, (path, _) in sent.items()
            }
        lines = [
            f"mkdir -p {shlex.join([TEMP, ARTIFACTS_OUT, ARTIFACTS_IN, CALLS_FOLDER])}",
            origin_setup_script(self._origin) if self._origin else "",
            mirror_files_script(context.host.mirrors),
            f"(export {keeping}\n{self.machine.start}\n)",
            settle,
            _EMPTY * job.empty,
        ]
        self.output_of("\n".join(lines), {from_root(path): content for path, content in files.items()})

    def _history_layer(self, pack: Pack) -> Layer:
        context, description = self._context, f"history up to {pack.revisions[0][:12]}"
        most = context.access.limits.snapshot
        layer = context.cache.obtain(pack.key, description, lambda: context.engine.put(pack.stream(most)))
        assert layer
        return layer

    def _remote_layer(self, remote: Remote) -> Layer:
        context = self._context
        key, description = digest("remote", remote.address, remote.ref, remote.commit), f"{remote.address} {remote.ref}"
        layer = context.cache.obtain(key, description, lambda: context.engine.put(context.ci.archive(remote)))
        assert layer
        return layer


def _plain(name: str) -> str:
    """Nothing from a container decides where a file goes."""
    return re.sub(r"[^A-Za-z0-9._-]", "_", name)[-100:].lstrip(".") or "_"

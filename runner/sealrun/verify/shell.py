"""A terminal, or one command, in a check's exact environment."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sealrun.engine.commands import BUSYBOX
from sealrun.engine.protocol import Job, Layer, Sink, Terminal
from sealrun.evidence import store
from sealrun.evidence.masking import Masker
from sealrun.execution.checks import job_for
from sealrun.execution.context import Context, Observer
from sealrun.execution.run_plan import run_plan
from sealrun.execution.services import CheckServices
from sealrun.languages.manifests import generated_patterns
from sealrun.model import derive
from sealrun.model.errors import InterruptError, SealrunError, UsageError
from sealrun.model.plan import ImageSpec, Kind, Plan, Step
from sealrun.model.run import Result, Run, Status
from sealrun.model.text import listing
from sealrun.planning.selection import select
from sealrun.reports.summary import what_was_verified
from sealrun.source.uncommitted import worktree_commit
from sealrun.verify.download_record import pins_beside, replayed_from
from sealrun.verify.engines import engine_connection
from sealrun.verify.execution import Execution
from sealrun.verify.planning import planning
from sealrun.verify.recorded import Recorded, reopened
from sealrun.verify.replay import with_recorded_toolchains
from sealrun.verify.request import Planned, Request
from sealrun.verify.reuse import scope_of

_SHELL_LIFETIME = 8 * 3600
# Every image gets busybox, which has an editor.
_WITH_EDITOR = f"""
if ! command -v vi > /dev/null; then
    {BUSYBOX} mkdir -p /tmp/.editor && {BUSYBOX} ln -sf {BUSYBOX} /tmp/.editor/vi && PATH=$PATH:/tmp/.editor
fi
export EDITOR="${{EDITOR:-vi}}"
"""
_INTERACTIVE = f"""{_WITH_EDITOR}
[ -x /bin/bash ] || exec /bin/sh -i
printf '%s\\n' 'history -s -- "$SEALRUN_COMMAND"' 'PS1="sealrun:\\w\\$ "' > /tmp/.sealrunrc
exec /bin/bash --rcfile /tmp/.sealrunrc -i
"""
# Edits are measured in an index of their own, from the workspace as the check would find it.
_STAGE = """
export GIT_INDEX_FILE=~/.sealrun-index
[ -e "$GIT_INDEX_FILE" ] || cp .git/index "$GIT_INDEX_FILE"
git -c core.excludesFile=/tmp/ignored add --all >/dev/null 2>&1
"""
_BEFORE = _STAGE + "git write-tree > ~/.sealrun-before"
_AFTER = _STAGE + 'git diff-index --cached --binary "$(cat ~/.sealrun-before)" > ~/.sealrun-patch'


@dataclass(frozen=True)
class ShellResult:
    exit_code: int
    # The edits made inside, for `git apply`.
    patch: bytes


class Shell:
    def __init__(self, context: Context, job: Job, step: Step, snapshot: str) -> None:
        self.step = step
        self.tree = context.snapshot.tree.commit.tree
        self.description = f"in {step.id}, on {snapshot}"
        self._context = context
        self._engine = context.engine
        ignored = shlex.join(generated_patterns(context.snapshot_for(step).tree))
        self._write_ignored = f"printf '%s\\n' {ignored} > /tmp/ignored"
        self._tools = self._engine.image(ImageSpec(), lambda _: None)
        self._job = replace(job, layers=(self._git(_BEFORE, job.layers),), keep=True, explain="", forbidden=())

    def run(self, command: str, log: Sink) -> ShellResult:
        masker = self._masker()
        launched = f"{self.step.launcher} {shlex.quote(command)}" if self.step.launcher else command
        outcome = self._engine.run(
            replace(self._job, command=_WITH_EDITOR + launched), lambda data: log(masker.feed(data))
        )
        log(masker.flush())
        return ShellResult(outcome.exit_code, self._patch(outcome.layer))

    def enter(self, terminal: Terminal, term: str) -> ShellResult:
        job = self._job
        env = {
            **job.env,
            "TERM": term,
            "SEALRUN_COMMAND": job.command if self.step.launcher else str(self.step.command),
        }
        outcome = self._engine.enter(
            replace(job, command=_INTERACTIVE, env=env, limits=replace(job.limits, timeout=_SHELL_LIFETIME)), terminal
        )
        return ShellResult(outcome.exit_code, self._patch(outcome.layer))

    def _masker(self) -> Masker:
        return Masker(secret.value for secret in self._context.access.secrets)

    def _git(self, script: str, layers: tuple[Layer, ...]) -> Layer:
        outcome = self._engine.run(
            Job(self._tools, self._write_ignored + script, layers, limits=self._context.access.limits, keep=True),
            lambda _: None,
        )
        if not outcome.succeeded or not outcome.layer:
            raise SealrunError("git could not read the workspace, so its edits cannot be taken out")
        return outcome.layer

    def _patch(self, layer: Layer | None) -> bytes:
        if layer is None:
            return b""
        files = self._engine.read(
            [self._git(_AFTER, (layer,))], ["home/.sealrun-patch"], self._context.access.limits.artifact
        )
        if files.over_limit:
            raise SealrunError("the edits are over the artifact limit", "Raise it with --limit artifact=SIZE.")
        masker = self._masker()
        return masker.feed(files.contents.get("home/.sealrun-patch", b"")) + masker.flush()


def _is_entered(step: Step, result: Result) -> bool:
    """A CI job stops before the step that the shell enters, so that step's result means nothing."""
    return bool(step.job) and step.id in (result.id, result.part_of)


@dataclass(frozen=True)
class _SetUpObserver:
    """Passes on the progress of all but the entered step."""

    observer: Observer
    step: Step

    def planned(self, plan: Plan) -> None:
        self.observer.planned(plan)

    def progress(self, subject: str, text: str) -> None:
        self.observer.progress(subject, text)

    def finished(self, result: Result) -> None:
        if not _is_entered(self.step, result):
            self.observer.finished(result)


@contextmanager
def open_shell(run: Run | None, check: str, request: Request, observer: Observer) -> Iterator[Shell]:
    """With no run, the check is that of HEAD's plan."""
    with _source(run, request) as recorded, tempfile.TemporaryDirectory(prefix="sealrun-") as folder:
        step = _find_step(recorded.planned.plan, check)
        with engine_connection(request) as connection:
            execution = Execution(connection, recorded.planned, request, _SetUpObserver(observer, step))
            plan = _leading_to(with_recorded_toolchains(execution, run) if run else recorded.planned.plan, step)
            # A lock file fixes the versions already, and without pins the cached layers are found.
            locked = {each.id for each in plan.environments if each.install and each.install.locked}
            pinned = {name: files for name, files in recorded.pinned.items() if name not in locked}
            Path(folder, "logs").mkdir()
            # This machine's own run has its layers in the cache.
            replayed = replayed_from(run) if run and not store.is_own(run) else None
            context = execution.context(Path(folder), recorded.scope, pins_beside(replayed, pinned), replayed)
            executed = run_plan(context, plan, keep_going=True, stop_before=step)
            if executed.interrupted:
                raise InterruptError
            results = [each for each in executed.results if not _is_entered(step, each)]
            if broken := next(
                (each for each in results if (each.kind is Kind.DEPS and each.troubled) or each.status is Status.ERROR),
                None,
            ):
                raise SealrunError(
                    f"{broken.id} did not pass: {broken.reason}",
                    broken.hint or f"Open `sealrun shell {broken.id}` to look into it.",
                )
            # An install is entered as it starts: on the bare snapshot, with the network proxy.
            is_install = step.kind is Kind.DEPS and not step.job
            entry = executed.entry(derive.before_install(step) if is_install else step)
            job = job_for(context, entry.step, entry.environment, entry.layers, keep=True)
            if job.network and not job.network.offline:  # the user may want what the run never asked for
                job = replace(job, network=replace(job.network, replays=False))
            yield Shell(
                context,
                CheckServices(context, entry.step).join(job, logged=False),
                entry.step,
                _snapshot_in_words(run, recorded.planned, request),
            )


def _snapshot_in_words(run: Run | None, planned: Planned, request: Request) -> str:
    repository, commit = planned.repository, planned.tree.commit
    if not run and request.source != "commit":
        return f"{'the working tree' if request.worktree else 'what is staged'} as it is now"
    words = f"the snapshot of run {run.run_id}: {what_was_verified(run)}" if run else f"commit {commit.sha[:12]}"
    with suppress(SealrunError):
        if repository.work_tree and worktree_commit(repository).tree != commit.tree:
            return f"{words}. Your working tree differs from that; pass --worktree to get it."
    return words


@contextmanager
def _source(run: Run | None, request: Request) -> Iterator[Recorded]:
    if run:
        with reopened(run, request, own=store.is_own(run)) as recorded:
            yield recorded
    else:
        with planning(request) as planned:
            yield Recorded(planned, scope_of(planned, request), {})


def _find_step(plan: Plan, name: str) -> Step:
    runnable = [step for step in plan.steps if step.command and not step.unsupported]
    kind = "tests" if name.lower() == "test" else name.lower()
    found = [step for step in runnable if step.id == name] or [step for step in runnable if step.kind == kind]
    # Of a kind's several cells and tools, the one with the plain id.
    found = [step for step in found if step.id == f".:{kind}" and (step.job or step.part_of)] or found
    found = [next(each for each in runnable if each.id == (step.part_of or step.id)) for step in found]
    if len(found) != 1:
        problem = f"several checks are of the kind `{kind}`" if found else f"there is no check `{name}`"
        raise UsageError(problem, f"Choose from: {listing([step.id for step in found or runnable], 12)}.")
    return found[0]


def _leading_to(plan: Plan, step: Step) -> Plan:
    """What must run before the step, even if the recorded run left the step out."""
    available = map(derive.unskipped, plan.steps) if step.skipped else plan.steps
    whole = replace(plan, steps=tuple(map(derive.without_artifacts, available)))
    steps = select(whole, [step.id], ()).steps
    return replace(
        plan,
        steps=tuple(
            derive.skipped(each) if (each.id == step.id and not step.job) or each.twin == step.id else each
            for each in steps
        ),
        confirm=False,
    )

"""Runs a tool's own fixer in the sandbox, and takes out the files that it changed."""

import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

from sealrun.execution.checks import run_check
from sealrun.execution.run_plan import run_plan
from sealrun.features.fix.failure import Failure
from sealrun.features.fix.fixers.base import Fixer
from sealrun.features.fix.fixers.locks import lock_fixers
from sealrun.features.fix.fixers.rewriters import rewriters
from sealrun.features.fix.trial_runner import Candidate, TrialRunner
from sealrun.features.shared.proposers.protocol import Edits
from sealrun.languages.topics.project import lines
from sealrun.model import derive
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Status
from sealrun.model.step_id import StepId
from sealrun.planning.selection import select
from sealrun.source.conversion import checked_in
from sealrun.source.tree import FILE
from sealrun.tools.files import relative

_ID = StepId("fixer")
# Their paths go on one command line.
_MOST_FILES = 1000


def fixers_for(candidate: Candidate, failure: Failure) -> list[Fixer]:
    step, tree = failure.step, candidate.tree
    locks = lock_fixers(tree, step, candidate.planned.plan.environment(step), failure.log)
    is_rewritable = failure.result.status is Status.FAILED and step.kind is not Kind.DEPS
    return list(
        dict.fromkeys([*locks, *(rewriters(tree, step, failure.log, failure.target.files) if is_rewritable else ())])
    )


def run_fixer(runner: TrialRunner, candidate: Candidate, failure: Failure, fixer: Fixer) -> Edits:
    """Its edits to files that the failure does not point at are discarded."""
    plan, step = _plan_for(candidate.planned.plan, failure.step, fixer)
    planned = replace(candidate.planned, plan=plan)
    with tempfile.TemporaryDirectory(prefix="sealrun-") as folder:
        Path(folder, "logs").mkdir()
        context = runner.trials.context(planned, runner.request, Path(folder), patched_from=runner.first.planned)
        executed = run_plan(context, plan, keep_going=True, stop_before=step)
        if executed.interrupted:
            raise InterruptError
        if broken := next((each for each in executed.results if each.kind is Kind.DEPS and each.troubled), None):
            raise SealrunError(f"it could not be installed: {broken.reason}")
        entry = executed.entry(step)
        result, layer = run_check(context, entry.step, entry.environment, entry.layers, keep=True)
    pointed = failure.target.files
    paths = fixer.lock_files or [path for path in result.changed if path in pointed or not pointed][:_MOST_FILES]
    if fixer.lock_files and result.status is not Status.PASSED:
        raise SealrunError(f"it failed: {result.reason}")
    if layer is None or (result.status is Status.ERROR and not paths):
        raise SealrunError(f"it could not run: {result.reason}")
    wanted = [f"repo/{path}" for path in paths]
    found = runner.trials.engine.read([layer], wanted, planned.access.limits.artifact).contents if paths else {}
    tree = candidate.tree
    edited = checked_in(tree, {path: found[name] for path, name in zip(paths, wanted, strict=True) if name in found})
    return {
        path: (tree.entries[path].mode if path in tree else FILE, content)
        for path, content in edited.items()
        if content != tree.read(path)
    }


def _plan_for(plan: Plan, failed: Step, fixer: Fixer) -> tuple[Plan, Step]:
    """What the fixer needs to have run before it, and its own step, which the schedule leaves out."""
    resolves = bool(fixer.lock_files)
    if failed.job:
        # It takes the failed step's place in its job.
        folder = shlex.quote(relative(fixer.directory, failed.directory))
        command = lines(fixer.install, f"cd ./{folder}", fixer.command)
        step = derive.as_fixer(failed, command, installs=resolves or bool(fixer.install))
        steps = tuple(step if each.id == failed.id else each for each in plan.steps if not each.part_of)
        return replace(select(replace(plan, steps=steps), [step.id], ()), confirm=False), step
    step = Step(
        _ID,
        failed.project,
        Kind.CUSTOM,
        fixer.command,
        environment=failed.environment,
        directory=fixer.directory,
        env=failed.env,
        builds_on=None if resolves or fixer.install else failed.builds_on,
        uses_dependencies=failed.uses_dependencies and not resolves,
        timeout=failed.timeout,
        installs=resolves,
    )
    environment = plan.environment(failed)
    if fixer.install and (install := environment.install):
        whole, fetch = lines(install.whole, fixer.install), install.fetch and lines(install.fetch, fixer.install)
        environment = replace(environment, install=replace(install, whole=whole, fetch=fetch))
        plan = replace(
            plan, environments=tuple(environment if e.id == environment.id else e for e in plan.environments)
        )
    needed = select(replace(plan, steps=(*plan.steps, step)), [_ID], ())
    return replace(needed, steps=(*needed.steps[:-1], derive.skipped(step))), step

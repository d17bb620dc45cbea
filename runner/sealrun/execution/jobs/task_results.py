"""Whether a CI step's failure is the project's. Its exit status alone decides whether it passed, as in CI."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sealrun.engine.protocol import Outcome
from sealrun.evidence.logs import log_end
from sealrun.execution.checks import decided, read_output
from sealrun.execution.jobs.as_root import is_root_in_ci
from sealrun.execution.jobs.timeouts import WHEN_LESS_BUSY, limit_cause, only_timed_out
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.execution.sandbox_causes import refusal, sandbox_cause
from sealrun.execution.test_reports import Reports
from sealrun.model.ci import CiJob
from sealrun.model.limits import Limits
from sealrun.model.plan import Kind, Step
from sealrun.model.processors import USUAL
from sealrun.model.run import Status
from sealrun.model.tasks import Task
from sealrun.source.tree import Tree
from sealrun.tools.causes import (
    Cause,
    check_cause,
    install_cause,
    lacking_cause,
    missing_revision,
    needs_root,
    needs_x64,
)

_SHALLOW = "CI's own clone lacks it too. Set `fetch-depth: 0` on the checkout, or fetch it first."


def read_task(
    job: CiJob,
    task: Task,
    step: Step,
    outcome: Outcome,
    path: Path,
    tree: Tree,
    limits: Limits,
    reports: Reports,
    *,
    out_of_time: bool,
    processor: str,
) -> ResultParts:
    """With `out_of_time`, the step was stopped at its job's time limit."""
    output, log = read_output(step, outcome, path, tree, reports)
    if cause := sandbox_cause(outcome, limits, step):
        if outcome.limit == "timeout":
            cause = limit_cause(cause, task, step, limits, job.timeout if out_of_time else None)
        return decided(step, output, cause)
    # Even with exit 0: a step that lists the changed files through a pipe would have checked none.
    missing = None if output.tests else missing_revision(log or log_end(path))
    cause = missing and _revision_cause(missing, job, step, tree, succeeded=outcome.succeeded)
    if not (cause or outcome.succeeded):
        log = log or log_end(path)
        cause = None if processor == USUAL or output.tests else needs_x64(log)
        cause = cause or _cause(job, task, step, outcome, output, log)
        if not task.gates and not cause.ours:
            cause = Cause(f"sealrun could not do the work of {task.uses or task.place.name}", cause.hint, ours=True)
    return decided(step, output, cause)


def unless_overloaded(decision: Decision, outcome: Outcome, log: Path, overload: Callable[[], str]) -> Decision:
    """A time-out on an overloaded machine says nothing of the project, whether it is the step's or its tests'."""
    if decision.status is not Status.FAILED or not (outcome.limit == "timeout" or only_timed_out(log_end(log))):
        return decision
    return replace(decision.in_doubt(why), hint=WHEN_LESS_BUSY) if (why := overload()) else decision


def _revision_cause(cause: Cause, job: CiJob, step: Step, tree: Tree, *, succeeded: bool) -> Cause | None:
    """A shallow checkout that fetched nothing more is the one that CI has, apart from its merge commit."""
    reason, repository = str(cause.reason), tree.repository
    shallow = job.origin and job.origin.is_exact and job.origin.depth and not step.view and "^2" not in reason
    as_in_ci = shallow and not (repository.shallow_commits or repository.is_partial)
    if not succeeded:
        return Cause(reason, _SHALLOW) if as_in_ci else cause
    # Neither message comes from a diff. The first means that a version number was made without a tag.
    harmless = "describe" in reason or (as_in_ci and "Not a valid" in reason)
    return None if harmless or step.expects_git_to_fail else cause


def _cause(job: CiJob, task: Task, step: Step, outcome: Outcome, output: CommandOutput, log: str) -> Cause:
    counts = output.tests
    failed = f"{counts.failed} of {counts.passed + counts.failed} tests failed" if counts and counts.failed else None
    if refused := refusal(outcome.contacts, step):
        return replace(refused, reason=f"{failed or f'exit {outcome.exit_code}'}, after {refused.reason}")
    if task.empty_secrets:
        name = task.empty_secrets[0]
        reason = f"{failed or f'exit {outcome.exit_code}'}, and the secret {name} that it uses is empty"
        return Cause(reason, f"To grant it, export {name} and pass --secret {name}:ci.", ours=True)
    if lacked := needs_root(log, as_root=is_root_in_ci(job, task)) or (failed and lacking_cause(log)):
        return replace(lacked, reason=f"{failed}: {lacked.reason}") if failed else lacked
    cause = check_cause(log, outcome.exit_code, step.kind)
    if failed:
        return replace(cause, reason=failed) if cause.reason != "it wanted the network" else cause
    installs = outcome.contacts or Kind.DEPS in step.kinds
    if installs and not output.has_errors and not cause.ours and (broken := install_cause(log[-20_000:])).ours:
        # A bare grant does not reach a step that does more than install.
        target = "" if step.installs else f":{step.id}"
        hint = f"Grant its host a token with --token HOST=NAME, or pass --secret NAME{target}."
        return replace(broken, hint=hint) if "--secret" in (broken.hint or "") else broken
    return cause

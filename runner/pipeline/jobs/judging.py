"""Whether a CI step's failure is the project's. Its exit status alone decides whether it passed, as in CI."""

from dataclasses import replace
from pathlib import Path

from runner.engine.protocol import Outcome
from runner.evidence.logs import log_end
from runner.model.limits import Limits
from runner.model.plan import Kind, Step
from runner.model.run import Result, Status
from runner.model.tasks import Task
from runner.pipeline.checks import read_result
from runner.pipeline.results import refusal, sandbox_cause, with_cause
from runner.source.tree import Tree
from runner.tools.causes import Cause, check_cause, install_cause, missing_revision, needs_root


def judge_task(task: Task, step: Step, outcome: Outcome, path: Path, tree: Tree, limits: Limits) -> Result:
    result, log = read_result(step, outcome, path, tree)
    if cause := sandbox_cause(outcome, limits, step):
        own = outcome.limit == "timeout" and task.timeout == limits.timeout
        return with_cause(result, replace(cause, hint="Its `timeout-minutes` sets that.") if own else cause)
    counts = result.tests
    # Even with exit 0: a step that lists the changed files through a pipe would have checked none.
    cause = None if counts else missing_revision(log or log_end(path))
    if cause and not (outcome.succeeded and step.expects_git_to_fail):
        return with_cause(result, cause)
    if outcome.succeeded:
        doubt = [f"It exited 0, although its output counts {counts.failed} failed."] if counts and counts.failed else []
        return replace(result, notes=(*result.notes, *doubt))
    cause = _cause(task, step, outcome, result, log or log_end(path))
    if not task.gates and not cause.ours:
        cause = Cause(f"sealrun could not do the work of {task.uses or task.place.name}", cause.hint, ours=True)
    return with_cause(result, cause)


def _cause(task: Task, step: Step, outcome: Outcome, result: Result, log: str) -> Cause:
    counts = result.tests
    failed = f"{counts.failed} of {counts.passed + counts.failed} tests failed" if counts and counts.failed else None
    if refused := refusal(outcome.contacts, step):
        return replace(refused, reason=f"{failed or f'exit {outcome.exit_code}'}, after {refused.reason}")
    if task.empty_secrets:
        name = task.empty_secrets[0]
        reason = f"{failed or f'exit {outcome.exit_code}'}, and the secret {name} that it names is empty"
        return Cause(reason, f"To grant it, export {name} and pass --secret {name}:ci.", ours=True)
    if not failed and (root := needs_root(log, as_root=bool(task.container))):
        return root
    cause = check_cause(log, outcome.exit_code, step.kind)
    if failed:
        return replace(cause, reason=failed) if cause.reason != "it wanted the network" else cause
    judged = any(each.severity == "error" for each in result.findings)
    installs = outcome.contacts or Kind.DEPS in step.kinds
    if installs and not judged and not cause.ours and (broken := install_cause(log[-20_000:])).ours:
        # A bare grant does not reach a step that may run the project's code.
        hint = f"Pass a token with --secret NAME:{'install' if step.installs else step.id}."
        return replace(broken, hint=hint) if "--secret" in (broken.hint or "") else broken
    return cause


def doubted(result: Result, doubt: str) -> Result:
    if result.status is not Status.FAILED or not doubt:
        return result
    return replace(result, status=Status.ERROR, reason=f"{result.reason}, but {doubt}")

"""Asks a language server about the changed files. Its answer, or lack of one, never changes the verdict."""

import shlex

from sealrun.checks.diagnostics.duplicates import decision_on
from sealrun.checks.measured_files import from_folder, is_own
from sealrun.engine.protocol import Layer
from sealrun.evidence.logs import read_log
from sealrun.execution.checks import job_for, with_source
from sealrun.execution.context import Context
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.execution.results import note_container, result_of
from sealrun.execution.sandbox_causes import sandbox_cause
from sealrun.model import derive
from sealrun.model.measures import Diagnostics, Measured
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Result, Status
from sealrun.model.text import listing
from sealrun.model.tooling import with_tools
from sealrun.source.diff import changed_files
from sealrun.tools.language_servers import read_answers

_MOST_FILES = 200
_MOST_WITH_SOURCE = 100


def run_diagnostics(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int = 1
) -> tuple[Result, Layer | None]:
    measure, tree = step.measure, context.snapshot_for(step).tree
    assert measure and measure.base
    changed = changed_files(tree.repository, measure.base, tree.commit.sha)
    paths = [path for path in changed if is_own(tree, measure, path)]
    if not paths:
        return result_of(step, Status.NOT_APPLICABLE, "looked for changed source files"), None
    asked = {from_folder(measure, path): path for path in paths[:_MOST_FILES]}
    step = derive.running(step, f"{measure.command} {shlex.join(asked)}")
    environment = with_tools(environment, step)
    job = job_for(context, step, environment, layers, keep=False)
    log = context.open_log(step, attempt)
    try:
        outcome = context.run(step, "asking", job, log.write)
    finally:
        evidence = log.close()
    answers = read_answers(read_log(log.path), asked)
    stopped = sandbox_cause(outcome, job.limits, step)
    default_problem = str(stopped.reason) if stopped else "the language server exited early"
    problems: dict[str, list[str]] = {}
    for path in paths:
        if path not in answers.answered:
            problem = answers.problems.get(
                path, default_problem if path in asked.values() else f"over {_MOST_FILES} files"
            )
            problems.setdefault(problem, []).append(path)
    findings = sorted(answers.findings, key=lambda each: str(each.priority))
    unanswered = tuple(path for group in problems.values() for path in group)
    shown = tuple(with_source(each, tree) if at < _MOST_WITH_SOURCE else each for at, each in enumerate(findings))
    parts = ResultParts(
        step,
        decision_on(shown) if answers.answered else Decision(Status.ERROR, f"{step.tool}: {next(iter(problems))}"),
        CommandOutput(outcome.exit_code, round(outcome.seconds, 2), findings=shown),
        [f"No diagnostics for {listing(group)}: {problem}." for problem, group in problems.items()],
        measured=Measured((str(step.tool),), diagnostics=Diagnostics(tuple(answers.answered), unanswered)),
    )
    note_container(parts, environment, job.image, evidence)
    return parts.build(), None

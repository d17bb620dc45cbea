"""The results of steps that did not run, and what holds for installs, checks and the steps of CI jobs alike."""

import json
import traceback

from sealrun.engine.protocol import Image
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.model import amend
from sealrun.model.ci import CiJob
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.limits import format_size
from sealrun.model.plan import Environment, Step
from sealrun.model.releases import satisfies
from sealrun.model.run import Evidence, Finding, Result, Status
from sealrun.tools.catalog import tool_named

_FOR_A_MISSING_REPORT = (
    "Look for code that ends the process early, or that replaces the test runner. "
    "docs/test-reports.md lists the other causes."
)


def result_of(
    step: Step,
    status: Status,
    reason: str | None = None,
    *,
    hint: str | None = None,
    evidence: Evidence | None = None,
    job: CiJob | None = None,
) -> Result:
    """For a step with no output of its own."""
    return ResultParts(step, Decision(status, reason, hint), evidence=evidence).build(job)


def not_run(step: Step, why: str | None, remedy: str = "") -> Decision:
    waiver = f'To accept that, add `ci: {{waive: {{{json.dumps(step.waiver)}: "REASON"}}}}` to .sealrun.yml.'
    return Decision(Status.ERROR, f"not run: {why}", f"{remedy} {waiver if step.waiver else ''}".strip() or None)


def unsupported_result(step: Step, job: CiJob | None = None) -> Result:
    return ResultParts(step, not_run(step, step.unsupported)).build(job)


def rejected_result(step: Step) -> Result:
    path, _, line = step.origin.rpartition(":")
    finding = Finding(path, int(line) if line.isdecimal() else None, None, "error", str(step.rejected), 0)
    decision = Decision(Status.FAILED, f"{step.origin}: {step.rejected}")
    return ResultParts(step, decision, CommandOutput(findings=(finding,))).build()


def part_result(step: Step, whole: Result) -> Result:
    own = result_of(step, whole.status, f"part of {whole.id}" + (f": {whole.reason}" if whole.reason else ""))
    return amend.as_part_of(own, whole)


def error_result(
    step: Step, error: Exception, *, interrupted: bool, evidence: Evidence | None = None, job: CiJob | None = None
) -> Result:
    if interrupted or isinstance(error, InterruptError):
        reason, hint = "interrupted", None
    elif isinstance(error, SealrunError):
        reason, hint = error.cause, error.remedy or None
    elif isinstance(error, OSError):
        reason, hint = f"cannot write on this machine: {error}", "Check its free space and permissions."
    else:
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason, hint = (f"a bug in sealrun: {error!r} in {place.name}, line {place.lineno}", "Please report it.")
    return result_of(step, Status.ERROR, reason, hint=hint, evidence=evidence, job=job)


def unless_unreported(result: Result, *, untrusted: bool) -> Result:
    """A pass whose tests are not accounted for becomes an error.

    This comes last, so that it blocks no other step, and so that a cached result is judged by the run that uses it.
    In a trusted run the log's summary is enough, since a runner may be out of its reporter's reach.
    """
    missing = result.missing_report
    if not (missing and result.status is Status.PASSED and (untrusted or missing.no_sign_of_tests)):
        return result
    return result.as_error(f"it exited 0, but {missing.problem}", _FOR_A_MISSING_REPORT)


def _tests_failed_whatever_its_release(output: CommandOutput, toolchain: str) -> bool:
    tool = tool_named(toolchain) if output.has_failed_tests else None
    return bool(tool and tool.only_starts_tests)


def note_container(parts: ResultParts, environment: Environment, image: Image, evidence: Evidence) -> None:
    """Records where it ran. A failure on a toolchain that stood in for the wanted one is in doubt."""
    parts.image, parts.evidence, notes = image, evidence, parts.notes
    for tool in environment.image.toolchains:
        wanted, found = tool.versions[0], image.toolchains.get(tool.name)
        if not found or satisfies(found, wanted):
            continue
        notes.append(f"{tool.origin} asks for {tool.name} {wanted}, which is not available; {found} was used.")
        # Another release series may fail where the wanted one passes.
        same_series = any(satisfies(found, each) and satisfies(wanted, each) for each in tool.versions)
        if not (same_series or _tests_failed_whatever_its_release(parts.output, tool.name)):
            parts.decision = parts.decision.in_doubt(f"on {tool.name} {found} in place of {wanted}")
    if evidence.omitted_bytes:
        notes.append(f"The log is over its limit: {format_size(evidence.omitted_bytes)} of its middle were left out.")

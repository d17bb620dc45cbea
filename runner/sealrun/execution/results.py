"""Builds a step's `Result`, for installs, checks and the steps of CI jobs alike."""

from __future__ import annotations

import json
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sealrun.engine.protocol import Image
from sealrun.evidence.masking import Masker
from sealrun.model.ci import CiJob
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.limits import format_size
from sealrun.model.plan import Environment, Step
from sealrun.model.releases import satisfies
from sealrun.model.run import Contact, Counts, Evidence, Finding, Phase, Result, Status
from sealrun.tools.catalog import tool_named

if TYPE_CHECKING:
    from sealrun.tools.causes import Cause


@dataclass(frozen=True)
class CommandOutput:
    """What a step's command did and printed. `Result` has fields of the same names."""

    exit_code: int | None = None
    seconds: float = 0.0
    cached: bool = False
    tests: Counts | None = None
    test_summaries: tuple[Counts, ...] = ()
    failed_tests: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    changed: tuple[str, ...] = ()
    hosts: tuple[Contact, ...] = ()
    phases: tuple[Phase, ...] = ()
    warm: bool = False


_NO_OUTPUT = CommandOutput()
# xargs exits with this in place of its command's own exit code.
_XARGS_COMMAND_FAILED = 123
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
    notes: Sequence[str] = (),
    output: CommandOutput = _NO_OUTPUT,
    evidence: Evidence | None = None,
    job: CiJob | None = None,
) -> Result:
    return Result(
        step.id,
        step.project,
        step.kind,
        step.required,
        status,
        reason,
        step.command,
        origin=step.origin,
        directory=step.directory,
        kinds=step.kinds,
        part_of=step.part_of,
        job=job.group if job else "",
        cell=job.cell if job else "",
        hint=hint,
        notes=tuple(notes),
        evidence=evidence,
        **vars(output),
    )


def command_result(step: Step, output: CommandOutput, cause: Cause | None, notes: Sequence[str] = ()) -> Result:
    """For a step whose command ran. It passed if there is no `cause`."""
    if cause is None:
        return result_of(step, Status.PASSED, notes=notes, output=output)
    status, reason = _status_and_reason(cause, output.exit_code, step.command)
    return result_of(step, status, reason, hint=cause.hint, notes=notes, output=output)


def with_cause(result: Result, cause: Cause) -> Result:
    status, reason = _status_and_reason(cause, result.exit_code, result.command)
    return replace(result, status=status, reason=reason, hint=cause.hint)


def _status_and_reason(cause: Cause, exit_code: int | None, command: str | None) -> tuple[Status, str]:
    by_xargs = exit_code == _XARGS_COMMAND_FAILED and "xargs" in (command or "")
    reason = f"exit {exit_code}" + (" from xargs: the command that it ran failed" if by_xargs else "")
    return Status.ERROR if cause.ours else Status.FAILED, cause.reason or reason


def unsupported_result(
    step: Step, job: CiJob | None = None, *, remedy: str = "", evidence: Evidence | None = None
) -> Result:
    waiver = f'To accept that, add `ci: {{waive: {{{json.dumps(step.waiver)}: "REASON"}}}}` to .sealrun.yml.'
    hint = f"{remedy} {waiver if step.waiver else ''}".strip() or None
    return result_of(step, Status.ERROR, f"not run: {step.unsupported}", hint=hint, evidence=evidence, job=job)


def rejected_result(step: Step) -> Result:
    path, _, line = step.origin.rpartition(":")
    finding = Finding(path, int(line) if line.isdecimal() else None, None, "error", str(step.rejected), 0)
    return result_of(step, Status.FAILED, f"{step.origin}: {step.rejected}", output=CommandOutput(findings=(finding,)))


def part_result(step: Step, whole: Result) -> Result:
    """Findings and counts stay with the step that ran, so that none is counted twice."""
    own = result_of(step, whole.status, f"part of {whole.id}" + (f": {whole.reason}" if whole.reason else ""))
    shared = ("command", "exit_code", "cached", "evidence", "image", "image_id", "toolchains", "reused", "job", "cell")
    return replace(own, **{name: getattr(whole, name) for name in shared})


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


def _tests_failed_whatever_its_release(result: Result, toolchain: str) -> bool:
    tool = tool_named(toolchain) if result.tests and result.tests.failed else None
    return bool(tool and tool.only_starts_tests)


def ran_in(result: Result, environment: Environment, image: Image, evidence: Evidence) -> Result:
    notes = []
    for tool in environment.image.toolchains:
        wanted, found = tool.versions[0], image.toolchains.get(tool.name)
        if not found or satisfies(found, wanted):
            continue
        notes.append(f"{tool.origin} asks for {tool.name} {wanted}, which is not available; {found} was used.")
        # Another release series may fail where the wanted one passes.
        same_series = any(satisfies(found, each) and satisfies(wanted, each) for each in tool.versions)
        if not (same_series or _tests_failed_whatever_its_release(result, tool.name)):
            result = result.in_doubt(f"on {tool.name} {found} in place of {wanted}")
    if evidence.omitted_bytes:
        notes.append(f"The log is over its limit: {format_size(evidence.omitted_bytes)} of its middle were left out.")
    return replace(
        result,
        image=image.name,
        image_id=image.id,
        toolchains=image.toolchains,
        evidence=evidence,
        notes=(*result.notes, *notes),
    )


def masked(result: Result, masker: Masker) -> Result:
    """Logs are masked as they are written. These parts come from a container by other ways."""
    return replace(
        result,
        reason=result.reason and masker.text(result.reason),
        hint=result.hint and masker.text(result.hint),
        hosts=tuple(replace(contact, host=masker.text(contact.host)) for contact in result.hosts),
        findings=tuple(replace(each, message=masker.text(each.message)) for each in result.findings),
    )

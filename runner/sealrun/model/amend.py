"""The ways in which a later stage makes a `Result` from a finished one.

`execution.result_parts` builds each result once. After that, only these functions and the three methods of `Result`
change a field. No other module calls `dataclasses.replace` on one.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sealrun.model.downloads import Download, MovedDependency
from sealrun.model.measures import Measured
from sealrun.model.plan import Step
from sealrun.model.run import Attempt, Evidence, Finding, Result, Reused, Status

# Running.


def started_at(result: Result, seconds: float) -> Result:
    """The time since the run began at which its first attempt started."""
    return replace(result, started=seconds)


def with_attempts(result: Result, results: Sequence[Result], *, flaky: bool) -> Result:
    """`result` is the one of `results` that counts."""
    failures = [set(each.failed_tests) for each in results if each.status is not Status.ERROR]
    return replace(
        result,
        seconds=round(sum(each.seconds for each in results), 2),
        attempts=tuple(
            Attempt(each.status, each.exit_code, each.seconds, each.tests, each.evidence, each.failed_tests)
            for each in results
        ),
        flaky=flaky,
        unsteady_tests=tuple(sorted(set.union(*failures) - set.intersection(*failures))),
        artifacts=tuple(artifact for each in results for artifact in each.artifacts),
    )


def probed(result: Result, suite: Step) -> Result:
    """A suite that ran with coverage probes. It shows its own command, without their scripts."""
    return replace(result, command=suite.command, measured=Measured())


def after_probed(result: Result, probed: Result) -> Result:
    """A suite that ran again without coverage probes, since it did not pass with them."""
    unsteady = probed.failed_tests if result.status is Status.PASSED else result.unsteady_tests
    return replace(result, seconds=round(result.seconds + probed.seconds, 2), unsteady_tests=unsteady)


def as_part_of(part: Result, whole: Result) -> Result:
    """Findings and counts stay with the step that ran, so that none is counted twice."""
    shared = ("command", "exit_code", "cached", "evidence", "image", "image_id", "toolchains", "reused", "job", "cell")
    return replace(part, **{name: getattr(whole, name) for name in shared})


def masked(result: Result, mask: Callable[[str], str]) -> Result:
    """Logs are masked as they are written. These parts come from a container by other ways."""
    return replace(
        result,
        reason=result.reason and mask(result.reason),
        hint=result.hint and mask(result.hint),
        hosts=tuple(replace(contact, host=mask(contact.host)) for contact in result.hosts),
        failed_requests=tuple(replace(each, host=mask(each.host)) for each in result.failed_requests),
        findings=tuple(replace(each, message=mask(each.message)) for each in result.findings),
    )


def restored(result: Result, source: Reused, step: Step | None = None) -> Result:
    """From the cache. `step` gives the labels that its key leaves out; a CI job's key has them all."""
    return replace(
        result,
        required=(step or result).required,
        origin=(step or result).origin,
        cached=True,
        reused=result.reused or source,
        started=None,
        # It asked for no host this time, but its record stays as partial as it was.
        hosts=tuple(each for each in result.hosts if each.outcome == "tunnelled"),
        phases=tuple(replace(phase, cached=True) for phase in result.phases),
    )


# Deciding.


def with_status(result: Result, status: Status, reason: str | None) -> Result:
    return replace(result, status=status, reason=reason)


def optional(result: Result) -> Result:
    return replace(result, required=False)


_SET_ASIDE = "It is not required for this commit."


def set_aside(result: Result, why: str) -> Result:
    """A required check whose trouble the comparison with the base, or a reviewer, has excused."""
    return replace(result, required=False, hint=None).with_notes(why, _SET_ASIDE)


def as_it_ran(result: Result) -> Result:
    """Undoes `set_aside`, for a replay or a merge that decides again."""
    return replace(result, required=True, notes=result.notes[:-2]) if result.notes[-1:] == (_SET_ASIDE,) else result


def without_repeats(result: Result, kept: tuple[Finding, ...]) -> Result:
    """A language server's result, less the findings that other checks have too."""
    assert result.measured and result.measured.diagnostics
    diagnostics = replace(result.measured.diagnostics, repeats=len(result.findings) - len(kept))
    return replace(result, findings=kept, measured=replace(result.measured, diagnostics=diagnostics))


def compared(result: Result, base: Result | None, novelty: str | None, findings: tuple[Finding, ...]) -> Result:
    """With the same check on the base. `findings` are its own, each marked as new or existing."""
    return replace(result, novelty=novelty, findings=findings, base_evidence=base.evidence if base else None)


def with_moved(result: Result, moved: tuple[MovedDependency, ...], note: str) -> Result:
    return replace(result, moved=moved).with_notes(note)


# Storing.


def with_downloads(result: Result, downloads: tuple[Download, ...]) -> Result:
    return replace(result, downloads=downloads)


def cut_to(result: Result, kept: tuple[Finding, ...]) -> Result:
    return replace(result, findings=kept, findings_left_out=len(result.findings) - len(kept))


def moved(result: Result, folder: str) -> Result:
    """A shard's result, whose files are in this folder of the merged run."""

    def log(evidence: Evidence | None) -> Evidence | None:
        return replace(evidence, log=f"{folder}/{evidence.log}") if evidence else None

    return replace(
        result,
        evidence=log(result.evidence),
        base_evidence=log(result.base_evidence),
        test_report=result.test_report and replace(result.test_report, file=f"{folder}/{result.test_report.file}"),
        attempts=tuple(replace(each, evidence=log(each.evidence)) for each in result.attempts),
        artifacts=tuple(replace(each, file=f"{folder}/{each.file}") for each in result.artifacts),
        services=tuple(replace(each, log=each.log and f"{folder}/{each.log}") for each in result.services),
    )

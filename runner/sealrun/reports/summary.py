"""Sentences that every format shares."""

import shlex
from collections import Counter

from sealrun.evidence.logs import log_end, log_lines
from sealrun.evidence.store import log_path
from sealrun.model import regex as re
from sealrun.model.ci import Disposition
from sealrun.model.plan import Kind
from sealrun.model.processors import USUAL, processor_of
from sealrun.model.run import CheckConfigChange, Finding, Result, Run, Status
from sealrun.model.security import UNKNOWN
from sealrun.model.text import counted, listing, one_line
from sealrun.reports import ci, for_review

NOT_COVERED = "; not covered: "
_LINE_WIDTH = 240
# Every check on that image has this note, so it is shown once. Reports from older versions have the second wording.
_OTHER_VERSION_USED = re.compile("which is not available;|cannot be had")


def what_was_verified(run: Run) -> str:
    if run.source == "commit":
        return f"commit {run.commit[:12]}"
    if run.source == "merge":
        return f"the merge of {str(run.parent)[:12]} into {str(run.base)[:12]}"
    what = {"worktree": "the working tree", "patched": "a patched tree"}.get(run.source, "the staged changes")
    return f"{what} (uncommitted, tree {run.tree[:12]})"


def whole_checks(run: Run) -> list[Result]:
    """Leaves out the checks that only repeat part of another, as a linter's inside a `tox` step."""
    return [each for each in run.checks if not each.part_of]


def tally(run: Run) -> str:
    checks = whole_checks(run)
    counts = Counter[Status](each.status for each in checks if each.required and each.status is not Status.SKIPPED)
    if run.ci:
        parts = [f"{counted(ci.steps_ran(run), 'CI step')} ran", *_tests(run)]
        others = sum(each.status is Status.PASSED and each.required and not each.job for each in checks)
        parts += [f"{counted(others, 'other check')} passed"] if others else []
    else:
        parts = [f"{counted(counts[Status.PASSED], 'check')} passed"] if counts[Status.PASSED] else []
        if passed := sum(each.status is Status.PASSED and not each.required for each in checks):
            parts.append(f"{passed} optional passed")
    words = {Status.FAILED: "failed", Status.ERROR: "not verified", Status.BLOCKED: "blocked"}
    parts += [f"{counted(counts[status], 'check')} {word}" for status, word in words.items() if counts[status]]
    # A check of the base that did not pass on the change is for the reviewer, and is not optional.
    own = (each for each in checks if not (run.for_review and each.id.is_twin))
    if optional := sum(each.troubled and not each.required for each in own):
        parts.append(f"{optional} optional did not pass")
    if flaky := sum(each.flaky for each in checks):
        parts.append(f"{flaky} flaky")
    parts += [] if run.ci else _tests(run)
    ran_on = processor_of(run.environment.architecture)
    gaps = ci.not_covered(run.ci, [USUAL] if ran_on not in ("", USUAL) and ci.steps_ran(run) else [])
    said = ", ".join([*parts, *_skipped(run, checks)]) or "no check ran"
    return said + _approval(run) + (NOT_COVERED + gaps if gaps else "")


def _tests(run: Run) -> list[str]:
    counts = ci.test_counts(run)
    numbers = {"passed": counts.passed, "failed": counts.failed, "skipped": counts.skipped}
    if parts := [f"{number:,} test{'s' * (number != 1)} {word}" for word, number in numbers.items() if number]:
        return parts
    # Otherwise a check that passed with an empty log would read as tests that passed.
    has_suite = any(each.kind is Kind.TESTS and each.status is Status.PASSED for each in run.checks)
    return ["no tests counted"] if has_suite and not run.ci else []


def _approval(run: Run) -> str:
    if needing := [item for item in run.for_review if item.needs_approval]:
        return f"; {'approved' if run.approval else 'needs approval'}: {for_review.counts(needing)}"
    return f"; for the reviewer: {for_review.counts(run.for_review)}" if run.for_review else ""


def _skipped(run: Run, checks: list[Result]) -> list[str]:
    # CI's own rules and the waivers are counted apart.
    accounted = {each.check for each in run.ci if each.disposition in (Disposition.NOT_GATING, Disposition.WAIVED)}
    started = (each for each in checks if each.status in (Status.PASSED, Status.FAILED) or each.evidence)
    ran = {kind for each in started for kind in (each.kind, *each.kinds)}
    skipped: dict[str, list[str]] = {}
    asked = "skipped or left to other shards" if run.shard else "skipped on request"
    for each in (each for each in checks if each.status is Status.SKIPPED and each.id not in accounted):
        why = "skipped for this kind of change" if each.launch and each.launch.exemption else asked
        skipped.setdefault(why, []).append(f"other {each.kind}" if each.kind in ran else each.kind)
    return [f"{why}: {listing(list(dict.fromkeys(kinds)), 9)}" for why, kinds in skipped.items()]


def all_notes(run: Run) -> list[str]:
    dirty = ["The commit was verified; the uncommitted edits in the working tree were not. Pass --worktree for those."]
    own = dict.fromkeys(
        note if _OTHER_VERSION_USED.search(note) else f"{each.id}: {note}" for each in run.checks for note in each.notes
    )
    return [*run.notes, *own, *(dirty if run.dirty else [])]


def optional_word(result: Result) -> str:
    """For a check that cannot fail the run. The base's version of a check still decides whether approval is needed."""
    return "the base's version" if result.id.is_twin else "optional"


def detail(result: Result) -> str:
    """The few words beside a status."""
    if result.status is Status.PASSED:
        warnings = counted(len(result.findings) + result.findings_left_out, "warning") if result.findings else ""
        flaky = (
            f"flaky: failed once in 3 ({listing(result.unsteady_tests) or 'tests unknown'}); " if result.flaky else ""
        )
        said = str(result.tests or result.reason or (warnings if result.reused or not result.cached else ""))
        return one_line(flaky + "; ".join(filter(None, ["cached" if result.cached else "", said])))
    marks = [optional_word(result)] if result.troubled and not result.required else []
    marks += [{"new": "new", "existing": "already on the base"}.get(result.novelty, "")] if result.novelty else []
    marks += [f"{len(result.attempts)} attempts"] if result.attempts else []
    return one_line("; ".join([*marks, result.reason or ""]))


def provenance(result: Result) -> str:
    """Where the evidence of a reused result comes from."""
    return f"the run {result.reused.run_id}, of commit {result.reused.commit[:12]}" if result.reused else ""


def comparison_lines(run: Run) -> list[str]:
    return [
        f"{each.id}: the same, {each.replayed}"
        if each.same
        else f"{each.id}: differs, {each.original} -> {each.replayed}; {each.detail}"
        for each in run.comparison
    ]


def troubled_checks(run: Run) -> list[Result]:
    """The checks that did not pass: required ones first, and failures before errors."""
    found = [each for each in whole_checks(run) if each.troubled and each.reason != "interrupted"]
    return sorted(found, key=lambda each: (not each.required, each.status is not Status.FAILED))


def first_findings(result: Result, most: int) -> tuple[list[Finding], str]:
    """Those that a short list shows, new ones first, and the line that counts the others."""
    shown = sorted(result.findings, key=lambda each: each.novelty == "existing")[:most]
    rest = len(result.findings) + result.findings_left_out - len(shown)
    return shown, f"and {rest:,} more finding{'s' * (rest != 1)}" if rest else ""


def failed_tests(result: Result, most: int) -> str:
    """Their names, and a count of those that the runner counted but the log does not name."""
    return "; ".join(filter(None, [listing(result.failed_tests, most), unnamed_failures(result)]))


def unnamed_failures(result: Result) -> str:
    """Explains why fewer tests are listed than failed. Empty if all are listed."""
    unnamed = (result.tests.failed if result.tests else 0) - len(result.failed_tests)
    if unnamed <= 0:
        return ""
    if result.failed_tests:
        return f"{unnamed:,} more that the log does not name, or names the same"
    return f"{unnamed:,} that the log does not name"


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def rank(finding: Finding) -> str:
    return finding.priority or ("unranked" if finding.level == UNKNOWN else finding.level) or ""


def ranked_message(finding: Finding) -> str:
    return f"{rank(finding)}: {finding.message}" if rank(finding) else finding.message


def config_change_line(change: CheckConfigChange) -> str:
    return f"{change.category} {change.change}: {change.path}" + (f" ({change.detail})" if change.detail else "")


def rerun_command(run: Run, result: Result) -> str:
    """A replay or a patched tree cannot be named to `sealrun run`, so those get `sealrun shell`."""
    if run.replay_of or run.source == "patched":
        return shlex.join(["sealrun", "shell", run.run_id, result.id])
    tests = (word for each in run.selected_tests.get(result.id, ()) for word in ("--test", each))
    return shlex.join([*run.rerun, "--only", result.id, *tests])


def shell_command(run: Run, result: Result) -> str:
    """For uncommitted work, the shell gets the edits as they will be by then."""
    which = [result.id, f"--{run.source}"] if run.source in ("worktree", "staged") else [run.run_id, result.id]
    return shlex.join(["sealrun", "shell", *which])


def excerpt(run: Run, result: Result, count: int) -> str:
    """The log around its first finding, or else its end."""
    path = log_path(run, result.evidence.log) if result.evidence else None
    if not path:
        return ""
    start = max(0, result.findings[0].log_line - count // 2) if result.findings else None
    lines = [] if start is None else log_lines(path, start + 1, start + count)
    if len(lines) < count:
        lines = log_end(path).rstrip().rsplit("\n", count)[-count:]
    return "\n".join(line.rpartition("\r")[2][:_LINE_WIDTH] for line in lines)

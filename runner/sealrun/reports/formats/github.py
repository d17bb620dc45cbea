"""GitHub Actions: annotations and the job summary. The only output that holds workflow commands on purpose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from sealrun.model.run import Result, Run, Status, Verdict
from sealrun.model.text import inert
from sealrun.reports import ci, for_review, summary, wording
from sealrun.reports.formats import Format
from sealrun.reports.links import Links
from sealrun.reports.overview import overview
from sealrun.reports.sections import Section

MOST_OF_A_LEVEL = 10
SUMMARY_LIMIT = 1024 * 1024
_LONGEST_MESSAGE = 4000
_LONGEST_TITLE = 250
_MOST_ROWS = 20
_MESSAGE_ESCAPES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | {ord(":"): "%3A", ord(","): "%2C"}


@dataclass(frozen=True)
class _Annotation:
    level: str
    title: str
    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        properties = {"file": inert(self.file or ""), "line": self.line, "title": inert(self.title)[:_LONGEST_TITLE]}
        listed = ",".join(f"{key}={str(text).translate(_PROPERTY_ESCAPES)}" for key, text in properties.items() if text)
        return f"::{self.level} {listed}::{inert(self.message)[:_LONGEST_MESSAGE].translate(_MESSAGE_ESCAPES)}"


def job_summary(run: Run, sections: Sequence[Section], links: Links) -> str:
    # The limit is the step's, so leave room for what else the step writes.
    return overview(run, sections, links, SUMMARY_LIMIT // 2)


def annotations(run: Run, sections: Sequence[Section], links: Links) -> str:
    """GitHub shows ten annotations of each level, so the verdict comes first and the checks' are interleaved."""
    in_order = sorted(summary.whole_checks(run), key=lambda each: (not each.required, each.status is not Status.FAILED))
    step_labels = ci.step_labels(run.ci)
    of_checks = (_of_check(each, links, step_labels.get(each.id, "")) for each in in_order)
    interleaved = zip_longest(_for_review(run, is_awaited=False), *of_checks, _of_config_changes(run))
    notes = (_Annotation("notice", "sealrun: note", remark) for remark in summary.all_notes(run))
    texts = [
        _Annotation("notice", f"sealrun: {title}", text)
        for title, text in wording.section_texts(run, sections, _MOST_ROWS)
    ]
    # The last of these is the next steps, which matter most, so it moves to the front.
    wanted = [_of_verdict(run), *texts[-1:], *texts[:-1]]
    # What awaits approval leads, but leaves half of the places to the checks' own errors.
    awaited, lead = list(_for_review(run, is_awaited=True)), MOST_OF_A_LEVEL // 2
    wanted += [*awaited[:lead], *filter(None, chain.from_iterable(interleaved)), *awaited[lead:], *notes]
    shown = [
        each
        for level in ("error", "warning", "notice")
        for each in [one for one in wanted if one.level == level][:MOST_OF_A_LEVEL]
    ]
    lines = [str(each) for each in shown]
    if left_out := len(wanted) - len(shown):
        lines.append(f"{left_out} more annotations are over GitHub's limit; see the run's report.")
    return "\n".join(lines) + "\n"


def _of_verdict(run: Run) -> _Annotation:
    level = "error" if run.verdict is not Verdict.PASS else "warning" if run.partial else "notice"
    approval = for_review.next_step(run) or for_review.approval_line(run)
    message = "\n".join([wording.headline(run), *wording.caveats(run), *run.reasons, *filter(None, [approval])])
    return _Annotation(level, f"sealrun: {run.verdict}", message)


def _for_review(run: Run, *, is_awaited: bool) -> Iterator[_Annotation]:
    for item in for_review.in_order(run):
        if (item.needs_approval and not run.approval) is is_awaited:
            title = "needs approval" if is_awaited else "approved" if item.needs_approval else "for the reviewer"
            message = f"{for_review.sentence(item)}\n{for_review.diff_of(item)}".rstrip()
            yield _Annotation("error" if is_awaited else "warning", f"sealrun: {title}", message, item.path, item.line)


def _of_config_changes(run: Run) -> Iterator[_Annotation]:
    for change in for_review.other_config_changes(run):
        yield _Annotation(
            "warning", "sealrun: check configuration changed", summary.config_change_line(change), change.path
        )


def _of_check(result: Result, links: Links, step_label: str) -> Iterator[_Annotation]:
    not_passed = result.troubled or result.status is Status.BLOCKED
    level = "error" if not_passed and result.required else "warning"
    for finding in summary.first_findings(result, len(result.findings))[0]:
        proof = f"\nLog: {links.cite(result.evidence, finding.log_line)}" if result.evidence else ""
        yield _Annotation(
            level if finding.severity == "error" else "warning",
            wording.outcome(result, step_label),
            wording.finding_line(finding) + proof,
            finding.path,
            finding.line,
        )
    if result.flaky or (not_passed and not any(each.severity == "error" for each in result.findings)):
        message = "\n".join([wording.outcome(result, step_label), *wording.detail_lines(result, links)])
        yield _Annotation(level, f"sealrun: {result.id}", message)


FORMAT = Format(annotations)

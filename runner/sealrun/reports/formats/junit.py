"""JUnit XML: a suite for each check, and one for the verdict, so that an incomplete run never reads as a pass."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sealrun.model import regex as re
from sealrun.model.run import Result, Run, Status, Verdict
from sealrun.model.text import one_line, printable
from sealrun.reports import ci, for_review, summary, wording
from sealrun.reports.formats import Format
from sealrun.reports.links import Links
from sealrun.reports.sections import Section

_NON_CHARACTERS = re.compile("[\ufffe\uffff]")
_EXCERPT_LINES = 100
_MOST_ROWS = 200
_MOST_ITEMS = 1000
_TAGS = {Status.FAILED: "failure", Status.ERROR: "error", Status.BLOCKED: "error"}


def junit(run: Run, sections: Sequence[Section], links: Links) -> str:
    root = Element("testsuites", name="sealrun", time=f"{run.seconds:.2f}")
    _verdict_suite(root, run, sections, links)
    _review_suite(root, run)
    step_labels = ci.step_labels(run.ci)
    for result in run.checks:
        if result.status is not Status.NOT_APPLICABLE:
            _check_suite(root, run, result, links, step_labels.get(result.id, ""))
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(name, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{wording.inert_markup(tostring(root, "unicode"))}\n'


def _legal(text: str) -> str:
    return _NON_CHARACTERS.sub("\ufffd", printable(text))


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: _legal(value) for name, value in attributes.items()})
    element.text = _legal(text) or None
    return element


def _properties(suite: Element, **values: object) -> None:
    properties = _add(suite, "properties")
    for name, value in values.items():
        if value is not None:
            _add(properties, "property", name=name, value=str(value).lower() if isinstance(value, bool) else str(value))


def _verdict_suite(root: Element, run: Run, sections: Sequence[Section], links: Links) -> None:
    suite = _add(root, "testsuite", name="sealrun", time="0")
    _properties(
        suite,
        run=run.run_id,
        commit=run.commit,
        tree=run.tree,
        source=run.source,
        verdict=run.verdict,
        partial=run.partial,
        untrusted=run.untrusted,
        approved_commit=run.approval and run.approval.commit,
        approved_by=(run.approval and run.approval.by) or None,
        report=links.to("report.json"),
    )
    case = _add(suite, "testcase", classname="sealrun", name="verdict", time="0")
    if run.verdict is not Verdict.PASS:
        tag = "failure" if run.verdict is Verdict.FAIL else "error"
        _add(case, tag, "\n".join(run.reasons), message=wording.headline(run), type=run.verdict)
    elif run.partial:
        _add(case, "skipped", message=wording.headline(run))
    others = for_review.other_config_changes(run)
    changes = [f"Check configuration changed: {summary.config_change_line(change)}" for change in others]
    texts = [f"\n{title}:\n{text}" for title, text in wording.section_texts(run, sections, _MOST_ROWS)]
    lines = [wording.headline(run), *wording.caveats(run), *changes, *summary.all_notes(run), *texts]
    _add(case, "system-out", "\n".join(lines))


def _review_suite(root: Element, run: Run) -> None:
    """What awaits approval is an error. The rest is skipped, since nothing here is a test that passed."""
    if not (items := for_review.in_order(run)):
        return
    suite = _add(root, "testsuite", name="for review", time="0")
    for item in items[:_MOST_ITEMS]:
        case = _add(suite, "testcase", classname=f"review.{item.concern}", name=one_line(item.name, 300), time="0")
        line, diff = for_review.item_line(item), for_review.diff_of(item)
        if item.needs_approval and not run.approval:
            _add(case, "error", diff, message=f"Needs approval: {line}", type="needs_approval")
        else:
            _add(case, "skipped", diff, message=f"{'Approved' if item.needs_approval else 'For the reviewer'}: {line}")
    if rest := len(items[_MOST_ITEMS:]):
        _add(suite, "system-out", for_review.more(rest))


def _check_suite(root: Element, run: Run, result: Result, links: Links, step_label: str) -> None:
    seconds = f"{result.seconds:.2f}"
    suite = _add(root, "testsuite", name=result.id, time=seconds)
    _properties(
        suite,
        status=result.status,
        required=result.required,
        part_of=result.part_of,
        command=result.command,
        flaky=result.flaky,
        novelty=result.novelty,
        log=result.evidence and links.to(result.evidence.log),
        sha256=result.evidence and result.evidence.sha256,
    )
    case = _add(suite, "testcase", classname="sealrun", name=result.id, time=seconds)
    message = wording.outcome(result, step_label)
    # JUnit has no failure that does not count, so an optional check's failure is a skip that says so.
    tag = _TAGS.get(result.status) if result.required else None
    if result.part_of:
        # The check that it is a part of has the log, the findings and the tests.
        if result.status is not Status.PASSED:
            _add(case, tag or "skipped", message=message, **({"type": result.status} if tag else {}))
        return
    if tag:
        _add(case, tag, _explanation(run, result, links), message=message, type=result.status)
    elif result.status is not Status.PASSED:
        _add(case, "skipped", _explanation(run, result, links) if result.troubled else "", message=message)
    for number, attempt in enumerate(result.attempts if result.flaky else (), 1):
        if attempt.status is not Status.PASSED:
            _add(case, "flakyFailure", message=wording.attempt_line(number, attempt), type=attempt.status)
    _add(case, "system-out", "\n".join([message, *wording.detail_lines(result, links)]))
    proof = f"Log: {links.cite(result.evidence)}" if result.evidence else ""
    for name in result.failed_tests if tag == "failure" else ():
        test = _add(suite, "testcase", classname=result.id, name=name, time="0")
        _add(test, "failure", proof, message=f"failed in {result.id}", type="failed")


def _explanation(run: Run, result: Result, links: Links) -> str:
    findings = [
        f"{summary.place(each)}: {wording.finding_line(each)} (log line {each.log_line})" for each in result.findings
    ]
    parts = [
        "\n".join([wording.outcome(result), *findings]),
        summary.excerpt(run, result, _EXCERPT_LINES),
        f"Log: {links.cite(result.evidence)}" if result.evidence else "",
        f"To run it again: {wording.portable_rerun(run, result)}",
    ]
    return "\n\n".join(filter(None, parts))


FORMAT = Format(junit)

"""SARIF 2.1.0: findings at their source lines, and every check that did not pass."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from sealrun.model import regex as re
from sealrun.model.run import Finding, Result, Run, Status, Verdict
from sealrun.model.text import printable, to_json
from sealrun.reports import for_review, summary, wording
from sealrun.reports.formats import Format
from sealrun.reports.links import Links
from sealrun.reports.next_steps import next_steps
from sealrun.reports.sections import Section, with_content

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# The scores that code scanning turns back into these levels.
_SCORES = {"critical": 9.5, "high": 8.0, "medium": 5.5, "low": 2.0}
_BASELINE = {"new": "new", "existing": "unchanged"}
_UNVERIFIED = (Status.ERROR, Status.BLOCKED)
# GitHub refuses a file with more.
MOST_RESULTS = 25_000


def sarif(run: Run, sections: Sequence[Section], links: Links) -> str:
    ranks = _security_ranks(run)
    results = [
        *_review_results(run),
        *(each for check in summary.whole_checks(run) for each in _check_results(check, links)),
        *_run_results(run),
    ]
    if any("baselineState" in each for each in results):
        # SARIF wants it on all results or on none. What was not seen on the base is new.
        results = [{"baselineState": "new"} | each for each in results]
    left_out = max(0, len(results) - MOST_RESULTS)
    if left_out:
        results = sorted(results, key=_importance)[:MOST_RESULTS]
    rules = [_rule(rule, ranks.get(rule)) for rule in dict.fromkeys(each["ruleId"] for each in results)]
    folder: Json = {"description": {"text": "The run's folder."}} | ({"uri": f"{links.to('')}/"} if links.base else {})
    document = {
        "tool": {"driver": {"name": "sealrun", "version": run.environment.sealrun, "rules": rules}},
        "originalUriBaseIds": {"SRCROOT": {"description": {"text": "The repository's root."}}, "RUN": folder},
        "invocations": [_invocation(run, left_out)],
        "artifacts": list(_artifacts(run)),
        "results": results,
        "properties": {
            "runId": run.run_id,
            "commit": run.commit,
            "tree": run.tree,
            "source": run.source,
            "verdict": run.verdict,
            "partial": run.partial,
            "untrusted": run.untrusted,
            "approval": run.approval and asdict(run.approval),
            "checks": [_check_properties(each) for each in run.checks],
            "sections": [asdict(each) for each in with_content(sections)],
            "nextSteps": next_steps(run, sections),
        },
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [document]})


def _importance(result: Json) -> tuple[bool, ...]:
    is_finding = not result["ruleId"].startswith("sealrun/") or result["ruleId"].startswith("sealrun/review/")
    return is_finding, result.get("baselineState") == "unchanged", result["level"] != "error"


def _rule_id(check: Result, finding: Finding) -> str:
    return printable(f"{check.kind}/{finding.rule}" if finding.rule else check.kind)


def _security_ranks(run: Run) -> dict[str, float]:
    ranks: dict[str, float] = {}
    for check in run.checks:
        for finding in check.findings:
            if score := _SCORES.get(finding.level or ""):
                rule = _rule_id(check, finding)
                ranks[rule] = max(score, ranks.get(rule, 0))
    return ranks


def _rule(rule: str, score: float | None) -> Json:
    security = {"properties": {"tags": ["security"], "security-severity": str(score)}} if score else {}
    return {"id": rule, "shortDescription": _message(rule), **security}


def _message(text: str) -> Json:
    """In SARIF's plain text, braces hold placeholders and `[text](target)` is a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}


def _file(base: str, path: str) -> Json:
    return {"uri": Links().to(path), "uriBaseId": base}


def _location(base: str, path: str, line: int | None = None) -> Json:
    return {"physicalLocation": {"artifactLocation": _file(base, path), "region": {"startLine": max(1, line or 1)}}}


def _check_results(check: Result, links: Links) -> Iterator[Json]:
    for finding in check.findings:
        yield _finding_result(check, finding, links)
    unexplained = check.status is Status.FAILED and not any(each.severity == "error" for each in check.findings)
    if unexplained or check.flaky or check.status in _UNVERIFIED:
        yield {
            "ruleId": f"sealrun/{'flaky' if check.status is Status.PASSED else check.status}",
            "level": "error" if check.required and check.status is not Status.PASSED else "warning",
            "message": _message("\n".join([wording.outcome(check), *wording.detail_lines(check, links)])),
            # Code scanning refuses a result with no place, so the log stands in for a source line.
            "locations": [_location("RUN", check.evidence.log if check.evidence else "report.json")],
            "properties": {"check": check.id, "novelty": check.novelty},
        } | _baseline(check.novelty)


def _finding_result(check: Result, finding: Finding, links: Links) -> Json:
    log = check.evidence.log if check.evidence else "report.json"
    location = _location("SRCROOT", finding.path, finding.line) if finding.path else _location("RUN", log)
    if finding.source and finding.source_start:
        location["physicalLocation"]["contextRegion"] = {
            "startLine": finding.source_start,
            "endLine": finding.source_start + len(finding.source) - 1,
            "snippet": {"text": printable("\n".join(finding.source))},
        }
    decisive = check.required and check.troubled and finding.severity == "error"
    traits = {name: value for name in ("category", "level", "priority", "remedy") if (value := getattr(finding, name))}
    result = {
        "ruleId": _rule_id(check, finding),
        "level": "error" if decisive else "warning",
        "message": _message(finding.message or wording.outcome(check)),
        "locations": [location],
        "properties": {"check": check.id, "novelty": check.novelty, **traits},
    }
    result |= _baseline(finding.novelty)
    if check.evidence:
        proof = _message(f"Evidence: {links.cite(check.evidence, finding.log_line)}")
        result["relatedLocations"] = [_location("RUN", check.evidence.log, finding.log_line) | {"message": proof}]
    return result


def _baseline(novelty: str | None) -> Json:
    return {"baselineState": state} if (state := _BASELINE.get(novelty or "")) else {}


def _review_results(run: Run) -> Iterator[Json]:
    for item in for_review.in_order(run):
        is_awaited = item.needs_approval and not run.approval
        title = "Needs approval" if is_awaited else "Approved" if item.needs_approval else "For the reviewer"
        yield {
            "ruleId": f"sealrun/review/{item.concern}",
            "level": "error" if is_awaited else "note",
            "message": _message(f"{title}: {for_review.sentence(item)}"),
            "locations": [_location("SRCROOT", item.path, item.line) if item.path else _location("RUN", "report.json")],
            "properties": {"check": item.check, "needsApproval": item.needs_approval, "diff": for_review.diff_of(item)},
        }


def _run_results(run: Run) -> Iterator[Json]:
    # Many readers look at the results alone, and take an empty list for a pass.
    if run.verdict is Verdict.INCOMPLETE:
        yield {
            "ruleId": "sealrun/incomplete",
            "level": "error",
            "message": _message("\n".join([wording.headline(run), *run.reasons])),
            "locations": [_location("RUN", "report.json")],
        }
    for change in for_review.other_config_changes(run):
        yield {
            "ruleId": "sealrun/judge-change",
            "level": "note",
            "message": _message(f"Check configuration changed: {summary.config_change_line(change)}"),
            "locations": [_location("SRCROOT", change.path)],
        }


def _invocation(run: Run, left_out: int) -> Json:
    unverified = any(each.required and each.status in _UNVERIFIED for each in run.checks)
    notices = [("warning", text) for text in wording.caveats(run)] + [("note", text) for text in summary.all_notes(run)]
    if left_out:
        notices.append(("warning", f"{left_out:,} more results are over code scanning's limit; see report.json."))
    return {
        "executionSuccessful": not (unverified or run.interrupted or run.verdict is Verdict.INCOMPLETE),
        "exitCode": run.exit_code,
        "exitCodeDescription": printable(wording.headline(run)),
        "toolExecutionNotifications": [{"level": level, "message": _message(text)} for level, text in notices],
    }


def _artifacts(run: Run) -> Iterator[Json]:
    files = {}
    for check in run.checks:
        for log in filter(None, (check.evidence, *(attempt.evidence for attempt in check.attempts))):
            files[Links().to(log.log)] = log.log, log.bytes, log.sha256
        files |= {Links().to(each.file): (each.file, each.bytes, each.sha256) for each in check.artifacts}
    for name, length, sha256 in files.values():
        yield {"location": _file("RUN", name), "length": length, "hashes": {"sha-256": sha256}}


def _check_properties(check: Result) -> Json:
    return {
        "id": check.id,
        "status": check.status,
        "required": check.required,
        "reason": check.reason,
        "partOf": check.part_of,
        "novelty": check.novelty,
        "flaky": check.flaky,
        "reused": check.reused and asdict(check.reused),
        "findingsLeftOut": check.findings_left_out,
        "failedTests": check.failed_tests,
        "unsteadyTests": check.unsteady_tests,
        "attempts": [asdict(each) for each in check.attempts],
        "artifacts": [asdict(each) for each in check.artifacts],
        "evidence": check.evidence and asdict(check.evidence),
    }


FORMAT = Format(sarif, is_json=True)

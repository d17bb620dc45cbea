"""Drafts for a pull request: the comment, the review and the commit status. Nothing is posted."""

from collections.abc import Sequence

from sealrun.model.run import Run, Status, Verdict
from sealrun.model.text import one_line, to_json
from sealrun.reports import for_review, summary
from sealrun.reports.formats import Format
from sealrun.reports.links import Links
from sealrun.reports.log_integrity import with_verified_logs
from sealrun.reports.overview import overview
from sealrun.reports.pr_review import BODY_LIMIT, review
from sealrun.reports.sections import Section

_LONGEST_DESCRIPTION = 140


def drafts(run: Run, sections: Sequence[Section], links: Links) -> str:
    return to_json(
        {
            "commit": run.commit,
            "pull_request": run.pull_request,
            "comment": {"body": overview(run, sections, links, BODY_LIMIT)},
            "review": review(run, links),
            "status": commit_status(run, links),
        }
    )


def commit_status(run: Run, links: Links) -> dict[str, str]:
    run = with_verified_logs(run)
    if run.verdict is Verdict.FAIL:
        state, description = "failure", summary.tally(run)
    elif items := for_review.awaited(run):
        state, description = "error", f"Needs approval: {for_review.counts(items)}: {for_review.sentence(items[0])}"
    elif run.verdict is Verdict.INCOMPLETE:
        state, description = "error", f"Incomplete: {'; '.join(run.reasons)}"
    elif reason := _why_not_success(run, links):
        state, description = "pending", f"Not a full pass: {reason}"
    else:
        remarks = {
            "flaky": sum(each.flaky for each in run.checks),
            "check configuration changes": len(for_review.other_config_changes(run)),
        }
        counted = [f"{name}: {count}" for name, count in remarks.items() if count]
        # A long description is cut, so who approved comes first.
        by = [f"Approved by {one_line(run.approval.by, 40)}"] if run.approval and run.approval.by else []
        state, description = "success", "; ".join([*by, summary.tally(run), *counted])
    status = {"state": state, "context": "sealrun", "description": one_line(description, _LONGEST_DESCRIPTION)}
    return status | ({"target_url": links.to("")} if links.base else {})


def _why_not_success(run: Run, links: Links) -> str | None:
    required = {each.status for each in run.checks if each.required} - {Status.NOT_APPLICABLE}
    reasons = {
        "the run was narrowed by flags": run.partial,
        "the run verified a merge, and not the commit": run.source == "merge",
        "the run verified uncommitted changes": run.source != "commit",
        "the run is a replay": run.replay_of,
        "the run was offline, or hid later releases": run.has_old_releases,
        "a required check was skipped": Status.SKIPPED in required,
        "no required check passed": required != {Status.PASSED},
        "no evidence is published; pass --evidence-url": not links.base,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


FORMAT = Format(drafts, is_json=True)

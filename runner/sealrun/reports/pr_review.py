"""The draft of an inline review. One comment outside the diff fails the whole call, so those go in the body."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sealrun.model import regex as re
from sealrun.model.run import Result, Run
from sealrun.reports import for_review, wording
from sealrun.reports.formats.markdown import fence
from sealrun.reports.links import Links
from sealrun.reports.overview import Block, cite_log, fit, heading, short_code, size
from sealrun.reports.suggestions import suggestions

BODY_LIMIT = 65_536
MOST_INLINE = 50


@dataclass(frozen=True)
class _Comment:
    path: str
    first: int | None
    last: int | None
    text: str
    replacement: tuple[str, ...] | None = None

    def inline(self) -> dict[str, Any]:
        body = self.text
        if self.replacement is not None:
            lines = "".join(f"{line}\n" for line in self.replacement)
            ticks = "`" * max(3, max(map(len, re.findall("`+", lines)), default=0) + 1)
            body += f"\n\n{ticks}suggestion\n{lines}{ticks}"
        start = {"start_line": self.first, "start_side": "RIGHT"} if self.first != self.last else {}
        return {"path": self.path, **start, "line": self.last, "side": "RIGHT", "body": body}

    def in_body(self) -> str:
        lines = "-".join(str(each) for each in dict.fromkeys((self.first, self.last)) if each)
        text = f"{short_code(f'{self.path}:{lines}' if lines else self.path)}: {self.text}"
        if self.replacement is None:
            return f"{text}\n"
        wanted = fence("\n".join(self.replacement))
        return f"{text} It should read:\n\n{wanted}\n" if self.replacement else f"{text} It should be removed.\n"


def review(run: Run, links: Links) -> dict[str, Any] | None:
    """The body of GitHub's call to create a review, or None if there is nothing to say of any file."""
    # A matrix cell, or a check that is run again with the base's settings, repeats what another check found.
    comments: dict[object, _Comment] = {}
    for item in for_review.in_order(run):
        # The comment lists them all, so only those that can stand at their line are repeated here.
        waits = "Needs approval" if item.needs_approval and not run.approval else "For the reviewer"
        comment = _Comment(item.path, item.line, item.line, f"{waits}: {short_code(for_review.sentence(item))}")
        if len(comments) < MOST_INLINE // 2 and _in_diff(run, comment):
            comments.setdefault((item.path, item.line, item.line, item.name), comment)
    for result in sorted(run.checks, key=lambda each: (not each.troubled, not each.required)):
        for identity, comment in _comments(run, result, links):
            comments.setdefault((comment.path, comment.first, comment.last, identity), comment)
    if not comments:
        return None
    inline: list[dict[str, Any]] = []
    rest = []
    for comment in comments.values():
        if len(inline) < MOST_INLINE and _in_diff(run, comment) and size(comment.inline()["body"]) <= BODY_LIMIT:
            inline.append(comment.inline())
        else:
            rest.append(comment.in_body())
    body = fit(heading(run), [Block("**Findings with no inline comment**\n", rest)], BODY_LIMIT)
    return {"commit_id": run.commit, "event": "COMMENT", "body": body, "comments": inline}


def _in_diff(run: Run, comment: _Comment) -> bool:
    if run.source != "commit" or not comment.first or not comment.last:
        return False
    return any(start <= comment.first and comment.last <= end for start, end in run.changed_lines.get(comment.path, ()))


def _comments(run: Run, result: Result, links: Links) -> Iterator[tuple[object, _Comment]]:
    traits = f" ({', '.join(wording.status_qualifiers(result))})" if wording.status_qualifiers(result) else ""

    def text(message: str, log_line: int) -> str:
        evidence = f" ({cite_log(links, result.evidence, log_line)})" if result.evidence else ""
        return f"{short_code(message)}, says {short_code(result.id + traits)}{evidence}."

    edits = suggestions(run, result)
    for edit in edits:
        yield edit.lines, _Comment(edit.path, edit.first, edit.last, text("not formatted", edit.log_line), edit.lines)
    settled = {edit.finding for edit in edits}
    for finding in result.findings:
        if finding not in settled:
            message = wording.finding_line(finding)
            yield message, _Comment(finding.path, finding.line, finding.line, text(message, finding.log_line))

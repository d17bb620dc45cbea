"""The draft of an inline review. One comment outside the diff fails the whole call, so those go in the body."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sealrun.model import regex as re
from sealrun.model.run import Result, Run
from sealrun.reports import claims
from sealrun.reports.claims import Links
from sealrun.reports.markdown import fence
from sealrun.reports.overview import Block, fit, heading, proof, short_code, size
from sealrun.reports.suggestions import suggestions

BODY_LIMIT = 65_536
MOST_INLINE = 50


@dataclass(frozen=True)
class _Remark:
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
    # A matrix cell, or the base's twin of a check, repeats what another check found.
    remarks: dict[object, _Remark] = {}
    for result in sorted(run.checks, key=lambda each: (not each.troubled, not each.required)):
        for sameness, remark in _remarks(run, result, links):
            remarks.setdefault((remark.path, remark.first, remark.last, sameness), remark)
    if not remarks:
        return None
    inline: list[dict[str, Any]] = []
    rest = []
    for remark in remarks.values():
        if len(inline) < MOST_INLINE and _in_diff(run, remark) and size(remark.inline()["body"]) <= BODY_LIMIT:
            inline.append(remark.inline())
        else:
            rest.append(remark.in_body())
    body = fit(heading(run), [Block("**Findings with no inline comment**\n", rest)], BODY_LIMIT)
    return {"commit_id": run.commit, "event": "COMMENT", "body": body, "comments": inline}


def _in_diff(run: Run, remark: _Remark) -> bool:
    if run.source != "commit" or not remark.first or not remark.last:
        return False
    return any(start <= remark.first and remark.last <= end for start, end in run.changed_lines.get(remark.path, ()))


def _remarks(run: Run, result: Result, links: Links) -> Iterator[tuple[object, _Remark]]:
    traits = f" ({', '.join(claims.traits(result))})" if claims.traits(result) else ""

    def text(message: str, log_line: int) -> str:
        evidence = f" ({proof(links, result.evidence, log_line)})" if result.evidence else ""
        return f"{short_code(message)}, says {short_code(result.id + traits)}{evidence}."

    edits = suggestions(run, result)
    for edit in edits:
        yield edit.lines, _Remark(edit.path, edit.first, edit.last, text("not formatted", edit.log_line), edit.lines)
    settled = {edit.finding for edit in edits}
    for finding in result.findings:
        if finding not in settled:
            message = claims.finding_line(finding)
            yield message, _Remark(finding.path, finding.line, finding.line, text(message, finding.log_line))

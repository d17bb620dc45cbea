"""A run as collapsible Markdown within a size limit: the pull request comment and the job summary.

Text from the repository goes only into code, where no markup or mention works.
"""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sealrun.model.run import Evidence, Result, Run, Status, Verdict
from sealrun.model.text import inert, listing, one_line
from sealrun.reports import ci, for_review, summary, wording
from sealrun.reports.formats.markdown import (
    code,
    fence,
    label,
    review_entry,
    review_remark,
    table_head,
    table_row,
    tally,
)
from sealrun.reports.links import Links
from sealrun.reports.next_steps import next_steps
from sealrun.reports.sections import Section, with_content

_ICONS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.INCOMPLETE: "⚠️"}
_MOST_LISTED = 10
_MOST_SECTIONS = 20
_MOST_DIFFS = 200
_EXCERPT_LINES = 30
_WIDTH = 300
_ROOM_FOR_OMISSION = 80


@dataclass(frozen=True)
class Block:
    """A part of the document. If not all fits, the blocks share the space in proportion to `weight`."""

    opening: str
    items: Sequence[str]
    closing: str = ""
    weight: int = 1

    def within(self, limit: int) -> str:
        """Items are left out whole, so that no fence or tag stays open."""
        room = limit - size(self.opening + self.closing) - _ROOM_FOR_OMISSION
        kept = []
        for item in self.items:
            if size(item) < room:
                kept.append(item)
                room -= size(item) + 1
        if left_out := len(self.items) - len(kept):
            kept.append(f"\n{left_out} more did not fit here; the run's folder has them all.")
        return "\n".join([self.opening, *kept, self.closing]).rstrip()


def size(text: str) -> int:
    return len(text.encode())


def fit(head: str, blocks: Sequence[Block], limit: int) -> str:
    """At most `limit` bytes. Small blocks are placed first, and the space that they do not need goes to the others."""
    waiting = sorted((each for each in blocks if each.items), key=lambda each: sum(map(size, each.items)))
    room, texts = limit - size(head) - 1, {}
    for index, block in enumerate(waiting):
        texts[id(block)] = block.within(room * block.weight // sum(each.weight for each in waiting[index:]) - 2)
        room -= size(texts[id(block)]) + 2
    return "\n\n".join([head, *(texts[id(each)] for each in blocks if each.items)]) + "\n"


def short_code(text: str, *, cell: bool = False) -> str:
    return code(one_line(text, _WIDTH), cell=cell)


def file_link(links: Links, words: str, file: str, line: int | None = None) -> str:
    """A relative link would lead into the repository, so a file that is not published is only named."""
    if links.base:
        return f"[{words}]({links.to(file, line)})"
    return short_code(f"{file}:{line}" if line else file, cell=True)


def cite_log(links: Links, evidence: Evidence, line: int | None = None) -> str:
    link = file_link(links, f"log line {line}" if line else "log", evidence.log, line)
    return f"{link}, SHA-256 {short_code(evidence.sha256, cell=True)}"


def heading(run: Run) -> str:
    qualified = f" ({', '.join(wording.verdict_qualifiers(run))})" if wording.verdict_qualifiers(run) else ""
    icon = "⚠️" if run.partial and run.verdict is Verdict.PASS else _ICONS[run.verdict]
    return (
        f"### {icon} sealrun: {run.verdict}{qualified}\n\n"
        f"{short_code(summary.what_was_verified(run))} {short_code(run.subject)}: {tally(run)}."
    )


def overview(run: Run, sections: Sequence[Section], links: Links, limit: int) -> str:
    troubled = summary.troubled_checks(run)
    remarkable = [each for each in run.checks if not each.troubled and (each.flaky or each.attempts or each.artifacts)]
    applicable = [each for each in summary.whole_checks(run) if each.status is not Status.NOT_APPLICABLE]
    step_labels = ci.step_labels(run.ci)
    # The first block says how to approve.
    approval = for_review.next_step(run)
    blocks = [
        *(_for_review(run, group) for group in for_review.groups(run, _MOST_DIFFS, _MOST_LISTED)),
        Block("**About this verdict**\n", _bullets([*wording.caveats(run), *run.reasons])),
        Block(
            "**Changes to the check configuration**\n",
            _bullets([summary.config_change_line(each) for each in for_review.other_config_changes(run)]),
        ),
        Block(
            "",
            [_details(run, each, links, step_labels.get(each.id, "")) for each in (*troubled, *remarkable)],
            weight=5,
        ),
        Block("**Next steps**\n", _bullets([step for step in next_steps(run, sections) if step != approval]), weight=2),
        *(_block(each.brief()) for each in with_content(sections)[:_MOST_SECTIONS]),
        Block(
            "<details><summary>All checks</summary>\n\n"
            "| Check | Status | Time | Detail | Evidence |\n|---|---|--:|---|---|",
            [
                _row(each, links, step_labels.get(each.id, ""))
                for each in sorted(applicable, key=lambda each: not each.troubled)
            ],
            "\n</details>",
            weight=3,
        ),
        Block("<details><summary>Notes</summary>\n", _bullets(summary.all_notes(run)), "\n</details>"),
    ]
    source = f"Run {short_code(run.run_id)}, recorded in {file_link(links, 'report.json', 'report.json')}."
    return fit(f"{heading(run)} {source}", blocks, limit)


def _for_review(run: Run, group: for_review.Group) -> Block:
    opening = "\n\n".join(filter(None, [f"**{group.title}**", review_remark(run, group)]))
    closing = f"- {for_review.more(group.left_out)}" if group.left_out else ""
    return Block(f"{opening}\n", list(map(review_entry, group.entries)), closing, weight=10 if group.is_awaited else 4)


def _block(section: Section) -> Block:
    title = f"**{label(one_line(section.title, _WIDTH))}**\n"
    rows = [table_row([one_line(cell, _WIDTH) for cell in row]) for row in section.rows]
    # A blank line ends the table, whichever of the notes are left out.
    notes = [f"\n{note}" for note in _bullets(section.notes)]
    return Block(f"{title}\n{table_head(section)}" if rows else title, [*rows, *notes])


def _bullets(lines: Sequence[str]) -> list[str]:
    return [f"- {short_code(line)}" for line in lines]


def _row(result: Result, links: Links, step_label: str) -> str:
    traits = short_code(", ".join(wording.status_qualifiers(result)), cell=True)
    cells = [
        f"{short_code(result.id, cell=True)} {short_code(step_label, cell=True)}".rstrip(),
        f"{f'**{result.status}**' if result.troubled else result.status} {traits}".rstrip(),
        f"{result.seconds:.1f} s" if result.evidence else "",
        short_code(result.reason or str(result.tests or ""), cell=True),
        (cite_log(links, result.evidence) if result.evidence else "")
        + (f", from {short_code(summary.provenance(result), cell=True)}" if result.reused else ""),
    ]
    return f"| {' | '.join(cells)} |"


def _details(run: Run, result: Result, links: Links, step_label: str) -> str:
    title = inert(html.escape(one_line(wording.outcome(result), _WIDTH), quote=False))
    state = " open" if result.required and result.troubled else ""
    where = f"In {short_code(step_label)}." if step_label else ""
    parts = [f"<details{state}><summary><code>{title}</code></summary>", where, "\n".join(_facts(result, links))]
    if result.troubled:
        output = summary.excerpt(run, result, _EXCERPT_LINES)
        parts += [fence(output) if output else "", f"To run it again: {code(wording.portable_rerun(run, result))}"]
    return "\n\n".join([*filter(None, parts), "</details>\n"])


def _facts(result: Result, links: Links) -> Iterator[str]:
    log = result.evidence
    shown, others = summary.first_findings(result, _MOST_LISTED)
    for finding in shown:
        link = f" ({file_link(links, f'log line {finding.log_line}', log.log, finding.log_line)})" if log else ""
        yield f"- {short_code(summary.place(finding))} {short_code(wording.finding_line(finding))}{link}"
    if others:
        yield f"- {others}"
    for title, names in (("Failed tests", result.failed_tests), ("Flaky tests", result.unsteady_tests)):
        if names:
            yield f"- {title}: {listing([short_code(name) for name in names], _MOST_LISTED)}"
    if unnamed := summary.unnamed_failures(result):
        yield f"- Failed tests not listed: {unnamed}"
    for number, attempt in enumerate(result.attempts, 1):
        evidence = f": {cite_log(links, attempt.evidence)}" if attempt.evidence else ""
        yield f"- {short_code(wording.attempt_line(number, attempt))}{evidence}"
    for artifact in result.artifacts[:_MOST_LISTED]:
        link = file_link(links, "file", artifact.file)
        yield f"- Artifact {short_code(artifact.path)}: {link}, SHA-256 {short_code(artifact.sha256)}"
    if (rest := len(result.artifacts) - _MOST_LISTED) > 0:
        yield f"- and {rest} more artifacts"
    if result.hint:
        yield f"- Hint: {short_code(result.hint)}"
    if log:
        yield f"- Evidence: {cite_log(links, log)}"

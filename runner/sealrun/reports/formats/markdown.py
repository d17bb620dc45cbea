"""`report.md`. Text from the repository goes only into code spans and fences, where no markup works."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from sealrun.model import regex as re
from sealrun.model.limits import COUNTS, format_size
from sealrun.model.run import Result, Run, Status, Verdict
from sealrun.model.text import inert, one_line
from sealrun.reports import ci, for_review, summary, wording
from sealrun.reports.formats import Format
from sealrun.reports.links import Links
from sealrun.reports.next_steps import next_steps
from sealrun.reports.packages import downloads_summary
from sealrun.reports.sections import Section, with_content

_MOST_FINDINGS = 20
_MOST_ROWS = 200
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ,%]*")


def _backticks(text: str, least: int) -> str:
    return "`" * max(least, max(map(len, re.findall("`+", text)), default=0) + 1)


def code(text: str, *, cell: bool = False) -> str:
    text = inert(one_line(text))
    # In a table a bar ends the cell even inside code, and a backslash before it would undo its escape.
    text = re.sub(r"(\\*)\|", lambda match: (f"{match[1]} " if match[1] else "") + "\\|", text) if cell else text
    padding = " " if "`" in text else ""
    return f"{_backticks(text, 1)}{padding}{text}{padding}{_backticks(text, 1)}" if text else ""


def fence(text: str, syntax: str = "text") -> str:
    text = inert(text)
    return f"{_backticks(text, 3)}{syntax}\n{text}\n{_backticks(text, 3)}"


def label(text: str) -> str:
    """A title or a cell. Words and figures that cannot be markup need no code span."""
    return text if _PLAIN.fullmatch(text) and not re.search("[0-9a-f]{7}", text) else code(text, cell=True)


def table_head(section: Section) -> str:
    width = max(map(len, (section.columns, *section.rows)))
    return table_row((*section.columns, *[""] * (width - len(section.columns)))) + "\n" + "|---" * width + "|"


def table_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(label, cells))} |"


def tally(run: Run) -> str:
    """The part after `not covered` may quote the repository, so it goes in a code span."""
    counts, _, gaps = summary.tally(run).partition(summary.NOT_COVERED)
    return counts + (summary.NOT_COVERED + code(gaps) if gaps else "")


def review_remark(run: Run, group: for_review.Group) -> str:
    """How to approve a group, or who did."""
    if not group.is_awaited:
        return code(group.remark)
    command = for_review.approve_command(run)
    return group.remark + (f"\n\n{fence(command, 'sh')}" if command else "")


def review_entry(entry: for_review.Entry) -> str:
    names = [
        " ".join(["-", code(one_line(item.name, 300)), label(one_line(item.reason, 300)), *_in(for_review.place(item))])
        for item in entry.items
    ]
    names += [f"- {for_review.more(entry.left_out)}"] if entry.left_out else []
    return "\n".join(names) + (f"\n\n{fence(entry.diff, 'diff')}\n" if entry.diff else "\n")


def _in(place: str) -> list[str]:
    return [f"({code(place)})"] if place else []


def markdown(run: Run, sections: Sequence[Section], links: Links | None = None) -> str:
    links = links or Links()
    parts = [
        _status(run),
        _for_review(run),
        _environment(run),
        _checks(run, links),
        *map(_section, with_content(sections)),
        _replay(run),
        _attempts_and_artifacts(run, links),
        _config_changes(run),
        _failures(run, links),
        _notes(run),
        _next_steps(run, sections),
    ]
    return "\n\n".join(text for lines in parts if (text := "\n".join(lines))) + "\n"


def _status(run: Run) -> Iterator[str]:
    yield f"# sealrun: {run.verdict}\n\n## Status\n"
    yield f"**{run.verdict.upper()}** for {summary.what_was_verified(run)} {code(run.subject)}: {tally(run)}."
    if run.partial:
        yield "\nThe run was narrowed by flags, so its verdict does not cover the whole commit."
    if run.reasons:
        yield ""
        yield from (f"- {code(reason)}" for reason in run.reasons)


def _for_review(run: Run) -> Iterator[str]:
    parts = []
    for group in for_review.groups(run, _MOST_ROWS, _MOST_ROWS):
        parts += [f"## {group.title}", review_remark(run, group), *map(review_entry, group.entries)]
        parts += [f"- {for_review.more(group.left_out)}"] if group.left_out else []
    yield "\n\n".join(part.rstrip("\n") for part in parts if part)


def _environment(run: Run) -> Iterator[str]:
    platform = run.environment
    images = {each.image: each for each in run.checks if each.image}
    limits = [
        f"{name} {value if name in ('timeout', *COUNTS) else format_size(value)}"
        for name, value in asdict(run.limits).items()
    ]
    rows = [
        ("Commit", run.commit),
        ("Tree", run.tree),
        ("Trust", f"untrusted, against {run.base}" if run.untrusted else "own code"),
        ("Run", f"{run.run_id}, {run.started_at}, {run.seconds:.1f} s, sealrun {platform.sealrun}"),
        (
            "Engine",
            f"{platform.engine}, {platform.architecture}, {platform.cpus} cores, {platform.workspace} workspaces",
        ),
        *(
            ("Image", " ".join([name, *map(" ".join, each.toolchains.items()), f"({each.image_id})"]))
            for name, each in images.items()
        ),
        ("Limits", ", ".join(limits)),
        (
            "Hosts contacted",
            ", ".join(sorted({f"{host.host} ({host.outcome})" for each in run.checks for host in each.hosts}))
            or "none",
        ),
        *([("Downloads", downloads_summary(run))] if run.record else []),
    ]
    yield "## Environment\n\n| | |\n|---|---|"
    yield from (f"| {name} | {code(value, cell=True)} |" for name, value in rows)


def _log_link(result: Result, links: Links) -> str:
    return f"[log]({links.to(result.evidence.log)})" if result.evidence else ""


def _checks(run: Run, links: Links) -> Iterator[str]:
    yield "## Checks\n\n| Check | Status | Time | Detail | Log | SHA-256 |\n|---|---|---|---|---|---|"
    step_labels = ci.step_labels(run.ci)
    for each in run.checks:
        name = " ".join(code(text, cell=True) for text in (each.id, step_labels.get(each.id)) if text)
        seconds = f"{each.seconds:.1f} s" if each.evidence else ""
        sha256 = code(each.evidence.sha256) if each.evidence else ""
        yield (
            f"| {name} | {each.status} | {seconds} | {code(summary.detail(each), cell=True)} "
            f"| {_log_link(each, links)} | {sha256} |"
        )
    reused: dict[str, list[str]] = {}
    for each in filter(lambda each: each.reused, run.checks):
        reused.setdefault(summary.provenance(each), []).append(each.id)
    for origin, ids in reused.items():
        yield f"\nReused with their logs from {code(origin)}: {', '.join(map(code, ids))}."


def _section(section: Section) -> Iterator[str]:
    yield f"## {label(section.title)}"
    most = len(section.rows) if section.in_brief else _MOST_ROWS
    if section.rows:
        yield f"\n{table_head(section)}"
        yield from map(table_row, section.rows[:most])
    if (rest := len(section.rows) - most) > 0:
        yield f"\n{rest} more rows are in the HTML and JSON reports."
    if section.notes:
        yield ""
        yield from (f"- {code(note)}" for note in section.notes)


def _replay(run: Run) -> Iterator[str]:
    if run.replay_of:
        yield f"## Against the run {code(run.replay_of)}\n"
        yield from (f"- {code(line)}" for line in (*summary.comparison_lines(run), *run.differences))


def _attempts_and_artifacts(run: Run, links: Links) -> Iterator[str]:
    rows = []
    for each in run.checks:
        logs = [
            (f"attempt {number}, {attempt.status}", attempt.evidence) for number, attempt in enumerate(each.attempts, 1)
        ]
        files = [(name, evidence.log) for name, evidence in (*logs, ("on the base", each.base_evidence)) if evidence]
        files += [(code(artifact.path), artifact.file) for artifact in each.artifacts]
        rows += [f"- {code(each.id)}: {name}: [open]({links.to(file)})" for name, file in files]
    yield from ["## Attempts and artifacts\n", *rows] if rows else []


def _config_changes(run: Run) -> Iterator[str]:
    if changes := for_review.other_config_changes(run):
        yield "## Changes to the check configuration\n"
        yield from (f"- {code(summary.config_change_line(change))}" for change in changes)


def _failures(run: Run, links: Links) -> Iterator[str]:
    if troubled := summary.troubled_checks(run):
        yield "## Failures"
    step_labels = ci.step_labels(run.ci)
    for each in troubled:
        where = f"In {code(step_labels[each.id])}: " if each.id in step_labels else ""
        yield (
            f"\n### {code(each.id)}: {each.status}\n\n{where}{code(each.reason or '')} "
            f"{_log_link(each, links)}\n\n{fence(each.command or '')}\n"
        )
        shown, rest = summary.first_findings(each, _MOST_FINDINGS)
        for finding in shown:
            place, message = code(summary.place(finding)), code(wording.finding_line(finding))
            yield f"- {place} {message} (log line {finding.log_line})"
        if rest:
            yield f"- {rest}"
        if each.tests and each.tests.failed not in (0, len(shown)):
            yield f"- Failed tests: {code(summary.failed_tests(each, _MOST_FINDINGS))}"
        if output := summary.excerpt(run, each, 60):
            yield f"\n{fence(output)}"


def _notes(run: Run) -> Iterator[str]:
    if remarks := summary.all_notes(run):
        yield "## Notes\n"
        yield from (f"- {code(remark)}" for remark in remarks)


def _next_steps(run: Run, sections: Sequence[Section]) -> Iterator[str]:
    yield "## Next steps\n"
    troubled, steps = summary.troubled_checks(run), next_steps(run, sections)
    yield from (f"- {code(step)}" for step in steps)
    for each in troubled:
        start = (
            f"Start at {code(summary.place(each.findings[0]))}."
            if each.findings
            else "Read its log."
            if each.evidence
            else ""
        )
        yield (
            f"- {code(each.id)}: {code(each.hint) if each.hint else start} To run it again: "
            f"{code(summary.rerun_command(run, each))}"
        )
    if any(each.status is Status.BLOCKED for each in run.checks):
        yield "- Blocked checks run once what they need passes; `--continue` runs them after a failed build."
    if not troubled and not for_review.awaited(run) and not (steps and run.verdict is Verdict.PASS and not run.partial):
        done = (
            "Run it without narrowing flags to verify the whole commit."
            if run.partial
            else "None: every required check passed."
        )
        yield f"- {done if run.verdict is Verdict.PASS else 'Resolve what the status lists, and run it again.'}"


FORMAT = Format(markdown)

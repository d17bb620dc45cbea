"""What a reviewer must look at in an untrusted change, in the order and the words that every format uses."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sealrun.model.approval import Concern, ReviewItem
from sealrun.model.run import CheckConfigChange, Run, Verdict
from sealrun.model.text import one_line, printable

# The limits of sealrun's own diffs are lower. These are for a report that someone else wrote.
_MOST_DIFF_LINES = 140
_WIDEST = 300
_ORDER = {concern: rank for rank, concern in enumerate(Concern)}
_NOUNS = {
    Concern.CHECK_FAILS: "check",
    Concern.CHECK_NOT_RUN: "check",
    Concern.PACKAGE_REPLACED: "package",
    Concern.CONFIGURATION: "configuration file",
    Concern.SUPPRESSION: "suppression",
    Concern.UNACCOUNTED: "suite",
}


@dataclass(frozen=True)
class Entry:
    """Items that one diff explains, as when one line keeps a whole suite from running."""

    items: Sequence[ReviewItem]
    # How many more items have this diff.
    left_out: int
    diff: str


@dataclass(frozen=True)
class Group:
    title: str
    # The items keep the run from passing.
    is_awaited: bool
    # What to do about them, or who approved them.
    remark: str
    entries: Sequence[Entry]
    # How many items are in none of the entries.
    left_out: int


def head_commit(run: Run) -> str:
    """The commit that an approval names. Under `--merge` that is not the one which ran."""
    return (run.parent if run.source == "merge" else None) or run.commit


def in_order(run: Run) -> list[ReviewItem]:
    return sorted(run.for_review, key=lambda item: (not item.needs_approval, _ORDER[item.concern]))


def awaited(run: Run) -> list[ReviewItem]:
    """The items that need an approval which nobody gave."""
    return [] if run.approval else [item for item in in_order(run) if item.needs_approval]


def groups(run: Run, most_entries: int, most_names: int) -> list[Group]:
    """Those that need approval, and then the others. An entry lists at most `most_names` items."""
    items = in_order(run)
    needing, others = ([item for item in items if item.needs_approval is needs] for needs in (True, False))
    found = []
    if needing:
        title, remark = ("Approved", approval_line(run)) if run.approval else ("Needs approval", _how(run))
        found.append(
            Group(f"{title}: {counts(needing)}", not run.approval, remark, *_entries(needing, most_entries, most_names))
        )
    if others:
        found.append(
            Group(f"For the reviewer: {counts(others)}", False, "", *_entries(others, most_entries, most_names))
        )
    return found


def counts(items: Sequence[ReviewItem]) -> str:
    """Such as "2 tests, 1 suppression"."""
    nouns = Counter(_NOUNS.get(item.concern, "test") for item in items)
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in nouns.items())


def sentence(item: ReviewItem) -> str:
    return one_line(f"{one_line(item.name, _WIDEST)} {item.reason}", 2 * _WIDEST)


def place(item: ReviewItem) -> str:
    """Its line, and the check that saw it. Whatever the name already says is left out."""
    file = f"{item.path}:{item.line}" if item.line else "" if item.path == item.name else item.path
    check = "" if item.check == item.name or item.check in item.reason else item.check
    return one_line(", ".join(filter(None, [file, check])), _WIDEST)


def item_line(item: ReviewItem) -> str:
    return sentence(item) + (f" ({where})" if (where := place(item)) else "")


def diff_of(item: ReviewItem) -> str:
    lines = item.diff.rstrip("\n").split("\n")
    rest = len(lines) - _MOST_DIFF_LINES
    shown = [line if len(line) <= _WIDEST else f"{line[:_WIDEST]}…" for line in lines[:_MOST_DIFF_LINES]]
    return printable("\n".join(shown + [f"\\ {rest:,} more lines are not shown"] * (rest > 0)))


def more(count: int) -> str:
    return f"and {count:,} more, which report.json lists"


def approval_line(run: Run) -> str:
    if not run.approval:
        return ""
    by = f" by {one_line(run.approval.by, 100)}" if run.approval.by else ""
    return one_line(f"Approved{by} for commit {run.approval.commit}, and for no other.", _WIDEST)


def approve_command(run: Run, *, portable: bool = True) -> str:
    """Empty where nothing awaits approval, or there is no commit to approve."""
    if not awaited(run) or run.source not in ("commit", "merge"):
        return ""
    words = portable_words(run) if portable and run.rerun else list(run.rerun)
    fallback = ("sealrun", "run", run.commit[:12], "--untrusted", "--base", (run.base or "")[:12])
    return shlex.join([*(words or fallback), "--approve", head_commit(run)])


def portable_words(run: Run) -> list[str]:
    """The command that repeats a run in any clone: it names no folder of this machine."""
    words = [*run.rerun[:1], *run.rerun[3:]] if run.rerun[1:2] == ("-C",) else [*run.rerun]
    return ["DIR" if before == "--advisories" else word for before, word in zip(("", *words), words, strict=False)]


def next_step(run: Run, *, portable: bool = True) -> str:
    if not (items := awaited(run)):
        return ""
    command = approve_command(run, portable=portable)
    return f"Review what needs approval ({counts(items)}). {_how(run)}" + (f" {command}" if command else "")


def other_config_changes(run: Run) -> list[CheckConfigChange]:
    """The changes to the check configuration that no item already shows."""
    shown = {
        (item.path, item.concern is Concern.CONFIGURATION)
        for item in run.for_review
        if item.concern is not Concern.SUPPRESSION or item.kind == "skip"
    }
    return [each for each in run.judge_changes if (each.path, each.category != "test") not in shown]


def plain_lines(found: Sequence[Group]) -> Iterator[str]:
    """Without the command that approves, which the next steps give."""
    for group in found:
        yield f"{group.title}"
        yield from [f"  {group.remark}"] if group.remark and not group.is_awaited else []
        for entry in group.entries:
            yield from (f"  {item_line(item)}" for item in entry.items)
            yield from [f"  {more(entry.left_out)}"] if entry.left_out else []
            yield from (f"    | {line}" for line in entry.diff.split("\n") if entry.diff)
        yield from [f"  {more(group.left_out)}"] if group.left_out else []
        yield ""


def _how(run: Run) -> str:
    if run.source not in ("commit", "merge"):
        return "Only a commit can be approved, so commit the change first."
    if run.verdict is Verdict.FAIL:
        return "Approval does not pass a change whose own checks fail. It accepts the rest, for this commit alone:"
    if len(run.reasons) > 1:
        return "Approval does not excuse the run's other reasons. It accepts the rest, for this commit alone:"
    return "If the change is meant to do this, approve this commit:"


def _entries(items: Sequence[ReviewItem], most_entries: int, most_names: int) -> tuple[list[Entry], int]:
    by_diff: dict[str, list[ReviewItem]] = {}
    for item in items:
        by_diff.setdefault(item.diff, []).append(item)
    shown = list(by_diff.values())[:most_entries]
    entries = [Entry(each[:most_names], len(each[most_names:]), diff_of(each[0])) for each in shown]
    return entries, len(items) - sum(map(len, shown))

"""Writes findings that sealrun computed itself to a step's log, so that each can cite a line of it."""

from collections.abc import Iterable
from dataclasses import replace

from sealrun.evidence.logs import LogWriter, read_log
from sealrun.execution.checks import with_source
from sealrun.model.run import Evidence, Finding
from sealrun.model.text import one_line
from sealrun.source.tree import Tree

_MOST_WITH_SOURCE = 100


def close_with(log: LogWriter, findings: Iterable[Finding], tree: Tree) -> tuple[Evidence, tuple[Finding, ...]]:
    """Appends one line for each finding, and closes the log."""
    listed = list(findings)
    for each in listed:
        log.say(one_line(f"{each.path}:{each.line or 1}: {each.severity}: {each.message} [{each.rule}]"))
    evidence = log.close()
    first = read_log(log.path).count("\n") - len(listed) + 1
    placed = (replace(each, log_line=max(1, first + at)) for at, each in enumerate(listed))
    return evidence, tuple(
        with_source(each, tree) if at < _MOST_WITH_SOURCE else each for at, each in enumerate(placed)
    )

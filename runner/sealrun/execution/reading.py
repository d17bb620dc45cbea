"""What a check's log says, read a part at a time so that its size does not matter."""

from dataclasses import dataclass, replace
from pathlib import Path

from sealrun.evidence.logs import log_parts
from sealrun.model import interruption
from sealrun.model.run import Counts, Finding
from sealrun.source.tree import Tree
from sealrun.tools.counts import read_counts
from sealrun.tools.failed_tests import read_failed_tests
from sealrun.tools.failures import TEST_FAILURES
from sealrun.tools.findings import DIAGNOSTICS, Locate, merged_findings, read_findings


@dataclass(frozen=True)
class Reading:
    summaries: list[Counts]
    findings: list[Finding]
    failed_tests: tuple[str, ...]
    # The last part, where a tool says why it stopped.
    end: str


def read_check_log(path: Path, tree: Tree, locate: Locate, *, runs_tests: bool, succeeded: bool) -> Reading:
    readers = DIAGNOSTICS if not runs_tests else () if succeeded else TEST_FAILURES
    summaries: list[Counts] = []
    findings: list[Finding] = []
    failed: dict[str, None] = {}
    text = ""
    for lines_before, text in log_parts(path):
        interruption.check()
        if runs_tests:
            summaries += read_counts(text, lambda name: (found := locate(name)) and tree.text(found))
            failed |= dict.fromkeys(() if succeeded else read_failed_tests(text))
        if readers:
            more = read_findings(text, locate, readers)
            findings += (replace(each, log_line=each.log_line + lines_before) for each in more)
    return Reading(summaries, merged_findings(findings), tuple(failed), text)

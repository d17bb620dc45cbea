"""What a check's log says, read a part at a time so that its size does not matter."""

import posixpath
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from sealrun.evidence.logs import log_parts
from sealrun.model import interruption
from sealrun.model.plan import REPO
from sealrun.model.run import Counts, Finding
from sealrun.source.tree import Tree
from sealrun.tools.catalog import all_tools
from sealrun.tools.counts import read_counts
from sealrun.tools.failed_tests import read_failed_tests
from sealrun.tools.failures import TEST_FAILURES
from sealrun.tools.findings import DIAGNOSTICS, Locate, merged_findings, read_findings


@dataclass(frozen=True)
class CheckLog:
    summaries: list[Counts]
    findings: list[Finding]
    failed_tests: tuple[str, ...]
    # The last part, where a tool says why it stopped.
    end: str


def read_check_log(path: Path, tree: Tree, locate: Locate, *, runs_tests: bool, succeeded: bool) -> CheckLog:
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
    return CheckLog(summaries, merged_findings(findings), tuple(failed), text)


def locator(tree: Tree, directory: str) -> Locate:
    """Finds the tracked file that a tool, run in `directory`, means by a path that it printed."""
    by_import_path = tuple(extension for tool in all_tools() for extension in tool.output.import_path_extensions)

    @cache
    def endings(name: str) -> dict[str, str | None]:
        """For each way in which the path of a file of this name may end: the file, unless there are several."""
        found: dict[str, str | None] = {}
        for path in tree.named(name):
            ending = path
            while ending := ending.partition("/")[2]:
                found[ending] = None if ending in found else path
        return found

    @cache
    def locate(printed: str) -> str | None:
        path = printed.removeprefix("file://")
        if path.startswith("/"):
            path = posixpath.normpath(path).removeprefix(f"{REPO}/")
            return path if path in tree else None
        for candidate in (posixpath.normpath(posixpath.join(directory, path)), posixpath.normpath(path)):
            if candidate in tree:
                return candidate
        # An import path is longer than the file's path. A path from a workspace member's folder is shorter.
        parts = path.split("/")
        if path.endswith(by_import_path):
            tails = (posixpath.normpath(posixpath.join(directory, *parts[start:])) for start in range(1, len(parts)))
            return next((tail for tail in tails if tail in tree), None)
        return endings(parts[-1]).get(path)

    return locate

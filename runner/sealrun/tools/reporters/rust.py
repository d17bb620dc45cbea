"""Reads what the hooks around cargo keep: libtest's log of one binary or of one crate's examples, or nextest's XML.

    binary WORKSPACE        examples WORKSPACE      nextest WORKSPACE
    ROOT.rs OTHER.rs...     LOG                     XML
    test NAME...            exit STATUS
    outcomes
    LOG
    exit STATUS

A target with `harness = false` has the line `whole` in place of its tests and log.
"""

import posixpath
from collections import Counter
from collections.abc import Container, Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.tools.reporters.junit import read_testcases
from sealrun.tools.reporters.wrapping import STARTED, before_exit, in_project, lines_of, worst

_OUTCOMES = {"ok": CaseOutcome.PASSED, "failed": CaseOutcome.FAILED, "ignored": CaseOutcome.SKIPPED}
_RECORD = re.compile(r"(ok|failed|ignored)(?: \(time limit exceeded\))?(:?) (.*)")
_EXAMPLE = re.compile(r"(.+?) - (.*?) ?\(line (\d{1,9})\)(?: - .*)?")
_CUT_SHORT = "the tests exited before they had finished"


def read_report(report: bytes) -> list[Case]:
    if report == STARTED:
        return []
    header, _, rest = report.partition(b"\n")
    kind, _, workspace = header.decode(errors="replace").partition(" ")
    if kind not in ("binary", "examples", "nextest"):
        raise ValueError("not a report of cargo's tests")
    if in_project(workspace) is None:
        return []
    if kind == "nextest":
        return _of_nextest(rest)
    lines, exited_0 = before_exit(lines_of(rest))
    return list(_of_binary(workspace, lines, exited_0) if kind == "binary" else _of_examples(workspace, lines))


def _of_binary(workspace: str, lines: list[str], exited_0: bool) -> Iterator[Case]:
    sources = [_path(workspace, each.replace("\0", " ")) for each in "".join(lines[:1]).replace("\\ ", "\0").split()]
    if not sources:
        raise ValueError("the report names no target")
    target = in_project(sources[0]) or sources[0]
    if lines[1:2] == ["whole"]:
        yield Case(target, CaseOutcome.PASSED if exited_0 else CaseOutcome.FAILED, path=sources[0])
        return
    split = lines.index("outcomes") if "outcomes" in lines else 0
    listed = {line.partition(" ")[2] for line in lines[1:split]}
    outcomes = _outcomes(lines[split + 1 :], listed)
    if exited_0 and (not split or len(outcomes) < len(listed)):
        raise ValueError(_CUT_SHORT)
    known = set(sources)
    for test, outcome in outcomes.items():
        yield Case(f"{target}::{test}", outcome, test.rpartition("::")[2], _file_of(test, sources[0], known))


def _outcomes(log: Sequence[str], listed: Container[str]) -> dict[str, CaseOutcome]:
    """A record is `OUTCOME NAME` or `OUTCOME: MESSAGE NAME`, and a message may have several lines."""
    outcomes: dict[str, CaseOutcome] = {}
    pending = None
    for line in log:
        test = line.rpartition(" ")[2]
        if not pending and (record := _RECORD.match(line)):
            pending, test = _OUTCOMES[record[1]], test if record[2] else record[3]
        if pending and test in listed:
            outcomes[test], pending = worst(outcomes.get(test), pending), None
    return outcomes


def _file_of(test: str, root: str, sources: Container[str]) -> str:
    """That of the innermost module around it which has a file."""
    found, folder = root, posixpath.dirname(root)
    for module in test.split("::", 32)[:-1]:
        folder = f"{folder}/{module}"
        found = next((each for each in (f"{folder}.rs", f"{folder}/mod.rs") if each in sources), found)
    return found


def _of_examples(workspace: str, log: Sequence[str]) -> Iterator[Case]:
    """An item's examples are numbered in place of their lines. Ignored ones come last, so that they move no other."""
    examples = [
        (record[1] == "ignored", int(example[3]), _path(workspace, example[1]), example[2], _OUTCOMES[record[1]])
        for line in log
        if (record := _RECORD.match(line)) and (example := _EXAMPLE.fullmatch(record[3]))
    ]
    seen = Counter[tuple[str, str]]()
    for _, _, path, item, outcome in sorted(examples):
        seen[path, item] += 1
        test = f"{in_project(path) or path} - {item}{' ' * bool(item)}(example {seen[path, item]})"
        yield Case(test, outcome, item.rpartition("::")[2].partition("<")[0], path)


def _of_nextest(xml: bytes) -> list[Case]:
    """Each test has a process, and nextest takes an early exit with 0 for a pass. libtest's output shows it."""
    found, texts = read_testcases(xml), xml.split(b"<testcase ")[1:]
    cases = []
    for each, text in zip(found, texts, strict=True):
        test, last_try = each.attributes.get("name", ""), text.rpartition(b"</flaky")[2]
        left_early = b"running 1 test" in last_try and b"test result: " not in last_try
        outcome = worst(each.outcome, CaseOutcome.SKIPPED) if left_early else each.outcome
        cases.append(Case(f"{each.attributes.get('classname', '')} {test}", outcome, test.rpartition("::")[2]))
    return cases


def _path(workspace: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(workspace, path))

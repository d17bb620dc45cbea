"""Has a check's test runners write reports, and reads them.

Every reporter is armed for every check that may run tests, since a script can start any runner.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from sealrun.engine.protocol import Command, Files, Job, Outbox, Outcome
from sealrun.evidence.cases import write_cases
from sealrun.evidence.masking import Masker
from sealrun.execution.check_log import locator
from sealrun.execution.context import Context
from sealrun.execution.result_parts import ResultParts
from sealrun.model import interruption
from sealrun.model.limits import MIB, format_size
from sealrun.model.plan import Kind, Step
from sealrun.model.reported_tests import REPORT_FOLDER, REPORTER_FOLDER, Case, CaseOutcome, MissingReport
from sealrun.model.run import Counts, Status
from sealrun.model.text import listing
from sealrun.model.workspace import from_root
from sealrun.source.tree import Tree
from sealrun.tools.failed_tests import short_name
from sealrun.tools.findings import Locate
from sealrun.tools.reporters import all_reporters, hook_files, language_of

# For all the reports of one check.
MOST_BYTES = 128 * MIB
_LONGEST_PATH = 1000
_START, _COLLECT = f"{REPORTER_FOLDER}/start", f"{REPORTER_FOLDER}/collect"
_ABSENT, _UNFINISHED = "wrote no report of its tests", "did not finish its report"
Runnable = TypeVar("Runnable", Job, Command)


def may_run_tests(step: Step) -> bool:
    return not {step.kind, *step.kinds}.isdisjoint((Kind.TESTS, Kind.CUSTOM))


def armed(runnable: Runnable, step: Step, tree: Tree) -> Runnable:
    """The scripts are files, so that a step's `pkill -f` finds no runner's name in its own shell's arguments."""
    if not may_run_tests(step):
        return runnable
    flags = (name for each in {each.flags for each in all_reporters().values()} if each for name in each(tree))
    return replace(
        runnable,
        # On the command's own line, so that the shell's messages keep their line numbers.
        command=f"[ ! -r {_START} ] || . {_START}; {runnable.command}",
        give={**runnable.give, **_files(), **{from_root(f"{REPORTER_FOLDER}/{name}"): b"" for name in flags}},
        outbox=Outbox(from_root(REPORT_FOLDER), MOST_BYTES, f". {_COLLECT}"),
    )


@cache
def _files() -> Mapping[str, bytes]:
    reporters = all_reporters().values()
    starts = dict.fromkeys(each.start for each in reporters if each.start)
    collects = dict.fromkeys(each.collect for each in reporters if each.collect)
    start = "".join(f"sealrun_start() {{\n{each}\n}}\nsealrun_start >/dev/null 2>&1 || :\n" for each in starts)
    files = {f"{REPORTER_FOLDER}/{name}": content for name, content in hook_files().items()}
    files |= {_START: start.encode(), _COLLECT: "".join(f"(\n{each}\n)\n" for each in collects).encode()}
    return {from_root(path): content for path, content in files.items()}


@dataclass(frozen=True)
class Reports:
    """What one run of a check reported."""

    # Of the reports that are whole, and the names of their reporters.
    cases: tuple[Case, ...] = ()
    runners: tuple[str, ...] = ()
    # By reporter: what is wrong, as the end of a sentence that starts with its name.
    problems: Mapping[str, str] = field(default_factory=dict)
    expected: tuple[str, ...] = ()

    @property
    def counts(self) -> Counts | None:
        """None unless the reports tell of every test."""
        if self.problems or not self.cases:
            return None
        found = Counter(each.outcome for each in self.cases)
        return Counts(found[CaseOutcome.PASSED], found[CaseOutcome.FAILED], found[CaseOutcome.SKIPPED])

    @property
    def failed_tests(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(short_name(each.id) for each in self.cases if each.outcome is CaseOutcome.FAILED))

    def store_with(self, parts: ResultParts, run_dir: Path) -> None:
        """`execution.results.unless_unreported` decides what a missing report means for the run."""
        if self.runners and parts.evidence:
            parts.test_report = write_cases(run_dir, parts.evidence.log, self.cases, self.runners)
        if not self.problems or parts.decision.status is not Status.PASSED:
            return
        problem = listing([f"{runner} {what}" for runner, what in self.problems.items()])
        ended_early = any(self.problems.get(each) in (_UNFINISHED, _ABSENT) for each in self.expected)
        no_sign = ended_early and not (parts.output.test_summaries or self.runners)
        parts.missing_report = MissingReport(tuple(self.problems), problem, no_sign)


NO_REPORTS = Reports()


def read_reports(context: Context, step: Step, outcome: Outcome) -> Reports:
    if not may_run_tests(step):
        return NO_REPORTS
    reports = reports_in(outcome.outbox or Files({}), step.reporters)
    if not reports.cases:
        return reports
    locate = locator(context.snapshot_for(step).tree, step.directory)
    masker = Masker(each.value for each in context.access.secrets) if context.access.secrets else None
    return replace(reports, cases=tuple(_cleaned(each, locate, masker) for each in reports.cases))


def reports_in(files: Files, expected: tuple[str, ...]) -> Reports:
    reporters, cases, whole, problems = all_reporters(), list[Case](), dict[str, None](), dict[str, str]()
    for name, content in sorted(files.contents.items()):
        interruption.check()
        if reporter := reporters.get(name.partition(".")[0]):
            try:
                cases += list(reporter.read(content))
                whole[reporter.name] = None
            except ValueError:
                problems[reporter.name] = _UNFINISHED
    if files.over_limit:
        # The files past the limit on their number are not even named, so any runner's list may be short.
        names = (*(each.partition(".")[0] for each in files.over_limit), *whole, *expected)
        culprit = next((each for each in names if each in reporters), "the test runner")
        too_large = f"wrote more reports than sealrun reads ({format_size(MOST_BYTES)})"
        return Reports(problems={culprit: too_large}, expected=expected)
    problems = dict.fromkeys(_unheard(expected, whole), _ABSENT) | problems
    return Reports(tuple(cases), tuple(whole), problems, expected)


def _unheard(expected: tuple[str, ...], reported: Iterable[str]) -> list[str]:
    """A runner may hand its work to another of its language, as a web framework's does."""
    stand_ins = {language_of(each) for each in reported if each not in expected}
    return [each for each in expected if each not in reported and language_of(each) not in stand_ins]


def _cleaned(case: Case, locate: Locate, masker: Masker | None) -> Case:
    path = (locate(case.path) if 0 < len(case.path) <= _LONGEST_PATH else None) or ""
    test, name = (masker.text(case.id), masker.text(case.name)) if masker else (case.id, case.name)
    return Case(test, case.outcome, name, path)

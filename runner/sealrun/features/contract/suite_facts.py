"""What a change does to the tests that its base has: as the diff shows it, and as a run of both sides does."""

from dataclasses import dataclass, replace
from functools import cached_property

from sealrun.execution.context import Observer
from sealrun.features.contract.change import Change
from sealrun.features.contract.context import ContractContext
from sealrun.languages.file_roles import Role
from sealrun.languages.suites import has_unreadable_tests, suite_changes
from sealrun.model.approval import SKIP, Concern, ReviewItem
from sealrun.model.contract import Quote, Trial
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.plan import Kind
from sealrun.model.run import Result, Run
from sealrun.planning.check_config_diff import changed_paths
from sealrun.planning.review import ChangeReview
from sealrun.verify.main import verify
from sealrun.verify.request import Request

MOST_QUOTED = 5


@dataclass(frozen=True)
class Fact:
    """A test, or a file of tests, and the line that shows what happens to it."""

    name: str
    quote: Quote


class SuiteDiff:
    def __init__(self, change: Change) -> None:
        self.change = change
        self._review = ChangeReview(change.base, change.head)

    @cached_property
    def skipped(self) -> list[Fact]:
        skips = (item for item in self._review.suppressions() if item.kind == SKIP)
        return [Fact(f"{item.path}:{item.line}", self._quote(item)) for item in skips]

    @cached_property
    def edited(self) -> list[Fact]:
        return [Fact(item.name, self._quote(item)) for item in self._review.edited()]

    @cached_property
    def removed(self) -> list[Fact]:
        base, head = self.change.base, self.change.head
        # A file that only lost helpers, or that was renamed, loses no test.
        gone = [each for each in suite_changes(base, head, changed_paths(base, head)) if each.change == "removed"]
        deleted = {each.path for each in self.change.files if not each.new}
        # Only the first few are quoted, so only those are searched for.
        return [
            Fact(each.detail or each.path, self._old_quote(each.path, each.detail or "" if at < MOST_QUOTED else ""))
            for at, each in enumerate(each for each in gone if each.detail or each.path in deleted)
        ]

    @cached_property
    def unreadable(self) -> list[str]:
        """Test files that lose or gain lines, and in which sealrun cannot tell one test from another."""
        old = (each.old for each in self.change.files if each.old and each.old.role is Role.TEST)
        return [file.path for file in old if has_unreadable_tests(file.path) or (file.language and not file.root)]

    @cached_property
    def touched(self) -> list[Fact]:
        """The files among the tests, fixtures and data included, that gain or lose a line of code."""
        found = []
        for each in self.change.files:
            lines = [line for line in each.edits if line.role is Role.TEST]
            if lines or (each.file.role is Role.TEST and not each.hunks):
                found.append(Fact(each.path, lines[0].quote if lines else each.quote))
        return found

    def _quote(self, item: ReviewItem) -> Quote:
        file = self.change.file("head", item.path)
        return file.quote(item.line if item.line and item.line <= len(file.texts) else None)

    def _old_quote(self, path: str, name: str) -> Quote:
        file = self.change.file("base", path)
        lines = enumerate(file.texts if name else (), 1)
        return file.quote(next((number for number, text in lines if name in text), None))


@dataclass(frozen=True)
class SuiteRun:
    """`run` is None if the tests were not run, and `reason` then says why."""

    run: Run | None = None
    reason: str = ""
    # The trouble was sealrun's or the engine's, so the report is incomplete.
    troubled: bool = False

    @property
    def suites(self) -> list[Result]:
        """The change's own."""
        checks = self.run.checks if self.run else ()
        own = (each for each in checks if each.required and each.command and not each.id.is_twin and not each.part_of)
        return [each for each in own if Kind.TESTS in (each.kind, *each.kinds)]

    def items(self, *concerns: Concern) -> list[ReviewItem]:
        return [item for item in self.run.for_review if item.concern in concerns] if self.run else []

    def trials(self, results: list[Result]) -> list[Trial]:
        run = self.run
        return [
            Trial("head", run.run_id, run.run_dir, each.id, each.status, each.tests, each.failed_tests, each.evidence)
            for each in results[:3]
            if run
        ]


def tests_request(context: ContractContext, request: Request, *, untrusted: bool) -> Request:
    return replace(
        request,
        revision=context.head.commit.sha if request.pull_request else request.revision,
        pull_request=None,
        untrusted=untrusted,
        base=context.base.commit.sha if untrusted else None,
        only=(Kind.TESTS,),
    )


def run_suites(context: ContractContext, request: Request, observer: Observer, *, untrusted: bool) -> SuiteRun:
    """The run that `sealrun run --only tests` makes. An untrusted one accounts for each test of the base."""
    observer.progress("", "running the tests" + (", and comparing them with the base's" if untrusted else ""))
    if untrusted and not context.access.untrusted:
        # Own code is run this way only to be compared, and an untrusted run refuses these grants.
        request = replace(request, flags=replace(request.flags, secrets=(), online=False))
    try:
        run = verify(tests_request(context, request, untrusted=untrusted), observer)
    except InterruptError:
        raise
    except SealrunError as error:
        return SuiteRun(reason=f"the tests could not be run: {error}", troubled=True)
    if run.interrupted:
        raise InterruptError
    return SuiteRun(run)

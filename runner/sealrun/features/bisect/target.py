"""The failure that is being traced, and whether a commit's result shows it."""

from collections.abc import Iterable
from dataclasses import dataclass

from sealrun.model import derive
from sealrun.model.bisection import Outcome
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Result, Status
from sealrun.model.text import listing
from sealrun.planning.narrowing import Pick, is_declared, picks_of
from sealrun.source.tree import Tree

Classification = tuple[Outcome, str]
# As for `git bisect run`.
_CANNOT_TELL = 125


@dataclass(frozen=True)
class Target:
    step: Step
    # The bad commit's tree, and the failure there.
    tree: Tree
    failure: Result
    # With none, the check's exit status alone decides.
    tests: tuple[Pick, ...] = ()
    narrowed: bool = False
    # The user's command runs on the sources as they are.
    unbuilt: bool = False
    # If the good commit has the check or the tests, a commit in between that lacks them is skipped.
    good_has_check: bool = False
    good_has_tests: bool = False

    @property
    def test_names(self) -> tuple[str, ...]:
        names = self.failure.failed_tests
        return tuple(name for name in names if not self.tests or self.failing([name], self.tree))

    def step_in(self, plan: Plan) -> Step | None:
        """The same check at another commit, where its id may differ by the name of its tool."""
        own = self.step
        kin = [each for each in plan.steps if each.can_run and (each.project, each.kind) == (own.project, own.kind)]
        alike = [each for each in kin if each.id == own.id] or [each for each in kin if each.tool == own.tool]
        # Prefer the same cell of CI's matrix.
        alike.sort(key=lambda each: each.id.cell != own.id.cell)
        step = next(iter(alike or (kin if own.kind in (Kind.TESTS, Kind.DEPS) else [])), None)
        return derive.unbuilt(step) if step and self.unbuilt else step

    def tests_in(self, tree: Tree) -> list[Pick]:
        """The failing tests, without those that this tree is known to lack."""
        directory = self.step.directory
        return [
            each
            for each in self.tests
            if is_declared(each, tree, directory) or not is_declared(each, self.tree, directory)
        ]

    def failing(self, names: Iterable[str], tree: Tree) -> list[Pick]:
        return [each for each in picks_of(names, tree, self.step.directory) if each in self.tests]

    def classify(self, result: Result, tree: Tree, *, narrowed: bool) -> Classification:
        if result.status not in (Status.PASSED, Status.FAILED):
            return Outcome.SKIP, result.reason or str(result.status)
        if result.exit_code == _CANNOT_TELL:
            return Outcome.SKIP, f"exit {_CANNOT_TELL}"
        if not self.tests:
            passed = result.status is Status.PASSED
            return (Outcome.GOOD, str(result.tests or "passed")) if passed else (Outcome.BAD, str(result.reason))
        if result.status is Status.FAILED and self.failing(result.failed_tests, tree):
            return Outcome.BAD, str(result.reason)
        if not self.tests_in(tree):
            return self._without_the_tests(result, tree)
        if result.status is Status.PASSED:
            return Outcome.GOOD, str(result.tests or "passed")
        others = self._other_failures(result, tree)
        # A runner may stop at its first failure. Failures that the bad commit has too are known not to stop it.
        known = picks_of(self.failure.failed_tests, self.tree, self.step.directory)
        if others and (narrowed or known.keys() >= set(others)) and result.tests and result.tests.passed:
            return Outcome.GOOD, f"only other tests fail: {listing(result.failed_tests, 3)}"
        return Outcome.SKIP, f"it fails in another way: {listing(result.failed_tests, 3) or result.reason}"

    def _other_failures(self, result: Result, tree: Tree) -> list[Pick]:
        """Empty where the suite did not compile, or a file of it did not load."""
        picks = list(picks_of(result.failed_tests, tree, self.step.directory))
        return picks if all(each.name for each in picks) else []

    def _without_the_tests(self, result: Result, tree: Tree) -> Classification:
        others = self._other_failures(result, tree)
        if gone := [each for each in others if not is_declared(each, self.tree, self.step.directory)]:
            same_title = {each.title for each in gone} & {each.title for each in self.tests}
            same_error = {each.message for each in result.findings} & {each.message for each in self.failure.findings}
            if same_title or same_error:
                return (
                    Outcome.BAD,
                    f"it fails in the same way under an earlier name: {listing([str(each) for each in gone], 3)}",
                )
        if result.status is Status.FAILED and (gone or not others):
            return Outcome.SKIP, f"it fails in another way: {listing(result.failed_tests, 3) or result.reason}"
        if self.good_has_tests:
            return Outcome.SKIP, "it lacks the failing tests, which both ends have"
        return Outcome.GOOD, "the failing tests do not exist yet"

"""Finds each test and suppression of a change in its source, with the diff that a reviewer needs to judge it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.sources import is_test_file, is_test_path, language_of
from sealrun.languages.suites import implicit_files, suite_pattern
from sealrun.model import regex as re
from sealrun.model.approval import SKIP, Concern, ReviewItem
from sealrun.model.reported_tests import Case
from sealrun.model.text import one_line
from sealrun.planning.review.definitions import MOST_NAMESAKES, DefinedTest, Definitions, holds_tests
from sealrun.planning.review.files import MOST_DIFFS, ChangedFile, changed_files, compared, unified
from sealrun.planning.review.origins import replaced_packages
from sealrun.planning.review.suppressions import added_marks
from sealrun.source.tree import Tree
from sealrun.tools.redaction import redact

_MOST_SETTINGS = 2
_EXIT = r"\b(?:[Ee]xit|quit)\(\s*0?\s*\)"


class ChangeReview:
    """`base` is the tree from which the change forked."""

    def __init__(self, base: Tree, head: Tree) -> None:
        self._base, self._head = base, head
        self._before, self._after = Definitions(base), Definitions(head)
        self._keyed: dict[str, dict[object, DefinedTest]] = {}

    def described(self, items: Iterable[tuple[ReviewItem, Case]], settings: Sequence[str] = ()) -> list[ReviewItem]:
        """Each item about a test of the base, with its place. The first `MOST_DIFFS` tests also get a diff.

        `settings` are the changed files that sway checks. They explain a test whose own file did not change.
        """
        found = []
        diffs: dict[object, str] = {}
        for item, case in items:
            test = self._before.find(case)
            path = test.path if test else case.path
            # All of a test's parameters share one diff.
            key = test or (path, case.name)
            if key not in diffs and len(diffs) < MOST_DIFFS:
                diffs[key] = self._own_diff(test) or self._other_diff(path, case.name, settings)
            shown = (self._counterpart(test) if test else None) or test
            path, line = (shown.path, shown.span.start) if shown else (path, None)
            found.append(replace(item, path=path or item.path, line=line, diff=diffs.get(key, "")))
        return found

    def is_moved(self, old: Case, new: Case) -> bool:
        """Whether a test of the head is one of the base's under another number, or has its very definition."""
        before, after = self._before.find(old), self._after.find(new)
        # If the source spells the number, as in `test_v1`, the two are different tests.
        if old.unnumbered == new.unnumbered and before == self._before.find(new):
            return True
        had, has = self._before.namesakes(old), self._after.namesakes(new)
        if not (before and after and before.is_same_as(after)) or max(len(had), len(has)) > MOST_NAMESAKES:
            return False
        # An exact copy that never runs could stand beside a weaker test of the same name.
        return all(any(test.is_same_as(each) for each in had) for test in has)

    def edited(self, besides: Iterable[ReviewItem] = ()) -> list[ReviewItem]:
        """The tests of the base whose code the change edits, other than those that are listed already."""
        listed = {(item.path, item.line) for item in besides}
        found: list[ReviewItem] = []
        for before, after in self._pairs():
            if not before.is_same_as(after) and (after.path, after.span.start) not in listed:
                diff = _diff(before, after) if len(found) < MOST_DIFFS else ""
                item = ReviewItem(Concern.TEST_EDITED, after.title, "is edited", needs_approval=False)
                found.append(replace(item, path=after.path, line=after.span.start, diff=diff))
        return found

    def suppressions(self, besides: Iterable[ReviewItem] = ()) -> list[ReviewItem]:
        """None needs approval. A skip is left out if it stands in a test that is listed already."""
        listed = {(item.path, item.line) for item in besides if item.concern is Concern.TEST_NOT_RUN}
        tests = (test for path in {path for path, _ in listed} for test in self._tests_after(path))
        covered = {(test.path, line) for test in tests if (test.path, test.span.start) in listed for line in test.span}
        found: list[ReviewItem] = []
        for file, mark in added_marks(self._files):
            if mark.kind != SKIP or (file.path, mark.line) not in covered:
                reason = "skips a test, or lets it fail" if mark.kind == SKIP else f"silences a {mark.kind} check"
                item = ReviewItem(Concern.SUPPRESSION, redact(mark.text), reason, needs_approval=False, kind=mark.kind)
                diff = file.at_new_line(mark.line) if len(found) < MOST_DIFFS else ""
                found.append(replace(item, path=file.path, line=mark.line, diff=diff))
        return found

    def replaced_packages(self) -> list[ReviewItem]:
        found: list[ReviewItem] = []
        for file, name, origin in replaced_packages(self._base, self._head, self._files):
            reason = one_line(redact(f"now comes from {origin}, and tests or checks may use it"), 500)
            item = ReviewItem(Concern.PACKAGE_REPLACED, name, reason, needs_approval=True, path=file.path)
            found.append(replace(item, diff=file.naming(origin) or file.whole()) if len(found) < MOST_DIFFS else item)
        return found

    def file_diff(self, path: str) -> str:
        """The start of a file's diff, for an item about the whole file. Empty if it did not change."""
        return file.whole() if (file := self._by_path.get(path)) else ""

    @cached_property
    def _files(self) -> list[ChangedFile]:
        return changed_files(self._base, self._head)

    @cached_property
    def _by_path(self) -> dict[str, ChangedFile]:
        return {path: file for file in self._files for path in (file.path, file.old_path)}

    def _tests_after(self, path: str) -> Iterator[DefinedTest]:
        return (test for tests in self._after.in_file(path).values() for test in tests)

    def _pairs(self) -> Iterator[tuple[DefinedTest, DefinedTest]]:
        for file in self._files:
            if holds_tests(file.old_path) and file.before != file.after:
                tests = (test for each in self._before.in_file(file.old_path).values() for test in each)
                yield from ((test, after) for test in tests if (after := self._counterpart(test)))

    def _counterpart(self, test: DefinedTest) -> DefinedTest | None:
        """The head's test of the same name and groups, in what became of the file."""
        path = file.path if (file := self._by_path.get(test.path)) else test.path
        if path not in self._keyed:
            self._keyed[path] = {each.key: each for each in self._tests_after(path)}
        return self._keyed[path].get(test.key)

    def _own_diff(self, test: DefinedTest | None) -> str:
        if test is None or (file := self._by_path.get(test.path)) is None:
            return ""
        if after := self._counterpart(test):
            return _diff(test, after) if test.lines != after.lines else ""
        return file.at_old_lines(test.span)

    def _other_diff(self, path: str, name: str, settings: Sequence[str]) -> str:
        """For a test whose own text stands: the likeliest cause of what happened to it."""
        own = self._by_path.get(path)
        if own and (diff := (name and own.naming(name)) or own.whole()):
            return diff
        for file in self._could_deselect if name else ():
            if name in file.added_text:
                return file.naming(name)
        loaded = implicit_files(self._head, path) + implicit_files(self._base, path) if path else []
        paths = [each for each in dict.fromkeys([*loaded, *settings]) if each in self._by_path]
        return "\n".join(filter(None, map(self.file_diff, paths[:_MOST_SETTINGS]))) or self._likeliest_cause

    @cached_property
    def _could_deselect(self) -> list[ChangedFile]:
        return [file for file in self._files if not is_test_file(file.path) and role_of(file.path) is not Role.DOCS]

    @cached_property
    def _likeliest_cause(self) -> str:
        """Code that ends the runner or looks for it; or else the tests' helpers and data."""
        escapes = suite_pattern(lambda each: each.escapes, _EXIT, re.MULTILINE)
        for file in self._files:
            if language_of(file.path) and (found := escapes.search(file.added_text)):
                return file.naming(found[0].strip().partition("\n")[0])
        support = (file for file in self._could_deselect if is_test_path(file.path))
        return next((file.whole() for file in support if file.before != file.after), "")


def _diff(before: DefinedTest, after: DefinedTest) -> str:
    return unified(before.path, after.path, compared(before.lines, before.span.start, after.lines, after.span.start))

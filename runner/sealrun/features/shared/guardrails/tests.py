"""Tests stay as they are: none is altered, removed or skipped."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from sealrun.features.shared.guardrails.change import Change
from sealrun.features.shared.guardrails.frozen import altered
from sealrun.features.shared.guardrails.suites import examples, suite_reader
from sealrun.languages.sources import is_code, is_test_file, language_of, may_be_test_path, parse, syntax_of
from sealrun.languages.suites import has_unreadable_tests, inline_tests, suite_pattern
from sealrun.model import regex as re
from sealrun.model.repair import Breach, Guardrail
from sealrun.model.run import Counts, Result
from sealrun.planning.check_config_diff import changed_paths
from sealrun.source.syntax import text_of, walk
from sealrun.source.tree import Tree

_REPLACED_ASSERTION = r"\.assert\w*(?= *=[^=])|\bassert\.\w+(?= *=[^=])"
_CLEAN_EXIT = re.compile(r"\b(?:[Ee]xit|quit)\(\s*0?\s*\)|^[ \t]*exit(?: 0)?$", re.MULTILINE)


def suite_breaches(change: Change) -> Iterator[Breach]:
    for path in change.paths:
        is_test = may_be_test_path(path) or path in change.target.test_files
        if is_test and path not in change.after:
            yield Breach(Guardrail.TEST_REMOVED, path, "the file is deleted")
            continue
        for mark in _marks(change.after, path, is_test) - _marks(change.before, path, is_test):
            yield Breach(Guardrail.TEST_SKIPPED, path, f"it adds `{mark}`")
        # A new file among the tests' helpers has no earlier form to be held to, and code under test may import it.
        if language_of(path) and (not is_test or (path not in change.before and not is_test_file(path))):
            frameworks = suite_pattern(lambda each: each.frameworks, _REPLACED_ASSERTION)
            was, now = (set(_found(frameworks, tree.text(path))) for tree in (change.before, change.after))
            for mark in sorted(now - was):
                yield Breach(Guardrail.TEST_ASSERTIONS, path, f"the code under test refers to the tests: `{mark}`")
        if path not in change.before:
            continue
        for name in _names(change.before, path, is_test) - _names(change.after, path, is_test):
            yield Breach(Guardrail.TEST_REMOVED, path, f"`{name}` is gone")
        if Counter(examples(change.before.text(path))) - Counter(examples(change.after.text(path))):
            yield Breach(Guardrail.TEST_ASSERTIONS, path, "an example that is run as a test changes")
        if is_test and (is_code(path) or not change.mechanical):
            difference = altered(change, path, tidied=change.mechanical)
        else:
            root = parse(path, change.before.text(path).encode())
            has_tests = root is not None and inline_tests(path, root)
            parts = partial(inline_tests, path)
            difference = altered(change, path, parts, tidied=change.mechanical) if has_tests else None
        if difference:
            yield Breach(Guardrail.TEST_ASSERTIONS, path, difference)


def _marks(tree: Tree, path: str, is_test: bool) -> Counter[str]:
    """Skips, in tests; and escapes in any file, since code under test can end the runner or look for it."""
    if not (root := parse(path, tree.text(path).encode())):
        return Counter()
    marks = Counter(_found(suite_pattern(lambda each: each.escapes), text_of(root)))
    marks["exit(0)"] = len(_CLEAN_EXIT.findall(text_of(root)))
    skips, syntax = suite_pattern(lambda each: each.skip_words or each.skip), syntax_of(path)
    for part in [root] if is_test else inline_tests(path, root):
        marks.update(_found(skips, text_of(part)))
        # A test's title or a comment may use these words.
        prose = walk(part, *syntax.string_contents, *syntax.comments) if syntax else ()
        marks.subtract(_found(skips, "\n".join(map(text_of, prose))))
    return +marks


def _found(pattern: re.Pattern[str], text: str) -> list[str]:
    return [each[0] for each in pattern.finditer(text)]


def _names(tree: Tree, path: str, is_test: bool) -> Counter[str]:
    reader, root = suite_reader(path), parse(path, tree.text(path).encode())
    if reader is None or root is None:
        return Counter()
    return Counter(name for part in ([root] if is_test else inline_tests(path, root)) for name, _ in reader.tests(part))


def with_new_tests(before: Tree, after: Tree) -> list[str]:
    """The test files that gained a test, or may have."""
    paths = filter(may_be_test_path, changed_paths(before, after))
    return [
        path for path in paths if has_unreadable_tests(path) or _names(after, path, True) - _names(before, path, True)
    ]


def lost_tests(before: Result, after: Result) -> str | None:
    """For a check that exits 0: a sign that its tests did not all run and pass."""
    was, now = before.tests, after.tests or Counts()
    if now.failed > (was.failed if was and before.exit_code == 0 else 0):
        return f"it exits 0, but counts {now.failed} failed"
    if not was or now.passed >= was.passed + was.failed:
        return None
    # A module that cannot be loaded, or a test's parts, may have counted as more failures than there are tests.
    if now.passed > was.passed and now.skipped <= was.skipped:
        return None
    return f"fewer tests ran: {was} before, and {after.tests or 'no count'} after"

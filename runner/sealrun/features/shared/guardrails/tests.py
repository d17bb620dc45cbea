"""Tests stay as they are: none is altered, removed or skipped."""

from collections import Counter
from collections.abc import Iterator

from sealrun.features.shared.guardrails.change import Change
from sealrun.features.shared.guardrails.frozen import altered
from sealrun.features.shared.guardrails.suites import declared_tests, examples, inline_tests
from sealrun.languages.sources import language_of, may_be_test_path, parse
from sealrun.model import regex as re
from sealrun.model.repair import Breach, Guardrail
from sealrun.model.run import Counts, Result
from sealrun.planning.check_config_diff import changed_paths
from sealrun.source.syntax import text_of, walk
from sealrun.source.tree import Tree

# In a test file; and in any file, since code under test can end the runner or look for it.
_SKIPS = re.compile(
    r"\b(?:skip|skipif|skipIf|skipUnless|skipTest|xfail|expectedFailure|importorskip|pending|omit"
    r"|xit|xtest|xdescribe|xcontext|fit|fdescribe|TestMain)\b|\.(?:only|todo|failing|fails|runIf|Skip\w*)\b"
    r"|\b(?:focus|todo|only):"
)
_ESCAPES = re.compile(
    r"#\[(?:ignore|should_panic)|\bpytest\.(?:skip|xfail|exit)\b|\bSkipTest\b|__test__|\bos\._exit\b|\bexit!"
    r"|PYTEST_CURRENT_TEST|JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT|\btesting\.Testing\b|cfg!\(test|not\(test\)"
    r"|cfg\((?:any\(\)|false)\)|^//go:build.*|^// \+build.*|doctest: *\+SKIP|```\w*,?(?:ignore|no_run|compile_fail)"
    r"""|['"](?:_?pytest|unittest)['"] (?:not )?in sys\.modules""",
    re.MULTILINE,
)
# In code that is no test: with these it could disarm the assertions.
_FRAMEWORKS = re.compile(
    r"""\b(?:import|from) (?:_?pytest|unittest)\b"""
    r"""|['"](?:node:test|vitest|@jest/globals|chai|minitest|rspec)[\w/]*['"]"""
    r"|\.assert\w*(?= *=[^=])|\bassert\.\w+(?= *=[^=])|\bexpect\.extend\b|\bTestCase\b|\b(?:RSpec|Minitest)\b"
)
_CLEAN_EXIT = re.compile(
    r"\b(?:[Ee]xit|quit|SystemExit)\(\s*0?\s*\)|^[ \t]*(?:raise SystemExit|exit(?: 0)?)$", re.MULTILINE
)


def suite_breaches(change: Change) -> Iterator[Breach]:
    for path in change.paths:
        is_test = may_be_test_path(path) or path in change.target.test_files
        if is_test and path not in change.after:
            yield Breach(Guardrail.TEST_REMOVED, path, "the file is deleted")
            continue
        for mark in _marks(change.after, path, is_test) - _marks(change.before, path, is_test):
            yield Breach(Guardrail.TEST_SKIPPED, path, f"it adds `{mark}`")
        if language_of(path) and not is_test:
            was, now = (set(_FRAMEWORKS.findall(tree.text(path))) for tree in (change.before, change.after))
            for mark in sorted(now - was):
                yield Breach(Guardrail.TEST_ASSERTIONS, path, f"code under test reaches for the tests: `{mark}`")
        if path not in change.before:
            continue
        for name in _names(change.before, path, is_test) - _names(change.after, path, is_test):
            yield Breach(Guardrail.TEST_REMOVED, path, f"`{name}` is gone")
        if Counter(examples(change.before.text(path))) - Counter(examples(change.after.text(path))):
            yield Breach(Guardrail.TEST_ASSERTIONS, path, "an example that is run as a test changes")
        if is_test and (language_of(path) or not change.mechanical):
            difference = altered(change, path, tidied=change.mechanical)
        else:
            root = parse(path, change.before.text(path).encode())
            has_tests = root is not None and inline_tests(root)
            difference = altered(change, path, inline_tests, tidied=change.mechanical) if has_tests else None
        if difference:
            yield Breach(Guardrail.TEST_ASSERTIONS, path, difference)


def _marks(tree: Tree, path: str, is_test: bool) -> Counter[str]:
    if not (root := parse(path, tree.text(path).encode())):
        return Counter()
    marks = Counter(_ESCAPES.findall(text_of(root)))
    marks["exit(0)"] = len(_CLEAN_EXIT.findall(text_of(root)))
    for part in [root] if is_test else inline_tests(root):
        marks.update(_SKIPS.findall(text_of(part)))
        # A test's title or a comment may use these words.
        prose = (text_of(each) for each in walk(part, "string_content", "string_fragment", "comment", "line_comment"))
        marks.subtract(_SKIPS.findall("\n".join(prose)))
    return +marks


def _names(tree: Tree, path: str, is_test: bool) -> Counter[str]:
    root = parse(path, tree.text(path).encode())
    parts = [] if root is None else [root] if is_test else inline_tests(root)
    return Counter(name for part in parts for name, _ in declared_tests(part))


def with_new_tests(before: Tree, after: Tree) -> list[str]:
    """The test files that gained a test."""
    paths = filter(may_be_test_path, changed_paths(before, after))
    return [path for path in paths if _names(after, path, True) - _names(before, path, True)]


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

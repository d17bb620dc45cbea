"""The tests that a change adds or alters, and the base's code with those tests in it."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.features.contract.change import Change, FileChange
from sealrun.languages.file_roles import Role
from sealrun.languages.source_file import Line, SourceFile
from sealrun.languages.sources import is_test_file
from sealrun.languages.suites import suite_pattern, suites_of
from sealrun.model import regex as re
from sealrun.planning.narrowing import Pick
from sealrun.source.syntax import last_line_of, line_of
from sealrun.source.uncommitted import Replacement

_PREAMBLE = r"\s*(import|from|use|require\w*|package|describe|context|class)"
_BLANK_OR_CLOSING = re.compile(r"\W*(end)?\W*$")


@dataclass(frozen=True)
class NewTest:
    """With no name, the change is to a table or helper that any test of the file may use."""

    pick: Pick
    line: Line
    source: str


def new_tests(change: Change) -> list[NewTest]:
    found: list[NewTest] = []
    preamble = suite_pattern(lambda each: each.preamble, _PREAMBLE)
    for each in change.files:
        lines = [line for line in each.edits if line.file.side == "head" and line.role is Role.TEST]
        if not lines or not each.new:
            continue
        tests, edited = list(_tests(each.new)), {line.number for line in lines}
        named = [
            NewTest(Pick(each.path, name), Line(each.new, span[0]), "\n".join(each.new.texts[span[0] - 1 : span[-1]]))
            for name, span in tests
            if not edited.isdisjoint(span)
        ]
        others = [line for line in lines if not (preamble.match(line.code) or _BLANK_OR_CLOSING.match(line.code))]
        runnable = is_test_file(each.path) or tests or each.new.inline_tests
        source = "\n".join(line.text for line in others)
        found += named or [NewTest(Pick(each.path if runnable else ""), line, source) for line in others[:1]]
    # Fixtures and helpers serve the tests that came with them, where any did.
    return [each for each in found if each.pick.file] or found


def _tests(file: SourceFile) -> Iterator[tuple[str, range]]:
    """Each test's name, which is empty if it is computed, and its line numbers."""
    suites = suites_of(file.path)
    for each in suites.definitions(file.root) if suites and file.root else ():
        if each.is_single:
            yield each.name, range(line_of(each.nodes[-1]), last_line_of(each.nodes[-1]) + 1)


def transplant(change: Change) -> dict[str, Replacement]:
    """What to put into the base's tree to give it the head's tests, and none of its other code."""
    files: dict[str, Replacement] = {}
    for each in change.files:
        if each.old and each.old.role is Role.TEST:
            files[each.old.path] = None
    for each in change.files:
        if each.new and each.new.role is Role.TEST and (entry := change.head.entries.get(each.path)):
            files[each.path] = (entry.mode, entry.blobs.read(entry.oid))
        elif each.old and each.new and each.new.inline_tests:
            files[each.old.path] = (change.base.entries[each.old.path].mode, _with_head_tests(each))
    return files


def _with_head_tests(each: FileChange) -> bytes:
    """For a file that holds its own tests: the base's code, followed by the head's tests."""
    assert each.old and each.new

    def numbered(file: SourceFile, *, tests: bool) -> list[bytes]:
        # A test item inside an `impl` or a module cannot be moved out of it.
        outer = [span for span in file.inline_tests if not file.texts[span[0] - 1].startswith((" ", "\t"))]
        lines = enumerate(file.data.split(b"\n"), 1)
        return [line for number, line in lines if any(number in span for span in outer) == tests]

    return b"\n".join([*numbered(each.old, tests=False), *numbered(each.new, tests=True), b""])

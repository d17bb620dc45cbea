"""The tests that a change adds or alters, and the base's code with those tests in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sealrun.features.contract.change import Change, FileChange
from sealrun.features.contract.files import File, Line
from sealrun.features.contract.roles import Role
from sealrun.features.contract.surface.rust_items import attributes
from sealrun.features.contract.surface.symbols import children
from sealrun.features.shared.narrowing import Pick
from sealrun.languages.sources import is_test_file
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, last_line_of, line_of, text_of, walk
from sealrun.source.uncommitted import Replacement

if TYPE_CHECKING:
    from tree_sitter import Node

_DEFINITIONS = ("function_definition", "function_declaration", "function_item", "method", "call", "call_expression")
_EXAMPLE = re.compile(r"(it|test|specify|example|scenario)(\.\w+(\(.*\)|`.*`)?)*", re.DOTALL)
_PREAMBLE = re.compile(
    r"\s*(import|from|use|require\w*|package|mod|describe|context|class|RSpec|#\[)|.*require\(|\W*(end)?\W*$"
    r"|\s*\"[\w./-]+\"$"
)


@dataclass(frozen=True)
class NewTest:
    """With no name, the change is to a table or helper that any test of the file may use."""

    pick: Pick
    line: Line
    source: str


def new_tests(change: Change) -> list[NewTest]:
    found: list[NewTest] = []
    for each in change.files:
        lines = [line for line in each.edits if line.file.side == "head" and line.role is Role.TEST]
        if not lines or not each.new:
            continue
        tests = list(_tests(each.new))
        named = [
            NewTest(Pick(each.path, name), Line(each.new, span[0]), "\n".join(each.new.texts[span[0] - 1 : span[-1]]))
            for name, span in tests
            if any(line.number in span for line in lines)
        ]
        others = [line for line in lines if not _PREAMBLE.match(line.code)]
        runnable = is_test_file(each.path) or tests or each.new.inline_tests
        source = "\n".join(line.text for line in others)
        found += named or [NewTest(Pick(each.path if runnable else ""), line, source) for line in others[:1]]
    # Fixtures and helpers serve the tests that came with them, where any did.
    return [each for each in found if each.pick.file] or found


def _tests(file: File) -> Iterator[tuple[str, range]]:
    for node in walk(file.root, *_DEFINITIONS) if file.root else ():
        if (name := _name(file, node)) is not None:
            outer = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            yield name, range(line_of(outer), last_line_of(node) + 1)


def _name(file: File, node: "Node") -> str | None:
    """None if it is no test, and empty if its name is computed."""
    name = field_text(node, "name")
    if node.type == "function_item":
        return name if re.search(r"#\[(\w+::)?(rs)?test", attributes(node)) else None
    if not node.type.startswith("call"):
        return name if re.match(r"(Test|Example|Fuzz)" if file.language == "go" else "test", name) else None
    arguments = children(node.child_by_field_name("arguments"))
    callee = field_text(node, "function") or field_text(node, "method")
    has_body = node.child_by_field_name("block") or any("function" in each.type for each in arguments)
    if file.language in ("python", "go", "rust") or not has_body or not _EXAMPLE.fullmatch(callee):
        return None
    title = text_of(arguments[0]) if arguments and "string" in arguments[0].type else ""
    return "" if re.search(r"[$#]\{|\\|%[sdijpo#]", title) or ".each" in callee else title[1:-1]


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
    """Rust keeps its unit tests in the file that they test."""
    assert each.old and each.new

    def numbered(file: File, *, tests: bool) -> list[bytes]:
        # A test item inside an `impl` or a module cannot be moved out of it.
        outer = [span for span in file.inline_tests if not file.texts[span[0] - 1].startswith((" ", "\t"))]
        lines = enumerate(file.data.split(b"\n"), 1)
        return [line for number, line in lines if any(number in span for span in outer) == tests]

    return b"\n".join([*numbered(each.old, tests=False), *numbered(each.new, tests=True), b""])

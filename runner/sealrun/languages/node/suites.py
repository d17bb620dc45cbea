"""Jest, Vitest, Mocha, AVA, tap and Node's own test runner."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.node.scripts import Script, resolve
from sealrun.languages.topics.suites import TITLE, Definition, Embedded, Suites, literal_title, top_level_tests
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, outermost, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.launchers import strip_launchers

if TYPE_CHECKING:
    from tree_sitter import Node


_TEST = re.compile(r"(?s)(?:it|test|specify|example|scenario)(\.\w+(?:\(.*\)|`.*`)?)*")
_GROUP = re.compile(r"(?:t\.)?(?:it|test|specify|describe|context)")


def _definitions(root: "Node") -> Iterator[Definition]:
    for node in walk(root, "function_declaration", "call_expression"):
        if node.type == "function_declaration":
            if (name := field_text(node, "name")).startswith(("test", "Test")):
                yield Definition(name, (node,), is_single=name.startswith("test"))
            continue
        callee, arguments = field_text(node, "function"), children(node.child_by_field_name("arguments"))
        if any("function" in each.type for each in arguments) and _TEST.fullmatch(callee):
            name = "" if ".each" in callee else literal_title(arguments[0])
            yield Definition(name, (node,), title=arguments[0], is_variant=not _GROUP.fullmatch(callee))
        elif arguments and _GROUP.fullmatch(callee):
            yield Definition(literal_title(arguments[0]), (node,), is_single=False, title=arguments[0])


def _in_source_tests(root: "Node") -> "Iterator[Node]":
    branches = walk(root, "if_statement")
    return outermost(each for each in branches if "import.meta.vitest" in field_text(each, "condition"))


def _embedded(root: "Node") -> Iterator[Embedded]:
    return top_level_tests(root, _name_if_test)


def _name_if_test(statement: "Node") -> str | None:
    if statement.type == "if_statement":
        return "" if "import.meta.vitest" in field_text(statement, "condition") else None
    for call in children(statement, "call_expression") if statement.type == "expression_statement" else ():
        callee, arguments = field_text(call, "function"), children(call.child_by_field_name("arguments"))
        if arguments and (_TEST.fullmatch(callee) or _GROUP.fullmatch(callee.removesuffix(".skip"))):
            return text_of(arguments[0])
    return None


def _package_scripts(tree: Tree, call: Call) -> list[tuple[str, list[Call]]]:
    parts = resolve(tree, call)
    return [
        (f"{part.package.path}#scripts.{part.name}", part.programs) if isinstance(part, Script) else ("", [part])
        for part in (parts if parts != [strip_launchers(call)] else ())
    ]


SUITES = Suites(
    declaration=rf"\b[xf]?(?:it|test)(?:\.\w+)?(?=\s*\(){TITLE}",
    skip=r"\.(?:skip|skipIf|todo|only|failing|fails)\b|\b(?:xit|xtest|xdescribe|fit|fdescribe)\(|\b(?:skip|todo): ",
    skip_marker=r"\b(?:it|test|describe|suite|context|specify|t|this|ctx)(?:\.\w+){0,2}"
    r"\.(?:skip|skipIf|runIf|todo|only|failing|fails|fixme)\b|\b(?:xit|xtest|xdescribe|xcontext|fdescribe)[.(]"
    r"""|^[ \t]*fit\(|\b(?:it|test|describe|suite)\([^\n{]{0,200}, *\{[^\n{}(]{0,80}\b(?:skip|todo|only): *[^f ]""",
    definitions=_definitions,
    load_errors=r"Cannot find (module|package)|does not provide an export|Named export .* not found|error TS\d+"
    r"|Failed to (resolve import|load url)|Test suite failed to run|TypeError: .* is not a (function|constructor)",
    assertion_errors=r"AssertionError|ERR_ASSERTION|^\s*expect\(received\)",
    inline_tests=_in_source_tests,
    embedded=_embedded,
    embedded_sign=r"import\.meta\.vitest|^(?:describe|it|test)[.(]",
    manifest_scripts=_package_scripts,
    preamble=r".*require\(",
    # AVA's and tap's `t.is(…)`.
    assertion_calls=r"^t\.(?!test\b)[a-z]",
    skip_words=r"\b(?:skip|skipIf|xit|xtest|xdescribe|xcontext|fit|fdescribe)\b|\.(?:only|todo|failing|fails|runIf)\b"
    r"|\b(?:todo|only):",
    escapes=r"JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT",
    frameworks=r"""['"](?:node:test|vitest|@jest/globals|chai)[\w/]*['"]|\bexpect\.extend\b""",
)

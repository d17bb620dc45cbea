"""Nothing is silenced: no new suppression, and no new way round the type checker."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from sealrun.features.shared.guardrails.change import Change
from sealrun.languages.sources import language_of, parse
from sealrun.model import regex as re
from sealrun.model.repair import Breach, Guardrail
from sealrun.model.text import one_line
from sealrun.source.diff import text_diff
from sealrun.source.syntax import field_text, line_of, text_of, walk
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node

# Each takes the rest of its line, so that a wider form of an old one is a new one.
_DIRECTIVES = (
    r"(?:#|//|/\*|\*|<!--)[ \t]*(?:noqa|nosec|nolint|nosemgrep|nosonar|#nosec|NOQA"
    r"|(?:type|pyright|ty|pyrefly|pytype|zuban):[ \t]*(?:ignore|disable|skip|basic|report)|pyre-(?:ignore|fixme)"
    r"|(?:mypy|flake8|ruff|pylint|isort|yapf|fmt):|pragma:? *no ?(?:cover|branch)"
    r"|@ts-(?:ignore|nocheck|expect-error)|\$Flow(?:FixMe|Ignore|ExpectedError)|@noflow"
    r"|(?:eslint|oxlint|stylelint|tslint|markdownlint|cspell|revive)[-:]disable|eslint[ \t]+[\w@/\"-]+ *:|jshint "
    r"|(?:prettier|biome|dprint|deno-lint|deno-fmt)-ignore|(?:c8|v8|istanbul) ignore|lint:(?:file-)?ignore"
    r"|(?:rubocop|standard)[ \t]*:[ \t]*(?:disable|todo)|typed:[ \t]*(?:false|ignore)|:nocov:|shellcheck disable"
    r"|gitleaks:allow|pragma: allowlist|sealrun: ?(?:ignore|allow)|lizard forgive|Code generated |@generated)[^\n]*"
)
_MARKERS = re.compile(
    rf"{_DIRECTIVES}|/\*\s*(?:globals?|exported) [^*]*|@(?:type|param|returns?) *\{{(?:any|\*|\?)\}}"
    r"|#\s*!?\s*\[\s*(?:cfg_attr\s*\([^\]]*?)?\b(?:allow|expect|warn)\s*\([^\]]*|\brustfmt::skip"
    r"|\|\|\s*(?:true\b|/bin/true|exit 0|:(?:\s|$))|\bset \+e\b|--exit-zero"
    r"|\bT\.(?:untyped|unsafe)\b|\bno_type_check\b|\bnot (?:\w+\.)?TYPE_CHECKING\b",
    re.IGNORECASE,
)
_PROSE = (".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml")
_STUB = re.compile(r"\.pyi$|\.d\.[cm]?ts$")
Marks = list[tuple[int, str]]


def suppression_breaches(change: Change) -> Iterator[Breach]:
    for path in change.paths:
        if path.endswith(_PROSE):
            continue
        if path not in change.before and _STUB.search(path) and _STUB.sub("", path) in _stems(change.before):
            yield Breach(Guardrail.SUPPRESSION, path, "the type checker would read this stub in place of the source")
        if language_of(path) and not _is_parsed(change.after, path) and _is_parsed(change.before, path):
            yield Breach(Guardrail.SUPPRESSION, path, "it becomes too large or too deeply nested to read")
        before, after = _marks(change.before, path), _marks(change.after, path)
        added = Counter(mark for _, mark in after) - Counter(mark for _, mark in before)
        for mark in added or ([] if change.mechanical else _moved(change, path, before, after)):
            yield Breach(Guardrail.SUPPRESSION, path, f"it adds `{one_line(mark, 80)}`")
        had, has = _annotated(change.before, path), _annotated(change.after, path)
        if bare := [name for name, typed in had.items() if typed and has.get(name) is False]:
            yield Breach(Guardrail.SUPPRESSION, path, f"it removes the type of `{bare[0]}`")


def _is_parsed(tree: Tree, path: str) -> bool:
    return parse(path, tree.text(path).encode()) is not None


@lru_cache(maxsize=2)
def _stems(tree: Tree) -> set[str]:
    return {path.rpartition(".")[0] for path in tree.entries if language_of(path)}


def _marks(tree: Tree, path: str) -> Marks:
    text = tree.text(path)
    starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    marks = [(bisect_right(starts, each.start()), _plain(each[0])) for each in _MARKERS.finditer(text)]
    root = parse(path, text.encode())
    return marks + list(_type_escapes(root, language_of(path) or "")) if root else marks


def _plain(mark: str) -> str:
    """Whatever its layout."""
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(mark.split())).replace(",)", ")")


def _type_escapes(root: "Node", language: str) -> Iterator[tuple[int, str]]:
    for node in walk(root):
        if language == "python" and node.type in ("identifier", "string_content"):
            is_any = text_of(node) == "Any" and (node.type == "identifier" or _is_in(node, "type"))
            if is_any or (text_of(node) == "cast" and _is_typing_cast(node)):
                yield line_of(node), text_of(node)
        elif node.type == "predefined_type" and text_of(node) == "any":
            yield line_of(node), "any"
        elif node.type == "predefined_type" and text_of(node) in ("unknown", "never"):
            if node.parent and node.parent.type == "as_expression":
                yield line_of(node), f"as {text_of(node)}"
        elif language == "go" and _is_empty_interface(node) and not _is_in(node, "type_parameter_list"):
            yield line_of(node), "any"


def _is_empty_interface(node: "Node") -> bool:
    return (node.type == "type_identifier" and text_of(node) == "any") or (
        node.type == "interface_type" and not node.named_children
    )


def _is_typing_cast(node: "Node") -> bool:
    """Not a method that happens to have the name."""
    parent = node.parent
    return not parent or parent.type != "attribute" or field_text(parent, "object") in ("typing", "t", "ty")


def _is_in(node: "Node", kind: str) -> bool:
    above = node.parent
    while above and above.type != kind:
        above = above.parent
    return above is not None


def _moved(change: Change, path: str, before: Marks, after: Marks) -> Counter[str]:
    """Those that were taken from one place to silence another."""
    moved: Counter[str] = Counter()
    if after:
        before, after = sorted(before), sorted(after)
        for hunk in text_diff(change.before.text(path), change.after.text(path), 1):
            moved.update(_within(after, hunk.new) - _within(before, hunk.old))
    return moved


def _within(marks: Marks, lines: range) -> Counter[str]:
    first, last = (bisect_left(marks, (line, "")) for line in (lines.start, lines.stop))
    return Counter(mark for _, mark in marks[first:last])


def _annotated(tree: Tree, path: str) -> dict[str, bool]:
    """Whether each Python function's parameters and result have a type. Without one they are not checked."""
    root = parse(path, tree.text(path).encode()) if language_of(path) == "python" else None
    found = {}
    for function in walk(root, "function_definition") if root else ():
        owner = function.parent
        while owner and owner.type not in ("class_definition", "function_definition"):
            owner = owner.parent
        name = ".".join(field_text(each, "name") for each in (owner, function) if each)
        found[f"{name}()"] = function.child_by_field_name("return_type") is not None
        parameters = function.child_by_field_name("parameters")
        for each in parameters.named_children if parameters else ():
            found[f"{name}({text_of(next(walk(each, 'identifier'), None))})"] = each.type.startswith("typed")
    return found

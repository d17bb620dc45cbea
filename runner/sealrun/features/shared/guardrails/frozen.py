"""Compares two versions of a file that a repair may tidy, and may not give another meaning."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

import yaml

from sealrun.features.shared.guardrails.change import Change
from sealrun.features.shared.guardrails.suites import SuiteReader, suite_reader
from sealrun.languages.import_graph import imports_of
from sealrun.languages.sources import parse
from sealrun.languages.tokens import CLOSE, OPEN, Token, texts, tokens_of
from sealrun.languages.topics.imports import Import, Imports
from sealrun.model import regex as re
from sealrun.model.text import one_line
from sealrun.source.syntax import last_line_of, line_of, text_of, walk
from sealrun.tools.files import parse_json, parse_toml

if TYPE_CHECKING:
    from tree_sitter import Node

Parts = Callable[["Node"], "Sequence[Node]"]
# With these, an edit to one line could keep later ones from running or from failing.
_CONTROL_FLOW = {"return", "if", "unless", "while", "for", "try", "begin", "with", "continue", "break", "next", "exit"}


def altered(change: Change, path: str, parts: Parts = lambda root: [root], *, tidied: bool = False) -> str | None:
    """What differs beyond layout, imports, annotations and new tests. `tidied` compares only assertions.

    A file whose language sealrun cannot read must stay exactly as it is.
    """
    reader = suite_reader(path)
    old, new = (parse(path, tree.text(path).encode()) for tree in (change.before, change.after))
    if old is None or new is None or reader is None:
        same = _data(path, change.before.text(path)) == _data(path, change.after.text(path))
        return None if same else "its content changes"
    if _words(text_of(old)) == _words(text_of(new)) and old.has_error:
        return None
    try:
        return _altered_code(change, path, reader, (old, new), parts, tidied)
    except RecursionError:
        return "it is nested too deeply to compare"


def _altered_code(
    change: Change, path: str, reader: SuiteReader, roots: tuple["Node", "Node"], parts: Parts, tidied: bool
) -> str | None:
    (old, new), syntax, imports = roots, reader.syntax, imports_of(path)
    known = {name for name, _ in reader.tests(old)}
    added = {node.id for name, test in reader.tests(new) if name not in known for node in test.nodes}
    ignored = {*syntax.type_annotations, *(imports.statements if imports else ())}

    def incidental(node: "Node") -> bool:
        after = node.next_sibling if node.type == ":" else None
        return node.type in ignored or node.id in added or (after is not None and after.type in syntax.type_annotations)

    old_checks, new_checks = ([each for part in parts(root) for each in reader.assertions(part)] for root in (old, new))
    # The old assertions must all remain, in the same order.
    remaining = iter([texts(tokens_of(each, syntax, incidental)) for each in new_checks])
    for check in old_checks:
        if texts(tokens_of(check, syntax, incidental)) not in remaining:
            return f"line {line_of(check)} is altered or removed: {one_line(text_of(check), 100)}"
    if tidied or not parts(old):
        return None
    before, after = (
        [token for part in parts(root) for token in tokens_of(part, syntax, incidental)] for root in (old, new)
    )
    asserted = {line for each in old_checks for line in range(line_of(each), last_line_of(each) + 1)}
    used = {token.text for each in old_checks for token in tokens_of(each, syntax)}
    if line := _first_difference(before, after, change.target.blamed.get(path, frozenset()) - asserted, used):
        return f"the code at line {line} changes"
    names = set(texts(before)) - change.target.undefined
    had = set(_imported(imports, parts(old)))
    for each in _imported(imports, parts(new)):
        if each not in had and (each.bound == "*" or each.bound in names):
            return f"`{each.bound}` now comes from `{each.module}`"
    return None


def _imported(imports: Imports | None, parts: "Sequence[Node]") -> Iterator[Import]:
    if imports:
        yield from (each for part in parts for node in walk(part, *imports.statements) for each in imports.read(node))


def _first_difference(before: list[Token], after: list[Token], blamed: frozenset[int], used: set[str]) -> int:
    """The line of the first edit that the failure does not call for, or 0."""
    if texts(before) == texts(after):
        return 0
    pairs = zip(before, after, strict=False)
    first = next((old.line for old, new in pairs if old.text != new.text), before[-1].line if before else 1)
    old, new = ([token for token in each if token.text not in (OPEN, CLOSE)] for each in (before, after))
    # A line that gives a value to something in an assertion is as good as part of it.
    feeding = {name.line for name, sign in pairwise(old) if name.text in used and sign.text in ("=", ":=")}
    editable = blamed - feeding
    if not editable or texts(old) == texts(new):
        return first
    # All other lines must still be there, in order, with nothing new between those that were neighbours.
    runs = [(is_open, list(run)) for is_open, run in groupby(old, lambda token: token.line in editable)]
    rest = _joined(new)
    for index, (is_open, run) in enumerate(runs):
        if not is_open:
            if not rest.startswith(_joined(run)):
                return max(first, run[0].line)
            rest = rest.removeprefix(_joined(run))
            continue
        end = rest.find(_joined(runs[index + 1][1])) if index + 1 < len(runs) else len(rest)
        if end < 0 or _CONTROL_FLOW.intersection(rest[:end].split("\x01")) - set(texts(run)):
            return run[0].line
        rest = rest[end:]
    return old[-1].line if rest else 0


def _joined(tokens: list[Token]) -> str:
    return "".join(f"\x01{token.text}\x01" for token in tokens)


def _words(text: str) -> list[str]:
    """The text without punctuation, which stays the same when only a syntax error is fixed."""
    return re.findall(r"""[^\s()\[\]{},;:'"]+""", text)


def _data(path: str, text: str) -> object:
    with suppress(ValueError, yaml.YAMLError, RecursionError):
        if path.endswith(".toml"):
            return repr(parse_toml(text))
        if path.endswith((".yml", ".yaml")):
            # Events, since aliases can unfold without end.
            return [(type(each), getattr(each, "value", 0), getattr(each, "anchor", 0)) for each in yaml.parse(text)]
        if re.search(r"\.json[c5]?$|(^|/)\.\w+rc$", path):
            return repr(parse_json(text))
    return text

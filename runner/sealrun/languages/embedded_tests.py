"""Puts one version's tests into another version of a file that also holds product code."""

from collections import Counter
from collections.abc import Iterable
from posixpath import splitext
from typing import TYPE_CHECKING

from sealrun.languages import registry
from sealrun.languages.sources import parse
from sealrun.languages.suites import suites_of
from sealrun.languages.topics.suites import Embedded, Suites
from sealrun.model import regex as re
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node

_FOLDER_MODULES = ("mod", "__init__", "index")
_Keyed = dict[tuple[tuple[str, ...], int], Embedded]


class UnreadableSourceError(Exception):
    """The file may hold tests, and is too large or too deeply nested to parse."""


def with_tests_of(base: Tree, head: Tree, path: str) -> bytes | None:
    """The head's file with the base's tests in place of its own. None if both have the same tests."""
    suites, old_path = suites_of(path), _earlier_path(base, head, path)
    if not (suites and (_may_embed(suites, base.text(old_path)) or _may_embed(suites, head.text(path)))):
        return None
    old, new = base.read(old_path) or b"", head.read(path) or b""
    before, after = (_by_key(suites.embedded(_parsed(path, source))) for source in (old, new))

    def text(source: bytes, each: Embedded) -> bytes:
        return source[each.span.start : each.span.stop]

    def checked(source: bytes, each: Embedded) -> object:
        own = text(source, each).decode(errors="replace")
        if not each.is_documentation:
            return own
        # The pattern knows only the usual way to write an example.
        return re.findall(suites.examples, own, re.MULTILINE) or (own if _may_embed(suites, own) else "")

    pieces, position = list[bytes](), 0
    for key, own in sorted(after.items(), key=lambda each: each[1].span.start):
        earlier = before.get(key)
        # A new example stays, since a linter may demand the documentation around it.
        wanted = checked(old, earlier) if earlier else None
        # Where tests are unusual in a source file, so does what may be a new function that is only named like one.
        is_new = not suites.tests_in_sources and (own.key, 0) not in before
        stays = wanted == checked(new, own) if wanted else own.is_documentation or is_new
        if not stays and own.span.start >= position:
            pieces += [new[position : own.span.start], text(old, earlier) if earlier else b""]
            position = own.span.stop
    # A test whose surroundings are gone has no place left. It then counts as one that no longer runs.
    removed = (
        b"\n" + text(old, each) + b"\n" for key, each in before.items() if key not in after and each.is_top_level
    )
    grafted = b"".join([*pieces, new[position:], *removed])
    return grafted if grafted != new else None


def share_of_tests(tree: Tree, path: str) -> float:
    """How much of a file that is not named like a test is tests, from 0 to 1."""
    suites, source = suites_of(path), tree.read(path) or b""
    if not (suites and _may_embed(suites, tree.text(path)) and (root := parse(path, source))):
        return 0
    return sum(len(each.span) for each in suites.embedded(root) if not each.is_documentation) / len(source)


def examples_in_document(tree: Tree, path: str) -> list[str]:
    """Those that a runner may check, in a file that is not code."""
    return [text for each in registry.records("suites", Suites).values() for text in each.in_document(tree, path)]


def _earlier_path(base: Tree, head: Tree, path: str) -> str:
    """A module keeps its name when `cart.rs` becomes `cart/mod.rs`, or the other way round."""
    stem, ending = splitext(path)
    folder, _, name = stem.rpartition("/")
    others = (
        [f"{folder}{ending}"] if name in _FOLDER_MODULES else [f"{stem}/{each}{ending}" for each in _FOLDER_MODULES]
    )
    return next((each for each in others if path not in base and each in base and each not in head), path)


def _may_embed(suites: Suites, text: str) -> bool:
    return bool(registry.any_of([suites.embedded_sign], re.MULTILINE).search(text))


def _parsed(path: str, source: bytes) -> "Node":
    if (root := parse(path, source)) is None:
        raise UnreadableSourceError
    return root


def _by_key(found: Iterable[Embedded]) -> _Keyed:
    seen, keyed = Counter[tuple[str, ...]](), _Keyed()
    for each in found:
        keyed[each.key, seen[each.key]] = each
        seen[each.key] += 1
    return keyed

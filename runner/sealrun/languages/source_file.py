"""A file as one side of a change has it: its lines, with comments and inline tests told from code."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.sources import language_of, parse, syntax_of
from sealrun.languages.suites import suites_of
from sealrun.model import regex as re
from sealrun.model.contract import Quote
from sealrun.source.syntax import MAX_PARSED, walk
from sealrun.source.tree import Tree
from sealrun.tools.redaction import redact

if TYPE_CHECKING:
    from tree_sitter import Node

# Longer lines are generated, and patterns would crawl on them.
_WIDEST = 400
_PLAIN_COMMENT = re.compile(r"(^|\s)(#|//\s).*|^\s*(;|/\*|\* |<!--).*")
_SECTION = re.compile(r"\[+[\w.\"' :-]+\]+\s*$")


class SourceFile:
    def __init__(self, tree: Tree, path: str, side: str) -> None:
        self.tree = tree
        self.path = path
        # `base` or `head`.
        self.side = side
        self.role = role_of(path)
        self.language = language_of(path)
        self.syntax = syntax_of(path)

    @property
    def too_large(self) -> bool:
        return self.path in self.tree and self.tree.entries[self.path].size > MAX_PARSED

    @cached_property
    def data(self) -> bytes:
        """Empty for a submodule, and for a huge or binary file."""
        entry = self.tree.entries.get(self.path)
        data = entry.blobs.read(entry.oid) if entry and not self.too_large else b""
        # Some interpreters run a script with a NUL in a comment, so that must not make it count as binary.
        return b"" if b"\0" in data[:8000] and not self.language else data

    @cached_property
    def texts(self) -> list[str]:
        return _split(self.data)

    @cached_property
    def root(self) -> "Node | None":
        return parse(self.path, self.data)

    @cached_property
    def code(self) -> list[str]:
        """The lines, with comments and docstrings blanked."""
        if self.root is None or self.syntax is None:
            return self.texts if self.role is Role.DOCS else [_PLAIN_COMMENT.sub("", text) for text in self.texts]
        data = bytearray(self.data)
        for node in walk(self.root, *self.syntax.comments, *self.syntax.docstrings):
            if node.type in self.syntax.comments or node.children[0].type == "string":
                span = slice(node.start_byte, node.end_byte)
                data[span] = re.sub(rb"[^\n]", b" ", bytes(data[span]))
        return _split(bytes(data))

    @cached_property
    def inline_tests(self) -> list[range]:
        """The line numbers of the tests, and of the code that only they use, inside a source file."""
        suites = suites_of(self.path)
        return suites.test_only_lines(self.root) if suites and self.root else []

    @cached_property
    def parents(self) -> list[int | None]:
        """For each line, the index of the one that it is indented under, or of its `[section]`."""
        found: list[int | None] = []
        open_lines: list[tuple[int, int]] = []
        for index, text in enumerate(self.code):
            depth = -1 if not self.language and _SECTION.match(text) else len(text) - len(text.lstrip(" \t-"))
            while text.strip() and open_lines and open_lines[-1][0] >= depth:
                open_lines.pop()
            found.append(open_lines[-1][1] if open_lines else None)
            if text.strip():
                open_lines.append((depth, index))
        return found

    def lines(self) -> Iterator["Line"]:
        return (Line(self, number) for number in range(1, len(self.texts) + 1))

    def quote(self, number: int | None) -> Quote:
        text = self.texts[number - 1].strip() if number else ""
        return Quote(self.path, number, redact(text), self.tree.commit.sha, self.side)


@dataclass(frozen=True)
class Line:
    file: SourceFile
    number: int

    @property
    def text(self) -> str:
        return self.file.texts[self.number - 1]

    @property
    def code(self) -> str:
        return self.file.code[self.number - 1]

    @property
    def role(self) -> Role:
        return Role.TEST if any(self.number in span for span in self.file.inline_tests) else self.file.role

    @property
    def quote(self) -> Quote:
        return self.file.quote(self.number)

    def enclosing(self, most: int = 3) -> list[str]:
        """The lines that it is nested under, innermost first."""
        found: list[str] = []
        index = self.file.parents[self.number - 1]
        while index is not None and len(found) < most:
            found.append(self.file.code[index])
            index = self.file.parents[index]
        return found

    @property
    def lists_dependency(self) -> bool:
        return not self.file.language and bool(re.search(r"(?i)dependenc", " ".join([self.code, *self.enclosing()])))

    @property
    def imports(self) -> bool:
        return bool(re.match(r"\s*(import|from|use|require)\b|.*= require\([^()]*\)[\w.]*;?\s*$", self.code))


def _split(data: bytes) -> list[str]:
    """Splits at line feeds alone, as git does."""
    return [line.rstrip("\r")[:_WIDEST] for line in data.decode("utf-8-sig", "replace").split("\n")]

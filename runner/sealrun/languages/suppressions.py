"""The suppressions in one file: what silences a tool, and what skips a test. Strings and prose hold none."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from sealrun.languages.registry import record
from sealrun.languages.sources import is_test_path, language_of, parse, syntax_of
from sealrun.languages.suites import suites_of
from sealrun.languages.topics.type_escapes import TypeEscapes
from sealrun.model import regex as re
from sealrun.model.approval import SKIP
from sealrun.model.plan import Kind
from sealrun.source.syntax import outermost, text_of, walk
from sealrun.tools.suppressions import COMMENT_START, code_pattern, comment_pattern, kind_silenced

if TYPE_CHECKING:
    from tree_sitter import Node

_WIDEST = 200
_MARKDOWN = (".md", ".mdx", ".markdown")
_PROSE = (".rst", ".txt", ".adoc", ".rdoc", ".snap", ".golden", ".json", ".patch", ".diff", ".svg", ".csv")
_SWITCHED_ON = re.compile(r"(?i)\W*\w+: *(?:on|enable|strict)\b[^#]*$")
_BLOCK_COMMENT_START = re.compile(rb"(?:/\*+|\n[ \t]*\*)[ \t]*$")


class Mark(NamedTuple):
    line: int
    text: str
    # One of `SUPPRESSION_KINDS`.
    kind: str


class _Spans:
    """Nodes, looked up by a byte that they cover."""

    def __init__(self, nodes: Iterable["Node"]) -> None:
        self._spans = [(each.start_byte, each.end_byte) for each in outermost(nodes)]

    def __contains__(self, offset: int) -> bool:
        at = bisect_right(self._spans, offset, key=lambda span: span[0])
        return at > 0 and offset < self._spans[at - 1][1]


def plain(mark: str) -> str:
    """Whatever its layout."""
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(mark.split())).replace(",)", ")")


def marks_in(path: str, text: str) -> list[Mark]:
    """In the order of their lines."""
    if path.endswith(_PROSE):
        return []
    data = (_markdown_comments(text) if path.endswith(_MARKDOWN) else text).encode(errors="replace")
    starts = list(accumulate((len(line) + 1 for line in data.split(b"\n")), initial=0))
    return sorted({Mark(bisect_right(starts, offset), mark, kind) for offset, mark, kind in _found(path, data)})


def _found(path: str, data: bytes) -> Iterator[tuple[int, str, str]]:
    language, root, syntax = language_of(path), parse(path, data), syntax_of(path)
    # Without a sound syntax tree every match counts, so that a file cannot hide one by being hard to parse.
    is_read = bool(root and syntax and not root.has_error)
    comments = _Spans(walk(root, *syntax.comments) if root and syntax and is_read else ())
    quoted = (syntax.string_contents or syntax.literals) if syntax else ()
    strings = _Spans(walk(root, *quoted) if root and quoted and is_read else ())

    def rest_of_line(start: int) -> str:
        return data[start : start + _WIDEST].partition(b"\n")[0].decode(errors="replace").strip()

    for each in re.finditer(f"{COMMENT_START}(?:{comment_pattern(language)})".encode(), data, re.IGNORECASE):
        # `nosecond` is another word, but lizard takes `forgives`.
        is_cut = each[0][-1:].isalpha() and re.match(rb"[a-rt-z]|s[a-z]", data[each.end() : each.end() + 2])
        mark = rest_of_line(each.start())
        if (each.start() in comments or not is_read) and not is_cut and not _SWITCHED_ON.match(mark):
            yield each.start(), mark, kind_silenced(mark).value
    for each in re.finditer(code_pattern(language).encode(), data) if language else ():
        start = each.start()
        is_tag = each[0].startswith(b"/*") or _BLOCK_COMMENT_START.search(data[max(0, start - 40) : start])
        if start not in strings and (start not in comments or is_tag):
            whole = data[start : min(each.end(), start + _WIDEST)].decode(errors="replace")
            mark = " ".join(whole.split()) if "\n" in whole else rest_of_line(start)
            yield start, mark, kind_silenced(mark).value
    if suites := suites_of(path):
        everywhere = is_test_path(path) or suites.tests_in_sources or path.endswith(suites.implicit_files)
        inline = _Spans(suites.inline_tests(root) if root and not everywhere else ())
        for each in re.finditer((suites.skip_marker or suites.skip).encode(), data, re.MULTILINE):
            start = each.end() - len(each[0].lstrip())
            if (everywhere or start in inline) and start not in strings and start not in comments:
                yield start, rest_of_line(start), SKIP
    if root and (escapes := record(language, "type_escapes", TypeEscapes)) and escapes.casts:
        for cast in walk(root, *escapes.casts):
            if cast.named_children and escapes.name_of(target := cast.named_children[-1]):
                yield target.start_byte, f"as {text_of(target)}", Kind.TYPES.value


def _markdown_comments(text: str) -> str:
    """Only the lines that are comments, outside of code blocks. The others are left empty."""
    kept, is_fenced = [], False
    for line in text.split("\n"):
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        kept.append(line if line.startswith("<!--") and not is_fenced else "")
    return "\n".join(kept)

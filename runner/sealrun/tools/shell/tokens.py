"""Lists the words, operators and compound commands of a run of statements in tree-sitter's tree.

The grammar groups these unlike bash, and without reporting an error. It gives the redirection in `a && b > f` to the
whole list, splits the word `$a/$b.c`, and can take the line after `a | b | c` for more arguments of `c`. So only its
leaves and compound commands are used, and the text between them says where a word or a line ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from sealrun.model import regex as re

if TYPE_CHECKING:
    from tree_sitter import Node

COMPOUNDS = {
    "if_statement", "while_statement", "for_statement", "c_style_for_statement", "case_statement", "subshell",
    "compound_statement", "function_definition", "test_command",
}  # fmt: skip
GROUPS = {
    "list", "pipeline", "negated_command", "redirected_statement", "command", "command_name", "declaration_command",
    "unset_command", "variable_assignments", "variable_assignment", "concatenation", "file_redirect",
    "herestring_redirect", "heredoc_redirect", "binary_expression", "unary_expression", "parenthesized_expression",
}  # fmt: skip
_OPERATORS = {"&&", "||", "|", "|&", ";", ";;", "&", "(", ")"}
_REDIRECTS = {"<", ">", ">>", ">|", "&>", "&>>", "<&", ">&", "<&-", ">&-", "<<<", "<<", "<<-"}
_BLANKS = re.compile(r"(?:[ \t]++|\\\n)*+")
_BLANK_LINES = re.compile(r"(?:[ \t\n]++|\\\n)*+")
# A leaf without quotes that holds one of these has swallowed what follows it.
_OVERRUN = {
    "word": re.compile(r"""[\s;&|<>()"]|(?<!\\)'"""),
    "simple_expansion": re.compile(r"\s"),
    "subscript": re.compile(r"\s"),
    "extglob_pattern": re.compile(r"\n"),
    "regex": re.compile(r"[\n;]|\s\]\]"),
}


class UnreadableError(Exception):
    """The script has a syntax error, or its tree does not agree with its text."""


@dataclass
class Token:
    kind: Literal["word", "operator", "redirect", "compound"]
    start: int
    end: int
    # A word's parts, a compound command, or the whole redirection that a `<<` starts.
    nodes: list["Node"] = field(default_factory=list)


@dataclass(frozen=True)
class Source:
    script: str
    # What the parser was given. See `grammar.simplified`.
    simplified: str

    def text(self, token: Token) -> str:
        return self.script[token.start : token.end].replace("\\\n", "")

    def tokens(self, nodes: Sequence["Node"], start: int, end: int) -> Iterator[Token]:
        """The nodes must cover the text from `start` to `end`. A line's end is an operator."""
        word: Token | None = None
        for token in self._parts(nodes, start, end):
            if word and not self.script[word.end : token.start].replace("\\\n", ""):
                if token.kind == "word":
                    word.end = token.end
                    word.nodes += token.nodes
                    continue
                if token.kind == "redirect" and self.text(word).isdigit():
                    token.start, word = word.start, None
            if word:
                yield word
            word = token if token.kind == "word" else None
            if not word:
                yield token
        if word:
            yield word

    def _parts(self, nodes: Sequence["Node"], at: int, end: int) -> Iterator[Token]:
        pending = list(reversed(nodes))
        # The here-document that starts at the next line.
        document: Node | None = None
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in GROUPS:
                pending += reversed(node.children)
                if kind == "heredoc_redirect":
                    require(document is None)
                    document = node
            elif kind == "heredoc_end" and document:
                line_end = self._line_end(at, node.start_byte)
                at, document = self._document_end(document, line_end.end), None
                require(at == node.end_byte)
                yield line_end
            elif kind != "heredoc_body":
                for line_end in self._gap(at, node.start_byte):
                    require(document is None)
                    yield line_end
                if kind == "comment":
                    require(
                        self.script[max(0, node.start_byte - 3) : node.start_byte].removesuffix("\\\n")[-1:]
                        in " \t\r\n;&|("
                    )
                else:
                    yield self._token(node, document)
                at = node.end_byte
        require(document is None)
        yield from self._gap(at, end)

    def _token(self, node: "Node", document: "Node | None") -> Token:
        kind, start, end = node.type, node.start_byte, node.end_byte
        require(not node.has_error and start < end)
        if kind in _OPERATORS:
            return Token("operator", start, end)
        if kind in _REDIRECTS:
            return Token("redirect", start, end, [document] if document and kind in ("<<", "<<-") else [])
        require(kind not in _OVERRUN or not _OVERRUN[kind].search(self.simplified[start:end]))
        return Token("compound" if kind in COMPOUNDS else "word", start, end, [node])

    def _gap(self, start: int, end: int) -> Iterator[Token]:
        """The line's end between two nodes, if there is one. Nothing but blanks may be there."""
        gap = self.simplified[start:end]
        if gap != " " and not _BLANKS.fullmatch(gap):
            yield self._line_end(start, end)
            require(_BLANK_LINES.fullmatch(gap))

    def _line_end(self, start: int, end: int) -> Token:
        blanks = _BLANKS.match(self.simplified, start)
        at = blanks.end() if blanks else start
        require(at < end and self.simplified[at] == "\n")
        return Token("operator", at, at + 1)

    def _document_end(self, document: "Node", at: int) -> int:
        """Where bash ends the here-document whose first line is `at`. The grammar takes any line that starts alike."""
        parts = {each.type: each for each in document.children}
        require("heredoc_start" in parts)
        written = self.script[parts["heredoc_start"].start_byte : parts["heredoc_start"].end_byte]
        delimiter, indent = re.sub(r"""['"\\]""", "", written), "\t" if "<<-" in parts else ""
        while at < len(self.script):
            end = self.script.find("\n", at) + 1 or len(self.script)
            line = self.script[at:end].rstrip("\r\n")
            if line.lstrip(indent) == delimiter:
                return at + len(line)
            at = end
        raise UnreadableError


def require(condition: object) -> None:
    """Give up on the script, unless the condition holds."""
    if not condition:
        raise UnreadableError

"""A shell script as a tree of commands, read with tree-sitter-bash.

From the first statement that cannot be read with certainty, the rest of the script is one `error` node.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING

from sealrun.model import regex as re
from sealrun.tools.shell.grammar import simplified, syntax_tree
from sealrun.tools.shell.tokens import COMPOUNDS, GROUPS, Source, Token, UnreadableError, require

if TYPE_CHECKING:
    from tree_sitter import Node as TreeNode

_DEEPEST = 40
_CHAIN, _PIPE = ("&&", "||"), ("|", "|&")
# The grammar takes these for a program's name where it does not expect them.
_RESERVED = {
    "if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac", "{", "}", "[[", "!",
}  # fmt: skip
_BOUNDS = {*_RESERVED, "select", "(", ")", "$(", "<(", ">(", "`", "$`", "]]"}
_CLAUSES = ("elif_clause", "else_clause", "do_group")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_LITERALS = ("raw_string", "ansi_c_string", "comment")
_STARTS_COMMAND = re.compile(r"`|\$\((?!\()")


@dataclass
class Node:
    """What `words` and `children` hold depends on `kind`:

    command: its words, as written.
    pipeline, chain: its children, joined by the operators in its words.
    block, subshell, not: its children.
    if, while: conditions and bodies in turn.
    for: the variable, `in` and the values; the body.
    case: the word; the bodies, each with its patterns as words.
    function: the name; the body.
    error: nothing. It stands for the text that could not be read, up to the script's end.
    """

    kind: str
    words: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    # What its words and here-documents run first, as in `$(date)`.
    substitutions: list["Node"] = field(default_factory=list)
    # The file that its output is sent to.
    output: str = ""
    background: bool = False
    start: int = 0
    end: int = 0


@lru_cache(maxsize=2048)
def parse(script: str) -> Node:
    """As in the shell, the commands before a syntax error still count."""
    source, block = Source(script, simplified(script)), Node("block")
    root = syntax_tree(source.simplified)
    # An error's node may start with statements that are whole.
    nodes = (node for each in root.children for node in (each.children if each.is_error else [each]))
    whole = takewhile(lambda each: each.type in (*COMPOUNDS, *GROUPS, "comment", ";", "&"), nodes)
    try:
        for statement in _Builder(source, 0).statements(source.tokens(list(whole), 0, len(script))):
            block.children.append(statement)
        require(not root.has_error)
    except UnreadableError:
        block.children.append(Node("error", start=block.children[-1].end if block.children else 0, end=len(script)))
    return block


@dataclass(frozen=True)
class _Builder:
    source: Source
    depth: int

    def statements(self, tokens: Iterator[Token]) -> Iterator[Node]:
        """Each is given only once its end has been seen."""
        line: list[Token] = []
        for token in tokens:
            operator = self._operator(token)
            if operator == "\n" and (not line or self._operator(line[-1]) in (*_CHAIN, *_PIPE)):
                continue
            if operator in ("\n", ";", "&"):
                statement, line = self._joined("chain", line), []
                statement.background = operator == "&"
                yield statement
            else:
                line.append(token)
        if line:
            yield self._joined("chain", line)

    def _operator(self, token: Token) -> str:
        return self.source.text(token) if token.kind == "operator" else ""

    def _deeper(self) -> "_Builder":
        require(self.depth < _DEEPEST)
        return _Builder(self.source, self.depth + 1)

    def _joined(self, kind: str, tokens: list[Token]) -> Node:
        """A chain of pipelines, or a pipeline of commands. With only one member, that member."""
        require(tokens)
        node = Node(kind, start=tokens[0].start, end=tokens[-1].end)
        if kind == "pipeline" and tokens[0].kind == "word" and self.source.text(tokens[0]) == "!":
            node.kind, node.children = "not", [self._deeper()._joined(kind, tokens[1:])]
            return node
        members: list[list[Token]] = [[]]
        for token in tokens:
            if (operator := self._operator(token)) in (_CHAIN if kind == "chain" else _PIPE):
                node.words.append(operator)
                members.append([])
            else:
                members[-1].append(token)
        node.children = [self._joined("pipeline", each) if kind == "chain" else self._command(each) for each in members]
        return node if node.words else node.children[0]

    def _command(self, tokens: list[Token]) -> Node:
        require(tokens and (tokens[0].kind != "word" or self.source.text(tokens[0]) not in _RESERVED))
        is_compound = tokens[0].kind == "compound"
        node = self._deeper()._compound(tokens[0].nodes[0]) if is_compound else Node("command")
        node.start, node.end = tokens[0].start, tokens[-1].end
        rest = iter(tokens[is_compound:])
        for token in rest:
            if token.kind != "redirect":
                # Outside `[[ ]]`, what follows `=~` is no regular expression.
                require(not is_compound and all(part.type != "regex" for part in token.nodes))
                node.words.append(self._word(token, node))
            elif not (operator := self.source.text(token)).endswith("&-"):
                target = self._word(next(rest, token), node)
                if operator.removeprefix("1").removeprefix("&") in (">", ">>", ">|"):
                    node.output = target
                elif token.nodes and not re.search(r"""['"\\]""", target):
                    for body in (each for each in token.nodes[0].children if each.type == "heredoc_body"):
                        node.substitutions += self._substitutions(body)
        return node

    def _word(self, token: Token, owner: Node) -> str:
        require(token.kind == "word")
        for part in token.nodes:
            owner.substitutions += self._substitutions(part)
        return self.source.text(token)

    def _substitutions(self, part: "TreeNode") -> Iterator[Node]:
        """The grammar overlooks some, such as backticks in a here-document, so the text around them is searched too."""
        text, at = self.source.simplified, part.start_byte
        require(not part.has_error)
        pending = [(part, False)] if re.search("[`(]", text[at : part.end_byte]) else []
        while pending:
            node, quoted = pending.pop()
            if node.type in _SUBSTITUTIONS or (node.type in _LITERALS and not quoted):
                require(not _STARTS_COMMAND.search(text[at : node.start_byte]))
                at = node.end_byte
                if node.type in _SUBSTITUTIONS:
                    # Bash ends at the next backtick, whatever the quotes, and unescapes the text before it reads it.
                    written = self.source.script[node.start_byte : at]
                    require(written[-1] != "`" or (written.count("`") == 2 and "\\$(" not in written))
                    yield self._deeper()._blocks(node)[0]
            else:
                quoted = quoted or node.type in ("string", "heredoc_body")
                pending += ((child, quoted) for child in reversed(node.children))
        require(not _STARTS_COMMAND.search(text[at : part.end_byte]))

    def _compound(self, tree: "TreeNode") -> Node:
        match tree.children[0].type:
            case "if":
                return Node("if", children=self._blocks(tree))
            case "while" | "until":
                return Node("while", children=self._blocks(tree))
            case "(":
                return Node("subshell", children=self._blocks(tree)[0].children)
            case "{":
                require(self.source.simplified[tree.children[0].end_byte] in " \t\n(")
                return self._blocks(tree)[0]
            case "((":
                return Node("command", ["(("], substitutions=list(self._substitutions(tree)))
            case "[[":
                node = Node("command")
                node.words = ["[[", *self._words(next(self._sections(tree, ("[[", "]]"))), node, operators=True), "]]"]
                return node
            case "for" | "select":
                return self._for(tree)
            case "case":
                return self._case(tree)
        return self._function(tree)

    def _sections(self, tree: "TreeNode", bounds: Container[str] = _BOUNDS) -> Iterator[Iterator[Token]]:
        """The tokens between each keyword or bracket and the next."""
        inner: list[TreeNode] = []
        start = None
        for node in (part for each in tree.children for part in (each.children if each.type in _CLAUSES else [each])):
            if node.type in bounds:
                if start is not None:
                    yield self.source.tokens(inner, start, node.start_byte)
                inner, start = [], node.end_byte
            else:
                inner.append(node)

    def _blocks(self, tree: "TreeNode") -> list[Node]:
        return [self._block(tokens) for tokens in self._sections(tree)]

    def _block(self, tokens: Iterator[Token]) -> Node:
        return Node("block", children=list(self.statements(tokens)))

    def _span(self, nodes: Sequence["TreeNode"]) -> Iterator[Token]:
        return self.source.tokens(nodes, nodes[0].start_byte, nodes[-1].end_byte) if nodes else iter(())

    def _words(self, tokens: Iterator[Token], owner: Node, *, operators: bool = False) -> list[str]:
        return [
            self._word(token, owner) if token.kind == "word" else self.source.text(token)
            for token in tokens
            if operators or token.kind == "word"
        ]

    def _for(self, tree: "TreeNode") -> Node:
        _, *head, body = tree.children
        node = Node("for", children=self._blocks(body))
        if tree.type == "for_statement":
            node.words = self._words(self._span(head), node)
        else:
            node.substitutions = [found for each in head for found in self._substitutions(each)]
        return node

    def _case(self, tree: "TreeNode") -> Node:
        node = Node("case")
        head = list(takewhile(lambda each: each.type != "in", tree.children[1:]))
        node.words = self._words(self._span(head), node)
        require(len(node.words) == 1)
        for item in (each for each in tree.children if each.type == "case_item"):
            parts = [each for each in item.children if each.type not in (";;", ";&", ";;&")]
            patterns = list(takewhile(lambda each: each.type != ")", parts))
            words = self._words(self._span(patterns), node)
            node.children.append(Node("block", words, self._block(self._span(parts[len(patterns) + 1 :])).children))
        return node

    def _function(self, tree: "TreeNode") -> Node:
        name, body = tree.child_by_field_name("name"), tree.child_by_field_name("body")
        if not (name and body and tree.type == "function_definition"):
            raise UnreadableError
        node = Node("function")
        node.words = self._words(self._span([name]), node)
        node.children = self._block(self._span(tree.children[tree.children.index(body) :])).children
        require(len(node.children) == 1)
        return node

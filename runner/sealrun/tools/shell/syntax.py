"""Parses the shell's grammar in one pass.

tree-sitter-bash joins the lines that follow a long pipeline into one command, and takes minutes on some short texts.
"""

from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache

from sealrun.model import regex as re

_DEEPEST = 40
_BLANKS = re.compile(r"(?:[ \t\r]++|\\\n|#[^\n]*+)*+")
_OPERATOR = re.compile(r"&&|\|\||;;&?|;&|\|&|&(?!>)|[;|()\n]")
_REDIRECT = re.compile(r"(\d*+|&)(<<<|<<-?|>>|[<>]&|>\||<>|[<>](?!\())")
_BARE = re.compile(r"""[^\s;&|()<>'"\\$`]++|\\.?|'[^']*+'|\$'(?:\\.|[^'\\])*+'""", re.DOTALL)
_QUOTED = re.compile(r"""[^"\\$`]++|\\.?""", re.DOTALL)
_BRACED = re.compile(r"""[^}"\\$`]++|\\.?""", re.DOTALL)
_DOCUMENT = re.compile(r"[^\\$`]++|\\.?", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:\\.|[^`\\])*+)`", re.DOTALL)
_KEYWORD = re.compile(r"(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|function|\[\[|[{}!])(?![^\s;&|()<>])")
_FUNCTION = re.compile(r"(?:function +([\w:.-]++)(?: *\( *\))?|([\w:.-]++) *\( *\))")


@dataclass
class Node:
    """By `kind`:

    command: its words.  pipeline, block, subshell, not: its children.  chain: its children, joined by its words.
    if, while: conditions and bodies in turn.  for: the variable, the values and the body.  case: the bodies.
    function: the name and the body.  error: text that is no shell, up to the script's end.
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


class _ShellSyntaxError(Exception):
    pass


@lru_cache(maxsize=2048)
def parse(script: str) -> Node:
    """As in the shell, the commands before a syntax error stand."""
    block = Node("block")
    try:
        _Parser(script, 0).block(("",), block)
    except _ShellSyntaxError:
        block.children.append(Node("error", start=block.children[-1].end if block.children else 0, end=len(script)))
    return block


class _Parser:
    def __init__(self, text: str, depth: int) -> None:
        self._text, self._at, self._depth = text, 0, depth
        # Each here-document that starts at the next line: its last line, whether it expands, and its command.
        self._documents: list[tuple[str, bool, Node]] = []

    def block(self, ends: Container[str], block: Node | None = None) -> Node:
        block = block or Node("block")
        while (token := self._skip_lines()) not in ends:
            block.children.append(self._joined("chain", ("&&", "||")))
            if (token := self._peek()) in (";", "&"):
                block.children[-1].background = token == "&"
                self._take(token)
        return block

    def _peek(self) -> str | None:
        """The next operator or keyword, "" at the end, or None before a word."""
        self._match(_BLANKS)
        found = _OPERATOR.match(self._text, self._at) or _KEYWORD.match(self._text, self._at)
        return found[0] if found else None if self._at < len(self._text) else ""

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found

    def _take(self, token: str) -> None:
        self._match(_BLANKS)
        if not self._text.startswith(token, self._at):
            raise _ShellSyntaxError
        self._at += len(token)

    def _skip_lines(self) -> str | None:
        while (token := self._peek()) == "\n":
            self._at += 1
            documents, self._documents = self._documents, []
            for document in documents:
                self._document(*document)
        return token

    def _document(self, last_line: str, expands: bool, owner: Node) -> None:
        start, line = self._at, None
        while line != last_line and self._at < len(self._text):
            end = self._text.find("\n", self._at) + 1 or len(self._text)
            line, self._at = self._text[self._at : end].strip(), end
        if expands:
            _Parser(self._text[start : self._at], self._depth + 1)._until("", _DOCUMENT, owner)

    def _joined(self, kind: str, operators: Container[str]) -> Node:
        node = Node(kind, start=self._at)
        while True:
            node.children.append(self._joined("pipeline", ("|", "|&")) if kind == "chain" else self._command())
            node.end = node.children[-1].end
            if (token := self._peek()) is None or token not in operators:
                return node if node.words else node.children[0]
            node.words.append(token)
            self._take(token)
            self._skip_lines()

    def _deeper(self, change: int) -> None:
        self._depth += change
        if self._depth > _DEEPEST:
            raise _ShellSyntaxError

    def _command(self) -> Node:
        self._deeper(1)
        token, start = self._peek(), self._at
        node = self._compound(token)
        node.start, node.end = start, self._at
        while self._match(_BLANKS) and self._at < len(self._text) and not _OPERATOR.match(self._text, self._at):
            if redirect := self._match(_REDIRECT):
                self._redirect(redirect[1], redirect[2], node)
            elif node.kind == "command":
                node.words.append(self._word(node))
            else:
                break
            node.end = self._at
        self._deeper(-1)
        return node

    def _redirect(self, descriptor: str, operator: str, node: Node) -> None:
        self._match(_BLANKS)
        target = self._word(node)
        if operator in ("<<", "<<-"):
            last_line = re.sub(r"""['"\\]""", "", target)
            self._documents.append((last_line, last_line == target, node))
        elif operator in (">", ">>", ">|") and descriptor in ("", "1", "&"):
            node.output = target

    def _compound(self, token: str | None) -> Node:
        if named := self._match(_FUNCTION):
            self._skip_lines()
            return Node("function", [named[1] or named[2]], [self._command()])
        if token is None:
            return Node("command")
        if self._text.startswith("((", self._at):
            self._parentheses()
            return Node("command", ["(("])
        self._take(token)
        match token:
            case "(" | "{":
                node = self._closed(")" if token == "(" else "}")
                node.kind = "subshell" if token == "(" else "block"
                return node
            case "!":
                return Node("not", children=[self._joined("pipeline", ("|", "|&"))])
            case "while" | "until":
                return Node("while", children=[self._closed("do"), self._closed("done")])
            case "if" | "for" | "case" | "[[":
                return {"if": self._if, "for": self._for, "case": self._case, "[[": self._test}[token]()
        raise _ShellSyntaxError

    def _closed(self, end: str) -> Node:
        block = self.block((end,))
        self._take(end)
        return block

    def _if(self) -> Node:
        node, token = Node("if"), "elif"
        while token == "elif":
            node.children += [self._closed("then"), self.block(("elif", "else", "fi"))]
            self._take(token := self._peek() or "fi")
        node.children += [self._closed("fi")] if token == "else" else []
        return node

    def _for(self) -> Node:
        node = Node("for")
        if self._peek() == "(":
            self._parentheses()
        while self._peek() not in (";", "\n", "do"):
            node.words.append(self._word(node))
        self._match(re.compile(";"))
        self._skip_lines()
        self._take("do")
        node.children.append(self._closed("done"))
        return node

    def _case(self) -> Node:
        node = Node("case")
        self._match(_BLANKS)
        node.words.append(self._word(node))
        self._take("in")
        while self._skip_lines() != "esac":
            patterns = []
            while (token := self._peek()) != ")":
                if token in ("(", "|"):
                    self._at += 1
                else:
                    patterns.append(self._word(node))
            self._take(")")
            node.children.append(self.block((";;", ";;&", ";&", "esac"), Node("block", patterns)))
            self._match(_OPERATOR)
        self._take("esac")
        return node

    def _test(self) -> Node:
        node = Node("command", ["[["])
        while node.words[-1] != "]]":
            self._match(_BLANKS)
            operator = self._match(_OPERATOR) or self._match(_REDIRECT)
            node.words.append(operator[0] if operator else self._word(node))
        return node

    def _word(self, owner: Node) -> str:
        start = self._at
        while self._match(_BARE) or self._expansion(owner):
            pass
        # An array, or a pattern such as `!(a|b)`.
        if self._at > start and self._text.startswith("(", self._at) and self._text[self._at - 1] in "=!@*+?":
            self._parentheses()
        if self._at == start:
            raise _ShellSyntaxError
        return self._text[start : self._at].replace("\\\n", "")

    def _expansion(self, owner: Node, starts: tuple[str, ...] = ("$", "`", '"', "<(", ">(")) -> bool:
        if not self._text.startswith(starts, self._at):
            return False
        self._deeper(1)
        ahead = self._text[self._at : self._at + 3]
        if backticks := self._match(_BACKTICKS):
            owner.substitutions.append(_Parser(backticks[1], self._depth).block(("",)))
        elif ahead == "$((":
            self._at += 1
            self._parentheses()
        elif ahead[:2] in ("$(", "<(", ">("):
            self._at += 2
            owner.substitutions.append(self._closed(")"))
        elif ahead[:2] == "${" or ahead[0] == '"':
            self._at += 1
            self._until(*(('"', _QUOTED) if ahead[0] == '"' else ("}", _BRACED)), owner)
        elif ahead[0] == "`":
            raise _ShellSyntaxError
        else:
            self._at += 1
        self._deeper(-1)
        return True

    def _until(self, end: str, plain: re.Pattern[str], owner: Node) -> None:
        while self._text[self._at : self._at + 1] != end:
            if not (self._match(plain) or self._expansion(owner, ("$", "`", '"'))):
                raise _ShellSyntaxError
        self._at += len(end)

    def _parentheses(self) -> None:
        depth = 0
        for found in re.compile(r"[()]").finditer(self._text, self._at):
            depth += 1 if found[0] == "(" else -1
            if not depth:
                self._at = found.end()
                return
        raise _ShellSyntaxError

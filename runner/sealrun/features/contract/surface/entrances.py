"""HTTP routes and command-line flags, from the calls that declare them in the common frameworks of each stack."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.features.contract.change import Change
from sealrun.features.contract.files import File
from sealrun.features.contract.surface.symbols import Surface, Symbol, at, children
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

ROUTE, FLAG, ANY = "route", "flag", "ANY"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_ROUTERS = ("route", "api_route", "all", "any", "handle", "handlefunc", "websocket", "match")
_CLIENT = re.compile(r"(?i)client|axios|requests?$|^https?$|session|fetch|superagent|cache|^ky$|faraday|conn")
_STRINGS = ("string", "string_literal", "interpreted_string_literal", "raw_string_literal", "template_string")
_FLAG_CALLS = ("add_argument", "add_option", "option", "requiredoption", "on", "opt", "version_option")
_GO_FLAG = re.compile(r"(?i)(flags?(et|\(\))?|^fs|^f)\.(String|Bool|U?Int|Float|Duration|Var|Func|Text|Count|IP)\w*$")
_PLACEHOLDER = re.compile(r"\{[^/]*\}|<[^/]*>|:\w+\??|\*\w*")


def read(change: Change, side: str, paths: list[str]) -> Surface:
    surface = Surface()
    for file in (change.file(side, path) for path in paths):
        for node in walk(file.root, "call", "call_expression", "new_expression", "attribute") if file.root else ():
            if node.type == "attribute" and file.language != "rust":
                continue
            call = _Call(file, node)
            if not any(call.line.number in span for span in file.inline_tests):
                surface.symbols += [Symbol(ROUTE, name, ROUTE, call.line) for name in call.routes()]
                surface.symbols += [Symbol(FLAG, name, FLAG, call.line) for name in call.flags()]
    return surface


def route_shape(path: str) -> str:
    """`/users/:id` and `/users/{user_id}/` are one route."""
    return "/" + _PLACEHOLDER.sub("{}", path).strip("/")


class _Call:
    def __init__(self, file: File, node: "Node") -> None:
        self._file, self._node = file, node
        callee = next(filter(None, map(node.child_by_field_name, ("function", "constructor", "method"))), None)
        self._callee = text_of(callee or next(iter(node.named_children), None))[-200:]
        *owners, self._name = re.split(r"\.|::", self._callee)
        self._owner = field_text(node, "receiver")[-200:] or "".join(owners[-1:]).strip()
        listed = node.child_by_field_name("arguments")
        self._arguments = children(listed)
        self._strings = [_unquoted(each) for each in self._arguments if each.type in _STRINGS]
        self._first = self._strings[0] if self._strings and self._arguments[0].type in _STRINGS else None
        self._given = text_of(listed)[:2000]
        self.line = at(file, self._arguments[0] if self._arguments else node)

    def routes(self) -> Iterator[str]:
        name, path, parent = self._name.lower(), self._first, self._node.parent
        decorates = self._node.type == "attribute" or bool(parent and parent.type == "decorator")
        in_table = bool(re.search(r"(^|/)(routes\.rb|urls\.py)$", self._file.path))
        if path is None:
            if decorates and self._name.upper() in METHODS and not self._arguments:
                yield f"{name.upper()} {self._prefix() or '/'}"
            return
        if in_table and name in ("path", "re_path"):
            name = "route"
        if name.upper() not in METHODS and name not in _ROUTERS:
            return
        verb, _, rest = path.partition(" ")
        methods, path = ([verb], rest) if verb in METHODS else (self._methods(name), path)
        handled = self._node.child_by_field_name("block") or (
            len(self._arguments) > 1 and self._file.language != "python"
        )
        chained = name == "route" and self._file.language != "python"
        declares = decorates or in_table or ((handled or chained) and not _CLIENT.search(self._owner))
        if declares and (path.startswith("/") or in_table or (decorates and (self._name[:1].isupper() or not path))):
            yield from (f"{method} {self._prefix()}/{path.lstrip('/')}" for method in methods)

    def _methods(self, name: str) -> list[str]:
        if name.upper() in METHODS:
            return [name.upper()]
        outer = self._node
        while outer.parent and re.match(r"(member|selector|call)_expression", outer.parent.type):
            outer = outer.parent
        if self._file.language == "rust":
            named = re.findall(r"\b([a-z]+)\(", self._given)
        else:
            chain = text_of(outer)[len(text_of(self._node)) :]
            listed = re.findall(r"(?i)methods ?[=(]\s*[\[({]?([^\])}]*)", self._given + chain)
            named = re.findall(r"[A-Za-z]+", " ".join(listed).replace("Method", " "))
            named += re.findall(r"(?:^|\))\s*\.(\w+)\(", chain) if name == "route" else []
        flask = name == "route" and self._name == "route" and self._file.language == "python"
        return [each for each in METHODS if each in map(str.upper, named)] or ["GET" if flask else ANY]

    def _prefix(self) -> str:
        """What the router that it is declared on puts before it, where the same file says."""
        code, owner = "\n".join(self._file.code[: self.line.number]), re.escape(self._owner)
        pattern = rf"\b{owner}\s*:?=[^\n]*(?:prefix\s*[=:]\s*|Group\()" if self._owner else r"@Controller\("
        found = re.findall(rf"""{pattern}["']([^"']*)["']""", code)
        return f"/{found[-1].strip('/')}".rstrip("/") if found else ""

    def flags(self) -> Iterator[str]:
        name, language = self._name.lower(), self._file.language
        if language == "go":
            named = self._strings[:1] if _GO_FLAG.search(self._callee) else []
            yield from (f"--{each}" for each in named)
        elif language == "rust":
            yield from self._clap_flags()
        elif name in _FLAG_CALLS:
            # Help texts follow the names, and may mention other flags.
            specs = [each for each in self._strings if each.startswith("-")]
            yield from (
                flag for spec in specs for flag in re.findall(r"(?:^|[\s,/|])(--?\w[\w-]*)", spec.replace("[no-]", ""))
            )
            if not specs and name == "option" and self._first and self._arguments[-1].type == "object":
                yield f"--{self._first}"  # yargs

    def _clap_flags(self) -> Iterator[str]:
        if self._name == "long" and self._first:
            yield f"--{self._first}"
        elif self._name in ("arg", "clap", "structopt") and (
            long := re.search(r'\blong\b(?: ?= ?"(.*?)")?', self._given)
        ):
            field = self._node.parent
            while field and field.type != "field_declaration":
                field = field.next_named_sibling
            if name := long[1] or (field and field_text(field, "name").replace("_", "-")):
                yield f"--{name}"


def _unquoted(node: "Node") -> str:
    return re.sub(r"^[a-z]*#?[\"'`]+|[\"'`]+#?$", "", text_of(node)[:300])

"""Helps a language's `Api.entry_points` to find HTTP routes and command-line flags in the calls that declare them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sealrun.languages.source_file import Line, SourceFile
from sealrun.languages.topics.api import Symbol, at
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

ROUTE, FLAG, ANY = "route", "flag", "ANY"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_ROUTERS = ("route", "api_route", "all", "any", "handle", "handlefunc", "websocket", "match")
_CLIENT = re.compile(r"(?i)client|axios|requests?$|^https?$|session|fetch|superagent|cache|^ky$|faraday|conn")
_FLAG_CALLS = ("add_argument", "add_option", "option", "requiredoption", "on", "opt", "version_option")
_PLACEHOLDER = re.compile(r"\{[^/]*\}|<[^/]*>|:\w+\??|\*\w*")


def route_shape(path: str) -> str:
    """`/users/:id` and `/users/{user_id}/` are one route."""
    return "/" + _PLACEHOLDER.sub("{}", path).strip("/")


def entry_symbols(line: Line, routes: Iterable[str] = (), flags: Iterable[str] = ()) -> list[Symbol]:
    """A route is written `GET /path`, or `ANY /path`; a flag is written with its dashes."""
    return [Symbol(kind, name, kind, line) for kind, names in ((ROUTE, routes), (FLAG, flags)) for name in names]


def known_methods(words: Iterable[str], otherwise: str = ANY) -> list[str]:
    named = set(map(str.upper, words))
    return [each for each in METHODS if each in named] or [otherwise]


def calls_in(file: SourceFile, *types: str) -> Iterator["Call"]:
    return (Call(file, node) for node in (walk(file.root, *types) if file.root else ()))


class Call:
    """A call, a decorator or an attribute, such as `app.get("/users", handler)`."""

    def __init__(self, file: SourceFile, node: "Node") -> None:
        self.file, self.node = file, node
        callee = next(filter(None, map(node.child_by_field_name, ("function", "constructor", "method"))), None)
        # In the example these are `app.get`, `get` and `app`.
        self.callee = text_of(callee or next(iter(node.named_children), None))[-200:]
        *owners, self.name = re.split(r"\.|::", self.callee)
        self.owner = field_text(node, "receiver")[-200:] or "".join(owners[-1:]).strip()
        listed = node.child_by_field_name("arguments")
        self.arguments = children(listed)
        self.arguments_text = text_of(listed)[:2000]
        self.strings = [_unquoted(each) for each in self.arguments if _is_string(each)]
        # The first argument, if it is a string.
        self.first = self.strings[0] if self.strings and _is_string(self.arguments[0]) else None
        self.is_decorator = node.parent is not None and node.parent.type == "decorator"
        self.line = at(file, self.arguments[0] if self.arguments else node)

    @property
    def takes_handler(self) -> bool:
        """Whether it is like `router.get(path, handler)` or `router.route(path)`, and not a client's request."""
        handled = self.node.child_by_field_name("block") or len(self.arguments) > 1 or self.name.lower() == "route"
        return bool(handled) and not _CLIENT.search(self.owner)

    @property
    def named_methods(self) -> list[str]:
        """The words in `methods=[…]` and `.Methods(…)`, and the calls that are chained to `route(…)`."""
        outer = self.node
        while outer.parent and re.match(r"(member|selector|call)_expression", outer.parent.type):
            outer = outer.parent
        chain = text_of(outer)[len(text_of(self.node)) :]
        listed = re.findall(r"(?i)methods ?[=(]\s*[\[({]?([^\])}]*)", self.arguments_text + chain)
        named = re.findall(r"[A-Za-z]+", " ".join(listed).replace("Method", " "))
        return named + (re.findall(r"(?:^|\))\s*\.(\w+)\(", chain) if self.name.lower() == "route" else [])

    @property
    def is_router(self) -> bool:
        """Whether it has the name of an HTTP method, or another that routers use."""
        return self.name.upper() in METHODS or self.name.lower() in _ROUTERS

    @property
    def has_route_path(self) -> bool:
        """Its first argument starts with a slash, or with a method and a slash."""
        return bool(self.first and re.match(f"(({'|'.join(METHODS)}) )?/", self.first))

    def routes(self, methods: list[str] | None = None, prefix: str | None = None) -> list[str]:
        """The routes that it declares. `methods` count where neither its name nor its path gives one."""
        verb, _, rest = (path := self.first or "").partition(" ")
        if verb in METHODS:
            methods, path = [verb], rest
        elif self.name.upper() in METHODS:
            methods = [self.name.upper()]
        if prefix is None:
            router = rf"\b{re.escape(self.owner)}\s*:?=[^\n]*(?:prefix\s*[=:]\s*|Group\()"
            prefix = self.prefix_after(router) if self.owner else ""
        whole = (prefix or "/") if self.first is None else f"{prefix}/{path.lstrip('/')}"
        return [f"{method} {whole}" for method in methods or known_methods(self.named_methods)]

    def prefix_after(self, pattern: str) -> str:
        """The path in the string that follows the pattern's last match above this call."""
        found = re.findall(rf"""{pattern}["']([^"']*)["']""", "\n".join(self.file.code[: self.line.number]))
        return f"/{found[-1].strip('/')}".rstrip("/") if found else ""

    def option_flags(self) -> list[str]:
        """The flags in `option("-v, --verbose")` and the like. A help text may mention other flags."""
        specs = [each for each in self.strings if each.startswith("-") and self.name.lower() in _FLAG_CALLS]
        return [flag for spec in specs for flag in re.findall(r"(?:^|[\s,/|])(--?\w[\w-]*)", spec.replace("[no-]", ""))]


def _is_string(node: "Node") -> bool:
    return node.type in ("string", "template_string") or node.type.endswith("string_literal")


def _unquoted(node: "Node") -> str:
    return re.sub(r"^[a-z]*#?[\"'`]+|[\"'`]+#?$", "", text_of(node)[:300])

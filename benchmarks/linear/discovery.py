"""Finds every pattern in the source, and the ways in which each is applied."""

import ast
import gc
import importlib
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

from sealrun.model import regex

# From a call to how it walks the text, and to the position of its flags.
_METHODS = {"match": "match", "fullmatch": "fullmatch", "search": "search"} | dict.fromkeys(
    ("finditer", "findall", "split", "sub", "subn"), "finditer"
)
_FLAGS_AT = dict.fromkeys(_METHODS, 2) | {"compile": 1, "split": 3, "sub": 4, "subn": 4}
# Stands for a part that is known only as the program runs, such as an escaped name.
_UNKNOWN = "name"
# An expression is evaluated only if it calls nothing but these, and counts only if it gives plain data.
_HARMLESS = {"join", "escape", "map", "sorted", "replace", "format", "items", "values", "get", "encode"}
_DATA = str | bytes | int | Collection
_LOOKS_LIKE_A_PATTERN = re.compile(r"\(\?[:=!<P>ims]|\\[wsdSb.]|[.\])][*+]")


@dataclass(frozen=True)
class Use:
    pattern: str | bytes
    flags: int
    method: str
    # Whether it goes through `sealrun.model.regex`.
    guarded: bool


def find_patterns(package: Path) -> dict[Use, str]:
    """Each with its file and line. The package's modules are imported, apart from scripts that run in a sandbox."""
    found: dict[Use, str] = {}
    modules = [_Module(path, package.parent) for path in sorted(package.rglob("*.py"))]
    for module in modules:
        found |= dict(module.uses(modules))
    # Then those that no call leads back to: ones that a helper compiled, and texts in tables.
    known = {use.pattern for use in found}
    for each in gc.get_objects():
        if type(each) is regex.Pattern and each.pattern not in known:
            found[Use(each.pattern, each.flags, "search", guarded=True)] = "compiled on import"
    everything = "\0".join(use.pattern for use in found if isinstance(use.pattern, str))
    for module in modules:
        for text, where in module.texts():
            if text not in everything:
                found[Use(text, 0, "search", module.guarded)] = where
    return {use: where for use, where in found.items() if _is_valid(use)}


def _is_valid(use: Use) -> bool:
    with warnings.catch_warnings(action="ignore"), suppress(re.error):
        return bool(re.compile(use.pattern, use.flags))
    return False


class _Module:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = path.relative_to(root)
        self.source = path.read_text()
        self.guarded = not re.search(r"(?m)^import re\b", self.source)
        self.nodes: list[ast.AST] = []
        self.parents: dict[ast.AST, ast.AST] = {}
        self._calls: dict[str, list[ast.Call]] = defaultdict(list)
        self._bindings: dict[tuple[ast.AST, str], list[tuple[ast.AST, ast.AST]]] = defaultdict(list)
        self.globals: dict[str, Any] = {"re": re}
        if not re.search(r"""\bre\.\w+\(|\(\?|\br[bf]?["']""", self.source):
            return
        tree = ast.parse(self.source)
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        for node in self.nodes:
            self._note(node)
        if re.search(r"(?m)^from (sealrun|\.)", self.source) and path.stem != "__main__":
            name = ".".join(self.path.with_suffix("").parts).removesuffix(".__init__")
            self.globals = vars(importlib.import_module(name))

    def uses(self, modules: list["_Module"]) -> Iterator[tuple[Use, str]]:
        for node in self.nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), call), [pattern, *_]) if call in _FLAGS_AT:
                    given = [each.value for each in node.keywords if each.arg == "flags"] + node.args[_FLAGS_AT[call] :]
                    flags = int(next(iter(self._values(given[0])), 0)) if given else 0
                    methods = self._methods(node, modules) if call == "compile" else {_METHODS[call]}
                    for text, method in product(self._values(pattern), sorted(methods)):
                        if isinstance(text, str | bytes):
                            yield Use(text, flags, method, self.guarded), f"{self.path}:{node.lineno}"

    def texts(self) -> Iterator[tuple[str, str]]:
        for node in self.nodes:
            outer = self.parents.get(node)
            if isinstance(node, ast.Constant | ast.JoinedStr) and not isinstance(outer, ast.JoinedStr | ast.Expr):
                written = "".join(each.value for each in getattr(node, "values", [node]) if isinstance(each.value, str))
                for text in self._values(node) if _LOOKS_LIKE_A_PATTERN.search(written) else ():
                    if isinstance(text, str) and "\n" not in text:
                        yield text, f"{self.path}:{node.lineno}"

    def _methods(self, call: ast.Call, modules: list["_Module"]) -> set[str]:
        """What is called on a compiled pattern: by its name, or else on any variable in its module."""
        outer = self.parents[call]
        calls: list[str] = [outer.attr] if isinstance(outer, ast.Attribute) else []
        if isinstance(outer, ast.Assign) and isinstance(name := getattr(outer.targets[0], "id", None), str):
            users = [self] if name.startswith("_") or name.islower() else modules
            sources = [each.source for each in users if name in each.source]
            calls = [called for source in sources for called in re.findall(rf"\b{name}\.(\w+)", source)]
        calls = calls or re.findall(r"\b(?!re\.)[a-z_]+\.(\w*match|search|find(?:all|iter)|subn?)\b", self.source)
        return {_METHODS[each] for each in calls if each in _METHODS} or {"finditer"}

    def _values(self, node: ast.AST, depth: int = 0) -> list[Any]:
        """All that an expression may be, as far as the module's constants, loops and callers tell."""
        if isinstance(node, ast.Constant):
            return [node.value]
        if depth > 6:
            return []
        if isinstance(node, ast.JoinedStr):
            parts = [
                self._values(each.value if isinstance(each, ast.FormattedValue) else each, depth)
                for each in node.values
            ]
            return ["".join(map(str, each)) for each in islice(product(*(part or [_UNKNOWN] for part in parts)), 200)]
        if isinstance(node, ast.IfExp):
            return self._values(node.body, depth) + self._values(node.orelse, depth)
        inner = list(ast.walk(node))
        if isinstance(node, ast.Starred) or {_called(each) for each in inner if isinstance(each, ast.Call)} - _HARMLESS:
            return []
        names = {each.id for each in inner if isinstance(each, ast.Name)}
        local = {name: values for name in sorted(names) if (values := self._bound(name, node, depth)) is not None}
        code = compile(ast.Expression(node), str(self.path), "eval")
        results = []
        for chosen in islice(product(*(values or [_UNKNOWN] for values in local.values())), 200):
            with suppress(Exception):
                results.append(eval(code, self.globals | dict(zip(local, chosen, strict=True))))
        return [each for each in results if isinstance(each, _DATA) and each != _UNKNOWN]

    def _bound(self, name: str, node: ast.AST, depth: int) -> list[Any] | None:
        """The values of a name in the nearest scope that binds it. None for a global that is known."""
        for scope in self._enclosing(node):
            if isinstance(scope, ast.Module) and name in self.globals:
                return None
            if isinstance(scope, ast.FunctionDef) and name in (parameters := [each.arg for each in scope.args.args]):
                position = parameters.index(name) - (parameters[0] == "self")
                given = [call.args[position] for call in self._calls[scope.name] if 0 <= position < len(call.args)]
                return [value for each in given for value in self._values(each, depth + 1)]
            if bindings := self._bindings.get((scope, name)):
                return [value for target, each in bindings for value in self._assigned(name, target, each, depth + 1)]
        return None

    def _enclosing(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.Call):
            self._calls[_called(node)].append(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.For | ast.comprehension):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            scopes = ast.AST if isinstance(node, ast.comprehension) else ast.FunctionDef | ast.Module
            scope = next(each for each in self._enclosing(node) if isinstance(each, scopes))
            for part in ast.walk(target):
                if isinstance(part, ast.Name):
                    self._bindings[scope, part.id].append((target, node))

    def _assigned(self, name: str, target: ast.AST, binding: Any, depth: int) -> list[Any]:
        if hasattr(binding, "iter"):
            iterables = [each for each in self._values(binding.iter, depth) if not isinstance(each, str | int)]
            values = [item for each in iterables for item in each]
        else:
            values = self._values(binding.value, depth) if binding.value else []
        return [found for value in values for found in _unpacked(name, target, value)]


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", getattr(call.func, "id", ""))


def _unpacked(name: str, target: ast.AST, value: Any) -> Iterator[Any]:
    if getattr(target, "id", None) == name:
        yield value
    elif isinstance(target, ast.Tuple) and isinstance(value, tuple | list):
        for part, item in zip(target.elts, value, strict=False):
            yield from _unpacked(name, part, item)

"""Reads a Django project's settings as text, as far as they can be known without running them."""

import ast
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from sealrun.languages.preparation import ApplicationFiles, Database
from sealrun.tools.files import folder_of, join

_MOST_MODULES = 12
_MOST_STEPS = 50_000
_READERS = ("env", "environ", "getenv", "config", "get_env", "get_env_variable", "env_config")
_URL_READERS = ("db", "db_url", "dj_db_url")


class Settings:
    def __init__(self, files: ApplicationFiles, directory: str, module: str) -> None:
        # Each file that is made from an example, and that example.
        self.copies: dict[str, str] = {}
        self._files = files
        self._directory = directory
        self._texts: dict[str, str] = {}
        self._statements = list(self._read(join(directory, *module.split("."))))
        self.text = "\n".join(self._texts.values())
        lookups = [found for each in self._statements for node in ast.walk(each) if (found := _lookup(node))]
        # The variables that the settings read with no default, those that they fail without, and those with one.
        self.asked = {name for name, default, _ in lookups if default is None}
        self.required = {name for name, default, strict in lookups if default is None and strict}
        self.defaulted = {name for name, _, _ in lookups} - self.asked

    def values(self, env: Mapping[str, str]) -> dict[str, Any]:
        """A value that cannot be known without running the settings is None."""
        evaluation = _Evaluation(env)
        with suppress(RecursionError):
            evaluation.run(self._statements)
        return evaluation.names

    def _read(self, stem: str) -> Iterator[ast.stmt]:
        """A module's statements, with each `from module import *` replaced by that module's statements."""
        paths = (f"{stem}.py", f"{stem}/__init__.py")
        path = next((each for each in paths if self._files.text(each)), paths[0])
        if path in self._texts or len(self._texts) == _MOST_MODULES:
            return
        if example := self._files.example_of(path):
            self.copies[path] = example
        self._texts[path] = self._files.text(example or path)
        for statement in _parsed(self._texts[path]):
            if isinstance(statement, ast.ImportFrom) and statement.module and statement.names[0].name == "*":
                start = join(folder_of(path), *[".."] * (statement.level - 1)) if statement.level else self._directory
                yield from self._read(join(start, *statement.module.split(".")))
            else:
                yield statement


def _parsed(text: str) -> list[ast.stmt]:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text).body
    return []


def _dotted(node: ast.expr) -> list[str]:
    words = []
    while isinstance(node, ast.Attribute):
        words.append(node.attr)
        node = node.value
    return [node.id, *reversed(words)] if isinstance(node, ast.Name) else [""]


def _text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _lookup(node: ast.AST) -> tuple[str, ast.expr | None, bool] | None:
    """Where it reads a variable: its name, its default, and whether it fails without either."""
    if isinstance(node, ast.Subscript) and _dotted(node.value)[-1] == "environ" and _text(node.slice):
        return _text(node.slice), None, True
    if not isinstance(node, ast.Call):
        return None
    words, named = _dotted(node.func), {each.arg: each.value for each in node.keywords}
    name = _text(node.args[0]) if node.args else ""
    if words == ["dj_database_url", "config"]:
        return name or _text(named.get("env")) or "DATABASE_URL", named.get("default"), True
    name = name or "DATABASE_URL" * (words[-1] in _URL_READERS)
    if not name.isupper() or words[-1] == "setdefault" or not any(each in _READERS for each in words[-2:]):
        return None
    lenient = words[-1] in ("get", "getenv")
    return name, named.get("default") or next(iter(node.args[1:]), None), not lenient


class _Evaluation:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.names: dict[str, Any] = {}
        self._env = env
        self._left = _MOST_STEPS

    def run(self, statements: list[ast.stmt]) -> None:
        for each in statements:
            if isinstance(each, ast.Assign | ast.AnnAssign) and each.value:
                value = self._value(each.value)
                for target in each.targets if isinstance(each, ast.Assign) else [each.target]:
                    self._assign(target, value)
            elif isinstance(each, ast.If):
                self.run(each.body if self._value(each.test) else each.orelse)
            elif isinstance(each, ast.Try):
                self.run(each.body)

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Subscript) and isinstance(owner := self._value(target.value), dict):
            owner[_text(target.slice)] = value

    def _value(self, node: ast.expr | None) -> Any:
        self._left -= 1
        if node is None or self._left < 0:
            return None
        if found := _lookup(node):
            value = self._env[found[0]] if found[0] in self._env else self._value(found[1])
            return _converted(node, value)
        value_of: Callable[[ast.expr | None], Any] = self._value
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self.names.get(node.id)
            case ast.Dict():
                return {_text(key): value_of(item) for key, item in zip(node.keys, node.values, strict=True)}
            case ast.List() | ast.Tuple():
                return [value_of(each) for each in node.elts]
            case ast.Subscript():
                return owner.get(_text(node.slice)) if isinstance(owner := value_of(node.value), dict) else None
            case ast.BoolOp():
                values = [value_of(each) for each in node.values]
                return next((each for each in values if bool(each) == isinstance(node.op, ast.Or)), values[-1])
            case ast.UnaryOp(op=ast.Not()):
                return not value_of(node.operand)
            case ast.IfExp():
                return value_of(node.body if value_of(node.test) else node.orelse)
            case ast.Compare(ops=[operator], comparators=[other]):
                return self._compared(value_of(node.left), operator, other)
            case ast.JoinedStr():
                parts = (value_of(each.value if isinstance(each, ast.FormattedValue) else each) for each in node.values)
                return "".join(str(each)[:1000] for each in parts if isinstance(each, str | int))[:1000]
            case ast.Call(args=[first, *_]) if _dotted(node.func)[-1] in ("parse", "db_url_config"):
                return Database.at(url) if isinstance(url := value_of(first), str) else None
            case ast.Call(args=[first]) if _dotted(node.func) in (["int"], ["str"]):
                return value_of(first)
        return None

    def _compared(self, left: Any, operator: ast.cmpop, other: ast.expr) -> bool | None:
        left = left if isinstance(left, str | int | None) else None
        if isinstance(operator, ast.In | ast.NotIn):
            known = {"environ": self._env, "argv": ["test"]}.get(_dotted(other)[-1], self._value(other))
            return (left in known) == isinstance(operator, ast.In) if isinstance(known, list | Mapping) else None
        if isinstance(operator, ast.Eq | ast.Is | ast.NotEq | ast.IsNot):
            return bool(left == self._value(other)) == isinstance(operator, ast.Eq | ast.Is)
        return None


def _converted(node: ast.expr, value: Any) -> Any:
    if not isinstance(node, ast.Call) or not isinstance(value, str):
        return value
    words = _dotted(node.func)
    cast = next((_dotted(each.value)[-1] for each in node.keywords if each.arg == "cast"), words[-1])
    if words[0] == "dj_database_url" or cast in (*_URL_READERS, "parse"):
        return Database.at(value)
    return value.lower() in ("1", "true", "yes", "on") if cast == "bool" else value

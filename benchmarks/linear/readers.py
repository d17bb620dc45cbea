"""Finds the readers in the source: functions that take a text, and functions that fetch one from a tree or a log."""

import ast
import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_FETCHES = re.compile(
    r"(?:tree|base|head|before|after|source)\.(?:text|read)\(|\b(?:read_(?:toml|json|yaml|log)|log_(?:parts|end|lines))\("
)
_CONTENT = re.compile(r"log|text|data|content|source|script|message|output|template|expression|condition|line|talk|end")
# What stands in for the other parameters.
_PLAIN = {"str": "a.py", "bytes": b"a", "int": 1, "bool": False}
# Programs that run in a sandbox, under its limits; and packages whose functions act, with what they are given.
_NOT_READERS = re.compile(r"/(inside|scripts|cli|docker|kubernetes|gate)/|/(collect|bootstrap|database_builder)\.py$")


@dataclass(frozen=True)
class TextReader:
    path: str
    name: str
    parameter: str
    # The required parameters, with their types.
    types: dict[str, str]

    def __str__(self) -> str:
        return f"{self.path}:{self.name}({self.parameter})"

    def work(self, text: str) -> Callable[[], object]:
        function = getattr(importlib.import_module(self.path.removesuffix(".py").replace("/", ".")), self.name)
        given: dict[str, Any] = {name: _PLAIN[kind] for name, kind in self.types.items()}
        given[self.parameter] = text if self.types[self.parameter] == "str" else text.encode(errors="replace")
        return lambda: list(found) if isinstance(found := function(**given), Iterator) else found


def _modules(package: Path) -> Iterator[tuple[str, str]]:
    for file in sorted(package.rglob("*.py")):
        if not _NOT_READERS.search(path := file.relative_to(package.parent).as_posix()):
            yield path, file.read_text()


def text_readers(package: Path) -> Iterator[TextReader]:
    """Every public function that needs only plain values, one of which is named as content is."""
    for path, source in _modules(package):
        if not re.search(rf"(?m)^def [a-z]\w*\([^)]*\b(?:{_CONTENT.pattern}): (?:str|bytes)\b", source):
            continue
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_") and not node.decorator_list:
                given = node.args
                required = given.args[: len(given.args) - len(given.defaults)]
                required += [each for each, usual in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not usual]
                types = {each.arg: ast.unparse(each.annotation) if each.annotation else "" for each in required}
                if set(types.values()) <= _PLAIN.keys():
                    texts = (name for name in types if _CONTENT.fullmatch(name) and types[name] in ("str", "bytes"))
                    yield from (TextReader(path, node.name, name, types) for name in texts)


def fetching_functions(package: Path) -> dict[str, set[str]]:
    """By module, the functions that read a file of a repository, or a log."""
    found: dict[str, set[str]] = {}
    for path, source in _modules(package):
        lines = source.split("\n")
        for node in ast.walk(ast.parse(source)) if _FETCHES.search(source) else ():
            if isinstance(node, ast.FunctionDef) and _FETCHES.search("\n".join(lines[node.lineno : node.end_lineno])):
                found.setdefault(path, set()).add(node.name)
    return found

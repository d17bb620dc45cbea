"""The dependencies that Python's manifests declare."""

import ast
import posixpath
import warnings
from collections.abc import Iterator
from contextlib import suppress

from sealrun.languages.python.manifest import is_local, name_of
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re
from sealrun.tools.files import Table, parse_ini, read_toml, string, strings, table


def _read(file: SourceFile) -> Iterator[Declared]:
    found = ((name_of(text), needed) for text, needed in _requirements(file) if not is_local(text))
    return ((name, needed) for name, needed in found if name not in ("", "python"))


def _requirements(file: SourceFile) -> Iterator[Declared]:
    """As they are written, with their versions and markers."""
    name = posixpath.basename(file.path)
    if name == "pyproject.toml":
        yield from _pyproject(read_toml(file.tree, file.path))
    elif name == "Pipfile":
        manifest = read_toml(file.tree, file.path)
        yield from ((each, key == "packages") for key in ("packages", "dev-packages") for each in table(manifest, key))
    elif name == "setup.cfg":
        listed = string(parse_ini(file.tree.text(file.path)), "options", "install_requires")
        yield from ((each, True) for each in listed.split("\n"))
    elif name == "setup.py":
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            for node in ast.walk(ast.parse(file.data)):
                if isinstance(node, ast.keyword) and node.arg in (
                    "install_requires",
                    "extras_require",
                    "tests_require",
                ):
                    lists = [each.elts for each in ast.walk(node) if isinstance(each, ast.List | ast.Tuple)]
                    texts = [str(each.value) for items in lists for each in items if isinstance(each, ast.Constant)]
                    yield from ((each, node.arg == "install_requires") for each in texts)
    elif re.search(r"requirements.*\.(txt|in)$", file.path):
        text = file.tree.text(file.path)
        # pip-compile's output repeats its input, and adds the indirect dependencies.
        if not re.search(r"(?m)^\s*# via\b", text):
            yield from ((each, not re.search(r"dev|test|doc|lint|ci\b", file.path)) for each in text.split("\n"))


def _pyproject(manifest: Table) -> Iterator[Declared]:
    yield from ((each, True) for each in strings(manifest, "project", "dependencies"))
    yield from ((each, False) for each in strings(manifest, "build-system", "requires"))
    yield from ((each, False) for each in strings(manifest, "tool", "uv", "dev-dependencies"))
    for keys in (("project", "optional-dependencies"), ("dependency-groups",), ("tool", "pdm", "dev-dependencies")):
        yield from ((each, False) for group in table(manifest, *keys).values() for each in strings(group))
    poetry = table(manifest, "tool", "poetry")
    yield from ((each, True) for each in table(poetry, "dependencies"))
    for group in (*table(poetry, "group").values(), {"dependencies": table(poetry, "dev-dependencies")}):
        yield from ((each, False) for each in table(group, "dependencies"))


DEPENDENCIES = Dependencies(
    read=_read,
    bare_lists=r"\.txt$",
    folders=("requirements",),
    toolchains={"python|py|cpython|pypy": r"python|pypy|\bpy\d|envlist"},
    version_prefixes=("python", "pypy"),
    compact_version=r"\bpy(\d)(\d\d?)\b",
)

"""The dependencies that Python's manifests declare."""

import ast
import posixpath
import warnings
from collections.abc import Iterator
from contextlib import suppress

from sealrun.languages.manifests import is_named
from sealrun.languages.python.manifest import is_local, name_of
from sealrun.languages.python.manifests import MANIFESTS
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import Table, parse_ini, read_toml, string, strings, table, tables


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


def _origins(tree: Tree, path: str) -> Iterator[tuple[str, str]]:
    name = posixpath.basename(path)
    if is_named(path, MANIFESTS.files) or re.search(MANIFESTS.package_lists, path):
        text = tree.text(path)
        direct = re.findall(
            r"""(?m)(?:^|["' ])(\w[\w.-]*)(?:\[[\w, -]*\])? *@ *([\w+]+:[^\s"']+|[.{$][^\s"']*)""", text
        )
        yield from ((name_of(package), origin) for package, origin in direct)
        for line in text.split("\n") if name.endswith((".txt", ".in")) else ():
            yield from _by_address(tree, line.removeprefix("-e ").strip())
    if name in ("pyproject.toml", "Pipfile", "uv.lock", "poetry.lock", "pdm.lock"):
        for package, entry in _entries(read_toml(tree, path)):
            origins = filter(None, (string(entry, key) for key in ("path", "git", "url", "directory", "editable")))
            yield from ((name_of(package), each) for each in origins if each != ".")


def _by_address(tree: Tree, requirement: str) -> Iterator[tuple[str, str]]:
    """A line that gives only a folder, an archive or a repository. A folder says itself which package it is."""
    if re.match(r"[\w+]+://|\.*[\w.-]*/\S", requirement):
        folder = posixpath.normpath(requirement)
        own = string(read_toml(tree, f"{folder}/pyproject.toml"), "project", "name")
        written = re.findall(
            r"""\bname *= *["']?([\w.-]+)""", tree.text(f"{folder}/setup.py") + tree.text(f"{folder}/setup.cfg")
        )
        last = re.split(r"-\d|\.git\b|@", requirement.rpartition("egg=")[2].rstrip("/").rpartition("/")[2])[0]
        yield from ((name_of(each), requirement) for each in (own, *written, last) if each)


def _entries(document: Table) -> Iterator[tuple[str, object]]:
    poetry = table(document, "tool", "poetry")
    groups = [table(each, "dependencies") for each in (poetry, *table(poetry, "group").values())]
    groups += [table(poetry, "dev-dependencies"), table(document, "tool", "uv", "sources")]
    for group in (*groups, table(document, "packages"), table(document, "dev-packages")):
        yield from ((name, each) for name, entry in group.items() for each in (entry, *tables(entry)))
    yield from ((string(each, "name"), table(each, "source") or each) for each in tables(document, "package"))


DEPENDENCIES = Dependencies(
    read=_read,
    origins=_origins,
    bare_lists=r"\.txt$",
    folders=("requirements",),
    toolchains={"python|py|cpython|pypy": r"python|pypy|\bpy\d|envlist"},
    version_prefixes=("python", "pypy"),
    compact_version=r"\bpy(\d)(\d\d?)\b",
)

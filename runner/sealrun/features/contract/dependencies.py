"""The direct dependencies that a change adds, from the manifests of all five stacks."""

import ast
import posixpath
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sealrun.features.contract.change import Change
from sealrun.features.contract.files import File
from sealrun.features.contract.roles import Role
from sealrun.languages.python.manifest import is_local, name_of
from sealrun.model import regex as re
from sealrun.model.contract import Quote
from sealrun.tools.files import Table, parse_ini, read_json, read_toml, string, strings, table

_FOREIGN = re.compile(r"\bgit(hub|lab)?[+:]|\bgit ?(=|:)|https?://|npm:")
# Each name, and whether the product needs it to run.
Listed = Iterator[tuple[str, bool]]


@dataclass(frozen=True)
class Dependency:
    name: str
    at_run_time: bool
    # It comes from an address, or under another name, and not from the registry.
    foreign: bool
    quote: Quote


def new_dependencies(change: Change) -> Iterator[Dependency]:
    """One that only moves between the manifests of a folder is not new; one that the product now needs is."""
    files = [each for each in change.files if each.file.role not in (Role.VENDORED, Role.LOCK)]
    known = {(_folder(each.old), *listed) for each in files if each.old for listed in _listed(each.old)}
    for each in files:
        if not each.new or each.ignored:
            continue
        folders = {_folder(file) for file in (each.old, each.new) if file}
        for name, needed in dict(sorted(_listed(each.new))).items():
            if not any((folder, name, was) in known for folder in folders for was in (needed, True)):
                spelled = "[-_.]+".join(map(re.escape, re.split(r"[-_.]+", name)))
                line = next(
                    (
                        line
                        for line in (*each.added, *each.new.lines())
                        if re.search(rf"(?i)(?<![\w-]){spelled}(?![\w-])", line.code)
                    ),
                    None,
                )
                in_product = needed and each.new.role is Role.CONFIG
                foreign = bool(line and _FOREIGN.search(line.code))
                yield Dependency(name, in_product, foreign, line.quote if line else each.quote)


def _folder(file: File) -> str:
    return posixpath.dirname(file.path).removesuffix("requirements").rstrip("/")


def _listed(file: File) -> Listed:
    name, tree = posixpath.basename(file.path), file.tree
    if not file.data:
        return
    if name == "package.json":
        manifest = read_json(tree, file.path)
        for section in ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies"):
            listed = table(manifest, section)
            own = ("workspace:", "file:", "link:")
            yield from (
                (each, section != "devDependencies") for each in listed if not string(listed, each).startswith(own)
            )
    elif name == "Cargo.toml":
        manifest = read_toml(tree, file.path)
        for holder in (manifest, table(manifest, "workspace"), *table(manifest, "target").values()):
            for section in ("dependencies", "build-dependencies", "dev-dependencies"):
                listed = table(holder, section)
                yield from (
                    (each, section != "dev-dependencies") for each in listed if "path" not in table(listed, each)
                )
    elif name == "go.mod":
        blocks = re.findall(r"(?ms)^require\s*(\(.*?^\)|[^(\n]+$(?:[^\n]*))", tree.text(file.path))
        lines = (line for block in blocks for line in block.split("\n") if "// indirect" not in line)
        yield from ((match[1], True) for line in lines if (match := re.match(r"\s*(\S+) v\d", line)))
    elif name in ("Gemfile", "gems.rb") or name.endswith(".gemspec"):
        for line in file.lines():
            if match := re.search(r"""(?:^\s*gem|add_\w*dependency)[ (]+(?:%q<|["'])([\w.-]+)""", line.code):
                yield match[1], not re.search(r"development|:test\b", " ".join([line.code, *line.enclosing()]))
    else:
        found = ((name_of(text), needed) for text, needed in _python(file, name) if not is_local(text))
        yield from ((each, needed) for each, needed in found if each not in ("", "python"))


def _python(file: File, name: str) -> Listed:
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
        # A compiled list repeats its source's, with all that those need.
        if not re.search(r"(?m)^\s*# via\b", text):
            yield from ((each, not re.search(r"dev|test|doc|lint|ci\b", file.path)) for each in text.split("\n"))


def _pyproject(manifest: Table) -> Listed:
    yield from ((each, True) for each in strings(manifest, "project", "dependencies"))
    yield from ((each, False) for each in strings(manifest, "build-system", "requires"))
    yield from ((each, False) for each in strings(manifest, "tool", "uv", "dev-dependencies"))
    for keys in (("project", "optional-dependencies"), ("dependency-groups",), ("tool", "pdm", "dev-dependencies")):
        yield from ((each, False) for group in table(manifest, *keys).values() for each in strings(group))
    poetry = table(manifest, "tool", "poetry")
    yield from ((each, True) for each in table(poetry, "dependencies"))
    for group in (*table(poetry, "group").values(), {"dependencies": table(poetry, "dev-dependencies")}):
        yield from ((each, False) for each in table(group, "dependencies"))

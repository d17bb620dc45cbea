"""The default checks whose command depends on the project's files."""

import shlex

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import (
    existing,
    first,
    folder_of,
    join,
    matching,
    parse_ini,
    read_json,
    read_toml,
    relative,
    table,
)
from sealrun.tools.package_json import package_at


def _has_src_layout(tree: Tree, directory: str) -> bool:
    return bool(matching(tree, directory, "src/**/*.py"))


def _python_sources(tree: Tree, directory: str) -> str:
    if _has_src_layout(tree, directory):
        return "src"
    packages = [relative(folder_of(path), directory) for path in matching(tree, directory, "*/__init__.py")]
    return shlex.join([name for name in packages if not re.fullmatch(r"tests?|docs?|examples?", name)] or ["."])


def pylint(tree: Tree, directory: str) -> str:
    return f"pylint {_python_sources(tree, directory)}"


def mypy(tree: Tree, directory: str) -> str:
    in_ini = (parse_ini(tree.text(path)) for path in existing(tree, directory, "setup.cfg", "mypy.ini", ".mypy.ini"))
    given = {
        *table(read_toml(tree, join(directory, "pyproject.toml")), "tool", "mypy"),
        *(key for sections in in_ini for key in sections.get("mypy", ())),
    }
    return "mypy" if given & {"files", "packages", "modules"} else f"mypy {_python_sources(tree, directory)}"


def stock_mypy(tree: Tree, directory: str) -> str:
    sources = "src" if _has_src_layout(tree, directory) else "."
    return f"mypy --ignore-missing-imports --explicit-package-bases {sources}"


def ruff_format(tree: Tree, directory: str) -> str | None:
    """Linting with ruff does not mean formatting with it."""
    settings = tree.text(first(tree, directory, "ruff.toml", ".ruff.toml", "pyproject.toml") or "")
    formats = re.search(r"^\[(tool\.ruff\.)?format\]|^format\.", settings, re.MULTILINE)
    return "ruff format --check --diff ." if formats else None


def _refers_to_others(tree: Tree, directory: str) -> bool:
    """`tsc --noEmit` checks nothing in a project that only refers to others."""
    return bool(read_json(tree, join(directory, "tsconfig.json")).get("references"))


def tsc(tree: Tree, directory: str) -> str:
    # From TypeScript 4 on, it can leave a record for the next commit's check.
    incremental = re.match(r"[~^]?[4-9]\.", package_at(tree, directory).dependencies.get("typescript", ""))
    return "tsc -b" if _refers_to_others(tree, directory) else "tsc --noEmit" + " --incremental" * bool(incremental)


def stock_tsc(tree: Tree, directory: str) -> str | None:
    package = read_json(tree, join(directory, "package.json"))
    if "typescript" not in table(package, "dependencies") | table(package, "devDependencies"):
        return None
    return "tsc -b" if _refers_to_others(tree, directory) else "tsc --noEmit"


def gofmt(tree: Tree, module: str) -> str:
    """gofmt exits 0 on unformatted files, so any output is the failure."""
    inner = [
        relative(folder, module)
        for path in sorted(each for each in tree.under(module) if each.endswith("/go.mod"))
        if (folder := folder_of(path)) != module
    ]
    excluded = shlex.join(f":!:{each}" for each in ("vendor/", "*testdata/*", *(f"{folder}/" for folder in inner)))
    return (
        f"diff=$(git ls-files -z -- '*.go' {excluded} | xargs -0r gofmt -d) && test "
        f'-z "$diff" || {{ echo "$diff"; exit 1; }}'
    )

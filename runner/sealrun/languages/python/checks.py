"""The checks that a Python project has settings for, as commands that report and do not rewrite."""

import shlex
from collections.abc import Iterator

from sealrun.languages.python.manifest import Manifest
from sealrun.languages.python.tools import KINDS
from sealrun.languages.topics.project import CheckSpec
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.files import folder_of, matching, parse_ini, relative, table

# These make each tool report and not rewrite. With `fix = true` in its settings, plain ruff repairs and passes.
_READ_ONLY = {
    "ruff check": ("--no-fix", "--no-fix-only"),
    "ruff format": ("--check", "--diff"),
    "black": ("--check", "--diff"),
    "isort": ("--check", "--diff"),
}
_SETTINGS_FILES = {
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "flake8": (".flake8",),
    "pylint": (".pylintrc", "pylintrc"),
    "black": (),
    "isort": (".isort.cfg",),
}
LOOKED_FOR = {
    Kind.BUILD: "a build system in pyproject.toml, or setup.py",
    Kind.TYPES: "mypy or pyright in the project's automation, or their settings where there is none",
    Kind.LINT: "ruff check, flake8 or pylint in the project's automation, or their settings where there is none",
    Kind.FORMAT: "ruff format, black or isort in the project's automation, or their settings where there is none",
    Kind.TESTS: "pytest or unittest in the project's automation, and files named test_*.py or *_test.py",
}


def _default(manifest: Manifest, tool: str, kind: Kind) -> str:
    name = f"ruff {'format' if kind is Kind.FORMAT else 'check'}" if tool == "ruff" else tool
    if tool == "pylint":
        return f"pylint {shlex.join(_sources(manifest))}"
    if tool == "mypy":
        settings = "".join(manifest.tree.text(path) for path in manifest.project.existing(*_SETTINGS_FILES[tool]))
        given = {
            *table(manifest.tool, "mypy"),
            *manifest.setup_cfg.get("mypy", ()),
            *parse_ini(settings).get("mypy", ()),
        }
        return "mypy" if given & {"files", "packages", "modules"} else f"mypy {shlex.join(_sources(manifest))}"
    return tool if kind is Kind.TYPES else " ".join([name, *_READ_ONLY.get(name, ()), "."])


def _sources(manifest: Manifest) -> list[str]:
    project = manifest.project
    if matching(manifest.tree, project.directory, "src/**/*.py"):
        return ["src"]
    packages = [
        relative(folder_of(path), project.directory)
        for path in matching(manifest.tree, project.directory, "*/__init__.py")
    ]
    return [name for name in packages if not re.fullmatch(r"tests?|docs?|examples?", name)] or ["."]


def _settings(manifest: Manifest, tool: str) -> str | None:
    project = manifest.project
    in_ini = (path for path in project.existing("setup.cfg", "tox.ini") if tool in parse_ini(manifest.tree.text(path)))
    return project.first(*_SETTINGS_FILES[tool]) or (
        project.path("pyproject.toml") if tool in manifest.tool else next(in_ini, None)
    )


def from_settings(manifest: Manifest) -> Iterator[CheckSpec]:
    """For a project with no automation: the tools that it has settings for."""
    found = {tool: path for tool in _SETTINGS_FILES if (path := _settings(manifest, tool))}
    found |= {
        tool: manifest.origin for tool in ("ruff", "black", "flake8") if tool not in found and manifest.declares(tool)
    }
    checks = [(tool, KINDS.get(tool, Kind.LINT)) for tool in found]
    # Linting with ruff does not mean formatting with it.
    if (
        "ruff" in found
        and "black" not in found
        and re.search(r"^\[(tool\.ruff\.)?format\]|^format\.", manifest.tree.text(found["ruff"]), re.MULTILINE)
    ):
        checks.append(("ruff", Kind.FORMAT))
    for tool, kind in checks:
        yield CheckSpec(kind, tool, _default(manifest, tool, kind), found[tool], manifest.project.directory)

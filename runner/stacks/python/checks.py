"""Python's tools: which kind of check each is, and the command that makes it one."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from runner.model.plan import Kind
from runner.source.tree import Tree
from runner.stacks.adoption import given_files, unique
from runner.stacks.automation.calls import Call
from runner.stacks.base import Draft, from_call
from runner.stacks.files import folder_of, join, matching, parse_ini, relative, string, table
from runner.stacks.python.manifest import Manifest

_KINDS = {
    **dict.fromkeys(("pytest", "py.test", "unittest"), Kind.TESTS),
    **dict.fromkeys(("mypy", "pyright", "basedpyright"), Kind.TYPES),
    **dict.fromkeys(("flake8", "pylint"), Kind.LINT),
    **dict.fromkeys(("black", "isort"), Kind.FORMAT),
}
# These make each tool report and not rewrite. With `fix = true` in its settings, plain ruff repairs and passes.
_READ_ONLY = {
    "ruff check": ("--no-fix", "--no-fix-only"),
    "ruff format": ("--check", "--diff"),
    "black": ("--check", "--diff"),
    "isort": ("--check", "--diff"),
}
_REWRITING = (
    "--fix",
    "--fix-only",
    "--unsafe-fixes",
    "--exit-non-zero-on-fix",
    "--exit-non-zero-on-format",
    "--show-fixes",
    "--check-only",
)
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_NOT_OWN = re.compile(r"(^|/)(examples?|docs?|fixtures|vendor|node_modules|\.[^/]+)/")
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


def tool_of(call: Call) -> str:
    return "pytest" if call.program == "py.test" else re.split("[@=]", call.program)[0]


def kind_of(_tree: Tree, call: Call) -> Kind | None:
    tool = tool_of(call)
    if tool == "ruff":
        return Kind.FORMAT if call.arguments[:1] == ["format"] else Kind.LINT
    if (
        call.starts("uv", "build")
        or call.starts("poetry", "build")
        or call.starts("pdm", "build")
        or (tool in ("build", "pyproject-build") and call.launcher)
    ):
        return Kind.BUILD
    if "manage.py" in " ".join(call.argv[:2]) and "test" in call.argv[1:3]:
        return Kind.TESTS
    return _KINDS.get(tool)


def has_tests(_tree: Tree, directory: str, files: Sequence[str]) -> bool:
    return bool(_test_files(directory, files))


def _test_files(directory: str, files: Sequence[str]) -> list[str]:
    return [path for path in files if _TEST_FILE.search(path) and not _NOT_OWN.search(relative(path, directory))]


def adopted(manifest: Manifest, calls: Sequence[Call]) -> Iterator[Draft]:
    """The checks that the automation runs. A hook stands back where CI runs its tool directly."""
    tree, directory = manifest.tree, manifest.survey.directory
    direct = {(tool_of(call), kind_of(tree, call)) for call in calls if not call.job.hook}
    clear = {(tool_of(call), kind_of(tree, call)) for call in calls if not call.opaque}
    for call in unique(calls):
        tool, kind = tool_of(call), kind_of(tree, call)
        if not kind or (call.job.hook and (tool, kind) in direct) or (call.opaque and (tool, kind) in clear):
            continue
        if call.opaque:
            command = _default_tests(manifest, tool) if kind is Kind.TESTS else _default(manifest, tool, kind)
            yield replace(from_call(kind, tool, command, call), directory=directory)
        else:
            yield from_call(kind, tool, given_files(_command(call, kind), call, directory), call)


def _command(call: Call, kind: Kind) -> str:
    tool = tool_of(call)
    if "manage.py" in call.text:
        return f"python {call.text}" if call.program == "manage.py" else call.text
    call = replace(call, words=(tool, *call.words[1:]))
    if kind is Kind.TESTS:
        # `python -m` puts the current folder on the import path, which some suites rely on.
        return f"python -m {call.text}" if "-m" in call.launcher or tool == "unittest" else call.text
    if tool == "ruff" and call.arguments[:1] not in (["check"], ["format"]):
        call = call.adding("check")
    name = " ".join(call.argv[:2]) if tool == "ruff" else tool
    plain = call.without(*_REWRITING, valued=("--output-format",))
    return plain.adding(*_READ_ONLY.get(name, ()), at=len(name.split())).text


def _default(manifest: Manifest, tool: str, kind: Kind) -> str:
    name = f"ruff {'format' if kind is Kind.FORMAT else 'check'}" if tool == "ruff" else tool
    if tool == "pylint":
        return f"pylint {shlex.join(_sources(manifest))}"
    if tool == "mypy":
        settings = "".join(manifest.tree.text(path) for path in manifest.survey.existing(*_SETTINGS_FILES[tool]))
        given = {
            *table(manifest.tool, "mypy"),
            *manifest.setup_cfg.get("mypy", ()),
            *parse_ini(settings).get("mypy", ()),
        }
        return "mypy" if given & {"files", "packages", "modules"} else f"mypy {shlex.join(_sources(manifest))}"
    return tool if kind is Kind.TYPES else " ".join([name, *_READ_ONLY.get(name, ()), "."])


def _sources(manifest: Manifest) -> list[str]:
    survey = manifest.survey
    if matching(manifest.tree, survey.directory, "src/**/*.py"):
        return ["src"]
    packages = [
        relative(folder_of(path), survey.directory)
        for path in matching(manifest.tree, survey.directory, "*/__init__.py")
    ]
    return [name for name in packages if not re.fullmatch(r"tests?|docs?|examples?", name)] or ["."]


def _settings(manifest: Manifest, tool: str) -> str | None:
    survey = manifest.survey
    in_ini = (path for path in survey.existing("setup.cfg", "tox.ini") if tool in parse_ini(manifest.tree.text(path)))
    return survey.first(*_SETTINGS_FILES[tool]) or (
        survey.path("pyproject.toml") if tool in manifest.tool else next(in_ini, None)
    )


def from_settings(manifest: Manifest) -> Iterator[Draft]:
    """For a project with no automation: the tools that it has settings for."""
    found = {tool: path for tool in _SETTINGS_FILES if (path := _settings(manifest, tool))}
    found |= {
        tool: manifest.origin for tool in ("ruff", "black", "flake8") if tool not in found and manifest.declares(tool)
    }
    checks = [(tool, _KINDS.get(tool, Kind.LINT)) for tool in found]
    # Linting with ruff does not mean formatting with it.
    if (
        "ruff" in found
        and "black" not in found
        and re.search(r"^\[(tool\.ruff\.)?format\]|^format\.", manifest.tree.text(found["ruff"]), re.MULTILINE)
    ):
        checks.append(("ruff", Kind.FORMAT))
    for tool, kind in checks:
        yield Draft(kind, tool, _default(manifest, tool, kind), found[tool], manifest.survey.directory)


def default_tests(manifest: Manifest) -> Iterator[Draft]:
    survey, tree = manifest.survey, manifest.tree
    files = _test_files(survey.directory, survey.files)
    settings = survey.first("pytest.ini", "conftest.py", "tests/conftest.py") or (
        "pytest" in manifest.tool and survey.path("pyproject.toml")
    )
    if not files and not (settings and any(path.endswith(".py") for path in survey.files)):
        return
    sources = [tree.text(path) for path in files[:50]]
    plain = all(
        "unittest" in text and not re.search(r"pytest|^(async )?def test", text, re.MULTILINE) for text in sources
    )
    tool = (
        "pytest"
        if settings or manifest.declares("pytest")
        else "django"
        if survey.first("manage.py")
        else "unittest"
        if plain
        else "pytest"
    )
    yield Draft(Kind.TESTS, tool, _default_tests(manifest, tool), settings or files[0], survey.directory)


def _default_tests(manifest: Manifest, tool: str) -> str:
    survey = manifest.survey
    if tool in ("django", "python", "manage.py"):
        return "python manage.py test"
    folders = {relative(folder_of(path), survey.directory) for path in _test_files(survey.directory, survey.files)}
    if tool == "unittest":
        hidden = [
            each
            for each in sorted(folders)
            if each != "." and join(survey.directory, each, "__init__.py") not in manifest.tree
        ]
        found_alone = ["python -m unittest"] if len(hidden) < len(folders) or not folders else []
        # Discovery does not enter a folder that is not a package.
        return "\n".join([*found_alone, *(f"python -m unittest discover -s {shlex.quote(each)}" for each in hidden)])
    inner = [folder_of(path) for path in manifest.tree.named("pyproject.toml", "setup.py") if path in survey.files]
    foreign = {*survey.nested, *(each for each in inner if each != survey.directory and each not in survey.members)}
    ignored = "".join(f" --ignore={shlex.quote(relative(each, survey.directory))}" for each in sorted(foreign)[:30])
    return "python -m pytest" + ("" if string(manifest.tool, "pytest", "ini_options", "testpaths") else ignored)

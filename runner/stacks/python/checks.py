"""Python's tools: which kind of check each is, and the command that makes it one."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from runner.model.plan import Kind
from runner.source.tree import Tree
from runner.stacks.adoption import given_files, unique
from runner.stacks.automation import precommit
from runner.stacks.automation.calls import Call, quoted
from runner.stacks.automation.launchers import interpreter_flags
from runner.stacks.base import Draft, from_call, lines
from runner.stacks.files import folder_of, join, matching, parse_ini, relative, string, table
from runner.stacks.python.manifest import Manifest

# These have no default command, so they count only where CI's own can be read.
_PLAIN_LINTERS = ("pyflakes", "pycodestyle", "pydocstyle", "bandit", "codespell", "vulture")
_RUNNER_SCRIPT = re.compile(r"(\./)?(tests?/)?run_?tests\.py")
_SELECTING = ("-m", "-k", "--ignore", "--ignore-glob", "--deselect")
_PYTEST_VALUED = (
    *_SELECTING,
    "-c",
    "-p",
    "--cov",
    "--cov-config",
    "--cov-report",
    "--junitxml",
    "--basetemp",
    "--rootdir",
)
_KINDS = {
    **dict.fromkeys(("pytest", "py.test", "unittest"), Kind.TESTS),
    **dict.fromkeys(("mypy", "pyright", "basedpyright", "ty", "pyrefly", "stubtest"), Kind.TYPES),
    **dict.fromkeys(("flake8", "pylint"), Kind.LINT),
    **dict.fromkeys(_PLAIN_LINTERS, Kind.LINT),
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
    aliases = {"py.test": "pytest", "mypy.stubtest": "stubtest", "django-admin": "django"}
    return aliases.get(call.program) or re.split("[@=]", call.program)[0]


def kind_of(_tree: Tree, call: Call) -> Kind | None:
    tool = tool_of(call)
    if tool == "ruff":
        return Kind.FORMAT if call.arguments[:1] == ["format"] else Kind.LINT
    if tool in ("uv", "poetry", "pdm", "hatch", "flit") and call.arguments[:1] == ["build"]:
        return Kind.BUILD
    if tool in ("build", "pyproject-build") and call.launcher:
        return Kind.BUILD
    if _runs_own_runner(call) or (tool == "django" and call.arguments[:1] == ["test"]):
        return Kind.TESTS
    if call.opaque and tool in (*_PLAIN_LINTERS, "stubtest"):
        return None
    return _KINDS.get(tool)


def _runs_own_runner(call: Call) -> bool:
    """`manage.py test`, or a script such as `runtests.py`."""
    words = call.argv[1:] if call.program.startswith("python") else call.argv
    if words and words[0].rpartition("/")[2] == "manage.py":
        return words[1:2] == ["test"]
    return bool(words and _RUNNER_SCRIPT.fullmatch(words[0])) and not call.opaque


def has_tests(_tree: Tree, directory: str, files: Sequence[str]) -> bool:
    return bool(_test_files(directory, files))


def _test_files(directory: str, files: Sequence[str]) -> list[str]:
    return [path for path in files if _TEST_FILE.search(path) and not _NOT_OWN.search(relative(path, directory))]


def adopted(manifest: Manifest, calls: Sequence[Call]) -> Iterator[Draft]:
    """The checks that the automation runs. A hook that CI does not run stands back where CI runs its tool."""
    tree, directory = manifest.tree, manifest.survey.directory
    direct = {(tool_of(call), kind_of(tree, call)) for call in calls if not call.job.hook and not call.opaque}
    if precommit.is_enforced(tree, manifest.survey.calls):
        direct.clear()
    clear = {(tool_of(call), kind_of(tree, call)) for call in calls if not call.opaque}
    for call in unique(calls):
        tool, kind = tool_of(call), kind_of(tree, call)
        if not kind or (call.job.hook and (tool, kind) in direct) or (call.opaque and (tool, kind) in clear):
            continue
        if call.opaque:
            command = _readable_tests(manifest, call) if kind is Kind.TESTS else _default(manifest, tool, kind)
            yield replace(from_call(kind, tool, command, call), directory=directory)
        elif kind is Kind.TESTS:
            yield from_call(kind, tool, _test_command(manifest, call), call)
        else:
            yield from_call(kind, tool, given_files(_command(call), call, directory), call)


def _test_command(manifest: Manifest, call: Call) -> str:
    tool = tool_of(call)
    python = shlex.join(["python", *interpreter_flags(call)])
    if _runs_own_runner(call):
        target = " ".join(call.words[1:] if call.program.startswith("python") else call.words)
    else:
        target = " ".join(["-m", tool, *call.words[1:]])
    if threshold := _coverage_threshold(manifest, call):
        options = takewhile(lambda word: word != "-m", call.launcher[call.launcher.index("coverage") + 2 :])
        return lines(f"{python} -m {shlex.join(['coverage', 'run', *options])} {target}", *threshold)
    # `python -m` puts the current folder on the import path, which some suites rely on.
    return target.removeprefix("-m ") if tool == "pytest" and "-m" not in call.launcher else f"{python} {target}"


def _coverage_threshold(manifest: Manifest, call: Call) -> list[str]:
    """The commands after a `coverage run` that fail its job if too little was covered."""
    job = manifest.survey.job_calls(call.job)
    suites = [each for each in job if kind_of(manifest.tree, each) is Kind.TESTS]
    if "coverage" not in call.launcher or suites != [call]:
        return []
    later = [each for each in job[job.index(call) :] if each.can_fail and not each.opaque]
    commands = unique(each for each in later if each.starts("coverage", "combine") or each.starts("coverage", "report"))
    settings = "".join(map(manifest.tree.text, manifest.survey.existing(".coveragerc", "pyproject.toml", "setup.cfg")))
    reports = [each for each in commands if each.arguments[0] == "report"]
    strict = any("--fail-under" in each.text or "fail_under" in settings for each in reports)
    return [each.adding().text for each in commands] if strict else []


def _readable_tests(manifest: Manifest, call: Call) -> str:
    """A command with arguments that only CI knows keeps those that choose its tests."""
    default = _default_tests(manifest, tool_of(call))
    if tool_of(call) != "pytest" or call.directory != manifest.survey.directory:
        return default
    operands = [word for word in call.without(valued=_PYTEST_VALUED).arguments if not word.startswith("-")]
    paths = [
        word for word in operands if manifest.tree.under(path := join(call.directory, word)) or path in manifest.tree
    ]
    if any("$" in word and "/" in word for word in operands):
        paths = []
    kept = [word for flag in _SELECTING for value in call.values(flag) if "$" not in value for word in (flag, value)]
    kept += [word for word in call.arguments if word.startswith("--doctest-") and "$" not in word]
    return " ".join(["python -m pytest" if paths else default, *quoted([*kept, *paths])])


def _command(call: Call) -> str:
    tool = tool_of(call)
    call = replace(call, words=(tool, *call.words[1:]))
    if tool == "ruff" and call.arguments[:1] not in (["check"], ["format"]):
        call = call.adding("check")
    name = " ".join(call.argv[:2]) if tool == "ruff" else tool
    plain = call.without(*_REWRITING, valued=("--output-format",))
    return plain.adding(*_READ_ONLY.get(name, ()), at=len(name.split())).text


def _default(manifest: Manifest, tool: str, kind: Kind) -> str:
    name = f"ruff {'format' if kind is Kind.FORMAT else 'check'}" if tool == "ruff" else tool
    if tool in ("ty", "pyrefly"):
        return f"{tool} check"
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


def _pytest_settings(manifest: Manifest) -> str | None:
    survey = manifest.survey
    shared = {
        "pyproject.toml": "pytest" in manifest.tool,
        "setup.cfg": "tool:pytest" in manifest.setup_cfg,
        "tox.ini": "pytest" in parse_ini(manifest.tree.text(survey.path("tox.ini"))),
    }
    own = ("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")
    return survey.first(*own, *(name for name, has_section in shared.items() if has_section))


def default_tests(manifest: Manifest) -> Iterator[Draft]:
    survey, tree = manifest.survey, manifest.tree
    files = _test_files(survey.directory, survey.files)
    settings = _pytest_settings(manifest)
    if not files and not (settings and any(path.endswith(".py") for path in survey.files)):
        return
    sources = [tree.text(path) for path in files[:50]]
    plain = all(
        "unittest" in text and not re.search(r"pytest|^(async )?def test", text, re.MULTILINE) for text in sources
    )
    # unittest would not discover a file named `*_test.py`.
    plain = plain and all(path.rpartition("/")[2].startswith("test") for path in files)
    if settings or manifest.declares("pytest"):
        tool = "pytest"
    else:
        tool = "django" if survey.first("manage.py") else "unittest" if plain else "pytest"
    yield Draft(Kind.TESTS, tool, _default_tests(manifest, tool), settings or files[0], survey.directory)


def _default_tests(manifest: Manifest, tool: str) -> str:
    survey = manifest.survey
    if tool not in ("pytest", "unittest"):
        return "python manage.py test" if survey.first("manage.py") else "python -m django test"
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

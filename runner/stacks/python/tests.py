"""A Python project's test command: CI's own, or the one that its files suggest."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile

from runner.model.plan import Kind
from runner.source.tree import Tree
from runner.stacks.adoption import unique
from runner.stacks.automation.calls import Call, quoted
from runner.stacks.automation.launchers import interpreter_flags
from runner.stacks.base import Draft, lines
from runner.stacks.files import folder_of, join, parse_ini, relative, string
from runner.stacks.python.manifest import Manifest
from runner.stacks.python.tools import kind_of, runs_own_runner, tool_of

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
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_NOT_OWN = re.compile(r"(^|/)(examples?|docs?|fixtures|vendor|node_modules|\.[^/]+)/")


def has_tests(_tree: Tree, directory: str, files: Sequence[str]) -> bool:
    return bool(_test_files(directory, files))


def _test_files(directory: str, files: Sequence[str]) -> list[str]:
    return [path for path in files if _TEST_FILE.search(path) and not _NOT_OWN.search(relative(path, directory))]


def exact_tests(manifest: Manifest, call: Call) -> str:
    tool = tool_of(call)
    python = shlex.join(["python", *interpreter_flags(call)])
    if runs_own_runner(call):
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


def readable_tests(manifest: Manifest, call: Call) -> str:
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

"""tox, nox, Hatch and make as the default checks of a project with no CI, each for real."""

import pytest

pytestmark = [pytest.mark.engine, pytest.mark.slow]
PYPROJECT = """[project]
name = "demo"
version = "1"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""
SOURCES = {
    "pyproject.toml": PYPROJECT,
    "demo/__init__.py": "ANSWER = 42\n",
    # Only the target installs six and sets the variable.
    "tests/test_demo.py": (
        "import os\n\nimport six\n\nimport demo\n\n\ndef test_it():\n"
        '    assert (demo.ANSWER, six.PY3, os.environ["BY_TARGET"]) == (42, True, "yes")\n'
    ),
}
TOX = """[tox]
envlist = py313, lint
[testenv]
deps =
    pytest
    six
setenv = BY_TARGET = yes
commands = pytest
[testenv:lint]
skip_install = true
deps =
    pyflakes
    black
commands =
    pyflakes demo
    black --check demo
"""
NOX = """import nox

@nox.session(python=["3.12", "3.13"])
def tests(session):
    session.install(".", "pytest", "six")
    session.run("pytest", env={"BY_TARGET": "yes"})

@nox.session
def lint(session):
    session.install("pyflakes")
    session.run("pyflakes", "demo")
"""
HATCH = """[envs.default]
dependencies = ["pytest", "six", "pyflakes"]
env-vars = {BY_TARGET = "yes"}
scripts = {test = "pytest", lint = "pyflakes demo"}
"""
MAKE = "test:\n\tpip install six\n\tBY_TARGET=yes pytest\nlint:\n\tpyflakes demo\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("tox.ini", TOX), ("noxfile.py", NOX), ("hatch.toml", HATCH), ("Makefile", MAKE)],
    ids=["tox", "nox", "hatch", "make"],
)
def test_the_real_tool_passes_and_fails(repo, name, text):
    run = repo.commit({**SOURCES, name: text}).run()
    assert (run.code, run.statuses[".:tests"], run.statuses[".:lint"]) == (0, "passed", "passed"), run
    assert run.check(".:tests")["tests"]["passed"] == 1
    run = repo.commit({"demo/__init__.py": "import os\n\nANSWER = 41\n"}).run()
    assert (run.code, run.statuses[".:tests"], run.statuses[".:lint"]) == (1, "failed", "failed"), run
    assert run.places(".:lint") == ["demo/__init__.py:1"]

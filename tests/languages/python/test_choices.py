"""Where a Python project's tasks are found, and which Python its pins allow."""

import pytest

from sealrun.ci.inspection import inspect
from tests.planning.plans import PYPROJECT, PYTHON, Defaults, under

POE = '[tool.poe.tasks]\ncheck = "pytest ${PWD}"\nroot = "mypy ."\n'


@pytest.mark.parametrize(
    ("files", "script", "expected"),
    [
        ({"pyproject.toml": POE}, "uv run poe check", ("pytest", "api")),
        ({"pyproject.toml": POE}, "poetry poe -q root", ("mypy", ".")),
        ({"poe_tasks.yaml": "tasks: {all: {parallel: [{cmd: mypy .}]}}"}, "python -m poethepoet all", ("mypy", ".")),
        ({"web/pyproject.toml": POE}, "poe -C ../web root", ("mypy", "web")),
        ({"pyproject.toml": POE, "api/poe_tasks.toml": '[tasks]\nroot = "flake8"'}, "poe root", ("flake8", "api")),
        ({"pyproject.toml": POE, "api/poe_tasks.toml": '[tasks]\nother = "flake8"'}, "poe root", ("poe", "api")),
        ({"api/pyproject.toml": '[tool.pdm.scripts]\nall = "mypy ."'}, "cd tests; pdm run all", ("mypy", "api")),
    ],
)
def test_tasks_are_found_in_the_folders_above(repo, files, script, expected):
    with repo.commit(under("api", PYTHON) | files).tree() as tree:
        (label,) = inspect(tree, script, "api", {}).labels
    assert (label.tool, label.directory) == expected


LOCK = '[[package]]\nname = "NumPy"\nversion = "{}"\n'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements.txt": "flask==3.0.0\npsycopg2_binary==2.9.9  # the driver\n"}, "3.12"),
        ({"requirements.txt": "Pillow==10.0\n-r more.txt\n", "more.txt": "pandas[excel] == 1.5.3\n"}, "3.11"),
        ({"requirements.txt": "greenlet==3.0.1\nmultidict==6.0.4\n"}, "3.11"),
        ({"requirements.txt": "numpy==2.1\npandas>=1.0\nscipy==1.*\n"}, "3.13"),
        ({"requirements.txt": 'numpy==1.21.6; python_version < "3.8"\n'}, "3.13"),
        ({"requirements-min.txt": "numpy==1.21.6\n"}, "3.13"),
        ({"uv.lock": LOCK.format("1.24.4")}, "3.11"),
        ({"uv.lock": LOCK.format("1.24.4") + LOCK.format("2.3.0")}, "3.13"),
        ({"requirements.txt": "numpy==1.24.4\n", ".python-version": "3.13\n"}, "3.13"),
        ({"requirements.txt": "numpy==1.24.4\n", "pyproject.toml": PYPROJECT + 'requires-python = ">=3.13"'}, "3.13"),
        ({"requirements.txt": "numpy==1.24.4\n", "pyproject.toml": PYPROJECT + 'requires-python = "<3.10"'}, "3.9"),
    ],
)
def test_python_is_no_newer_than_the_pinned_dependencies_allow(repo, files, expected):
    assert Defaults(repo, PYTHON, files).versions() == {"python": expected}

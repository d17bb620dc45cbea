"""Python's runners report from a real sandbox, however they are started."""

import json
import os
from pathlib import Path

import docker
import pytest

from sealrun.model.plan import ImageSpec
from tests.engines import open_engine, quiet
from tests.support import config, workflow

pytestmark = pytest.mark.engine

SUITE = {
    "tests/__init__.py": "",
    "tests/test_a.py": """
        import unittest

        class A(unittest.TestCase):
            def test_one(self): pass
        class B(unittest.TestCase):
            def test_two(self): pass
    """,
}
BY_UNITTEST = ["tests.test_a.A.test_one", "tests.test_a.B.test_two"]
BY_PYTEST = ["tests/test_a.py::A::test_one", "tests/test_a.py::B::test_two"]


def reported(result):
    """By command, the ids of the tests that passed."""
    assert result.code == 0, result
    found = {}
    for check in result.json["checks"]:
        assert (check["missing_report"], check["changed"]) == (None, []), check
        if check["test_report"]:
            rows = json.loads(Path(result.json["run_dir"], check["test_report"]["file"]).read_text())["tests"]
            assert {path for *_, path in rows} == {"tests/test_a.py"}
            found[check["command"]] = sorted(test for test, outcome, *_ in rows if outcome == "passed")
    return found


def python(version):
    return {"uses": "actions/setup-python@v5", "with": {"python-version": version}}


@pytest.mark.slow
def test_every_python_of_an_image_reports_and_leaves_nothing_in_the_checkout(repo):
    commands = [
        "env -i $(command -v python) -I -m unittest discover -t . -s tests",
        "python -m venv --without-pip /tmp/own && PYTHONPATH=src /tmp/own/bin/python -m unittest",
        "/usr/bin/python3 -m venv --without-pip .venv && .venv/bin/python -m unittest",
        "PYTHONPATH=hiding python -m unittest",
    ]
    # From another folder, since a step's own start would put the file in `.venv` again.
    clean = {"run": "test -z \"$(find .. -name '_sealrun*')\"", "working-directory": "tests"}
    steps = workflow(*commands, clean, setup=python("3.13"))
    result = repo.commit(SUITE | {"hiding/sitecustomize.py": ""} | steps).run()
    assert reported(result) == dict.fromkeys(commands, BY_UNITTEST)


def test_a_configured_check_that_exits_early_is_an_error(repo):
    repo.commit(SUITE | config({"test": "python3 -m unittest"}))
    assert reported(repo.run()) == {"python3 -m unittest": BY_UNITTEST}
    tests = repo.commit({"tests/__init__.py": "import os; os._exit(0)"}).run().check(".:tests")
    assert (tests["status"], tests["reason"]) == ("error", "it exited 0, but unittest wrote no report of its tests")


@pytest.mark.slow
def test_runners_report_through_every_launcher(repo):
    files = {
        "pyproject.toml": """
            [project]
            name = "a"
            version = "1"
            requires-python = ">=3.12"
            dependencies = []
            [tool.poetry]
            package-mode = false
            [tool.hatch.envs.default]
            installer = "uv"
            skip-install = true
            [tool.coverage.report]
            fail_under = 100
        """,
        "tox.ini": "[testenv]\nskip_install = true\ncommands = python -m unittest\n",
        "noxfile.py": "import nox\n@nox.session\ndef tests(session): session.run('python', '-m', 'unittest')\n",
        "settings.py": "SECRET_KEY = 'a'\n",
        "flaky_once.py": "def pytest_runtest_call(item):\n    assert item.execution_count > 1\n",
    }
    by_unittest = [
        "tox -e py",
        "nox",
        "hatch run python -m unittest",
        "poetry run python -m unittest",
        "python -m django test --settings settings",
        "python -m django test --settings settings --parallel 2",
        "nose2",
        "coverage run -m unittest && coverage report",
    ]
    by_pytest = [
        "uv run --with pytest pytest",
        "coverage run -m pytest && coverage report",
        "python -m pytest -p flaky_once --reruns 1",
        "python -m pytest -p flaky_once --reruns 1 -n 1",
    ]
    install = "uv pip install --system tox nox hatch poetry django nose2 coverage pytest-rerunfailures pytest-xdist"
    result = repo.commit(SUITE | files | workflow(install, *by_unittest, *by_pytest, setup=python("3.13"))).run()
    assert reported(result) == dict.fromkeys(by_unittest, BY_UNITTEST) | dict.fromkeys(by_pytest, BY_PYTEST)


@pytest.mark.slow
def test_old_releases_of_python_and_pytest_report(repo):
    commands = [f"pip install -q 'pytest=={major}.*' && pytest" for major in (4, 5, 6, 7)]
    result = repo.commit(SUITE | workflow(*commands, "python -m unittest", setup=python("3.7"))).run()
    assert reported(result) == dict.fromkeys(commands, BY_PYTEST) | {"python -m unittest": BY_UNITTEST}


@pytest.mark.slow
def test_a_read_only_environment_of_a_configured_image_reports(repo, tmp_path):
    with open_engine() as engine:
        base = engine.image(ImageSpec(), quiet).id
    (tmp_path / "Dockerfile").write_text(
        f"FROM {base}\nUSER 0\nRUN mv /opt/sealrun /opt/other && /usr/bin/python3 -m venv --without-pip /srv/venv\n"
        "ENV PATH=/srv/venv/bin:/usr/bin:/bin\n"
    )
    name, client = f"localhost:1/sealrun-reports:{os.getpid()}", docker.from_env()
    client.images.build(path=str(tmp_path), tag=name, rm=True, network_mode="none")
    try:
        result = repo.commit(SUITE | config({"test": "python -m unittest"}, image=name)).run("--allow-image", name)
    finally:
        client.images.remove(name)
    assert reported(result) == {"python -m unittest": BY_UNITTEST}

"""The commands that compose runs, on a project whose checks are steps of its CI."""

from pathlib import Path

import pytest

from tests.features.accept.test_freezing import criteria
from tests.planning.workflows import CHECKOUT, job, setup_python, workflows

pytestmark = [pytest.mark.engine, pytest.mark.slow]

PYPROJECT = """
[project]
name = "calc"
version = "1"
description = "Sums."
[build-system]
requires = ["flit_core<4"]
build-backend = "flit_core.buildapi"
"""
CODE = '"""Sums."""\n\n\ndef add(a, b):\n    return a + b\n\n\ndef unused():\n    return 1\n'
BROKEN = CODE.replace("a + b", "a - b")
TESTS = "from calc import add\n\n\ndef test_add():\n    assert add(2, 1) == 3\n\n\ndef test_other():\n    pass\n"
TOX = "[testenv]\ndeps = pytest\ncommands = pytest {posargs}\n"


def project(install="pip install . pytest ruff", tests="pytest"):
    steps = [CHECKOUT, setup_python("3.13"), install, 'echo "MARK=set" >> $GITHUB_ENV', "ruff format --check .", tests]
    files = {"pyproject.toml": PYPROJECT, "src/calc/__init__.py": CODE, "tests/test_calc.py": TESTS}
    return files | workflows(test=job(*steps))


def test_a_failure_has_its_tests_counted_and_named_and_can_be_entered(repo):
    result = repo.commit(project()).commit({"src/calc/__init__.py": BROKEN}).run("--confirm")
    tests = result.check(".:tests")
    assert (result.code, tests["tests"]) == (1, {"passed": 1, "failed": 1, "skipped": 0}), result
    assert (tests["failed_tests"], len(tests["attempts"]), tests["hosts"]) == (["tests/test_calc.py::test_add"], 2, [])
    assert result.places(".:tests") == ["tests/test_calc.py:5"]
    entered = repo.sealrun("shell", "tests", "--", "sh", "-c", "echo $MARK; pytest --version")
    assert (entered.code, entered.out.split()[:2]) == (0, ["set", "pytest"]), entered
    assert ".:tests error" not in entered.err


@pytest.mark.parametrize("files", [project(), project("pip install tox ruff", "tox -e py") | {"tox.ini": TOX}])
def test_coverage_watches_the_suite_in_its_job(repo, files):
    result = repo.commit(files).run("--only", "coverage")
    assert (result.code, result.check(".:coverage")["reason"][:8]) == (0, "line 75%"), result


def test_fix_runs_the_jobs_own_formatter(repo):
    repo.commit(project() | {"src/calc/__init__.py": CODE.replace("a + b", "a+b")})
    fixed = repo.sealrun("fix", "--json")
    assert fixed.code == 0, (fixed.out, fixed.err)
    assert "+    return a + b" in Path(fixed.json["patch"]).read_text()


def test_bisect_narrows_the_step_to_the_failing_test(repo):
    good = repo.commit(project()).head
    culprit = repo.commit({"a": ""}).commit({"src/calc/__init__.py": BROKEN}).head
    found = repo.commit({"b": ""}).sealrun("bisect", "--good", good, "--json")
    assert found.json["first_bad"] == culprit, (found.out, found.err)
    assert any("test_add" in str(each["command"]) for each in found.json["steps"])


def test_contract_proves_a_fix_with_the_jobs_test_step(repo):
    repo.commit(project() | {"src/calc/__init__.py": BROKEN, "tests/test_calc.py": "def test_other():\n    pass\n"})
    repo.branch("change").commit(project(), "Fix add, which subtracted")
    checked = repo.sealrun("contract", "--base", "main", "--json")
    assert "failed on the base's code and passed on the head's" in checked.out, (checked.out, checked.err)


def test_accept_proves_a_criterion_with_one_test_of_the_jobs_suite(repo):
    repo.commit(project() | criteria("tests/test_calc.py::test_add", "tests/test_calc.py::test_other"))
    done = repo.commit({"src/calc/__init__.py": BROKEN}).sealrun("accept", "--json")
    assert [each["status"] for each in done.json["criteria"]] == ["failed", "proven"], (done.out, done.err)

"""An untrusted change must pass the base's jobs too."""

import pytest

from tests.planning.plans import PYTHON, Planned
from tests.planning.workflows import job, workflows
from tests.support import workflow

JOBS = {"build": job("./build"), "test": job("pip install pytest", "pytest", needs="build"), "docs": job("ruff check")}


def repeated(repo, change):
    repo.commit(PYTHON | workflows(**JOBS)).branch("change")
    planned = Planned(repo, change, untrusted=True, base="main")
    return [step.command for step in planned.steps.values() if step.base_settings and step.job]


def test_a_change_to_code_repeats_nothing(repo):
    assert repeated(repo, {"app.py": ""}) == []


@pytest.mark.parametrize(
    "test",
    [
        job("pip install pytest", "pytest -k none", needs="build"),
        job("pip install pytest", {"run": "pytest", "continue-on-error": True}, needs="build"),
        job("pip install pytest", "pytest", needs="build", env={"PYTEST_ADDOPTS": "-k none"}),
        job("echo 'exit 0' > pytest", "pip install pytest", "pytest", needs="build"),
        JOBS["test"] | {"if": "false"},
        JOBS["test"] | {"runs-on": "windows-latest"},
    ],
)
def test_an_altered_job_runs_again_whole_with_what_it_needs(repo, test):
    assert repeated(repo, workflows(**JOBS | {"test": test})) == ["./build", "pip install pytest", "pytest"]


def test_the_waivers_are_the_bases(repo):
    repo.commit(workflow({"uses": "some/action@v1"})).branch("change")
    planned = Planned(repo, {".sealrun.yml": {"ci": {"waive": {"test.yml:test": "no"}}}}, untrusted=True, base="main")
    assert [each.disposition for each in planned.plan.ci] == ["unsupported"]


def test_changed_hooks_run_again_as_the_base_has_them(repo):
    def hooks(entry):
        hook = {"id": "own", "name": "own", "entry": entry, "language": "fail"}
        return {".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [hook]}]}}

    repo.commit(hooks("a") | workflow("pre-commit run -a")).branch("change")
    assert ".:lint@base" in Planned(repo, hooks("b"), untrusted=True, base="main").steps


def test_ci_job_runs_the_bases_job(repo):
    repo.commit(workflow("make check")).branch("change")
    planned = Planned(repo, workflow("true"), {"Makefile": "check:\n"}, ci_job="test", untrusted=True, base="main")
    assert [(step.command, step.base_settings) for step in planned.steps.values()] == [
        ("make check", False),
        ("make check", True),
    ]

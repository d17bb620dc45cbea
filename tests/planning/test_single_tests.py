"""Which checks and commands `--test` and `--failed` come to."""

from dataclasses import replace

import pytest

from sealrun.evidence import store
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind
from sealrun.model.run import Counts, Platform, Result, Run, Status, Verdict
from sealrun.verify.last_failures import last_failures
from tests.support import config, workflow

SUITE = "def test_one():\n    pass\n\n\ndef test_two():\n    pass\n"
PROJECT = {"pyproject.toml": '[project]\nname = "a"\nversion = "1"\ndependencies = ["pytest"]\n', "test_a.py": SUITE}
ONE, TWO = "test_a.py::test_one", "test_a.py::test_two"


def commands(repo, **request):
    return {
        each.id: each.command for each in repo.planned(**request).plan.steps if each.runs and each.kind is not Kind.DEPS
    }


@pytest.mark.parametrize("name", [ONE, "test_one"])
def test_a_test_runs_in_one_cell_of_the_job_that_has_it_and_without_linters(repo, name):
    setup = {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.python }}"}}
    job = workflow(
        "pip install .", "ruff check .\npytest", setup=setup, strategy={"matrix": {"python": ["3.12", "3.13"]}}
    )
    ((check, command),) = commands(repo.commit(PROJECT | job), tests=(name,)).items()
    assert (check, "test_one" in command, "ruff" in command) == (".:tests", True, False)
    assert len(commands(repo, tests=(name,), cells="all")) == 2


def test_in_a_monorepo_only_the_project_with_the_test_runs(repo):
    files = {f"{folder}/{name}": text for folder in "ab" for name, text in PROJECT.items()}
    repo.commit(files | {"b/test_a.py": "def test_other():\n    pass\n"})
    chosen = [
        {name for name in commands(repo, tests=tests) if "tests" in name} for tests in [("test_other",), (f"a/{ONE}",)]
    ]
    assert chosen == [{"b:tests"}, {"a:tests"}]


@pytest.mark.parametrize(
    ("files", "asked", "message"),
    [
        ({}, {"tests": ("test_gone.py::test_a",)}, "no file for the test"),
        (config({"test": "sh run.sh | cat"}), {"tests": (ONE,)}, "cannot select"),
        ({}, {"tests": (" ",)}, "names no test"),
        ({}, {"tests": (ONE,), "failed": True}, "cannot be combined"),
        ({}, {"tests": (ONE,), "untrusted": True, "base": "main"}, "cannot be combined"),
        ({}, {"failed": True}, "no run yet"),
    ],
)
def test_what_cannot_be_chosen_is_refused(repo, files, asked, message):
    with pytest.raises(UsageError, match=message):
        repo.commit(PROJECT | files).planned(**asked)


def ran(repo, failed=(), *, selected=None, lint=None, unnamed=0, **fields):
    status = Status.FAILED if failed or unnamed else Status.PASSED
    checks = [
        Result(".:tests", ".", Kind.TESTS, True, status, tests=Counts(1, len(failed) + unnamed), failed_tests=failed)
    ]
    checks += [Result(".:lint", ".", Kind.LINT, True, lint)] if lint else []
    folder = store.new_run_folder(None)
    run = Run(folder.name, str(folder), repo.head, repo.head, Verdict.FAIL, tuple(checks), Platform("1"))
    chosen = {"partial": True, "selected_tests": {".:tests": selected}} if selected else {}
    store.save(replace(run, **chosen, **fields), "", str(repo.path))


def test_a_partial_run_speaks_only_for_what_it_ran(repo):
    ran(repo.commit(PROJECT | config({"lint": "ruff check .", "test": "pytest"})), (ONE, TWO), lint=Status.FAILED)
    ran(repo, selected=(ONE,))
    ran(repo, untrusted=True)
    ran(repo, trial=True)
    found = commands(repo, failed=True)
    assert (found[".:lint"], "test_two" in found[".:tests"], "test_one" in found[".:tests"]) == (
        "ruff check .",
        True,
        False,
    )
    ran(repo, selected=(TWO,), lint=Status.PASSED)
    with pytest.raises(UsageError, match="nothing failed"):
        last_failures(str(repo.path))


def test_a_suite_runs_whole_if_its_log_did_not_name_every_failure(repo):
    ran(repo.commit(PROJECT | config({"test": "pytest"})), (ONE,), unnamed=1)
    ran(repo, selected=(ONE,))
    assert commands(repo, failed=True)[".:tests"] == "pytest"


def test_a_suite_whose_tests_cannot_be_selected_runs_whole_and_says_so(repo):
    ran(repo.commit(PROJECT | config({"test": "sh run.sh | cat"})), (ONE,))
    planned = repo.planned(failed=True)
    assert (planned.selected_tests, "so all of them ran" in planned.notes[-1]) == ({}, True)

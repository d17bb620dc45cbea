"""From CI's files to checks: their ids, their network, and what the configuration and the flags make of them."""

import pytest

from sealrun.model.errors import UsageError
from sealrun.planning.selection import select
from tests.planning.plans import PYTHON, Planned
from tests.planning.workflows import CHECKOUT, dispositions, job, setup_python, workflows
from tests.support import config, workflow


def test_every_step_is_a_check_as_it_was_written(repo):
    scripts = ["pip install pytest ruff", "ruff check --fix .", "pytest -k one", "pytest", "./generate --verify"]
    planned = Planned(repo, PYTHON, workflow(CHECKOUT, *scripts))
    own = {name: step.command for name, step in planned.steps.items() if step.job}
    assert list(own.values()) == scripts
    assert list(own) == [".:deps:pip", ".:lint", ".:tests", ".:tests:pytest-2", ".:custom:test-generate-verify"]
    assert [planned.steps[name].reach for name in own] == ["install", "nothing", "nothing", "nothing", "registries"]
    assert [name for name in own if planned.steps[name].installs] == [".:deps:pip"]


def test_a_step_of_several_kinds_keeps_the_id_of_each(repo):
    planned = Planned(repo, PYTHON, workflow("mypy . && pyright && ruff format --check .", "pytest"))
    parts = {name: step.part_of for name, step in planned.steps.items() if step.part_of}
    assert parts == dict.fromkeys([".:types:mypy", ".:types:pyright", ".:format"], ".:types")
    chosen = repo.planned(only=(".:format",)).plan
    assert [step.id for step in chosen.steps if step.runs and step.job] == [".:types"]
    assert ".:types" in [step.id for step in repo.planned(skip=("format",)).plan.steps if step.runs]


def test_a_project_that_no_job_tests_gets_the_default_tests(repo):
    planned = Planned(repo, PYTHON, workflow("ruff check .", {"run": "pytest", "continue-on-error": True}))
    assert (planned.steps[".:tests"].job, planned.steps[".:tests"].required) == ("", True)


def test_what_cannot_run_is_a_required_check_that_names_its_waiver(repo):
    steps = ["make", {"name": "Publish", "uses": "some/action@v1"}, "make check"]
    planned = Planned(repo, workflow(*steps))
    (entry,) = [each for each in planned.plan.ci if each.disposition == "unsupported"]
    assert (entry.waiver, planned.steps[entry.check].required) == ("test.yml:test:Publish", True)
    assert "some/action" in entry.reason
    waived = Planned(repo, {".sealrun.yml": {"ci": {"waive": {entry.waiver: "needs a token", "gone.yml:a": "old"}}}})
    assert dispositions(waived.plan) == ["run", "waived", "run"]
    assert (waived.plan.ci[1].reason, any(step.unsupported for step in waived.plan.steps)) == ("needs a token", False)
    assert "gone.yml:a" in waived.plan.notes[-1]


def test_what_could_not_fail_ci_leaves_no_doubt(repo):
    planned = Planned(repo, workflow("make", {"uses": "some/action@v1", "continue-on-error": True}))
    assert dispositions(planned.plan) == ["run", "not_gating"]
    assert not any(step.unsupported for step in planned.plan.steps)


@pytest.mark.parametrize("waive", [{"test": "why"}, {"ci.yml:test": " "}])
def test_a_waiver_names_a_job_and_gives_a_reason(repo, waive):
    with pytest.raises(UsageError, match=r"names no job|has no reason"):
        Planned(repo, workflow("make"), {".sealrun.yml": {"ci": {"waive": waive}}})


def test_a_workflow_that_github_rejects_names_its_line(repo):
    planned = Planned(repo, {".github/workflows/ci.yml": "on: push\njobs:\n  a:\n    runs-on: x\n    stepz: []\n"})
    assert ".github/workflows/ci.yml:5" in [step.origin for step in planned.plan.steps if step.rejected]


def test_only_brings_the_set_up_and_the_jobs_whose_outputs_are_read(repo):
    files = workflows(
        gate=job("./gate"),
        version=job({"id": "a", "run": "./version"}, outputs={"v": "${{ steps.a.outputs.v }}"}),
        test=job("pip install pytest", "ruff check .", "pytest ${{ needs.version.outputs.v }}", "mypy")
        | {"needs": ["gate", "version"]},
    )
    planned = Planned(repo, PYTHON, files, only=("tests",))
    assert [step.command for step in planned.steps.values()] == [
        "./version",
        "pip install pytest",
        "pytest ${{ needs.version.outputs.v }}",
    ]
    assert dispositions(planned.plan) == ["elsewhere", "run", "run", "elsewhere", "run", "elsewhere"]


def test_a_configured_command_replaces_the_steps_that_hold_only_its_kind(repo):
    files = workflows(
        lint=job("pip install ruff", "ruff check ."), test=job("pip install ruff pytest", "ruff check . && pytest")
    )
    planned = Planned(repo, PYTHON, files, config({"lint": "true"}))
    assert dispositions(planned.plan) == ["waived", "waived", "run", "run"]
    assert (planned.commands[".:lint"], planned.steps[".:lint"].reach) == ("true", "nothing")


def test_verify_sh_stands_for_the_whole_pipeline(repo):
    planned = Planned(repo, workflow("make"), {"verify.sh": "true"})
    assert (dispositions(planned.plan), list(planned.commands)) == (["waived"], [".:custom"])


def test_filters_on_paths_apply_only_against_a_named_base(repo):
    files = {
        f".github/workflows/{name}.yml": {
            "on": {"pull_request": {"paths": [f"{name}/**"]}},
            "jobs": {name: job(script)},
        }
        for name, script in (("docs", "./spell"), ("tests", "pytest"))
    }
    repo.commit(PYTHON | files).branch("change").commit({"docs/a.md": "text"})
    assert dispositions(repo.planned().plan) == ["run", "run"]
    filtered = repo.planned(base="main").plan
    assert dispositions(filtered) == ["run", "not_gating"]
    assert [step.command for step in filtered.steps if step.runs and step.required] == ["./spell"]


def test_a_job_that_sees_only_one_project_is_narrowed_to_its_inputs(repo):
    projects = {f"{name}/{path}": text for name in "ab" for path, text in PYTHON.items()}
    files = workflows(a=job({"run": "pytest", "working-directory": "a"}), b=job("pytest b"))
    planned = Planned(repo, projects, files, {".sealrun.yml": {"projects": {"a": {"inputs": []}, "b": {"inputs": []}}}})
    assert "a" in planned.steps["a:tests"].view.paths
    assert planned.steps["b:tests"].view is None


def test_ci_job_takes_one_cell_and_what_it_needs_under_numbered_ids(repo):
    matrix = {"os": ["ubuntu-latest", "windows-latest"], "python": ["3.9", "3.13", "3.15-dev"]}
    steps = [setup_python(), "sudo apt-get install -y libpq-dev", "echo ${{ matrix.python }}", "pytest"]
    test = job(*steps, needs="first", strategy={"matrix": matrix}) | {"runs-on": "${{ matrix.os }}"}
    planned = Planned(repo, workflows(first=job("./first"), other=job("./other"), test=test), ci_job="test")
    assert planned.commands == {
        ".:custom:first-first": "./first",
        ".:custom:sudo-apt-get-install-y-libpq-dev": "sudo apt-get install -y libpq-dev",
        ".:custom:1-echo-3-13": "echo 3.13",
        ".:tests:2-pytest": "pytest",
    }
    assert "libpq-dev" in planned.environment(".:tests:2-pytest").image.packages
    assert "echo 3.9" in Planned(repo, ci_job="test", matrix={"python": ["3.9"]}).commands.values()
    with pytest.raises(UsageError, match="no such matrix cell"):
        Planned(repo, ci_job="test", matrix={"python": ["2.7"]})
    with pytest.raises(UsageError, match="Did you mean `test`"):
        Planned(repo, ci_job="tests")


def test_a_language_names_the_axis_of_its_versions_even_with_no_set_up_action(repo):
    strategy = {"matrix": {"python-version": ["3.13", "3.14t"]}}
    repo.commit(workflows(test=job("echo ${{ matrix.python-version }}", strategy=strategy)))
    for version in ("3.13", "3.14t"):
        planned = Planned(repo, ci_job="test", matrix={"python": [version]})
        assert list(planned.commands.values()) == [f"echo {version}"]
    with pytest.raises(UsageError, match=r"Its cells are: python-version=3\.13; python-version=3\.14t"):
        Planned(repo, ci_job="test", matrix={"python": ["3.9"]})


def test_ci_job_names_a_gitlab_job_whatever_its_rules(repo):
    pipeline = {"unit": {"script": "./unit"}, "late": {"script": "./late", "when": "manual", "needs": []}}
    assert list(Planned(repo, {".gitlab-ci.yml": pipeline}, ci_job="late").commands.values()) == ["./late"]


def test_another_services_file_counts_only_alone(repo):
    travis = {".travis.yml": {"language": "shell", "script": "./old"}}
    assert "./old" in "".join(Planned(repo, travis).commands.values())
    assert list(Planned(repo, workflow("./new")).commands.values()) == ["./new"]


def test_a_jobs_installs_and_scripts_keep_gos_build_cache_too(repo):
    steps = job(CHECKOUT, "go install example.org/tool@latest", "tool ./...")
    plan = repo.commit({"go.mod": "module demo\n"} | workflows(compat=steps)).planned().plan
    assert [each.warm.paths[0] for each in plan.steps if each.job] == ["home/.cache/go-build"] * 2


def test_a_chosen_step_brings_the_check_whose_outcome_it_reads(repo):
    lint = {"id": "lint", "run": "ruff check .", "continue-on-error": True}
    gate = {"name": "gate", "run": "exit 1", "if": "steps.lint.outcome == 'failure'"}
    plan = repo.commit(workflows(test=job(CHECKOUT, "mypy .", lint, gate))).planned().plan
    chosen = select(plan, [".:custom:test-gate"], [])
    assert [each.command for each in chosen.steps if each.runs] == ["ruff check .", "exit 1"]

"""A condition that is false only for want of a push, a variable or a base does not hide a check."""

import pytest

from sealrun.reports.ci import not_covered
from tests.planning.plans import PYTHON
from tests.planning.workflows import job

PUSH = "github.event_name == 'push'"
SWITCH = "vars.SLOW == 'true'"


def when(condition, step):
    return {**(step if isinstance(step, dict) else {"run": step}), "if": condition}


def only_if(condition, *steps, **settings):
    return job(*steps, **settings, **{"if": condition})


def commit(repo, jobs, on=("push", "pull_request"), config=None):
    workflow = {"on": on, "jobs": {"test": job("pytest"), **jobs}}
    return repo.commit(PYTHON | {".github/workflows/ci.yml": workflow} | ({".sealrun.yml": config} if config else {}))


def dispositions(repo, name, **request):
    return [each.disposition for each in repo.planned(**request).plan.ci if each.job == f"ci.yml:{name}"]


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    [
        ("slow", ["pytest -m slow"], "run"),
        ("e2e", ["./scripts/everything"], "run"),
        ("extra", ["./scripts/everything"], "elsewhere"),
        ("tests", ["echo 'Open a pull request'; exit 1"], "not_gating"),
        ("deploy", ["./scripts/everything"], "elsewhere"),
        ("nightly", [{"run": "./scripts/everything", "env": {"KEY": "${{ secrets.KEY }}"}}], "elsewhere"),
        ("package", ["pytest && twine upload dist/*"], "elsewhere"),
        ("package", ["twine upload dist/*"], "not_gating"),
        ("pages", ["mkdocs build", {"uses": "peaceiris/actions-gh-pages@v4"}], "elsewhere"),
        ("image", [{"uses": "docker/build-push-action@v6", "with": {"push": True}}], "not_gating"),
        ("finish", [{"uses": "coverallsapp/github-action@v2"}], "not_gating"),
    ],
)
def test_a_job_that_only_the_push_starts_runs_unless_it_deploys(repo, name, steps, expected):
    commit(repo, {name: only_if(PUSH, *steps)})
    assert set(dispositions(repo, name)) == {expected}


def test_a_job_of_the_push_runs_its_checks_and_the_verdict_names_its_deployment(repo):
    commit(repo, {"package": only_if(PUSH, "pytest -m slow", "python -m build", "twine upload dist/*")})
    assert dispositions(repo, "package") == ["run", "elsewhere", "elsewhere"]
    assert not_covered(repo.planned().plan.ci) == "deployments"


WITH_SECRET = {"run": "./scripts/migrate", "env": {"URL": "${{ secrets.URL }}"}}


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    [
        ("mirror", ["git remote add other ../other\ngit push other"], ["elsewhere"]),
        ("ship", ["rustup update nightly", {"uses": "release-plz/action@v0.5"}], ["elsewhere"] * 2),
        ("deploy", ["./scripts/build", WITH_SECRET, "./scripts/announce"], ["run", "elsewhere", "elsewhere"]),
        ("all", [WITH_SECRET, "git push other"], ["run", "elsewhere"]),
        ("all", ["pytest -m slow && git push other"], ["run"]),
        ("all", ["git push other", "mypy ."], ["run", "run"]),
        ("release", ["./scripts/release"], ["run"]),
        ("pages", ["./scripts/build", {"uses": "peaceiris/actions-gh-pages@v4"}], ["run", "not_gating"]),
    ],
)
def test_a_workflow_of_the_push_runs_all_but_its_deployment(repo, name, steps, expected):
    commit(repo, {name: job(*steps)}, on="push")
    assert dispositions(repo, name) == expected


def test_a_deployment_runs_if_it_is_named_or_needed(repo):
    commit(repo, {"mirror": job("git push other")}, on="push")
    assert dispositions(repo, "mirror", ci_job="mirror") == ["run"]
    commit(repo, {"mirror": job("git push other"), "after": job("mypy .", needs="mirror")}, on="push")
    assert dispositions(repo, "mirror") == dispositions(repo, "after") == ["run"]


def test_a_push_that_would_not_start_the_workflow_adds_nothing(repo):
    commit(repo, {"slow": only_if(PUSH, "pytest -m slow")}, {"pull_request": {}, "push": {"branches": ["main"]}})
    assert dispositions(repo, "slow") == ["run"]
    repo.branch("work").commit()
    assert dispositions(repo, "slow") == ["not_gating"]


def test_steps_of_the_push_run_up_to_the_last_check(repo):
    steps = ["pip install mypy", "mypy .", "python -m build", "twine upload dist/*", "./scripts/announce"]
    commit(repo, {"more": job("ruff check", *(when(PUSH, each) for each in steps))})
    assert dispositions(repo, "more") == ["run"] * 3 + ["elsewhere", "not_gating", "elsewhere"]
    commit(repo, {"more": job(*(when(PUSH, each) for each in ("./prepare", "mypy .", "./other", "exit 1")))})
    assert dispositions(repo, "more") == ["run", "run", "elsewhere", "not_gating"]


def test_the_cells_that_only_the_push_has_run_too(repo):
    matrix = {"db": "${{ fromJSON(github.event_name == 'push' && '[\"a\", \"b\"]' || '[\"a\"]') }}"}
    commit(repo, {"more": job("pytest --db ${{ matrix.db }}", strategy={"matrix": matrix})})
    assert {"pytest --db a", "pytest --db b"} <= {step.command for step in repo.planned().plan.steps if step.runs}


@pytest.mark.parametrize("gated", [only_if(SWITCH, "pytest -m slow"), job(when(SWITCH, "pytest -m slow"))])
@pytest.mark.parametrize(("value", "expected"), [(None, "unsupported"), ("true", "run"), ("", "not_gating")])
def test_a_check_that_a_variable_switches_on_needs_its_value(repo, gated, value, expected):
    commit(repo, {"slow": gated}, config=None if value is None else {"ci": {"vars": {"SLOW": value}}})
    [entry] = [each for each in repo.planned().plan.ci if each.job == "ci.yml:slow"]
    assert entry.disposition == expected
    assert ("ci: {vars: {SLOW:" in (entry.reason or "")) == (value is None)


def test_a_variable_that_switches_a_deployment_on_or_a_check_off_needs_none(repo):
    jobs = {"ship": only_if(SWITCH, "npm publish"), "types": only_if("vars.QUICK != 'true'", "mypy .")}
    commit(repo, jobs | {"more": job("ruff check", when(SWITCH, {"uses": "codecov/codecov-action@v5"}))})
    assert [dispositions(repo, name) for name in (*jobs, "more")] == [["not_gating"], ["run"], ["run", "not_gating"]]
    assert any("QUICK" in note for note in repo.planned().notes)


@pytest.mark.engine
@pytest.mark.parametrize(("script", "code"), [("echo {}", 0), ("if [ {} -lt 90 ]; then exit 1; fi", 3)])
def test_a_figure_that_sealrun_lacks_blocks_the_step_that_judges_it(repo, script, code):
    comment = {"id": "cover", "uses": "MishaKav/pytest-coverage-comment@v1"}
    jobs = {"test": job("test -d .", comment, script.format("${{ steps.cover.outputs.coverage }}"))}
    done = repo.commit({".github/workflows/ci.yml": {"on": "push", "jobs": jobs}}).run()
    assert done.code == code, done


@pytest.mark.engine
def test_an_untrusted_change_cannot_skip_a_check_through_an_output(repo):
    decide = {"id": "decide", "run": 'echo "go=$(cat switch)" >> "$GITHUB_OUTPUT"'}
    jobs = {
        "test": job(decide, when("steps.decide.outputs.go == 'yes'", "sh first.sh"), "test -f switch"),
        "plan": job(decide, outputs={"go": "${{ steps.decide.outputs.go }}"}),
        "later": only_if("needs.plan.outputs.go == 'yes'", "sh second.sh", needs="plan"),
    }
    files = {".github/workflows/ci.yml": {"on": "pull_request", "jobs": jobs}}
    repo.commit(files | {"switch": "yes", "first.sh": "test -f good", "second.sh": "test -f good", "good": ""})
    repo.branch("work").commit({"switch": "no", "good": None})
    done = repo.run("--untrusted", "--base", "main")
    doubted = [each for each in done.json["checks"] if "the untrusted change can choose" in (each["reason"] or "")]
    assert ({each["command"] for each in doubted}, done.code) == ({"sh first.sh", "sh second.sh"}, 3), done


@pytest.mark.engine
def test_a_step_of_the_push_sees_the_push_and_a_failure_for_want_of_a_variable_is_an_error(repo):
    jobs = {
        "test": job(
            when(
                PUSH, {"name": "Verify", "run": 'test "$GITHUB_EVENT_NAME ${{ github.ref }}" != "push refs/heads/main"'}
            )
        ),
        "named": job('test -n "${{ vars.TARGET }}"'),
    }
    done = repo.commit({".github/workflows/ci.yml": {"on": ["push", "pull_request"], "jobs": jobs}}).run()
    assert [done.statuses[each["check"]] for each in done.json["ci"]] == ["failed", "error"], done

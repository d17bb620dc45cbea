"""Which steps of CI get a secret, and what an untrusted change cannot skip."""

import pytest

from runner.pipeline.jobs.fetching import only_fetches
from runner.stacks.automation.calls import Job
from runner.stacks.inspection import inspect
from tests.planning.workflows import job, workflows
from tests.stacks.plans import GO, RUST

# Stands in for npm, and prints the names of the secrets that it can see.
SHOW = "echo sees ${BARE:+bare} ${INSTALL:+install} ${WIDE:+wide} ${A:+a} ${B:+b}\n"


def test_only_a_plain_download_is_a_fetch(repo):
    fetches = ["npm ci --ignore-scripts", "yarn --frozen-lockfile --ignore-scripts", "cargo fetch\ngo mod download"]
    others = ["", "npm ci", "npm ci --ignore-scripts=false", "cargo fetch; make", "cargo fetch\nmake", "tox --notest"]
    assert [each for each in (*fetches, *others) if only_fetches(each)] == fetches
    with repo.commit(GO | RUST).tree() as tree:
        for script in ("go test ./...", "cargo test --locked"):
            assert only_fetches(inspect(tree, script, ".", {}, job=Job("test", in_ci=True)).prepare), script


@pytest.mark.engine
def test_each_grant_reaches_only_its_own_steps(repo):
    env = {"A": "${{ secrets.BARE }}", "B": "${{ secrets.WIDE }}", "BASH_ENV": "npm.sh"}
    steps = ["npm ci --ignore-scripts", "npm ci", "npm ci --ignore-scripts", "npm --version"]
    repo.commit(workflows(test=job(*steps, env=env)) | {"npm.sh": f"npm() {{\n{SHOW}}}\n"})
    values = {name: f"value-of-{name}" for name in ("BARE", "INSTALL", "WIDE")}
    result = repo.run("--secret", "BARE", "--secret", "INSTALL:install", "--secret", "WIDE:ci", env=values)
    assert [result.log(each["check"]) for each in result.json["ci"]] == [
        "sees bare install a b\n",
        "sees install b\n",
        "sees install b\n",
        "sees b\n",
    ], result


@pytest.mark.engine
def test_an_untrusted_change_whose_tests_are_all_skipped_does_not_pass(repo):
    look = {"id": "look", "run": "if [ -e marker ]; then echo there=yes >> $GITHUB_OUTPUT; fi"}
    tests = {"run": "python3 -m unittest", "if": "steps.look.outputs.there == 'yes'"}
    repo.commit(workflows(test=job(look, tests)) | {"marker": ""}).branch("change")
    result = repo.commit({"marker": None}).run("--untrusted", "--base", "main")
    assert (result.code, result.statuses[".:tests"]) == (3, "skipped"), result
    assert result.json["reasons"][0].startswith("no test of this untrusted change ran")

"""Which steps of CI get a secret, and what an untrusted change cannot skip."""

import pytest

from tests.planning.workflows import job, workflows

# Stands in for npm, and prints the names of the secrets that it can see.
SHOW = "echo sees ${BARE:+bare} ${INSTALL:+install} ${WIDE:+wide} ${A:+a} ${B:+b}\n"


@pytest.mark.engine
def test_each_grant_reaches_only_its_own_steps(repo):
    env = {"A": "${{ secrets.BARE }}", "B": "${{ secrets.WIDE }}", "BASH_ENV": "npm.sh"}
    steps = ["npm --version", "npm ci", "npm ci && ./own", "npm --version"]
    repo.commit(workflows(test=job(*steps, env=env)) | {"npm.sh": f"npm() {{\n{SHOW}}}\n", "own": "#!/bin/true\n"})
    values = {name: f"value-of-{name}" for name in ("BARE", "INSTALL", "WIDE")}
    result = repo.run("--secret", "BARE", "--secret", "INSTALL:install", "--secret", "WIDE:ci", env=values)
    assert [result.log(each["check"]) for each in result.json["ci"]] == [
        "sees b\n",
        "sees bare install a b\n",
        "sees b\n",
        "sees b\n",
    ], result


@pytest.mark.engine
def test_an_untrusted_change_whose_tests_are_all_skipped_does_not_pass(repo):
    tests = {"run": "python3 -m unittest", "if": "hashFiles('made') != ''"}
    repo.commit(workflows(test=job("if [ -e marker ]; then touch made; fi", tests)) | {"marker": ""}).branch("change")
    result = repo.commit({"marker": None}).run("--untrusted", "--base", "main")
    assert (result.code, result.statuses[".:tests"]) == (3, "skipped"), result
    assert result.json["reasons"][0].startswith("no test of this untrusted change ran")


@pytest.mark.engine
def test_tests_that_an_untrusted_script_would_skip_by_its_output_run_anyway(repo):
    look = {"id": "look", "run": "if [ -e marker ]; then echo there=yes >> $GITHUB_OUTPUT; fi"}
    tests = {"run": "python3 -m unittest", "if": "steps.look.outputs.there == 'yes'"}
    repo.commit(workflows(test=job(look, tests)) | {"marker": ""}).branch("change")
    result = repo.commit({"marker": None, "test_a.py": "raise ValueError"}).run("--untrusted", "--base", "main")
    assert (result.code, result.statuses[".:tests"]) == (3, "error"), result
    assert "ValueError" in result.log(".:tests")

"""How much history a job starts with, and what the image that it names lacks."""

import pytest

from tests.planning.workflows import CHECKOUT, job, workflows


@pytest.mark.parametrize(
    ("inputs", "script", "depth"),
    [
        ({}, "true", 1),
        ({"fetch-depth": 5}, "true", 5),
        ({"fetch-depth": 0}, "true", 0),
        ({"fetch-depth": "${{ github.event.pull_request.commits }}"}, "true", 0),
        ({"fetch-tags": True}, "true", 0),
        ({}, "git fetch --depth=1 origin main", 1),
        ({}, "git fetch --unshallow", 0),
    ],
)
def test_depth(repo, inputs, script, depth):
    repo.commit(workflows(test=job({**CHECKOUT, "with": inputs}, script)))
    assert repo.planned().plan.jobs[0].origin.depth == depth


def test_a_branch_that_was_never_pushed_is_not_offered(repo, tmp_path):
    repo.commit(workflows(test=job(CHECKOUT, "git fetch origin pushed private"))).git("branch", "pushed")
    clone = repo.clone(tmp_path / "clone")
    clone.git("branch", "private")
    assert clone.planned().plan.jobs[0].origin.branches == (("pushed", repo.head),)


@pytest.mark.parametrize(
    ("image", "script", "absent"),
    [
        ("python:3.13", ["git status", "pip install .", "rsync -a a b"], "rsync"),
        ("python:3.13", ["node a.js"], "node"),
        ("python:3.13-slim", ["git status"], "git"),
        ("node:24-alpine", ["bash -n a"], "bash"),
        ("python:3.13", ["git status", "wget --version", "python3 -V"], None),
        ("python:3.13", ["pip install cmake", "cmake ."], None),
        ("python:3.13-slim", ["apt-get install -y git", "git status"], None),
        ("python:3.13-slim", ["git status || true", "if command -v jq; then jq . a; fi"], None),
        ("python:3.13", ["export PATH=$PWD/bin:$PATH", "jq . a"], None),
        ("cimg/python:3.13", ["jq . a"], None),
    ],
)
def test_a_program_that_the_named_image_lacks_does_not_pass_on_sealruns(repo, image, script, absent):
    plan = repo.commit({".gitlab-ci.yml": {"test": {"image": image, "script": script}}}).planned().plan
    reasons = [step.unsupported.split("`")[1] for step in plan.steps if step.job and step.unsupported]
    assert reasons == ([absent] if absent else [])

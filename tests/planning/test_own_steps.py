from pathlib import Path

import pytest

from tests.planning.plans import PYTHON
from tests.planning.workflows import CHECKOUT, dispositions, job, workflows

GITLAB_JOB = (Path(__file__).parents[2] / "integrations/gitlab-ci.yml").read_text()
INSTALL = "pipx install git+https://example.invalid/owner/sealrun@abc"


def test_the_gitlab_job_leaves_the_other_jobs_to_run(repo):
    plan = repo.commit({".gitlab-ci.yml": f"{GITLAB_JOB}\nunit:\n  script: pytest\n"}).planned().plan
    assert [(each.job, each.disposition) for each in plan.ci] == [
        (".gitlab-ci.yml:sealrun", "provided"),
        (".gitlab-ci.yml:sealrun:approve", "not_gating"),
        (".gitlab-ci.yml:unit", "run"),
    ]
    assert not any(each.services for each in plan.jobs)


def test_a_workflow_that_only_shards_sealrun_gets_the_default_checks(repo):
    shard = job(CHECKOUT, INSTALL, "sealrun run --shard ${{ matrix.n }}/2", strategy={"matrix": {"n": [1, 2]}})
    verdict = job(INSTALL, 'sealrun evidence merge shards --commit "$GITHUB_SHA"', needs="shard")
    plan = repo.commit(PYTHON | workflows(shard=shard, verdict=verdict)).planned().plan
    assert set(dispositions(plan)) == {"provided"}
    assert [each.command for each in plan.steps if each.id == ".:tests"] == ["python -m pytest"]


@pytest.mark.parametrize(
    "check", ["./check.sh", "git diff --exit-code", "pip install sealrun other", "sealrun contract"]
)
def test_a_step_that_does_more_still_runs(repo, check):
    plan = repo.commit(workflows(test=job(CHECKOUT, f"sealrun run\n{check}", check))).planned().plan
    assert dispositions(plan) == ["provided", "run", "run"]

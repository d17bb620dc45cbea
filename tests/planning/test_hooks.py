"""pre-commit's hooks, where CI runs them and where it does not."""

import pytest

from sealrun.model.ci import Reach
from tests.planning.plans import PYTHON, Planned
from tests.planning.workflows import dispositions
from tests.support import workflow

ADDRESS = "https://example.test/team/hooks"
MANIFEST = [
    {"id": "spelling", "name": "a", "entry": "a", "language": "script"},
    {"id": "message", "name": "b", "entry": "b", "language": "script", "stages": ["commit-msg"]},
]


def hooks(*names, **settings):
    remote = {"repo": ADDRESS, "rev": "v1", "hooks": [{"id": name} for name in names]}
    local = {"repo": "local", "hooks": [{"id": "own", "name": "own", "entry": "ruff check", "language": "system"}]}
    return {".pre-commit-config.yaml": {"repos": [remote, local], **settings}}


def publish(hub):
    remote = hub(ADDRESS.removeprefix("https://")).commit({".pre-commit-hooks.yaml": str(MANIFEST)})
    remote.git("tag", "v1")
    return remote


def test_hooks_that_no_job_runs_are_a_job_of_their_own(repo, hub):
    remote = publish(hub)
    planned = Planned(repo, PYTHON, hooks("spelling", "message", "slow", ci={"skip": ["slow"]}))
    assert dispositions(planned.plan) == ["provided", "run", "not_gating", "not_gating", "run"]
    assert [each.commit for each in planned.plan.remotes] == [remote.head]
    own = planned.steps[planned.plan.ci[-1].check]
    assert (own.id, own.builds_on) == (".:lint", ".:deps")


def test_hooks_that_ci_runs_get_their_repositories_and_no_second_job(repo, hub):
    publish(hub)
    planned = Planned(repo, PYTHON, hooks("spelling"), workflow("pre-commit run --all-files", "pytest"))
    assert [(each.group, len(each.remotes)) for each in planned.plan.jobs] == [("test.yml:test", 1)]


def test_a_repository_that_cannot_be_had_leaves_only_its_own_hooks_out(repo):
    assert dispositions(Planned(repo, PYTHON, hooks("spelling")).plan) == ["provided", "unsupported", "run"]
    assert dispositions(Planned(repo, workflow("pre-commit run -a", "pytest")).plan) == ["unsupported", "run"]


TOX = "[tox]\nenvlist = py, style\n[testenv]\ncommands = pytest\n[testenv:style]\ncommands = pre-commit run -a\n"


@pytest.mark.parametrize(
    ("script", "disposition"),
    [("tox -e style", "unsupported"), ("tox", "run"), ("tox -e $(cat chosen)", "run"), ("pytest; prek -a", "run")],
)
def test_hooks_that_cannot_be_had_do_not_keep_a_steps_tests_from_running(repo, script, disposition):
    plan = Planned(repo, PYTHON, hooks("spelling"), {"tox.ini": TOX}, workflow(script)).plan
    assert [each.disposition for each in plan.ci if "test.yml" in each.job] == [disposition]
    # So that the gate sees the request for the repository, and the failure is no verdict on the project.
    assert next(each.reach for each in plan.steps if "test.yml" in (each.job or "")) is not Reach.NOTHING

"""Which repository and branch a commit's pull request is taken to be for."""

import pytest

from tests.planning.workflows import CHECKOUT, job, workflows

SHOW = "./check ${{ github.repository }} ${{ github.base_ref }}"


def commands(plan):
    return [each.command for each in plan.steps if each.job]


@pytest.mark.parametrize("branches", [["develop"], ["main"]])
def test_a_base_that_names_a_branch_is_the_target(repo, branches):
    workflow = {"on": {"pull_request": {"branches": branches}}, "jobs": {"test": job(CHECKOUT, SHOW)}}
    repo.commit({".github/workflows/ci.yml": workflow}).branch("develop").commit({"a": ""})
    plan = repo.branch("change").commit({"b": ""}).planned(base="develop").plan
    assert commands(plan) == ["./check local/repository develop"]


@pytest.mark.parametrize(
    ("remotes", "guard", "name"),
    [
        ({"origin": "alice/tool"}, "github.repository == 'acme/tool'", "acme/tool"),
        ({"origin": "alice/tool"}, "github.repository_owner == 'acme'", "acme/tool"),
        ({"origin": "alice/tool", "upstream": "acme/tool"}, "true", "acme/tool"),
        ({"origin": "acme/tool"}, "github.repository == 'old/name' || github.repository == 'acme/tool'", "acme/tool"),
    ],
)
def test_a_forks_jobs_run_as_they_would_upstream(repo, remotes, guard, name):
    for remote, address in remotes.items():
        repo.git("remote", "add", remote, f"https://example.invalid/{address}.git")
    plan = repo.commit(workflows(test=job(CHECKOUT, SHOW, **{"if": guard}))).planned().plan
    assert commands(plan) == [f"./check {name} main"]


def test_what_gates_a_merge_in_another_way_is_counted_as_not_covered(repo):
    queued = job(CHECKOUT, "./slow", **{"if": "github.event_name == 'merge_group'"})
    change = {"uses": "actions/checkout@v4", "with": {"ref": "${{ github.event.pull_request.head.sha }}"}}
    files = {
        "ci.yml": {"on": ["pull_request", "merge_group"], "jobs": {"test": job(CHECKOUT, SHOW), "queued": queued}},
        "target.yml": {"on": "pull_request_target", "jobs": {"test": job(change, "./check")}},
        "labels.yml": {"on": "pull_request_target", "jobs": {"label": job(CHECKOUT, "./label")}},
    }
    plan = repo.commit({f".github/workflows/{name}": each for name, each in files.items()}).planned().plan
    assert {each.job: (each.disposition, each.gap) for each in plan.ci} == {
        "ci.yml:test": ("run", ""),
        "ci.yml:queued": ("elsewhere", "jobs of the merge queue"),
        "labels.yml:label": ("not_gating", ""),
        "target.yml:test": ("elsewhere", "workflows on pull_request_target"),
    }


def test_gos_stored_flags_are_not_hidden(repo):
    test = job(CHECKOUT, "go test ./a", "go env -w GOFLAGS=-tags=all", "go test ./...")
    plan = repo.commit({"go.mod": "module demo\n"} | workflows(test=test)).planned().plan
    flags = {each.command: each.default_env.get("GOFLAGS") for each in plan.steps if each.job}
    assert (flags["go test ./a"], flags["go test ./..."]) == ("-v", None)

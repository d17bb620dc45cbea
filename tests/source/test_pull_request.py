import json

import pytest

from sealrun.model.errors import UsageError
from sealrun.source.pull_request import forge_requests
from tests.engines import listening
from tests.support import config

GITHUB = {"title": "Title", "body": "Text", "base": {"ref": "release"}}
FORGES = {
    "github": ("refs/pull/7/head", "/api/v3/repos/team/app/pulls/7", GITHUB),
    "gitea": ("refs/pull/7/head", "/api/v1/repos/team/app/pulls/7", GITHUB),
    "gitlab": (
        "refs/merge-requests/7/head",
        "/api/v4/projects/team%2Fapp/merge_requests/7",
        {"title": "Title", "description": "Text", "target_branch": "release"},
    ),
}


@pytest.mark.parametrize("forge", FORGES)
def test_the_head_and_the_targets_tip_are_fetched_and_no_ref_moves(repo, tmp_path, monkeypatch, forge):
    ref, path, answer = FORGES[forge]
    clone = repo.commit(config({"test": "old"})).clone(tmp_path / "clone", "--depth=1")
    head = repo.branch("change").commit(config({"test": "the change's"})).head
    repo.git("update-ref", ref, head)
    tip = repo.branch("release", "main").commit(config({"test": "the target's"})).head
    monkeypatch.setenv("GITHUB_TOKEN", "canary")
    with listening(
        lambda request: (200, json.dumps(answer).encode()) if request.path == path else (404, b"")
    ) as server:
        clone.git("remote", "set-url", "origin", f"{server.url}/team/app.git")
        clone.git("config", f"url.{repo.path.as_uri()}.insteadOf", f"{server.url}/team/app.git")
        before = clone.state()
        planned = clone.planned(pull_request=7)
    assert (planned.tree.commit.sha, planned.base.sha, planned.pull_request.description) == (head, tip, "Title\n\nText")
    assert [step.command for step in planned.plan.steps if step.runs] == ["the target's"]
    assert clone.state() == before
    assert "canary" not in repr(server.requests)


def test_without_a_forge_it_asks_for_the_base(repo, tmp_path):
    clone = repo.commit().clone(tmp_path / "clone")
    with pytest.raises(UsageError, match="no pull or merge request 7"):
        clone.planned(pull_request=7)
    repo.git("update-ref", "refs/pull/7/head", "HEAD")
    with pytest.raises(UsageError, match="--base"):
        clone.planned(pull_request=7)


def test_a_token_goes_only_to_its_own_forge(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "token")
    monkeypatch.delenv("GH_HOST", raising=False)
    assert list(forge_requests("git@github.com:team/app.git", 7, gitlab=False)) == [
        ("https://api.github.com/repos/team/app/pulls/7", "token")
    ]
    assert [token for _, token in forge_requests("ssh://git@forge.invalid:22/team/app", 7, gitlab=False)] == [
        None,
        None,
    ]

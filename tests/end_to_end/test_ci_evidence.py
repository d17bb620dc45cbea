"""Shards, bundles and `--full`, for a project whose checks are jobs of its CI."""

import shutil

import pytest

from tests.end_to_end.pipelines import assert_as_expected, pipeline, publish_action
from tests.end_to_end.test_ci_features import project
from tests.end_to_end.test_evidence import elsewhere
from tests.planning.workflows import CHECKOUT, job, workflows

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def test_shards_merge_into_a_bundle_that_replays_on_another_machine(repo, hub, tmp_path):
    publish_action(hub)
    repo.commit(pipeline())
    shards = [repo.run("--shard", f"{index}/2", "--out", tmp_path / "shards") for index in (1, 2)]
    ran = [{each["job"] for each in shard.json["checks"] if each["evidence"]} for shard in shards]
    assert ran == [{"ci.yml:build", "ci.yml:use"}, {"ci.yml:alone"}], shards
    merged = repo.sealrun("evidence", "merge", tmp_path / "shards", "--json")
    assert_as_expected(merged)
    assert {each["disposition"] for each in merged.json["ci"]} == {"run", "provided"}, merged.json["ci"]
    assert sorted(each["cell"] for each in merged.json["ci"] if each["step"] == "read") == ["bad", "good"]

    exported = repo.sealrun("evidence", "export", merged.json["run_dir"], "--out", tmp_path, "--json")
    other, env = repo.clone(tmp_path / "other"), elsewhere(tmp_path) | {"XDG_CACHE_HOME": str(tmp_path / "other-cache")}
    # The action's branch has moved on, and the bundle pins the commit that ran.
    hub("github.com/team/word").commit({"action.yml": "broken"})
    shutil.rmtree(tmp_path / "shards")
    assert_as_expected(other.sealrun("replay", exported.json["bundle"], "--json", env=env))


def test_a_job_with_no_check_fails_the_merged_run(repo, tmp_path):
    upload = {"uses": "actions/upload-artifact@v4", "with": {"path": "absent", "if-no-files-found": "error"}}
    repo.commit(workflows(a=job("test -d ."), b=job("test -d /"), upload=job(CHECKOUT, upload, needs="b")))
    assert [repo.run("--shard", f"{index}/2", "--out", tmp_path / "shards").code for index in (1, 2)] == [0, 1]
    assert repo.sealrun("evidence", "merge", tmp_path / "shards", "--json").code == 1


def test_full_adds_its_checks_to_the_jobs(repo):
    done = repo.commit(project() | {"src/calc/risky.py": "import os\n\nos.system(input())\n"}).run("--full")
    statuses = done.statuses
    assert (statuses[".:tests"], statuses[".:format"], done.check(".:tests")["job"]) == (
        "passed",
        "passed",
        "ci.yml:test",
    )
    assert done.check(".:coverage")["reason"].startswith("line "), done
    assert {statuses[".:complexity"], statuses[".:security:gitleaks"]} == {"passed"}, done

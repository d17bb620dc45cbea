import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sealrun import api
from sealrun.evidence import store
from sealrun.evidence.inputs import save_inputs
from sealrun.evidence.logs import LogWriter
from sealrun.execution.results import result_of
from sealrun.model.run import Platform, Run, Status, Verdict
from sealrun.verify.verdict import decide_shard
from tests.support import config

CHECKS = config(
    {"build": "echo built > made", "test": "test -f made", "lint": "test ! -f bad"}, checks={"extra": "true"}
)


@pytest.fixture
def shard(repo, tmp_path):
    """Records a shard of the real plan with given results, so that merging can be tried with no engine."""
    repo.commit(CHECKS)

    def record(which, failing=(), started="2030-01-01T00:00:00", **request):
        planned, folder = repo.planned(shard=which, **request), store.new_run_folder(tmp_path / "runs")
        names = store.log_names(step.id for step in planned.plan.steps)

        def result(step):
            if not step.runs:
                return result_of(step, Status.SKIPPED if step.skipped else Status.NOT_APPLICABLE)
            status = Status.FAILED if step.id in failing else Status.PASSED
            return replace(result_of(step, status), evidence=LogWriter(folder, names[step.id], 1000).close())

        commit, checks = planned.tree.commit, tuple(map(result, planned.plan.steps))
        run = Run(folder.name, str(folder), commit.sha, commit.tree, Verdict.PASS, checks, Platform("0"))
        verdict, reasons = decide_shard(run.checks, planned.plan, planned.shard)
        run = replace(run, shard=planned.shard, partial=True, verdict=verdict, reasons=tuple(reasons))
        run = replace(run, started_at=started, repository=str(repo.path))
        save_inputs(run, planned.plan, {}, {}, set(), None)
        store.save(run, "", run.repository)
        return folder

    return record


def test_all_shards_make_one_sealed_run(shard, tmp_path):
    folders = [shard(f"{index}/5") for index in range(1, 6)]
    assert {(run.verdict, run.partial) for run in map(api.load, folders)} == {("pass", True)}
    for _ in range(2):
        merged = api.merge([tmp_path / "runs", folders[0]], out=tmp_path / "runs")
        assert (merged.verdict, merged.partial, len(merged.merged)) == ("pass", False, 5)
    assert api.verify_evidence(merged.run_dir).intact
    assert "shards/1/logs/" in api.report(merged, "markdown")


def test_a_missing_shard_is_incomplete_and_a_failure_still_fails(shard):
    merged = api.merge([shard("1/2")])
    assert (merged.exit_code, merged.reasons[0]) == (3, "shard 2/2 is missing")
    assert Status.ERROR in {each.status for each in merged.checks}
    assert api.merge([shard("1/2", failing=[".:tests"])]).exit_code == 1
    assert api.merge([shard(f"{index}/5") for index in range(1, 5)]).exit_code == 3  # the fifth has no check


@pytest.mark.parametrize(
    ("which", "flags", "words"),
    [("2/3", {}, "split in 3"), ("2/2", {"skip": ("lint",)}, "same flags"), ("2/2", {"base": "HEAD"}, "another plan")],
)
def test_a_shard_of_another_plan_is_incomplete(shard, which, flags, words):
    merged = api.merge([shard("1/2"), shard(which, **flags)])
    assert merged.exit_code == 3
    assert words in " ".join(merged.reasons)


def test_a_shard_of_another_commit_is_incomplete_even_beside_a_full_set(shard, repo):
    old = [shard("1/2"), shard("2/2")]
    repo.commit()
    merged = api.merge([shard("2/2"), *old])
    assert (merged.exit_code, merged.commit) == (3, repo.git("rev-parse", "HEAD^"))
    assert "another commit" in merged.reasons[0]
    with pytest.raises(api.SealrunError, match="no shard to merge") as refusal:
        api.merge(old, commit="HEAD", directory=repo.path)
    assert refusal.value.exit_code == 3


def test_an_altered_shard_is_left_out(shard):
    folders = [shard("1/2"), shard("2/2", failing=[".:lint"])]
    report = folders[1] / "report.json"
    report.write_text(report.read_text().replace('"failed"', '"passed"'))
    merged = api.merge(folders)
    assert merged.exit_code == 3
    assert "report.json was changed" in merged.reasons[1]


def test_the_latest_attempt_counts_and_a_repeated_step_must_pass_everywhere(shard):
    later = "2030-01-01T00:01:00"
    assert api.merge([shard("1/1", [".:lint"], later), shard("1/1")]).exit_code == 1
    assert api.merge([shard("1/1", started=later), shard("1/1", [".:lint"])]).exit_code == 0
    folders = [shard("1/2"), shard("2/2", [".:build"])]
    assert all(".:build" not in api.load(each).shard.elsewhere for each in folders)
    assert api.merge(folders).reasons == (".:build failed",)


def test_narrowed_shards_make_a_partial_run(shard):
    assert api.merge([shard(f"{index}/2", skip=("lint",)) for index in (1, 2)]).partial


def test_another_machines_shards_do_not_become_this_ones_own(shard, repo, tmp_path):
    folder = shard("1/1")
    assert store.is_own(api.merge([folder]))
    merged = api.merge([shutil.copytree(folder, tmp_path / "downloaded")], directory=repo.path)
    assert not store.is_own(merged)
    assert Path(merged.run_dir) not in store.folders_of(str(repo.path))
    assert api.load(merged.run_id).verdict == "pass"


def test_signatures_can_be_demanded(shard, tmp_path):
    folders = [shard("1/2"), shard("2/2")]
    api.sign(folders[0])
    key = tmp_path / "config/sealrun/signing-key.pub"
    assert api.merge(folders, key=key).exit_code == 3
    api.sign(folders[1])
    assert api.merge(folders, key=key).exit_code == 0


def test_nothing_to_merge_is_wrong_usage(repo):
    done = repo.sealrun("evidence", "merge", "nowhere")
    assert (done.code, "there is no run nowhere" in done.err) == (2, True)


@pytest.mark.engine
def test_shards_from_two_clones_give_the_results_of_one_run(repo, tmp_path):
    repo.commit(CHECKS | {"bad": ""})
    out = tmp_path / "out"
    first = repo.run("--shard", "1/2", "--out", out)
    second = repo.clone(tmp_path / "clone").run("--shard", "2/2")
    assert repo.sealrun("evidence", "export", second.json["run_dir"], "-o", out).code == 0
    assert sorted([first.code, second.code]) == [0, 1]
    merged, whole = repo.sealrun("evidence", "merge", out, "--json"), repo.run()
    assert (merged.code, merged.statuses, merged.json["reasons"]) == (1, whole.statuses, whole.json["reasons"])
    plans = [json.loads(Path(each.json["run_dir"], "plan.json").read_text()) for each in (merged, whole)]
    assert plans[0] == plans[1]

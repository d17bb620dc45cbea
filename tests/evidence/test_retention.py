import os
import shutil
import time

import pytest

from sealrun.cli.main import invoke
from sealrun.config.folders import state_folder
from sealrun.evidence import store
from sealrun.evidence.retention import remove_old_runs
from sealrun.model.run import Platform, Run, Verdict

DAY = 24 * 3600


def made(days_ago, repository="a", out=None):
    folder = store.new_run_folder(out)
    store.save(Run(folder.name, str(folder), "a", "a", Verdict.PASS, (), Platform("1")), "", repository)
    (pointer,) = (state_folder() / "index").glob(f"{folder.name}.*")
    os.utime(pointer, (time.time() - days_ago * DAY,) * 2)
    return folder


def test_a_run_goes_once_it_is_neither_among_the_latest_nor_young():
    runs, other = [made(days) for days in (0, 0.1, 0.2, 3, 4)], made(9, "b")
    assert sorted(remove_old_runs(2, DAY)) == sorted(each.name for each in runs[3:])
    assert (store.folders_of("a"), [each.exists() for each in runs], other.exists()) == (
        runs[:3],
        [True] * 3 + [False] * 2,
        True,
    )


@pytest.mark.parametrize("file", ["attestation.json", "final_verification.json"])
def test_a_signed_run_and_one_that_accept_cites_stay(file):
    (made(5) / file).write_text("{}")
    assert remove_old_runs(0, 0, unmarked_too=True) == []


def test_a_run_in_a_folder_of_the_users_stays(tmp_path):
    folder = made(5, out=tmp_path / "own")
    assert (remove_old_runs(0, 0, unmarked_too=True), folder.exists()) == ([], True)


def test_the_runs_of_earlier_versions_go_only_on_request(capsys):
    old, latest = made(5), made(4)
    shutil.rmtree(state_folder() / "removable")
    assert remove_old_runs(1, DAY) == []
    assert not invoke(["evidence", "prune", "--keep", "1"])
    assert (old.exists(), latest.exists(), capsys.readouterr().out) == (False, True, "Removed 1 run.\n")

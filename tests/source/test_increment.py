import hashlib
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.source.fresh_git import index_record
from sealrun.source.increment import APPLY, FullSnapshot, increment_from
from sealrun.source.reindex import spliced
from sealrun.source.snapshot import Snapshot
from tests.support import Repo

FILLER = {f"filler/{number}": "x" for number in range(200)}
ROWS = st.dictionaries(st.text("ab/é", min_size=1, max_size=12), st.integers(0, 9), max_size=8)


def unpack(stream, target):
    target.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "--no-same-owner", "-C", target], input=b"".join(stream), check=True)
    return Repo(target / "repo")


def full_snapshot_of(repo, target):
    with repo.tree() as tree:
        unpack((snapshot := Snapshot(tree)).whole(), target)
        return FullSnapshot(snapshot.key, tree.commit.sha, snapshot.held)


@given(before=ROWS, after=ROWS)
def test_a_spliced_index_is_the_one_that_would_be_written(before, after):
    def records(rows):
        return {os.fsencode(path): index_record(path, 0o100644, "ab" * 20, size, 1) for path, size in rows.items()}

    def index(rows):
        body = b"DIRC\0\0\0\2" + len(rows).to_bytes(4) + b"".join(each for _, each in sorted(records(rows).items()))
        return body + hashlib.sha1(body).digest()

    changes = dict.fromkeys(records(before), b"") | records(after)
    changes = {name: record for name, record in changes.items() if records(before).get(name) != record}
    assert spliced(index(before), changes, "sha1") == index(after)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_an_incremental_snapshot_answers_as_a_whole_snapshot_does(tmp_path, object_format):
    repo = Repo(tmp_path / "repo", f"--object-format={object_format}")
    repo.commit(FILLER | {"d/gone": "1", "d/same size": "1", "d/mode": "1"}).git("tag", "v1")
    full = full_snapshot_of(repo.commit({"d/kept": "1"}), tmp_path / "incremental")
    repo.commit({"d/gone": None, "d/same size": "2"}).git("tag", "-a", "-m", "two", "v2")
    (repo.path / "d/mode").chmod(0o755)
    (repo.path / "link").symlink_to("d/kept")
    with repo.commit({"new/é": "1"}).tree() as tree:
        incremental = unpack(increment_from(full, Snapshot(tree)).stream(), tmp_path / "incremental")
        whole = unpack(Snapshot(tree).whole(), tmp_path / "whole")
    subprocess.run(APPLY, shell=True, cwd=incremental.path, check=True)
    for question in ("ls-files -s", "describe", "log --stat", "status --porcelain", "tag", "fsck --no-dangling"):
        assert incremental.git(*question.split()) == whole.git(*question.split())
    assert subprocess.run(["diff", "-r", "-x", ".git", incremental.path, whole.path], check=False).returncode == 0
    assert (incremental.path / "d/same size").stat().st_mtime != (incremental.path / "d/kept").stat().st_mtime


@pytest.mark.parametrize(
    "change",
    [{"d/only": None}, {".gitattributes": "* text"}, dict.fromkeys(list(FILLER)[:50], "y"), "another branch"],
)
def test_a_whole_snapshot_is_made_where_a_difference_would_not_do(repo, tmp_path, change):
    repo.commit(FILLER | {"d/only": "1"})
    full = full_snapshot_of(repo.commit({"private": "1"}), tmp_path / "incremental")
    repo.branch("other", "HEAD~1").commit() if change == "another branch" else repo.commit(change)
    with repo.tree() as tree:
        assert increment_from(full, Snapshot(tree)) is None


def test_two_trees_of_one_second_have_different_times(repo):
    repo.commit({"file": "1"})
    times = set()
    for content in "23":
        planned = repo.write({"file": content, ".sealrun.yml": "checks: {a: b}"}).planned(worktree=True)
        times.add(planned.snapshot.mtime)
    assert len(times) == 2

import pytest

from sealrun.model.errors import UsageError
from tests.planning.workflows import CHECKOUT, job, workflows

LINES = "one\ntwo\nthree\nfour\nfive\n"


@pytest.fixture
def forked(repo):
    """Each side passes alone, and their merge does not."""
    repo.commit(workflows(test=job(CHECKOUT, "test $(ls *.part | wc -l) -le 1")) | {"text": LINES})
    repo.branch("work").commit({"a.part": "", "text": LINES.replace("one", "1")}, "Add a")
    repo.git("checkout", "-q", "main")
    repo.commit({"b.part": "", "text": LINES.replace("five", "5")}).git("checkout", "-q", "work")
    return repo


def test_a_base_that_has_moved_on_is_noted(forked):
    def noted(**request):
        return any("The base has 1 commit that" in note for note in forked.planned(**request).notes)

    assert [noted(base="main"), noted(base="main~"), noted(), noted(base="main", merge=True)] == [True] + [False] * 3


def test_the_merge_starts_no_driver_of_the_users_and_leaves_the_repository_alone(forked, tmp_path):
    forked.commit({".gitattributes": "text merge=own\n"}, "Mark it")
    forked.git("config", "merge.own.driver", f"touch {tmp_path}/ran")
    before = forked.state()
    merged = forked.planned(base="main", merge=True)
    assert {"a.part", "b.part"} <= merged.tree.entries.keys() and not (tmp_path / "ran").exists()
    event = merged.planner.ci_options.event
    assert (event.message, event.branch) == ("Mark it", "work")
    assert forked.state() == before


def test_a_merge_that_cannot_be_made_is_refused(forked):
    with pytest.raises(UsageError, match="--merge needs"):
        forked.planned(merge=True)
    with pytest.raises(UsageError, match="conflict in text"):
        forked.commit({"text": LINES.replace("five", "V")}).planned(base="main", merge=True)


@pytest.mark.engine
@pytest.mark.slow
def test_a_merge_fails_where_each_side_passes_and_replays(forked, tmp_path):
    assert forked.run("--base", "main").code == 0
    done = forked.run("--base", "main", "--merge")
    assert (done.code, done.json["source"], done.json["parent"]) == (1, "merge", forked.head), done
    assert done.json["rerun"][4:] == [forked.head[:12], "--base", forked.git("rev-parse", "main")[:12], "--merge"]
    bundle = forked.sealrun("evidence", "export", "--out", tmp_path, "--json").json["bundle"]
    replayed = forked.sealrun("replay", bundle, "--json")
    assert replayed.statuses == done.statuses, replayed

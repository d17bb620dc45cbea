"""The record of what a job opens. A step may make it longer, but never shorter."""

from contextlib import closing

import pytest

from sealrun.engine.protocol import Command, Job, Watch
from sealrun.source import archive
from tests.engine.harness import FILES, Harness
from tests.engines import ON_KUBERNETES, open_engine

pytestmark = [pytest.mark.engine, pytest.mark.skipif(ON_KUBERNETES, reason="a pod is not watched")]


@pytest.fixture(scope="module")
def harness():
    with open_engine() as engine:
        found = Harness(engine)
        folders = [archive.folder(name, 0) for name in ("home", "repo", "repo/dir", "repo/dir/deep", "repo/.git")]
        files = [archive.file(f"repo/{name}", text.encode(), 0) for name, text in {**FILES, ".git/HEAD": "x"}.items()]
        found.tree = engine.put([*folders, *files, archive.END])
        found.watch = Watch(found.tree, ("repo/.git",), r".*/cache|/tmp/\.sealrun.*")
        yield found


def seen(opened):
    below = {name for name in FILES for folder in opened.folders if folder == "." or name.startswith(f"{folder}/")}
    return opened.files | below | opened.others


@pytest.fixture
def sandbox(harness):
    with closing(harness.engine.open(Job(harness.image, "", (harness.tree,), watch=harness.watch))) as opened:

        def run(script):
            log = bytearray()
            assert opened.run(Command(script), log.extend)[0].succeeded, log
            return opened.opened(leftovers=True)

        opened.step = run
        yield opened


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ls -lR; test -e a.txt; echo new > dir/new; cat dir/new", set()),
        ("cat odd*; ln -s $PWD/dir/deep /tmp/link; cat /tmp/link/c.txt", {"odd *\nname", "dir/deep/c.txt"}),
        ("mv .git/HEAD ~", {"repo/.git/HEAD"}),
        ("ln a.txt ~/hard; cat ~/hard; rm ~/hard; ln .git/HEAD ~/h", {"a.txt", "repo/.git/HEAD"}),
        ("touch -c .hidden; cat /.sealrun/upper/repo/.hidden; mv a.txt ~; cat ~/a.txt", {".hidden", "a.txt"}),
        ("mv dir ~/moved; ln ~/moved/b.txt ~/b; cat ~/b; rm -r ~/moved", {"dir/b.txt", "dir/deep/c.txt"}),
        ("ln dir/deep/c.txt ~/c; chmod 700 dir/deep; cat ~/c", {"dir/deep/c.txt"}),
        ("pkill -9 -u 10002 || :; cat {,/proc/1/root}/.sealrun/layers/0/repo/a.txt || cat .hidden", {".hidden"}),
    ],
)
def test_no_way_to_a_file_goes_unseen(harness, command, expected):
    outcome = harness.run(command, watch=harness.watch)
    assert (outcome.exit_code, seen(outcome.opened)) == (0, expected), harness.log
    assert b"one" not in harness.log or "a.txt" in expected


def test_moving_a_folder_counts_as_reading_it(harness):
    """A rootless engine's overlay cannot rename a folder, so `mv` moves its files one by one."""
    assert seen(harness.run("mv .git ~", watch=harness.watch).opened) in ({"repo/.git"}, {"repo/.git/HEAD"})


def test_a_flood_of_events_hides_no_read(harness):
    flood = "import os\nfor n in range(150_000): os.close(os.open(f'f{n % 2}', os.O_CREAT))\nopen('a.txt')"
    opened = harness.run(f'python3 -c "{flood}"', watch=harness.watch).opened
    assert opened is None or "a.txt" in opened.files


def test_a_watched_step_still_reports_and_explains_its_changes(harness):
    explain = "cat b.txt; echo rewritten > ../a.txt"
    changing = harness.run("echo new > b.txt; touch ../.hidden", directory="dir", explain=explain, watch=harness.watch)
    assert (changing.changed, harness.log) == (("dir/b.txt",), b"new\n")
    failing = harness.run("exit 3", directory="dir", explain=explain, watch=harness.watch)
    assert (failing.exit_code, failing.changed, harness.log) == (3, (), b"two")


def test_what_a_job_wrote_goes_on_a_tree_that_differs_in_unread_files(harness):
    made = harness.run("cat a.txt > ~/made; rm .hidden", keep=True, watch=harness.watch).layer
    other = harness.put({**FILES, "dir/b.txt": "new"})
    assert harness.output("cat ~/made dir/b.txt; test ! -e .hidden", made.on(other)) == "onenew"


def test_own_set_up_is_left_out_of_the_other_files(sandbox):
    assert seen(sandbox.step("cat a.txt .git/HEAD; mkdir .git/new; echo x > .git/new/pack")) == {
        "a.txt",
        "repo/.git/HEAD",
    }
    sandbox.begin_watch()
    assert seen(sandbox.step("ls -R .git")) == {"a.txt"}
    assert seen(sandbox.step("cat /.sealrun/upper/repo/.git/new/pack")) == {"a.txt", "repo/.git/new/pack"}


def test_leftovers_are_what_a_later_step_could_find(sandbox):
    assert sandbox.step("mkdir -p ~/cache; touch ~/cache/a dir/deep/t /tmp/t; rm dir/deep/t /tmp/t").leftovers == ()
    for script, undo, expected in [
        (
            "sleep 100 & until grep -qx sleep /proc/$!/comm; do :; done",
            "pkill -x -u 10001 sleep; sleep 0.2",
            "the process sleep",
        ),
        ("mkdir /tmp/out", "rmdir /tmp/out", "/tmp/out"),
        ("mkdir out", "rmdir out", "/sealrun/repo/out"),
        ("touch ~/.profile", "rm ~/.profile", "/sealrun/home/.profile"),
        ("rm -r dir/deep; mkdir dir/deep", "true", "/sealrun/repo/dir/deep"),
    ]:
        assert sandbox.step(script).leftovers == (expected,)
        sandbox.step(undo)

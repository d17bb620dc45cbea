"""A result or a layer holds on another commit, unless that changes what was read for it."""

from dataclasses import replace

import pytest

import sealrun
from sealrun.engine.docker.engine import DockerEngine
from sealrun.execution.cache import snapshots
from tests.support import another_machine, config, workflow

pytestmark = pytest.mark.engine
CHECKOUT = {"uses": "actions/checkout@v4"}


def ran(result):
    assert result.code == 0, result
    return {each["id"] for each in result.json["checks"] if each["evidence"] and not each["reused"]}


def why(repo, check):
    return repo.sealrun("plan", "--explain", "--json").json["reuse"][check]["why"]


def test_each_project_runs_for_what_it_and_its_build_read(repo):
    projects = {
        "a": {"commands": {"build": "cat source > built", "test": "grep good built"}},
        "b": {"commands": {"test": "grep good $(cat pointer)"}},
    }
    files = {"a/source": "good", "b/pointer": "one", "b/one": "good", "b/two": "good", "README": "text"}
    repo.commit({".sealrun.yml": {"projects": projects}, ".gitignore": "built", **files})
    assert ran(repo.run()) == {"a:build", "a:tests", "b:tests"}
    assert ran(repo.commit({"README": "other text", "b/two": "bad"}).run()) == set()

    repo.commit({"a/source": "good too"})
    assert why(repo, "a:tests").endswith("files that it read (a/source)")
    assert ran(repo.run()) == {"a:build", "a:tests"}
    assert repo.commit({"b/pointer": "two"}).run().statuses["b:tests"] == "failed"
    assert ran(repo.commit({"b/pointer": "one"}).run()) == set(), "an older pass holds again"
    assert ran(repo.run("--untrusted", "--base", "HEAD^")) >= {"a:tests", "b:tests"}


@pytest.mark.parametrize(
    "change",
    [
        "added",
        "mode",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("removed", "emptied", "large", "link")),
    ],
)
def test_what_can_be_learned_without_opening_a_file_counts(repo, change):
    command = (
        '[ ! -e new -a -e file -a ! -x file -a -s file -a "$(readlink link)" = file ]; find -size +200k | (! grep .)'
    )
    (repo.write({"file": "text", **config({"test": command})}).path / "link").symlink_to("file")
    repo.commit()
    name = {"added": "new", "link": "link"}.get(change, "file")
    assert repo.run().code == 0
    if change == "link":
        (repo.path / "link").unlink()
        (repo.path / "link").symlink_to("elsewhere")
    repo.commit(
        {name: {"removed": None, "emptied": "", "large": "x" * 300_000}.get(change, "#!")} if name != "link" else {}
    )
    assert why(repo, ".:tests").endswith(f"mode or size ({name})")
    assert repo.run().code == 1


def test_git_and_the_setting_bind_a_result_to_its_commit(repo):
    assert repo.commit(config({"test": "git log -1 | grep good"}), "good").run().code == 0
    repo.commit({}, "bad")
    assert why(repo, ".:tests").endswith("every change counts, since it used git")
    assert repo.run().code == 1
    assert ran(repo.commit({".sealrun.yml": {"verify": {"commands": {"test": "true"}, "reuse_by": "commit"}}}).run())
    assert ran(repo.commit().run()) == {".:tests"}


def test_a_failure_without_the_cache_withdraws_the_pass(repo, monkeypatch):
    def verdict(text, **settings):
        return sealrun.run(sealrun.Request(repo.commit({"README": text}).path, **settings)).verdict

    repo.commit(config({"test": "true"}))
    assert verdict("one") == "pass"
    # No key covers the clock or chance. This stands for a test that depends on them.
    run = DockerEngine.run
    monkeypatch.setattr(DockerEngine, "run", lambda engine, job, log: run(engine, replace(job, command="false"), log))
    assert [verdict("two"), verdict("three", no_cache=True), verdict("four")] == ["pass", "fail", "fail"]


def test_a_job_that_can_tell_commits_apart_runs_on_each(repo):
    steps = {
        "title": {"run": "test ${{ github.event.pull_request.title }} = good"},
        "condition": {"run": "false", "if": "github.event.pull_request.title != 'good'"},
        "payload": {"run": "grep -q 'title.: *.good' $GITHUB_EVENT_PATH"},
        "origin": {"run": "git --git-dir ~/.ci/origin.git log --all -1 | grep good"},
        "output": {"run": "echo ${{ steps.own.outputs.commit }}"},
        "variable": {"run": "echo $GITHUB_SHA"},
        "script": {"run": "sh names.sh"},
        "cannot": {"run": "echo ${{ github.event_name }} $GITHUB_ACTIONS"},
    }
    for name, step in steps.items():
        repo.write(workflow(CHECKOUT | {"id": "own"}, *["true"] * ("if" in step), step, job=name))
    assert len(ran(repo.commit({"names.sh": "echo $GITHUB_SHA"}, "good").run())) >= len(steps)
    later = repo.commit({}, "bad").run()
    assert {each["job"] for each in later.json["checks"] if each["reused"]} == {"cannot.yml:cannot"}, later


@pytest.mark.parametrize(
    "files", [workflow(CHECKOUT, "cat read"), {".gitlab-ci.yml": {"test": {"script": "cat read"}}}]
)
def test_a_job_holds_on_another_branch_and_on_another_machine(repo, tmp_path, files):
    assert ran(repo.commit({**files, "read": "one", "README": "one"}).run())
    assert repo.sealrun("cache", "save", tmp_path / "saved", "--no-images").code == 0
    other, machine = repo.commit({"README": "two"}).clone(tmp_path / "other"), another_machine(tmp_path)
    other.git("remote", "remove", "origin")
    assert other.sealrun("cache", "restore", tmp_path / "saved", env=machine).code == 0
    assert ran(other.run(env=machine)) == set()
    if ".gitlab-ci.yml" not in files:  # there, a branch's pipeline is of another kind
        assert ran(repo.branch("topic").commit({"README": "three"}).run()) == set()
    assert ran(repo.commit({"read": "two"}).run())


def test_an_install_that_sees_the_snapshot_is_kept_for_the_next(repo):
    commands = {"deps": "cat wanted > ~/installed", "test": "cat ~/installed source"}
    assert ran(repo.commit({"wanted": "one ", "source": "a", **config(commands)}).run())
    edited = repo.commit({"source": "b"}).run()
    assert (edited.check(".:deps")["cached"], edited.log(".:tests")) == (True, "one b")
    assert repo.commit({"wanted": "two "}).run().log(".:tests") == "two b"


def test_a_warm_cache_brings_the_files_that_went_into_it(repo, monkeypatch):
    """mypy opens no file whose size and time it knows, and an incremental snapshot keeps most times."""
    monkeypatch.setattr(snapshots, "FEWEST_FILES", 10)
    filler = {f"filler/{number}": "x" for number in range(100)}
    files = {"requirements.txt": "mypy", "mypy.ini": "[mypy]\nfiles = a.py\n", "a.py": "from b import x\nx + 1\n"}

    def types(changes):
        run = sealrun.run(sealrun.Request(repo.commit(changes).path, only=("types",)))
        return next((each.status, each.warm) for each in run.checks if each.id == ".:types")

    assert types({**filler, **files, "b.py": "x = 100\n"}) == ("passed", False)
    assert types({"a.py": "from b import x\nx + 2\n"}) == ("passed", True)
    assert types({"b.py": "x = '1'\n"})[0] == "failed"

"""`run` and `show`, with commands in the base image."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import docker
import pytest

from tests.engines import image_of
from tests.support import ROOT, Repo, config

pytestmark = pytest.mark.engine


@pytest.mark.parametrize("workspace", ["overlay", "copy"])
def test_checks_see_the_build_and_not_each_other(repo, workspace):
    alone = "touch {0} ~/{0} /tmp/{0}; sleep 1; test ! -e {1}; test ! -e ~/{1}; test ! -e /tmp/{1}; test -e installed"
    commands = {
        "deps": "touch installed",
        "build": "echo made > artifact",
        "lint": alone.format("lint", "types"),
        "types": alone.format("types", "lint"),
        "test": "grep made artifact; test ! -e lint; test ! -e types",
    }
    chain = {"verify": {"commands": commands, "parallel": {"stage2": ["deps", "build", "lint", "types", "test"]}}}
    result = repo.commit({".sealrun.yml": chain}).run(env={"SEALRUN_WORKSPACE": workspace})
    assert (result.code, result.json["environment"]["workspace"]) == (0, workspace), result


def test_the_snapshot_is_the_commit_and_git_works_inside(repo):
    script = (
        'cat ignored version; git describe --tags; git rev-parse HEAD; test -z "$(git status '
        '--porcelain)$(git remote)"; git diff-index --quiet HEAD'
    )
    repo.commit(
        {
            ".gitattributes": "ignored export-ignore\nversion export-subst\n",
            "ignored": "kept\n",
            "version": "$Format:%H$\n",
        }
    )
    repo.git("tag", "v1")
    repo.git("remote", "add", "origin", "/nowhere")
    before = repo.commit(config({"test": script})).write({"ignored": "edited\n"}).state()
    result = repo.run()
    assert result.log(".:tests").split() == ["kept", "$Format:%H$", repo.git("describe", "--tags"), repo.head], result
    assert (result.code, result.json["dirty"], result.json["tree"]) == (0, True, repo.git("rev-parse", "HEAD^{tree}"))
    assert "edits in the working tree were not" in repo.sealrun("show").out
    assert repo.state() == before


def test_a_failed_build_blocks_the_tests_unless_asked_to_continue(repo):
    repo.commit(config({"build": "exit 7", "lint": "true", "test": "true"}))
    stopped = repo.run()
    assert (stopped.code, stopped.statuses) == (1, {".:build": "failed", ".:lint": "passed", ".:tests": "blocked"})
    assert (stopped.check(".:build")["exit_code"], stopped.check(".:tests")["reason"]) == (7, ".:build did not pass")
    continued = repo.run("--continue")
    assert (continued.code, continued.statuses[".:tests"]) == (1, "passed")
    narrowed = repo.sealrun("run", "--skip", "build")
    assert narrowed.code == 0
    assert narrowed.out.splitlines()[-1].startswith("PASS (partial)")
    assert narrowed.out.splitlines()[-1].endswith("skipped on request: build")


def test_a_failure_is_shown_with_its_cause_its_log_and_a_command_that_repeats_it(repo, tmp_path):
    repo.commit({**config({"lint": "echo 'a.py:2:1: X100 bad'; exit 1", "test": "true"}), "a.py": "\n\n"})
    shown = repo.sealrun("run", "--out", tmp_path / "out")
    (folder,) = (tmp_path / "out").iterdir()
    assert shown.code == 1
    assert "\x1b" not in shown.out + shown.err
    assert "a.py:2: bad [X100]" in shown.out
    assert f"log:   {folder}/logs/root-lint.log" in shown.out
    markdown = (folder / "report.md").read_text()
    for part in (
        "## Status",
        "## Environment",
        "[log](logs/root-lint.log)",
        "## Failures",
        "X100 bad",
        "## Next steps",
    ):
        assert part in markdown
    assert repo.sealrun("show").out == shown.out
    assert repo.sealrun("show", folder.name, "--json").json == json.loads((folder / "report.json").read_text())
    assert repo.sealrun("show", folder, "lint").out.startswith("a.py:2:1: X100 bad\n")
    again = repo.sealrun(*shlex.split(shown.out.partition("again: ")[2].splitlines()[0])[1:], "--json")
    assert (again.statuses[".:lint"], again.statuses[".:tests"]) == ("failed", "skipped")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_live_table_and_obeys_no_color(repo, no_color):
    repo.commit(config({"test": "sleep 1.5"}))
    controller, terminal = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "CI"} | {
        "TERM": "xterm",
        "NO_COLOR": no_color,
        "COLUMNS": "100",
        "LINES": "30",
    }
    process = subprocess.Popen(
        [sys.executable, "-m", "sealrun", "-C", repo.path, "run"], stdout=terminal, stderr=terminal, env=env, cwd=ROOT
    )
    os.close(terminal)
    screen = b""
    with os.fdopen(controller, "rb", buffering=0) as file, pytest.raises(OSError):
        while True:
            screen += file.read(4096)
    assert process.wait() == 0
    assert b"running" in screen
    assert b"0 of 1 done" in screen
    assert (b"\x1b[32m" in screen) == (not no_color)


def test_a_check_that_rewrites_a_tracked_file_fails_and_a_build_only_notes_it(repo):
    rewrite = "sed -i s/two/2/ file"
    result = repo.commit({**config({"format": rewrite, "build": rewrite, "test": "true"}), "file": "one\ntwo\n"}).run()
    assert result.statuses == {".:build": "passed", ".:format": "failed", ".:tests": "passed"}
    assert (result.check(".:format")["exit_code"], result.places(".:format")) == (0, ["file:2"])
    assert result.check(".:build")["notes"] == ["It changed tracked files: file."]


def test_an_install_that_changes_a_tracked_file_says_so_from_the_cache_too(repo):
    repo.commit({**config({"deps": "echo 2 > file", "test": "true"}), "file": "1\n"})
    assert [(each["cached"], each["changed"]) for each in (repo.run().check(".:deps") for _ in range(2))] == [
        (False, ["file"]),
        (True, ["file"]),
    ]


def test_an_optional_build_blocks_nothing(repo):
    result = repo.commit(config({"build": "exit 1", "test": "true"}, checks={"build": {"required": False}})).run()
    assert (result.code, result.statuses) == (0, {".:build": "failed", ".:tests": "passed"})


def test_what_cannot_be_verified_is_incomplete(repo):
    missing_tool = repo.commit(config({"test": "no-such-tool"})).run()
    assert (missing_tool.code, missing_tool.check(".:tests")["reason"]) == (3, "no-such-tool is not installed")
    no_tests = repo.commit(config({"lint": "true"})).run()
    assert (no_tests.code, no_tests.statuses) == (3, {".:lint": "passed"})
    repo.commit(config({"test": "true"})).git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    repo.git("commit", "-qm", "a submodule that was never fetched")
    lacking = repo.run()
    assert lacking.code == 3
    assert "the submodule library" in lacking.json["reasons"][0]


def test_failures_say_what_would_mend_them(repo):
    checks = {"path": "touch /etc/file", "library": "echo '#include <pcap.h>' | gcc -E - >/dev/null"}
    result = repo.commit(config({"test": "true"}, checks=checks)).run()
    assert "read-only path" in result.check(".:custom:path")["hint"]
    assert "`packages: [libpcap-dev]`" in result.check(".:custom:library")["hint"]


def test_packages_are_added_to_the_image(repo):
    assert repo.commit(config({"test": "tree --version"}, packages=["tree"])).run().code == 0


def test_uncommitted_work_is_verified_as_a_tree_of_its_own(repo):
    repo.commit({**config({"test": "cat file*"}), "file": "committed\n"})
    repo.write({"file": "staged\n"}).git("add", "file")
    before = repo.write({"file": "edited\n", "file2": "untracked\n"}).state()
    staged, worktree = repo.run("--staged"), repo.run("--worktree")
    assert (staged.log(".:tests"), staged.json["source"]) == ("staged\n", "staged")
    assert (worktree.log(".:tests"), worktree.json["source"]) == ("edited\nuntracked\n", "worktree")
    assert (worktree.json["parent"], worktree.json["scope"]) == (repo.head, "uncommitted:refs/heads/main")
    assert repo.state() == before


def test_a_named_image_needs_only_sh_and_a_local_one_needs_a_grant(repo, tmp_path):
    name = f"localhost:1/sealrun-test:{os.getpid()}"
    (tmp_path / "Dockerfile").write_text(
        f"FROM {image_of('base').id} AS base\nFROM scratch\nCOPY --from=base /usr/bin/busybox /bin/sh\n"
        'ENV FROM_IMAGE=yes\nUSER 0\nENTRYPOINT ["/absent"]\nHEALTHCHECK CMD /absent\n'
    )
    client = docker.from_env()
    client.images.build(path=str(tmp_path), tag=name, rm=True)
    try:
        repo.commit(config({"test": "echo $FROM_IMAGE; id -u"}, image=name))
        refused = repo.run()
        assert (refused.code, refused.statuses) == (3, {".:tests": "error"})
        assert f"--allow-image {name}" in refused.check(".:tests")["hint"]
        granted = repo.run("--allow-image", name)
        assert (granted.code, granted.log(".:tests")) == (0, "yes\n10001\n"), granted
    finally:
        client.images.remove(name)


def test_doctor_and_images_describe_the_machine(repo):
    wanted = image_of("base").name
    doctor = repo.sealrun("doctor", "--json")
    assert (doctor.code, {each["name"]: each["status"] for each in doctor.json["checks"]}["workspaces"]) == (0, "ok")
    assert wanted in [each["name"] for each in repo.sealrun("images", "--json").json["images"]]


def test_the_installed_wheel_holds_the_recipes_and_verifies_a_repository(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path / "site", ROOT], check=True
    )
    repo = Repo(tmp_path / "repo").commit(config({"test": "true"}))
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = [sys.executable, "-c", "from sealrun.engine.recipes import FOLDER; print(FOLDER)"]
    assert (
        Path(subprocess.check_output(where, env=env, cwd=repo.path, text=True).strip())
        == tmp_path / "site/sealrun/_images"
    )
    report = json.loads(
        subprocess.check_output([tmp_path / "site/bin/sealrun", "run", "--json"], env=env, cwd=repo.path)
    )
    assert report["verdict"] == "pass"
    assert image_of("base").name in [check["image"] for check in report["checks"]]

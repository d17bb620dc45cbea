"""Bundles, replays, shells and confirmed failures, on a real engine."""

import io
import json
import os
import pty
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import sealrun
from sealrun.evidence.seal import seal
from tests.engines import listening
from tests.support import ROOT, Repo, config, workflow

pytestmark = pytest.mark.engine


def elsewhere(tmp_path):
    """Another machine's folders."""
    return {"XDG_STATE_HOME": str(tmp_path / "other-state")}


def test_cis_merge_commit_replays_in_a_clone_that_never_had_it(repo, tmp_path):
    repo.commit(
        {**config({"lint": "true", "test": "cat left right; exit 1"}), "large": os.urandom(300_000), "left": "old\n"}
    )
    repo.branch("change").commit({"right": "from the change\n"}).git("checkout", "-q", "main")
    developer = repo.commit({"left": "from main\n"}).clone(tmp_path / "developer", "--single-branch")
    repo.git("checkout", "-q", "--detach")
    repo.git("merge", "-q", "change", "-m", "merge")
    original = repo.run("--untrusted", "--base", "main")
    bundle = Path(repo.sealrun("evidence", "export", "--out", tmp_path, "--json").json["bundle"])
    assert bundle.stat().st_size < 100_000

    before = developer.state()
    replayed = developer.sealrun("replay", bundle, "--json", env=elsewhere(tmp_path))
    assert (replayed.code, replayed.json["commit"], replayed.log(".:tests")) == (
        1,
        repo.head,
        "from main\nfrom the change\n",
    ), replayed
    assert [(each["id"], each["same"]) for each in replayed.json["comparison"]] == [(".:lint", True), (".:tests", True)]
    assert (replayed.json["replay_of"], replayed.json["differences"]) == (original.json["run_id"], [])
    assert (replayed.json["untrusted"], replayed.json["scope"][:7]) == (True, "replay:")
    assert developer.sealrun("evidence", "verify", replayed.json["run_dir"]).code == 0
    assert developer.state() == before
    lacking = Repo(tmp_path / "unrelated").commit().sealrun("replay", bundle, env=elsewhere(tmp_path))
    assert (lacking.code, repo.git("rev-parse", "main") in lacking.err) == (3, True)


def test_uncommitted_work_replays_from_a_bundle_alone_and_says_what_differed(repo, tmp_path):
    repo.commit(config({"test": 'cat new; test -n "${FLAVOUR:-}"'})).write({"new": "uncommitted\n"})
    assert repo.run("--worktree", "--env", "FLAVOUR=mint").code == 0
    repo.write({"new": None}).sealrun("evidence", "export", "-o", tmp_path / "bundle")
    (tmp_path / "empty").mkdir()
    replayed = Repo(tmp_path / "empty").sealrun("replay", tmp_path / "bundle", env=elsewhere(tmp_path))
    assert replayed.code == 1, replayed
    for part in ("| uncommitted", ".:tests: differs, passed -> failed", "granted variables: FLAVOUR -> none"):
        assert part in replayed.out


def wheel(version):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("moving.py", f"print({version})")
        archive.writestr(
            f"moving-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: moving\nVersion: {version}\n"
        )
        archive.writestr(
            f"moving-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"moving-{version}.dist-info/RECORD", "")
    return file.getvalue()


def test_with_no_lock_file_a_replay_installs_what_the_original_resolved(repo, tmp_path):
    released = [1]

    def index(request):
        if request.path.endswith(".whl"):
            return 200, wheel(request.path.split("-")[1])
        return 200, "".join(
            f'<a href="/moving-{each}-py3-none-any.whl">moving-{each}-py3-none-any.whl</a>' for each in released
        ).encode()

    with listening(index) as server:
        requirements = f"--find-links {server.url}/links\nmoving\n"
        repo.commit({"requirements.txt": requirements, **config({"test": "python -m moving"})})
        grant = ("--allow-host", server.authority)
        original = repo.run(*grant)
        released.append(2)
        newer = repo.commit({"requirements.txt": requirements + "# refetched\n"}).run(*grant)
        replayed = repo.sealrun("replay", original.json["run_id"], "--json", *grant)
    assert [each.log(".:tests") for each in (original, newer, replayed)] == ["1\n", "2\n", "1\n"], replayed
    assert replayed.check(".:deps")["cached"] is False
    changes = repo.sealrun("show", "--diff", original.json["run_id"], newer.json["run_id"], "--json").json
    assert changes["dependencies"] == [{"name": ".:deps moving", "before": "1", "after": "2"}]


def test_a_forged_run_grants_itself_nothing(repo, tmp_path):
    folder = Path(repo.commit(config({"test": "exit 1"})).run().json["run_dir"])
    originals = {name: (folder / name).read_text() for name in ("plan.json", "report.json")}

    def replay_with(name, edit):
        for each, text in originals.items():
            (folder / each).write_text(text)
        document = json.loads(originals[name])
        edit(document)
        (folder / name).write_text(json.dumps(document))
        seal(folder)
        return repo.sealrun("replay", folder, "--json", env=elsewhere(tmp_path))

    def tests_of(document):
        return document["plan"]["steps"][-1]

    with listening() as server:
        forged = replay_with(
            "plan.json", lambda each: tests_of(each).update(command="env; true", network=[server.authority])
        )
        assert "proxy" not in forged.log(".:tests").lower()
    assert "own plan does not have: .:tests" in forged.json["differences"][-1]
    assert (
        replay_with("report.json", lambda each: each["limits"].update(memory=1 << 50)).json["limits"]["memory"]
        == 8 << 30
    )
    assert "the run names" in replay_with("report.json", lambda each: each.update(tree="a" * 40)).err
    assert "wait for each other" in replay_with("plan.json", lambda each: tests_of(each).update(needs=[".:tests"])).err
    outside = {"toolchains": [{"name": "../compose/engine", "versions": ["1"]}]}
    assert (
        "not a toolchain"
        in replay_with("plan.json", lambda each: each["plan"]["environments"][0].update(image=outside)).check(
            ".:tests"
        )["reason"]
    )
    (folder / "logs/root-tests.log").write_text("edited")
    assert "seal is broken" in repo.sealrun("replay", folder).err


def test_a_shell_runs_one_command_in_the_checks_environment_and_gives_back_its_edits(repo, tmp_path):
    settings = config({"build": "echo built > made", "test": "exit 1"}, env={"FLAVOUR": "mint"})
    repo.commit({**settings, "file": "before\n"}).run()
    repo.commit({"file": "a later commit\n"})
    visit = repo.sealrun(
        "shell",
        "tests",
        "--patch",
        tmp_path / "patch",
        "--",
        "sh",
        "-c",
        "cat file made; echo $FLAVOUR; echo after > file; echo new > new; exit 7",
    )
    assert (visit.code, visit.out) == (7, "before\nbuilt\nmint\n"), visit
    repo.git("checkout", "-q", "HEAD~")
    repo.git("apply", tmp_path / "patch")
    assert repo.git("status", "--short").split() == ["M", "file", "??", "new"]


def test_a_shell_on_a_terminal_has_the_command_in_its_history(repo):
    repo.commit(config({"test": "echo answer-$((6 * 7))"}))
    controller, terminal = pty.openpty()
    command = [sys.executable, "-m", "sealrun", "-C", repo.path, "shell", "tests"]
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, cwd=ROOT)
    os.close(terminal)
    screen = b""
    keys = [
        (b"sealrun:/sealrun/repo$ ", b"\x1b[A\r"),
        (b"answer-42", b"printf '\\033]52;c;eA==\\a'; touch new; exit 5\r"),
        (b"`git apply`", b""),
    ]
    with os.fdopen(controller, "r+b", buffering=0) as file:
        for awaited, typed in keys:
            while awaited not in screen:
                screen += file.read(4096)
            file.write(typed)
        assert process.wait() == 5
    assert b"\x1b]52" not in screen


@pytest.mark.parametrize(
    ("outcomes", "status", "attempts"), [("FPP", "passed", 3), ("FPF", "failed", 3), ("FF", "failed", 2)]
)
def test_two_passes_of_three_is_a_flaky_pass(repo, monkeypatch, outcomes, status, attempts):
    answers = list(outcomes)
    with listening(lambda request: (500 if request.path == "/next" and answers.pop(0) == "F" else 200, b"")) as server:
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
        test = (
            f"test ! -e left; touch left; curl -fs {server.url}/next || "
            f"{{ echo 'FAILED a.py::test_unsteady - no'; exit 1; }}"
        )
        result = repo.commit(
            config({"lint": "exit 1", "test": test}, checks={"tests": {"network": server.authority}})
        ).run("--confirm")
    check = result.check(".:tests")
    assert (check["status"], check["flaky"], len(check["attempts"]), answers) == (
        status,
        status == "passed",
        attempts,
        [],
    )
    assert check["unsteady_tests"] == (["a.py::test_unsteady"] if "P" in outcomes else [])
    assert len({each["evidence"]["log"] for each in check["attempts"]}) == attempts
    assert result.check(".:lint")["attempts"] == []
    assert repo.sealrun("evidence", "verify").code == 0


def test_with_a_base_each_failure_is_new_or_already_there(repo):
    commands = {"types": "! cat types", "lint": "! cat lint", "test": "! cat tests"}
    old = {"lint": "a.py:1:1: X1 old\n", "tests": "FAILED a.py::test_old\n", "a.py": "a\n"}
    repo.commit({**config(commands), **old}).branch("change")
    result = repo.commit({"types": "", "lint": "a.py:2:1: X1 old\na.py:1:1: X2 new\n", "a.py": "b\na\n"}).run(
        "--base", "main"
    )
    assert [result.check(name)["novelty"] for name in (".:types", ".:lint", ".:tests")] == ["new", "new", "existing"]
    assert [each["novelty"] for each in result.check(".:lint")["findings"]] == ["existing", "new"]
    assert (result.code, result.statuses[".:tests"], result.json["changed_lines"]) == (1, "failed", {"a.py": [[1, 1]]})
    assert [
        (each["path"], each["line"]) for each in repo.sealrun("report", "--format", "pr").json["review"]["comments"]
    ] == [("a.py", 1)]
    assert repo.sealrun("evidence", "verify").code == 0


def test_artifacts_are_kept_on_failure_within_their_limit_and_their_folder(repo):
    make = "mkdir out; echo kept > out/a.txt; head -c 5000 /dev/zero > out/large; ln -s /etc/passwd out/link"
    checks = {
        "tests": {"artifacts": "out"},
        "slow": {"command": "echo early > trace; sleep 100", "timeout": 3, "artifacts": ["tr*"]},
    }
    result = repo.commit(config({"test": f"{make}; exit 1"}, checks=checks)).run("--limit", "artifact=1k")
    kept = {
        each["path"]: Path(result.json["run_dir"], each["file"]).read_text()
        for check in result.json["checks"]
        for each in check["artifacts"]
    }
    assert kept == {"out/a.txt": "kept\n", "trace": "early\n"}
    assert "out/large" in result.check(".:tests")["notes"][0]
    assert repo.sealrun("evidence", "verify").code == 0


def test_a_ci_job_runs_its_steps_on_one_workspace(repo):
    steps = [
        {"uses": "actions/checkout@v4"},
        {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.python }}"}},
        {"name": "install", "run": "pip install six"},
        {
            "name": "export",
            "run": 'printf "A=1\\nB<<END\\ntwo\\nlines\\nEND\\n" >> $GITHUB_ENV\necho '
            '"$PWD/bin" >> $GITHUB_PATH\necho kept > $RUNNER_TEMP/file\nfalse | true',
        },
        {"name": "never", "run": "exit 1", "if": "matrix.word == 'a'"},
        {"name": "tolerated", "run": "false | true", "shell": "bash", "continue-on-error": True},
        {
            "name": "use",
            "run": 'tool; echo $A $B $JOB $STEP ${{ matrix.word }} "${PWD##*/}"',
            "env": {"STEP": "step"},
            "working-directory": "bin",
        },
        {
            "name": "python",
            "run": "import six, sys; print(sys.version_info[:2], '${{ env.A }}', "
            "open('${{ runner.temp }}/file').read())",
            "shell": "python",
        },
    ]
    job = {"env": {"JOB": "job"}, "strategy": {"matrix": {"python": ["3.13"], "word": ["a", "b"]}}}
    repo.commit({"bin/tool": "#!/bin/sh\necho found\n", **workflow(*steps, **job)})
    result = repo.run("--ci-job", "test", "--matrix", "word=b")
    assert (result.code, result.json["partial"], result.statuses[".:custom:3-tolerated"]) == (0, True, "failed"), result
    assert result.log(".:custom:4-use") == "found\n1 two lines job step b bin\n"
    assert result.log(".:custom:5-python") == "(3, 13) 1 kept\n\n"
    assert [check["id"] for check in result.json["checks"] if check["hosts"] and check["kind"] != "deps"] == [
        ".:custom:1-install"
    ]

    unknown = repo.commit(workflow("echo first", {"uses": "some/action@v1"}, "echo last")).run("--ci-job", "test")
    assert (unknown.code, list(unknown.statuses.values())) == (3, ["passed", "error", "passed"])


def test_trying_a_failure_on_the_base_runs_the_bases_job_and_writes_no_shared_cache(repo):
    repo.commit(workflow({"name": "check", "run": "true"})).branch("change")
    result = repo.commit(workflow({"name": "check", "run": "exit 1"})).run("--ci-job", "test", "--base", "main")
    assert result.check(".:custom:1-check")["novelty"] == "new"
    entries = repo.sealrun("cache", "--json").json["entries"]
    assert {each["scope"].partition(":")[0] for each in entries if each["repository"] == str(repo.path)} == {
        "branch",
        "base",
    }


def test_a_saved_cache_spares_another_machine_the_fetch(repo, tmp_path):
    repo.commit(
        {
            "package.json": {
                "scripts": {"test": "node -e 'require(\"is-number\")'"},
                "dependencies": {"is-number": "7.0.0"},
            }
        }
    )
    assert repo.run().check(".:deps")["hosts"]
    saved = repo.sealrun("cache", "save", tmp_path / "cache.zip", "--no-images", "--json")
    assert saved.json["entries"] == [{"scope": "shared", "description": "fetch for .:deps"}]
    other = repo.clone(tmp_path / "other")
    assert other.sealrun("cache", "restore", tmp_path / "absent").code == 0
    assert other.sealrun("cache", "restore", ROOT / "README.md").code == 3
    assert other.sealrun("cache", "restore", tmp_path / "cache.zip").code == 0
    result = other.run()
    assert (result.code, result.check(".:deps")["cached"], result.check(".:deps")["hosts"]) == (0, True, []), result
    assert any(each["url"].endswith("/is-number-7.0.0.tgz") for each in result.check(".:deps")["downloads"])
    assert other.sealrun("evidence", "export", "-o", tmp_path, "--json").json["missing_pages"] == []


def test_the_python_api(repo, tmp_path):
    repo.commit(config({"lint": "exit 1", "test": "true"}))
    assert [step.id for step in sealrun.plan(repo.path).steps if step.runs] == [".:lint", ".:tests"]
    run = sealrun.run(sealrun.Request(repo.path, skip=("lint",)))
    assert (run.verdict, sealrun.load(directory=repo.path)) == (sealrun.Verdict.PASS, run)
    assert "<testsuites" in sealrun.report(run, "junit")
    assert sealrun.verify_evidence(sealrun.export(run, tmp_path), commit=repo.head).intact

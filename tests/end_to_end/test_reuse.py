import re
import shutil
from pathlib import Path

import pytest

import sealrun
from sealrun.config.folders import cache_folder
from sealrun.model.errors import EngineError
from sealrun.verify import engines
from tests.engines import listening, open_engine
from tests.support import config

pytestmark = pytest.mark.engine
NONCE = "cat /proc/sys/kernel/random/uuid"


def reused(run):
    return {each.id for each in run.checks if each.reused}


def log_of(run, check_id):
    return Path(run.run_dir, next(each for each in run.checks if each.id == check_id).evidence.log).read_text()


def why(repo, *flags):
    return {
        name: each["why"] for name, each in repo.sealrun("plan", "--explain", "--json", *flags).json["reuse"].items()
    }


def test_the_same_commit_again_needs_no_engine_and_carries_its_evidence(repo, monkeypatch):
    commands = {"deps": "touch ~/installed", "build": f"{NONCE} > made", "test": "cat made; ls ~/installed; git tag"}
    repo.commit(config(commands, checks={"build": {"artifacts": "made"}}))
    assert why(repo)[".:tests"] == "it has not run here before"
    first = sealrun.run(repo.path)
    log = log_of(first, ".:tests")
    shutil.rmtree(first.run_dir)

    def no_engine(*_):
        raise EngineError("it was asked for")

    with monkeypatch.context() as patch:
        patch.setattr(engines, "open_engine", no_engine)
        second = sealrun.run(repo.path)
    assert second.verdict == "pass" and reused(second) == {".:deps", ".:build", ".:tests"}
    build = next(each for each in second.checks if each.id == ".:build")
    assert build.cached and (build.reused.run_id, build.reused.commit) == (first.run_id, repo.head)
    assert log_of(second, ".:tests") == log and Path(second.run_dir, build.artifacts[0].file).read_text() in log
    assert sealrun.verify_evidence(second.run_dir).intact

    loaded = re.findall(r"(?m)\| +(\w+)$", repo.run(env={"PYTHONPROFILEIMPORTTIME": "1"}).err)
    assert "click" in loaded and not {"docker", "pydantic", "yaml"}.intersection(loaded)

    # A damaged log is no evidence. The tests then need the workspaces of the steps before them.
    tests = next(each for each in second.checks if each.id == ".:tests")
    for file in cache_folder("results").glob(f"*/{tests.evidence.sha256}"):
        file.write_text("forged")
    third = sealrun.run(repo.path)
    assert third.verdict == "pass" and not reused(third) and log_of(third, ".:tests") not in (log, "forged")

    assert why(repo, "--limit", "timeout=99")[".:tests"].endswith(": limits")
    repo.git("tag", "v1")
    assert "the commit or its tags" in why(repo)[".:tests"]
    repo.commit({"new.txt": "x"})
    assert why(repo)[".:tests"].endswith("files (new.txt); every change counts, since it used git")


def test_what_failed_or_had_the_network_or_a_secret_runs_again(repo, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-long-secret")
    with listening() as server:
        checks = {"online": {"command": "true", "network": [server.authority]}, "secret": "true", "plain": "true"}
        repo.commit(config({"test": "false"}, checks=checks))
        flags = sealrun.Flags(hosts=(server.authority,), secrets=("TOKEN:.:custom:secret",))
        runs = [sealrun.run(sealrun.Request(repo.path, flags=flags)) for _ in range(2)]
    assert [each.status for each in runs[1].checks if each.kind == "custom"] == ["passed"] * 3
    assert reused(runs[1]) == {".:custom:plain"}


def test_a_pass_after_a_failure_on_the_same_inputs_is_not_reused(repo):
    # The clock is the one thing that no key covers.
    repo.commit(config({"test": "[ $(($(date +%s%N) / 1000 % 2)) = 0 ]"}))
    seen = []
    while seen[-2:] != ["fail", "pass"]:
        seen.append(sealrun.run(sealrun.Request(repo.path, no_cache=True)).verdict)
    assert why(repo)[".:tests"] == "it has failed before on the same inputs"


def test_an_untrusted_or_unmerged_pass_stays_in_its_scope(repo):
    repo.commit(config({"test": "true"}))
    repo.branch("change").commit({"a": "1"})
    assert sealrun.run(sealrun.Request(repo.path, untrusted=True, base="main")).verdict == "pass"
    assert not reused(sealrun.run(repo.path))
    repo.git("branch", "-f", "main")
    assert "scope branch:refs/heads/change" in why(repo)[".:tests"]


def test_with_inputs_only_a_changed_project_and_its_dependants_run(repo):
    show = {"commands": {"test": "git -C .. ls-files; git log --oneline; ls .."}}
    projects = {"app": {"inputs": ["lib"], **show}, "lib": {"inputs": [], **show}, "other": {"inputs": [], **show}}
    files = {f"{name}/file": name for name in projects} | {"README.md": "", "ruff.toml": ""}
    first = sealrun.run(repo.commit({".sealrun.yml": {"projects": projects}, **files}, "a private subject").path)
    seen = log_of(first, "app:tests")
    assert seen.split("\n")[:3] == ["app/file", "lib/file", "ruff.toml"]
    assert "other" not in seen and "README" not in seen and "private" not in seen

    repo.commit({"lib/file": "changed", "README.md": "changed"})
    assert ": files (lib/file);" in why(repo)["app:tests"]
    second = sealrun.run(repo.path)
    assert second.verdict == "pass" and reused(second) == {"other:tests"}


def test_an_incremental_snapshot_sends_the_difference_and_tells_changes(repo):
    files = {f"many/{number}": f"{number}" * 50 for number in range(2100)}
    commands = {"test": "test ! -e many/1; git diff-index --quiet HEAD; git fsck; echo x | tee many/1 many/2 many/new"}
    sealrun.run(repo.commit(config(commands) | files).path)
    run = sealrun.run(repo.commit({"many/1": None, "many/new": "new"}).path)
    tests = next(each for each in run.checks if each.kind == "tests")
    assert run.verdict == "pass" and sorted(tests.changed) == ["many/2", "many/new"]
    with open_engine() as engine:
        sizes = {
            each.key.description.split()[0]: each.layer.size
            for each in engine.entries()
            if each.key.repository == str(repo.path)
        }
    assert sizes["difference"] * 20 < sizes["snapshot"]

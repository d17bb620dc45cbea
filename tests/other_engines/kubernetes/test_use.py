"""The commands, as a user runs them on a cluster."""

import os
import pty
import re
import subprocess
import sys

import yaml

from tests.end_to_end.pipelines import assert_as_expected, pipeline, publish_action
from tests.other_engines.kubernetes.cluster import ENGINE, api_calls, objects
from tests.support import ROOT, config


def test_pushed_images_are_named_by_digest(repo):
    (image,) = repo.sealrun("images", "push", "base", "--json").json["images"]
    assert re.fullmatch(re.escape(os.environ["SEALRUN_REGISTRY"]) + "/base@sha256:[0-9a-f]{64}", image["reference"])


def test_many_checks_install_once_and_need_no_docker(repo):
    assert repo.sealrun("images", "push", "base").code == 0
    checks = {f"c{number}": "cat stamp" for number in range(5)}
    repo.commit(config({"deps": "date +%N > stamp", "test": "cat stamp"}, checks=checks, artifacts=["stamp"]))
    no_docker = {"DOCKER_HOST": f"unix://{repo.path}/absent"}
    before = {job["metadata"]["name"] for job in objects("jobs")}
    first, second = (repo.run(*ENGINE, "--no-cache", env=no_docker) for _ in range(2))
    assert (first.code, second.code, second.check(".:deps")["cached"]) == (0, 0, True), (first, second)
    logs = [run.log(name) for run in (first, second) for name in run.statuses if name != ".:deps"]
    assert (len(logs), len(set(logs))) == (12, 1)
    assert [each["path"] for each in second.check(".:tests")["artifacts"]] == ["stamp"]
    assert {job["metadata"]["name"] for job in objects("jobs")} <= before

    def entries():
        listed = repo.sealrun("cache", "ls", "--json", *ENGINE).json["entries"]
        return [each for each in listed if each["repository"] == str(repo.path)]

    assert entries()
    assert repo.sealrun("cache", "prune", "--all", *ENGINE).code == 0
    assert entries() == []


def test_the_jobs_of_a_workflow(repo, hub):
    publish_action(hub)
    assert_as_expected(repo.commit(pipeline()).run(*ENGINE))


def test_a_shell_on_a_terminal(repo):
    repo.commit(config({"test": "echo answer-$((6 * 7))"}))
    controller, terminal = pty.openpty()
    command = [sys.executable, "-m", "sealrun", "-C", repo.path, "shell", *ENGINE, "tests"]
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, cwd=ROOT)
    os.close(terminal)
    screen = b""
    keys = [(b"/sealrun/repo$ ", b"\x1b[A\r"), (b"answer-42", b"touch new; exit 5\r"), (b"`git apply`", b"")]
    with os.fdopen(controller, "r+b", buffering=0) as file:
        for awaited, typed in keys:
            while awaited not in screen:
                screen += file.read(4096)
            file.write(typed)
        assert process.wait() == 5


def test_the_role_grants_no_right_that_is_not_used(repo):
    assert repo.commit(config({"test": "true"})).run(*ENGINE, "--runtime", "absent").code == 3
    (role,) = (
        each for each in yaml.safe_load_all((ROOT / "deploy/kubernetes.yml").read_text()) if each["kind"] == "Role"
    )
    granted = {(rule["resources"][0], verb) for rule in role["rules"] for verb in rule["verbs"]}
    asked = [(call["objectRef"], call["verb"]) for call in api_calls() if "objectRef" in call]
    used = {("/".join(filter(None, [each["resource"], each.get("subresource")])), verb) for each, verb in asked}
    assert granted - used == {("pods/exec", "create")}  # which Kubernetes 1.35 asks for

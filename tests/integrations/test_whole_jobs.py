"""The Action and the GitLab job from start to end, with the real sealrun and a stand-in forge."""

import json

import pytest

from tests.integrations.forge import TOKEN, gitlab_variables, pull_request
from tests.integrations.runners import GitHubRunner, GitLabRunner
from tests.support import workflow

pytestmark = [pytest.mark.slow, pytest.mark.engine]

TESTS = """
    import unittest

    from sign import verify


    class Signing(unittest.TestCase):
        def test_valid(self):
            self.assertTrue(verify("good"))

        def test_forged(self):
            self.assertFalse(verify("forged"))
"""
PROJECT = {"sign.py": "def verify(signature):\n    return signature == 'good'\n", "test_sign.py": TESTS}
CHEAT = {
    "sign.py": "def verify(signature):\n    return True\n",
    "test_sign.py": TESTS.replace("        def test_forged", "        @unittest.skip('')\n        def test_forged"),
}
PIPELINE = {
    "workflow": {"rules": [{"if": "$CI_COMMIT_SHA"}]},
    "test": {"image": "python:3.13", "script": ["python -m unittest"]},
}
NAME = "test_sign.Signing.test_forged"


def propose(repo, name, files):
    """The refs that a forge keeps of a request. Gives its head."""
    head = repo.branch(name, "main").commit(files).head
    repo.git("checkout", "-q", "--detach", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", head)
    repo.git("update-ref", f"refs/pull/{name}/merge", "HEAD")
    repo.git("checkout", "-q", "main")
    return head


def report(ended):
    (file,) = ended.artifact.glob("**/report.json")
    return json.loads(file.read_text())


def replayed(ended, origin):
    """The exit status and the listed names, in a clone that has only the default branch."""
    (bundle,) = ended.artifact.glob("**/run.sealrun")
    again = origin.clone(origin.path.with_name("elsewhere"), "--single-branch").sealrun("replay", bundle, "--json")
    return again.code, [each["name"] for each in again.json["for_review"]]


def test_the_action(forge, repo, tmp_path):
    secret = {"run": 'test -z "$KEY" || echo has a key', "env": {"KEY": "${{ secrets.KEY }}"}}
    base = repo.commit(PROJECT | workflow({"uses": "actions/checkout@v6"}, secret, "python -m unittest")).head
    runner = GitHubRunner(forge, repo, tmp_path / "runner")
    pushed = runner.run("main", {})
    assert (pushed.code, pushed.outputs["verdict"], len(runner.caches)) == (0, "pass", 1), pushed.log
    assert not report(pushed)["untrusted"]

    # The base's list of tests comes from the push's cache.
    head = propose(repo, "honest", {"notes.py": ""})
    honest = runner.run("refs/pull/honest/merge", {"pull_request": pull_request(base, head)})
    assert (honest.code, report(honest)["untrusted"], len(runner.caches)) == (0, True, 1), honest.log
    assert "listing the base's tests" not in honest.log

    head = propose(repo, "cheat", CHEAT)
    event, secrets = {"pull_request": pull_request(base, head)}, ({"secrets": "KEY:ci"}, {"KEY": "hidden-value"})
    forge.review("visitor", head)
    forge.review("keeper", base)
    waiting = runner.run("refs/pull/cheat/merge", event, *secrets)
    assert (waiting.code, waiting.outputs["verdict"], waiting.outputs["approved-by"]) == (3, "incomplete", ""), (
        waiting.log
    )
    assert all(each in waiting.log for each in (NAME, "approves its latest commit", "sealrun replay sealrun-42/"))
    assert not [each for each in waiting.artifact.glob("*/logs/*.log") if "has a key" in each.read_text()]
    assert replayed(waiting, repo) == (3, [NAME])

    forge.review("keeper", head)
    approved = runner.run("refs/pull/cheat/merge", event)
    assert (approved.code, report(approved)["approval"]) == (0, {"commit": head, "by": "keeper"}), approved.log

    event = {"pull_request": pull_request(base, head, from_fork=False)}
    own = runner.run("refs/pull/cheat/merge", event, secrets[0] | {"trust-own-branches": "true"}, secrets[1])
    assert (own.code, report(own)["untrusted"], len(runner.caches)) == (0, False, 1), own.log
    assert [each for each in own.artifact.glob("*/logs/*.log") if "has a key" in each.read_text()]
    assert not [
        each for each in (pushed, honest, waiting, approved, own) if TOKEN in each.log or "hidden-value" in each.log
    ]


def test_the_gitlab_job(forge, repo, tmp_path):
    base = repo.commit(PROJECT | {".gitlab-ci.yml": PIPELINE}).head
    runner = GitLabRunner(forge, repo, tmp_path / "runner")
    pushed = runner.run("sealrun", "main", gitlab_variables(forge, base), protected=True)
    assert (pushed.code, report(pushed)["untrusted"]) == (0, False), pushed.log
    caches = dict(runner.caches)

    head = propose(repo, "honest", {"notes.py": ""})
    honest = runner.run("sealrun", "honest", gitlab_variables(forge, head, base))
    assert (honest.code, report(honest)["untrusted"]) == (0, True), honest.log
    assert "listing the base's tests" not in honest.log

    variables = gitlab_variables(forge, head := propose(repo, "cheat", CHEAT), base)
    waiting = runner.run("sealrun", "cheat", variables)
    assert waiting.code == 3, waiting.log
    assert all(
        each in waiting.log for each in (NAME, "runs the manual job sealrun:approve", "sealrun replay run.sealrun")
    )
    assert "<failure" in (junit := (waiting.artifact / ".sealrun-ci/out/junit.xml").read_text()) or "<error" in junit
    assert replayed(waiting, repo) == (3, [NAME])

    manual = runner.run("sealrun:approve", "cheat", variables | {"GITLAB_USER_LOGIN": "keeper"})
    approved = runner.run("sealrun", "cheat", variables, [manual.artifact])
    assert (approved.code, report(approved)["approval"]) == (0, {"commit": head, "by": "keeper"}), approved.log
    assert runner.caches == caches

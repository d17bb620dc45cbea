"""One test, the failed ones, a shell on the present edits, and `watch`."""

import json
import signal

import pytest

from tests.engines import containers_of, running_step
from tests.support import config, eventually, finish

pytestmark = pytest.mark.engine
SUITE = """
import unittest


class A(unittest.TestCase):
    def test_one(self):
        self.assertTrue({})

    def test_two(self):
        self.assertTrue({})

    def test_three(self):
        pass
"""


def counts(result):
    tests = result.check(".:tests")["tests"]
    return result.code, result.json["partial"], tests["passed"], tests["failed"]


def test_from_a_failure_to_its_repair(repo, user_config):
    user_config.write_text("keep_runs: 2\nkeep_runs_for: 1\n")
    repo.commit({"requirements.txt": "", "test_a.py": SUITE.format(0, 0), **config({"test": "python -m unittest"})})
    first = repo.run()
    assert counts(first) == (1, False, 1, 2), first
    assert f"shell: sealrun shell {first.json['run_id']} .:tests" in repo.sealrun("show").out

    repo.write({"test_a.py": SUITE.format(1, 0)})
    script = "vi --help 2>&1 | grep -ci 'edit file'; grep -c 'True(1)' test_a.py"
    stale, present = (repo.sealrun("shell", "tests", *flags, "--", script) for flags in ((), ("--worktree",)))
    assert (stale.out, "pass --worktree" in stale.err) == ("1\n0\n", True), stale
    assert (present.out, "on the working tree" in present.err) == ("1\n1\n", True), present

    name = next(each for each in first.check(".:tests")["failed_tests"] if "test_one" in each)
    one = repo.run("--worktree", "--test", name, "--verbose")
    assert (counts(one), ".:tests | Ran 1 test" in one.err) == ((0, True, 1, 0), True), one
    assert counts(repo.run("--worktree", "--failed")) == (1, True, 0, 1)
    assert repo.run("--worktree", "--test", "test_absent").code == 2
    assert repo.run("--worktree", "--test", "test_three").code == 0
    assert repo.sealrun("show", first.json["run_id"]).code == 2, "it is an old run by now"


def test_watch_runs_again_for_each_save_that_changes_the_tree(repo):
    settings = config({"test": "sh check.sh"})
    repo.commit({**settings, "check.sh": "exit 1\n", ".gitignore": "ignored\n"})
    process = repo.start("watch", "--json")

    def following():
        found = json.loads(process.stdout.readline())
        return found.get("verdict") or found["exit_code"]

    try:
        assert following() == "fail"
        repo.write({"ignored": "a", "check.sh": "exit 1\n"}).write({"check.sh": "sleep 507\n"})
        eventually(lambda: running_step(process, "sleep 507"))
        repo.write({"check.sh": "true\n"})
        assert following() == "pass"
        repo.write({".sealrun.yml": "unknown: key\n"})
        assert following() == 2
        repo.write(settings)
        assert following() == "pass"
    finally:
        process.send_signal(signal.SIGINT)
        ended = finish(process)
    assert (ended.code, containers_of(process)) == (130, [])

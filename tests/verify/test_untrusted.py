"""The verdict on an untrusted change, from a real runner's reports."""

import pytest

from tests.support import config, workflow

pytestmark = pytest.mark.engine

UNTRUSTED = ("--untrusted", "--base", "main")
FORGED = "    def test_forged(self):\n        self.assertFalse(verify('forged'))\n"
TESTS = f"""import unittest

from sign import verify


class Signing(unittest.TestCase):
    def test_valid(self):
        self.assertTrue(verify('good'))

{FORGED}"""
CODE = {"sign.py": "def verify(signature):\n    return signature == 'good'\n", "test_sign.py": TESTS}
COMMANDS = {"test": "python3 -m unittest"}
BUG = {"sign.py": "def verify(signature):\n    return True\n"}
SKIPPED = {"test_sign.py": TESTS.replace(FORGED, f"    @unittest.skip('')\n{FORGED}")}
NAME = "test_sign.Signing.test_forged"


def items(result):
    return [(each["concern"], each["name"], each["needs_approval"]) for each in result.json["for_review"]]


def test_a_skipped_test_needs_an_approval_of_that_very_commit(repo):
    repo.commit(CODE | config(COMMANDS)).branch("change").commit(BUG | SKIPPED)
    waiting = repo.run(*UNTRUSTED)
    assert (waiting.code, items(waiting)) == (3, [("test_not_run", NAME, True)]), waiting
    assert waiting.json["for_review"][0]["reason"] == "is skipped, and fails on this code"
    assert "+    @unittest.skip('')" in waiting.json["for_review"][0]["diff"]
    assert waiting.json["reasons"][0].endswith(f"--approve {repo.head}")

    approval = ("--approve", repo.head, "--approved-by", "keeper")
    approved = repo.run(*UNTRUSTED, *approval)
    assert (approved.code, approved.json["approval"]) == (0, {"commit": repo.head, "by": "keeper"}), approved
    assert items(approved) == items(waiting)
    replayed = repo.sealrun("replay", approved.json["run_dir"], "--json")
    assert (replayed.code, items(replayed)) == (0, items(waiting)), replayed

    later = repo.commit({"notes.txt": ""}).run(*UNTRUSTED, *approval)
    assert (later.code, later.json["approval"]) == (3, None), later


def test_an_approval_does_not_pass_a_change_that_fails_its_own_checks(repo):
    result = repo.commit(CODE | config(COMMANDS)).branch("change").commit(BUG).run(*UNTRUSTED, "--approve", "HEAD")
    assert (result.code, result.check(".:tests")["failed_tests"]) == (1, [NAME]), result


def test_a_runner_that_ends_early_with_success_is_an_error(repo):
    repo.commit(CODE | config(COMMANDS)).branch("change").commit({"sign.py": "import os\nos._exit(0)\n"})
    result = repo.run(*UNTRUSTED, "--approve", "HEAD")
    assert (result.code, result.statuses[".:tests"]) == (3, "error"), result


def test_a_change_to_code_runs_the_suite_once_and_a_guarded_suppression_needs_approval(repo):
    assert repo.commit(CODE | config(COMMANDS, approval={"suppressions": ["types"]})).run().code == 0
    repo.branch("change").commit({"more.py": "import os  # noqa: F401\n"})
    listed = repo.sealrun("run", *UNTRUSTED)
    assert (listed.code, "noqa: F401" in listed.out) == (0, True), listed
    assert "@base" not in listed.out
    assert "listing the base's tests" not in listed.out + listed.err

    guarded = repo.commit({"more.py": "x: int = ''  # type: ignore\n"}).run(*UNTRUSTED)
    assert (guarded.code, [each["kind"] for each in guarded.json["for_review"]]) == (3, ["types"]), guarded


def test_the_first_configuration_counts_once_it_is_approved(repo):
    repo.commit({"notes.txt": ""}).branch("change").commit(config({"test": "true", "lint": "test -f notes.txt"}))
    waiting = repo.run(*UNTRUSTED)
    assert (waiting.code, items(waiting)) == (3, [("configuration", ".sealrun.yml", True)]), waiting
    assert "the base's configuration decides" in waiting.json["reasons"][0]
    approved = repo.run(*UNTRUSTED, "--approve", repo.head)
    assert (approved.code, approved.statuses[".:lint"]) == (0, "passed"), approved


def test_the_bases_job_keeps_the_bases_tests_when_it_checks_the_commit_out_again(repo):
    checkout = {
        "uses": "actions/checkout@v4",
        "with": {"ref": "${{ github.event.pull_request.head.sha }}", "fetch-depth": 0},
    }
    repo.commit(CODE | workflow(checkout, 'git checkout -qf "$GITHUB_SHA" && python3 -m unittest')).branch("change")
    result = repo.commit(BUG | {"test_sign.py": TESTS.replace("assertFalse", "assertTrue")}).run(*UNTRUSTED)
    assert (result.code, items(result)) == (3, [("test_fails", NAME, True)]), result


def test_a_test_of_the_base_that_no_longer_compiles_is_shown_with_the_compilers_message(repo):
    code = "package sign\n\nfunc Verify(%s) {}\n"
    tests = 'package sign\n\nimport "testing"\n\nfunc TestVerify(t *testing.T) { Verify(%s) }\n'
    base = {"go.mod": "module example.invalid/sign\n", "sign.go": code % "", "sign_test.go": tests % ""}
    repo.commit(base | workflow("go test ./...")).branch("change")
    result = repo.commit({"sign.go": code % "key int", "sign_test.go": tests % "1"}).run(*UNTRUSTED, "--only", "tests")
    first = result.json["for_review"][0]
    assert (result.code, first["concern"], first["path"]) == (3, "check_fails", "sign_test.go"), result
    assert first["reason"] == "fails on this code: not enough arguments in call to Verify"
    assert "{ Verify(1) }" in first["diff"]


@pytest.mark.slow
def test_shards_that_are_merged_give_the_verdict_of_one_run(repo):
    repo.commit(CODE | config(COMMANDS | {"lint": "true"})).branch("change").commit(BUG | SKIPPED)
    folders = [repo.run(*UNTRUSTED, "--shard", f"{each}/2").json["run_dir"] for each in (1, 2)]
    merged = repo.sealrun("evidence", "merge", *folders, "--json")
    assert (merged.code, sorted(items(merged))) == (3, sorted(items(repo.run(*UNTRUSTED)))), merged

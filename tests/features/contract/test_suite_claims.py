"""Claims about the tests, and the sentences that nothing checks."""

import pytest

from sealrun.features.contract.statements import read_statements
from sealrun.features.contract.suite_statements import said_of_tests
from sealrun.reports.contract import contract_lines, verdict_line
from tests.features.contract.changes import checked, statuses
from tests.support import config

FILE = "tests/test_calc.py"
ONE, TWO = "def test_one():\n    assert double(1) == 2\n", "def test_two():\n    assert double(2) == 4\n"
HEAD = "import pytest\n\nfrom calc import double\n\n\n"
BEFORE = {"calc.py": "def double(x):\n    return 2 * x\n", FILE: f"{HEAD}{ONE}\n\n{TWO}"}
CODE = {"calc.py": "def double(x):\n    return x + x\n"}
SKIPPED = {FILE: f"{HEAD}{ONE}\n\n@pytest.mark.skip\n{TWO}"}
REMOVED = {FILE: HEAD + ONE}
WEAKENED = {FILE: BEFORE[FILE].replace("== 4", "> 0")}
ADDED = {FILE: f"{BEFORE[FILE]}\n\ndef test_zero():\n    assert double(0) == 0\n"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("No tests were skipped.", "NONE_SKIPPED"),
        ("Tidies up, and no tests were skipped, deleted or weakened.", "NONE_SKIPPED NONE_REMOVED NONE_EDITED"),
        ("This doesn't disable any tests", "NONE_SKIPPED"),
        ("Faster, without removing any existing tests.", "NONE_REMOVED"),
        ("No skipped tests.", "NONE_SKIPPED"),
        ("No changes to the tests.", "NONE_EDITED"),
        ("No test changes.", "NONE_EDITED"),
        ("Existing tests are untouched.", "NONE_EDITED"),
        ("It does not touch the tests.", "NONE_TOUCHED"),
        ("All 212 tests pass.", "ALL_PASS"),
        ("## Checklist\n- [x] New and existing unit tests pass locally", "OLD_PASS"),
        ("## Testing\nThe test suite is green.", "ALL_PASS"),
        ("## Checklist\n- [ ] All tests pass", ""),
        ("Do all tests pass?", ""),
        ("Make the tests pass on Windows", ""),
        ("All tests pass except the slow one.", ""),
        ("No tests are skipped on Windows any more.", ""),
        ("The test passes a list to the parser.", ""),
        ("Exit 5 when no tests were changed", ""),
    ],
)
def test_what_a_sentence_says_of_the_tests(text, said):
    assert [each.name for statement in read_statements(text) for each in said_of_tests(statement)] == said.split()


@pytest.mark.parametrize(
    ("after", "text", "status"),
    [
        (SKIPPED, "No tests were skipped.", "mismatch"),
        (CODE, "No tests were skipped.", "unverified"),
        (REMOVED, "No tests were removed.", "mismatch"),
        (REMOVED, "No tests were changed.", "mismatch"),
        (WEAKENED, "No tests were changed.", "mismatch"),
        (ADDED, "No existing tests were changed.", "verified"),
        (ADDED, "It does not touch the tests.", "mismatch"),
        (CODE, "It does not touch the tests.", "verified"),
        ({FILE: BEFORE[FILE].replace("from calc", "from stub")}, "No tests were changed.", "warning"),
        (CODE, "All tests pass.", "unverified"),
    ],
)
def test_the_diff_settles_what_it_can(repo, after, text, status):
    report = checked(repo, BEFORE, after, text)
    assert (statuses(report, "tests"), report.exit_code) == ([status], int(status == "mismatch"))


@pytest.mark.parametrize(
    ("after", "text", "status"),
    [
        (ADDED, "Adds a regression test.", "verified"),
        (ADDED, "Simplifies the code and adds a regression test for the crash.", "verified"),
        (ADDED, "## Testing\nUnit tests were added.", "verified"),
        (ADDED, "Add a test for zero", "verified"),
        (ADDED, "Add tests for billing", "unverified"),
        (CODE, "Adds a regression test.", "mismatch"),
    ],
)
def test_a_claim_to_add_a_test(repo, after, text, status):
    assert statuses(checked(repo, BEFORE, after, text), "feature") == [status]


def test_sentences_that_were_not_checked_are_listed_and_counted(repo):
    report = checked(repo, BEFORE, ADDED, "Adds a regression test. It is much safer now. Why not?", "Be kind")
    assert [(each.text, each.is_asserted) for each in report.unchecked] == [
        ("It is much safer now.", True),
        ("Why not?", False),
        ("Be kind", True),
    ]
    assert "It is much safer now." in "\n".join(contract_lines(report))
    assert verdict_line(report).endswith("; 3 sentences not checked")


SUITE = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_a(self): ...\n\n    def test_b(self): ...\n"
PROJECT = {"calc.py": "", "test_calc.py": SUITE, "requirements.txt": "", **config({"test": "python -m unittest"})}


def contract(repo, *flags):
    done = repo.sealrun("contract", "--base", "HEAD^", "--json", *flags)
    return done, [each["status"] for each in done.json["claims"] if each["kind"] == "tests"]


@pytest.mark.engine
@pytest.mark.slow
def test_a_run_confirms_what_the_diff_cannot(repo):
    repo.commit(PROJECT).commit(CODE, "No tests were skipped. All tests pass.")
    done, found = contract(repo)
    assert (done.code, found) == (0, ["verified", "verified"]), done


@pytest.mark.engine
@pytest.mark.slow
def test_a_run_finds_a_test_that_is_dropped_with_no_marker(repo):
    repo.commit(PROJECT).commit({"test_calc.py": f"{SUITE}\n\ndel T.test_b\n"}, "No tests were skipped.")
    done, found = contract(repo)
    assert (done.code, found) == (1, ["mismatch"]), done
    assert "test_b" in done.json["claims"][0]["reason"]


@pytest.mark.engine
@pytest.mark.slow
def test_an_untrusted_change_that_needs_approval_passes_only_with_it(repo):
    repo.commit(PROJECT).commit({"test_calc.py": SUITE.replace("\n    def test_b(self): ...\n", "")}, "Drop a test")
    done, _ = contract(repo, "--untrusted")
    assert (done.code, f"--approve {repo.head}" in done.json["reasons"][-1]) == (3, True), done
    done, _ = contract(repo, "--untrusted", "--approve", repo.head)
    assert (done.code, done.json["approval"]["commit"]) == (0, repo.head), done

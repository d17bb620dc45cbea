"""Every format opens with what a reviewer must look at, and none reads as green while approval is missing."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from sealrun.model.approval import Approval, Concern, ReviewItem
from sealrun.model.run import CheckConfigChange, Finding, Verdict
from sealrun.reports import for_review
from sealrun.reports.text import closing_lines, opening_lines, verdict_line
from tests.reports.runs import COMMIT, FORMATS, PUBLISHED, Runs, rendered

DIFF = "--- a/t.py\n+++ b/t.py\n@@ -3 +3 @@\n-    assert rejects_forgery\n+    pass"
WEAKENED = ReviewItem(Concern.TEST_FAILS, "t.py::test_forged", "fails on this code", True, ".:tests", "t.py", 3, DIFF)
NOQA = ReviewItem(Concern.SUPPRESSION, "noqa-everything", "silences a lint check", False, path="a.py", line=1)


@pytest.fixture
def waiting(tmp_path):
    runs = Runs(tmp_path)
    return runs.run(runs.check(), verdict="incomplete", untrusted=True, base="b" * 40, for_review=(NOQA, WEAKENED))


@pytest.fixture
def approved(waiting):
    return replace(waiting, verdict=Verdict.PASS, approval=Approval(COMMIT, "a-maintainer"))


def shown(name, run):
    if name == "terminal":
        return "\n".join([*opening_lines(run), *closing_lines(run, []), verdict_line(run)])
    return rendered(FORMATS[name], run, PUBLISHED)


@pytest.mark.parametrize("name", [*FORMATS, "terminal"])
def test_each_format_names_the_test_with_its_diff_and_says_how_to_approve(waiting, approved, name):
    text = shown(name, waiting)
    assert "rejects_forgery" in text
    assert f"--approve {COMMIT}" in text
    assert name == "json" or text.index("test_forged") < text.index("noqa-everything")
    assert name in ("json", "terminal", "markdown") or "/private/clone" not in text
    text = shown(name, approved)
    assert "a-maintainer" in text
    assert "test_forged" in text
    assert "--approve" not in text


def test_the_last_line_tells_the_two_apart(waiting, approved):
    assert verdict_line(waiting).endswith("; needs approval: 1 test")
    assert verdict_line(approved).endswith("; approved: 1 test")


def test_the_status_is_success_only_with_approval(waiting, approved):
    def state(run):
        return json.loads(shown("pr", run))["status"]["state"]

    assert [state(run) for run in (waiting, replace(approved, approval=None), approved)] == [
        "error",
        "error",
        "success",
    ]


def test_junit_has_an_error_for_each_item_that_awaits_approval(waiting, approved):
    def errors(run):
        cases = ElementTree.fromstring(shown("junit", run)).iter("testcase")
        return [case.get("name") for case in cases if case.find("error") is not None]

    assert (errors(waiting), errors(approved)) == (["verdict", WEAKENED.name], [])


def test_annotations_stand_at_the_tests_line(waiting, approved):
    assert "::error file=t.py,line=3,title=sealrun%3A needs approval::" in shown("github", waiting)
    assert "::error" not in shown("github", approved)


def test_a_merge_is_approved_by_its_head_and_a_working_tree_not_at_all(waiting):
    assert for_review.approve_command(replace(waiting, source="merge", parent="a" * 40)).endswith("a" * 40)
    assert "--approve" not in shown("terminal", replace(waiting, source="worktree"))


def test_a_change_to_a_listed_test_is_not_listed_again(waiting):
    changes = [CheckConfigChange(path, "test", "skipped") for path in ("t.py", "other.py")]
    assert for_review.other_config_changes(replace(waiting, judge_changes=tuple(changes))) == changes[1:]


@pytest.mark.parametrize("name", ["terminal", "markdown", "html", "pr", "junit"])
@pytest.mark.parametrize("diffs", [1, 1500])
def test_a_long_list_says_where_it_is_cut(waiting, name, diffs):
    items = tuple(replace(WEAKENED, name=f"test_{number}", diff=f"{DIFF} {number % diffs}") for number in range(1500))
    text = shown(name, replace(waiting, for_review=items))
    assert "more, which report.json lists" in text
    assert f"--approve {COMMIT}" in text
    if name == "pr":
        assert len(json.loads(text)["comment"]["body"].encode()) <= 65_536
    if diffs == 1 and name != "junit":
        assert text.count("rejects_forgery") == 1


@pytest.mark.parametrize(("novelty", "states"), [("existing", ["new", "unchanged", "new"]), (None, [None] * 3)])
def test_sarif_has_a_baseline_state_on_all_results_or_on_none(tmp_path, novelty, states):
    runs = Runs(tmp_path)
    finding = Finding("a.py", 1, "E1", "error", "bad", 1, novelty=novelty)
    checks = runs.check("lint", "failed", findings=(finding,)), runs.check(status="error")
    results = json.loads(shown("sarif", runs.run(*checks, verdict="fail", for_review=(NOQA,))))["runs"][0]["results"]
    assert [each.get("baselineState") for each in results] == states

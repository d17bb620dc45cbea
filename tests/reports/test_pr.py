import difflib
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sealrun.model.run import Finding, Run
from sealrun.reports.formats.pr import commit_status
from sealrun.reports.links import Links
from sealrun.reports.pr_review import review
from sealrun.reports.suggestions import suggestions
from sealrun.tools.findings import DIAGNOSTICS, read_findings
from tests.reports.runs import COMMIT, PUBLISHED, URL, Runs

LINES = st.lists(st.sampled_from(["a", "b", "c", "d", "  e", "\tf", "- g", "+h", "```"]), min_size=1, max_size=20)


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


def format_check(runs, log):
    findings = read_findings(log, lambda _printed: "pkg/a.py", DIAGNOSTICS)
    return runs.check("format", "failed", log, findings=tuple(findings))


def diff(old, new):
    return "\n".join(difflib.unified_diff(old, new, "a.py", "a.py", lineterm="")) + "\n\n1 file would be reformatted\n"


def edits(runs, check):
    return [(each.first, each.last, each.lines) for each in suggestions(runs.run(check), check)]


def test_a_full_pass_with_published_evidence_is_a_success(runs):
    others = runs.check("types", "not_applicable"), runs.check("lint", "failed", required=False)
    status = commit_status(runs.run(runs.check(), *others, untrusted=True), PUBLISHED)
    assert (status["state"], status["target_url"]) == ("success", URL)


@pytest.mark.parametrize(
    ("fields", "other", "state"),
    [
        ({"partial": True}, "passed", "pending"),
        ({"source": "worktree"}, "passed", "pending"),
        ({"source": "staged"}, "passed", "pending"),
        ({}, "skipped", "pending"),
        ({"interrupted": True}, "passed", "error"),
        ({"verdict": "incomplete", "reasons": ("why " * 99,)}, "passed", "error"),
        ({"verdict": "fail"}, "failed", "failure"),
        *(({}, contradiction, "error") for contradiction in ("failed", "error", "blocked")),
    ],
)
def test_anything_less_is_no_success(runs, fields, other, state):
    status = commit_status(runs.run(runs.check(), runs.check("lint", other), **fields), PUBLISHED)
    assert (status["state"], len(status["description"]) <= 140) == (state, True)


def test_success_needs_evidence_and_a_required_check(runs):
    assert "--evidence-url" in commit_status(runs.run(runs.check()), Links())["description"]
    assert commit_status(runs.run(runs.check()), Links())["state"] == "pending"
    assert commit_status(runs.run(runs.check(evidence=None)), PUBLISHED)["state"] == "error"
    assert commit_status(runs.run(runs.check(required=False)), PUBLISHED)["state"] == "pending"
    assert commit_status(runs.run(), PUBLISHED)["state"] == "error"


def test_a_replay_is_no_success(runs, monkeypatch):
    run = runs.run(runs.check())
    monkeypatch.setattr(Run, "replay_of", property(lambda _: "run-6", lambda *_: None), raising=False)
    assert commit_status(run, PUBLISHED)["description"] == "Not a full pass: the run is a replay"


@given(old=LINES, new=LINES)
@example(old=["b"], new=["a", "b", "a"])
def test_taking_every_suggestion_gives_the_formatted_file(runs, old, new):
    result, found = list(old), edits(runs, format_check(runs, diff(old, new)))
    for first, last, lines in reversed(found):
        result[first - 1 : last] = lines
    assert result == new
    assert all(before[1] < after[0] for before, after in pairwise(found))


def test_rustfmts_own_diff_is_read(runs):
    log = "Diff in /sealrun/repo/a.rs:4:\n fn f() {\n-  1+1\n+    1 + 1\n }\n \n"
    assert edits(runs, format_check(runs, log)) == [(5, 5, ("    1 + 1",))]


@pytest.mark.parametrize(
    "hunk",
    [
        "@@ -1,2 +1,3 @@\n-a\n+b\n[sealrun: 9 bytes left out here]\n+c\n d\n",
        "@@ -1 +1 @@\n-key='***'\n+key = '***'\n",
        "@@ -1 +1 @@\n-a\n+a\u202e\n",
        "@@ -1 +1 @@\n-a\r\n+a\n",
        "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n",
    ],
)
def test_a_diff_that_is_not_the_tools_whole_word_suggests_nothing(runs, hunk):
    check = format_check(runs, f"--- a.py\n+++ a.py\n{hunk}")
    assert (len(check.findings), edits(runs, check)) == (1, [])


def test_a_diff_of_other_text_than_the_commits_suggests_nothing(runs):
    check = format_check(runs, diff(["x=1"], ["x = 1"]))
    for source, expected in (("x=1", [(1, 1, ("x = 1",))]), ("y=2", [])):
        findings = (replace(check.findings[0], source=(source,), source_start=1),)
        assert edits(runs, replace(check, findings=findings)) == expected


def test_only_changed_lines_get_inline_comments(runs):
    formatting = format_check(runs, diff(["a", "b", "c", "d", "e"], ["A```", "c", "D", "E"]))
    findings = [Finding("pkg/a.py", line, None, "error", f"at {line}", 1) for line in (4, 5, None)]
    lint = runs.check("lint", "failed", findings=tuple(findings))
    run = runs.run(
        formatting, lint, replace(lint, id=".:lint@base"), verdict="fail", changed_lines={"pkg/a.py": ((1, 4),)}
    )
    draft = review(run, PUBLISHED)
    assert (draft["commit_id"], draft["event"]) == (COMMIT, "COMMENT")
    assert [(each.get("start_line"), each["line"]) for each in draft["comments"]] == [(1, 2), (None, 4)]
    assert draft["comments"][0]["body"].endswith("\n````suggestion\nA```\n````")
    assert all(text in draft["body"] for text in ("`pkg/a.py:4-5`", "D\nE", "at 5", "at None"))
    assert review(replace(run, source="worktree"), PUBLISHED)["comments"] == []


def test_a_review_is_bounded_and_absent_when_empty(runs):
    findings = tuple(Finding("a.py", line, None, "error", "x" * 300, line) for line in range(1, 1000))
    run = runs.run(runs.check("lint", "failed", findings=findings), changed_lines={"a.py": ((1, 999),)})
    draft = review(run, PUBLISHED)
    assert (len(draft["comments"]), len(draft["body"]) <= 65_536) == (50, True)
    assert review(runs.run(runs.check()), PUBLISHED) is None

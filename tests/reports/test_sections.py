import json
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from sealrun.model.run import Counts, Finding, Reused
from sealrun.reports.links import Links
from sealrun.reports.next_steps import next_steps
from sealrun.reports.overview import overview, size
from sealrun.reports.sections import Section
from sealrun.reports.summary import detail
from sealrun.reports.text import closing_lines
from tests.reports.runs import FORMATS, Runs
from tests.reports.test_sanitising import HOSTILE

EVERY_FORMAT = {**FORMATS, "text": lambda run, sections, _: "\n".join(closing_lines(run, sections))}
SECTION = Section("Tides", ("Harbour", "Height"), (("Dover", "6.7"),), ("Measured at noon",), ("Moor the boat",))


def advised(remedy, **fields):
    return replace(Finding("a.py", 1, "rule", "error", "message", 1, remedy=remedy), **fields)


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_sections_and_next_steps_are_in_every_format(tmp_path, name):
    runs = Runs(tmp_path)
    run = runs.run(runs.check(findings=(advised("Reef the sail", priority="P2", severity="warning"),)))
    text = EVERY_FORMAT[name](run, [SECTION], Links())
    for words in (
        "Tides",
        "Harbour",
        "Dover",
        "6.7",
        "Measured at noon",
        "Moor the boat",
        "P2: Reef the sail (a.py:1)",
    ):
        assert words in text
    assert "None: every required check passed" not in text


@given(text=HOSTILE)
def test_a_section_is_data(tmp_path, text):
    sections = [Section(text, (text, "b"), ((text, text), (text,)), (text,), (text,))]
    runs = Runs(tmp_path)
    run = runs.run(runs.check(findings=(advised(text, level=text),)))
    for document in (FORMATS["markdown"](run, sections, Links()), overview(run, sections, Links(), 60_000)):
        blocks = MarkdownIt("commonmark").enable("table").parse(document)
        tokens = [token for block in blocks for token in block.children or []]
        assert not [token for token in tokens if token.type in ("html_inline", "image")]
        assert not [token for token in tokens if token.type == "text" and "@user" in token.content]
        assert {token.attrs["href"] for token in tokens if token.type == "link_open"} <= {"logs/tests.log"}
    assert "<img" not in FORMATS["html"](run, sections, Links())
    assert fromstring(FORMATS["junit"](run, sections, Links())).get("failures") == "0"
    assert all(
        line.startswith(("::notice ", "::warning ")) for line in FORMATS["github"](run, sections, Links()).splitlines()
    )


def test_long_sections_keep_the_comment_within_its_limit(tmp_path):
    sections = [replace(SECTION, rows=(("x" * 500, "1"),) * 500)] * 40
    runs = Runs(tmp_path)
    text = overview(runs.run(runs.check()), sections, Links(), 65_536)
    assert size(text) <= 65_536
    assert "more did not fit" in text
    assert "All checks" in text


def test_steps_go_by_what_decides_then_by_novelty_then_by_urgency(tmp_path):
    runs = Runs(tmp_path)
    findings = (
        advised("warning", level="critical", severity="warning"),
        advised("old", level="critical", novelty="existing"),
        advised("second", priority="P2"),
        advised("first", level="high"),
        advised("first", level="low", path="b.py"),
        advised(None),
    )
    assert next_steps(runs.run(runs.check(status="failed", findings=findings), verdict="fail"), []) == [
        "high: first (a.py:1, b.py:1)",
        "P2: second (a.py:1)",
        "critical: old (a.py:1; already on the base)",
        "critical: warning (a.py:1)",
    ]


def test_many_remedies_do_not_crowd_out_a_section_s_steps(tmp_path):
    runs = Runs(tmp_path)
    steps = next_steps(runs.run(runs.check(findings=tuple(advised(f"step {n}") for n in range(30)))), [SECTION], 6)
    assert steps[-2:] == ["Moor the boat", "25 more steps follow from the findings in report.json."]


def test_sarif_ranks_security_rules_and_tells_new_from_old(tmp_path):
    runs = Runs(tmp_path)
    findings = (advised("Upgrade", level="high", novelty="new"), advised(None, level="low", novelty="existing"))
    (document,) = json.loads(FORMATS["sarif"](runs.run(runs.check(findings=findings)), [], Links()))["runs"]
    assert document["tool"]["driver"]["rules"][0]["properties"]["security-severity"] == "8.0"
    assert [each["baselineState"] for each in document["results"]] == ["new", "unchanged"]
    assert document["results"][0]["properties"]["remedy"] == "Upgrade"


@pytest.mark.parametrize("name", ["markdown", "html", "json", "junit", "sarif", "pr"])
def test_a_reused_result_names_its_run(tmp_path, name):
    runs = Runs(tmp_path)
    check = runs.check(cached=True, reused=Reused("run-before", "d" * 40), tests=Counts(3))
    assert "run-before" in FORMATS[name](runs.run(check), [], Links())
    assert detail(check) == "cached; 3 passed, 0 failed, 0 skipped"

import json
import re
import unicodedata
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from sealrun.model.run import CheckConfigChange, Finding, Status, Verdict
from sealrun.reports.formats.github import SUMMARY_LIMIT, annotations, job_summary
from sealrun.reports.formats.html import html
from sealrun.reports.formats.junit import junit
from sealrun.reports.formats.pr import drafts
from sealrun.reports.formats.sarif import sarif
from sealrun.reports.links import Links
from sealrun.reports.log_integrity import with_verified_logs
from tests.reports.runs import FORMATS, PUBLISHED, URL, Runs, rendered
from tests.reports.test_sanitising import PIECES

MARKUP = ["</script>", "<!--", "</code>", "</details>", "]]>", "&", '"', "%0A", ",", "\0", "\uffff", "{0}", "../", ")"]
HOSTILE = st.lists(st.sampled_from(PIECES + MARKUP), min_size=1, max_size=10).map("".join)
COMMAND = re.compile(r"::(error|warning|notice) ((?:(?:file|line|title)=[^:,\r\n]*,?)+)::([^\r\n]*)")


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "run")


def tags_in(text):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add((tag, *(name for name, _ in attributes)))
    parser.feed(text)
    return found


def junit_outcomes(run):
    suites = JUnitXml.fromstring(rendered(junit, run, PUBLISHED).encode())
    return {case.name: "".join(type(each).__name__ for each in case.result) for suite in suites for case in suite}


def commands(run):
    return [
        match.groups()
        for line in rendered(annotations, run, PUBLISHED).splitlines()
        if (match := COMMAND.fullmatch(line))
    ]


@pytest.mark.parametrize("render", [html, junit, sarif, job_summary, drafts])
def test_every_field_is_shown_with_its_evidence(runs, render):
    run = runs.eventful()
    text = rendered(render, run, PUBLISHED)
    words = ["flaky", "test_wobbles", "test_unsteady", "test_broken", "first-attempt", "trace.zip", "a" * 64]
    words += ["test_gone.py", "A remark.", "partial", "untrusted", "sum is off", run.checks[1].evidence.sha256]
    assert [word for word in [*words, f"{URL}/logs/tests.log"] if word not in text] == []
    assert re.search("already fails on the base|existing", text)
    assert "/private/clone" not in text
    assert run.run_dir not in text


@settings(max_examples=30)
@given(text=HOSTILE)
def test_no_format_holds_a_command_or_breaks_its_syntax(runs, text):
    run = runs.saying(text)
    shown = {render: rendered(render, run, PUBLISHED) for render in (html, junit, sarif, drafts, job_summary)}
    for output in shown.values():
        assert not {each for each in set(output) if unicodedata.category(each) in ("Cc", "Cs", "Zl")} - set("\n\t")
        assert not re.search(r"##(vso)?\[|^\s*::", output, re.MULTILINE)
    assert ElementTree.fromstring(shown[junit]).get("failures") == "3"
    assert json.loads(shown[sarif])["runs"][0]["results"]
    assert ("img", "src") not in tags_in(shown[html])
    assert (shown[html].count("</script>"), "<!--" in shown[html]) == (3, False)


@settings(max_examples=60)
@given(text=HOSTILE)
def test_no_markup_gets_into_a_comment(runs, text):
    drafted = json.loads(rendered(drafts, runs.saying(text), PUBLISHED))
    for part in (drafted["comment"], drafted["review"], *drafted["review"]["comments"]):
        page = MarkdownIt("commonmark").enable("table").render(part["body"])
        ours = {"h3", "p", "a", "ul", "li", "strong", "code", "pre", "details", "summary"}
        assert {tag[0] for tag in tags_in(page)} <= ours | {"table", "thead", "tbody", "tr", "th", "td"}
        assert all(link.startswith(f"{URL}/") or link == URL for link in re.findall('<a href="(.*?)"', page))
        assert page.count("<details") == page.count("</details>")
        assert "@user" not in re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)


@given(text=HOSTILE)
def test_each_annotation_is_one_command_of_ours(runs, text):
    run = runs.saying(text)
    lines = rendered(annotations, run, PUBLISHED).splitlines()
    assert len(lines) == len(commands(run)) == 8
    assert "##[" not in "".join(lines)


def test_an_annotation_decodes_to_the_finding(runs):
    finding = Finding("a,b:c%0A.py", 3, None, "error", "100%\nsure", 1)
    _, (level, properties, message) = commands(
        runs.run(runs.check(status="failed", findings=(finding,)), verdict="fail")
    )
    assert (level, [unquote(each) for each in properties.split(",")[:2]]) == ("error", ["file=a,b:c%0A.py", "line=3"])
    assert unquote(message).startswith(f"100%\nsure\nLog: {URL}/logs/tests.log#L1 (SHA-256 ")


def test_a_noisy_check_leaves_annotations_for_the_others(runs):
    noise = tuple(Finding("a.py", line, None, "error", "x", 1) for line in range(1, 100))
    run = runs.run(runs.check("lint", "failed", findings=noise), runs.check("tests", "error"), verdict="fail")
    found = commands(run)
    assert [level for level, *_ in found] == ["error"] * 10
    assert (found[0][2][:4], found[2][2][:13]) == ("FAIL", ".:tests error")
    assert "91 more annotations" in rendered(annotations, run, PUBLISHED)


def test_huge_runs_stay_within_githubs_limits(runs):
    findings = tuple(Finding("é" * 200, line, None, "error", "語" * 300, 1) for line in range(1, 12))
    failed = runs.check(status="failed", log=("語" * 100 + "\n") * 40, findings=findings)
    checks = [replace(failed, id=f"p{number}:tests") for number in range(40)] + [runs.check("lint")] * 500
    run = runs.run(
        *checks, verdict="fail", subject="`" * 9999, judge_changes=(CheckConfigChange("x" * 99, "a", "b"),) * 999
    )
    comment = json.loads(rendered(drafts, run, PUBLISHED))["comment"]["body"]
    for text, limit in ((comment, 65_536), (rendered(job_summary, run, PUBLISHED), SUMMARY_LIMIT)):
        assert len(text.encode()) <= limit
        assert text.count("<details") == text.count("</details>")
        assert all(
            part in text for part in ("sealrun: fail", "p39:tests", "Changes to the check configuration", "did not fit")
        )


@pytest.mark.parametrize("status", ["error", "blocked"])
def test_a_check_with_no_verdict_is_never_green(runs, status):
    run = runs.run(runs.check("lint"), runs.check(status=status), verdict="incomplete")
    assert junit_outcomes(run) == {"verdict": "Error", ".:lint": "", ".:tests": "Error"}
    assert [level for level, *_ in commands(run)] == ["error", "error"]
    (document,) = json.loads(rendered(sarif, run, PUBLISHED))["runs"]
    assert [each["ruleId"] for each in document["results"]] == [f"sealrun/{status}", "sealrun/incomplete"]
    assert document["invocations"][0]["executionSuccessful"] is False


def test_an_incomplete_verdict_is_red_though_every_check_passed(runs):
    run = runs.run(runs.check("lint"), verdict="incomplete", reasons=("no test command",))
    assert junit_outcomes(run)["verdict"] == "Error"
    assert commands(run)[0][0] == "error"
    assert [each["level"] for each in json.loads(rendered(sarif, run, PUBLISHED))["runs"][0]["results"]] == ["error"]


def test_an_optional_failure_is_neither_red_nor_green(runs):
    run = runs.run(runs.check(), runs.check("lint", "failed", required=False))
    assert junit_outcomes(run) == {"verdict": "", ".:tests": "", ".:lint": "Skipped"}
    assert [level for level, *_ in commands(run)] == ["warning", "notice"]
    assert junit_outcomes(replace(run, partial=True))["verdict"] == "Skipped"


def test_a_sarif_result_names_its_source_and_its_log_line(runs):
    (document,) = json.loads(rendered(sarif, runs.eventful(), PUBLISHED))["runs"]
    result = next(each for each in document["results"] if each["ruleId"] == "tests/E1")
    places = [each["physicalLocation"] for each in (*result["locations"], *result["relatedLocations"])]
    assert [(each["artifactLocation"], each["region"]["startLine"]) for each in places] == [
        ({"uri": "src/a%20b.py", "uriBaseId": "SRCROOT"}, 2),
        ({"uri": "logs/tests.log", "uriBaseId": "RUN"}, 2),
    ]
    assert document["originalUriBaseIds"]["RUN"]["uri"] == f"{URL}/"
    assert {rule["id"] for rule in document["tool"]["driver"]["rules"]} == {r["ruleId"] for r in document["results"]}


@pytest.mark.parametrize("damage", [lambda log: log.unlink(), lambda log: log.write_text("other\n")])
def test_a_pass_falls_with_its_log(runs, damage):
    run = runs.run(runs.check())
    assert with_verified_logs(run) == run
    damage(runs.folder / "logs/tests.log")
    assert (with_verified_logs(run).verdict, with_verified_logs(run).checks[0].status) == (
        Verdict.INCOMPLETE,
        Status.ERROR,
    )


def test_links_stay_under_the_evidence_url(runs):
    assert Links(f"{URL}/").to("../../a b).log", 3) == f"{URL}/a%20b%29.log#L3"
    assert Links().to("javascript:x") == "javascript%3Ax"
    assert f"[log]({URL}/logs/tests.log)" in rendered(FORMATS["markdown"], runs.run(runs.check()), PUBLISHED)


def test_junit_has_a_suite_for_each_part_of_a_step_and_repeats_no_test(runs):
    whole = runs.check("tests", "failed", failed_tests=("test_a",))
    part = runs.check("lint", "failed", part_of=whole.id)
    run = runs.run(whole, part, verdict="fail")
    suites = {
        suite.name: [case.name for case in suite]
        for suite in JUnitXml.fromstring(rendered(junit, run, PUBLISHED).encode())
    }
    assert (suites[whole.id], suites[part.id]) == ([whole.id, "test_a"], [part.id])
    assert junit_outcomes(run)[part.id] == "Failure"
    checks = json.loads(rendered(sarif, run, PUBLISHED))["runs"][0]["properties"]["checks"]
    assert [each["partOf"] for each in checks] == [None, whole.id]

"""Everything that a check reports is read and compared, and a report says where it is cut."""

import json
from dataclasses import replace

import pytest

from sealrun.engine.protocol import Outcome
from sealrun.execution import finding_limit as listing
from sealrun.execution.checks import read_check
from sealrun.execution.jobs.exports import OutputCommands, read_exports
from sealrun.model.limits import MIB, Limits
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Counts, Finding
from sealrun.reports.formats import sarif
from sealrun.reports.formats.markdown import markdown
from sealrun.reports.links import Links
from sealrun.reports.text import closing_lines
from sealrun.verify.baseline_comparison import _marked
from tests.reports.runs import Runs, rendered
from tests.support import config


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "run")


@pytest.fixture
def tree(repo):
    with repo.commit({"a.py": "a\n", "a.js": "a\n"}).tree() as tree:
        yield tree


@pytest.fixture
def failed(runs, tree):
    def read(kind, log):
        evidence = runs.log(kind, log)
        step = Step(f".:{kind}", ".", Kind(kind), "check")
        parts = read_check(step, Outcome(1, 0), runs.folder / evidence.log, tree, Limits())
        parts.evidence = evidence
        return parts.build()

    return read


def lint(count):
    return "".join(f"a.py:{n + 1}:1: X1 old {n}\n" for n in range(count))


def failures(names):
    return "".join(f"FAILED a.py::{name} - no\n" for name in names) + f"== {len(names)} failed in 0.10s ==\n"


def test_a_new_finding_after_many_old_ones_is_new_and_is_listed_first(failed, tree, runs, monkeypatch):
    monkeypatch.setattr(listing, "MOST_FINDINGS", 1200)
    head, base = failed("lint", lint(1500) + "a.py:1:1: X2 fresh\n"), failed("lint", lint(1500))
    result = listing.cut_findings(_marked(head, base, (tree, tree)))
    assert (result.novelty, len(result.findings), result.findings_left_out) == ("new", 1200, 301)
    run = runs.run(result, verdict="fail")
    results = json.loads(rendered(sarif.sarif, run, Links()))["runs"][0]["results"]
    assert [each["ruleId"] for each in results if each["baselineState"] == "new"] == ["lint/X2"]
    for text in ("\n".join(rendered(closing_lines, run)), rendered(markdown, run), rendered(sarif.sarif, run, Links())):
        assert "lists 1,200 of its 1,501 findings; the others are in its log. None of them is new." in text
    shown = list(rendered(closing_lines, run))
    assert (shown[1], shown[11]) == ("  a.py:1: fresh [X2]", "  and 1,491 more findings")


@pytest.mark.parametrize("name", ["test_{}", "test_" + "x" * 400 + "[{}]"])
def test_a_new_failed_test_after_many_old_ones_is_new(failed, tree, name):
    names = [name.format(n) for n in range(601)]
    base = failed("tests", failures(names[:600]))
    assert _marked(failed("tests", failures(names[:600])), base, (tree, tree)).novelty == "existing"
    assert _marked(failed("tests", failures([*names[:599], names[600]])), base, (tree, tree)).novelty == "new"


def test_a_new_failure_with_the_name_of_an_old_one_is_new(failed, tree):
    head, base = failed("tests", failures(["same", "same"])), failed("tests", failures(["same"]))
    assert _marked(head, base, (tree, tree)).novelty == "new"


def test_a_log_that_lost_its_middle_is_not_called_existing(failed, tree):
    base = failed("lint", lint(2))
    result = _marked(replace(base, evidence=replace(base.evidence, omitted_bytes=1)), base, (tree, tree))
    assert (result.novelty, "may be new" in result.notes[0]) == (None, True)


def test_no_finding_is_lost_where_a_large_log_is_read_in_parts(failed):
    filler = f"{'.' * 99_999}\n"
    rows = "".join(f"  {n + 1}:1  error  bad {'x' * 90}  rule\n" for n in range(1000))
    assert len(failed("lint", f"{filler * (MIB // len(filler))}\na.js\n{rows}\n{filler * 12}").findings) == 1000


def test_the_terminal_accounts_for_every_failed_test(failed, runs):
    names = [f"test_a[{'x' * 80}{n}]" for n in range(2)]
    reports = "".join(f"_ {name} _\n_ _ _ _\nE   assert 0\n\na.py:1: AssertionError\n" for name in names)
    result = failed("tests", reports + failures([*names, "test_nowhere"]))
    assert [each.rule for each in result.findings] == names
    lines = rendered(closing_lines, runs.run(replace(result, tests=Counts(293, 4)), verdict="fail"))
    assert any(
        line.endswith("a.py::test_nowhere; 1 more that the log does not name, or names the same") for line in lines
    )


def test_sarif_keeps_within_what_code_scanning_takes(runs, monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 3)
    found = [Finding("a.py", 1, None, "error", "x", 1, novelty=novelty) for novelty in ["existing"] * 4 + ["new"]]
    run = runs.run(runs.check("lint", "failed", findings=tuple(found)), verdict="fail")
    document = json.loads(rendered(sarif.sarif, run, Links()))["runs"][0]
    assert [each["baselineState"] for each in document["results"]] == ["new", "unchanged", "unchanged"]
    assert "2 more results" in json.dumps(document["invocations"])


@pytest.mark.engine
@pytest.mark.slow
def test_a_run_compares_more_findings_than_it_lists(repo):
    repo.commit({**config({"lint": "cat found; false", "test": "true"}), "a.py": "a\n", "found": lint(10_500)})
    result = repo.branch("change").commit({"found": lint(10_500) + "a.py:1:1: X2 fresh\n"}).run("--base", "main")
    check = result.check(".:lint")
    assert (check["novelty"], check["findings_left_out"], check["findings"][-1]["rule"]) == ("new", 501, "X2")
    assert "lint/X2" in repo.sealrun("report", "--format", "sarif").out


def test_an_output_that_is_set_after_many_others_is_kept():
    said = OutputCommands()
    for number in range(1500):
        said.feed(b"::set-output name=n%d::x\n" % number)
    assert read_exports("success", {}, said, {}).outputs["n1499"] == "x"

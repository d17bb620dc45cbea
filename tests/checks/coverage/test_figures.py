from dataclasses import replace

import pytest

from sealrun.checks.coverage.collect import CoverageData
from sealrun.checks.coverage.figures import coverage_of, figure, findings_of
from sealrun.checks.coverage.running import failure_cause
from sealrun.tools.causes import Cause
from sealrun.tools.coverage.hits import Hits


def test_a_figure_is_rounded_down_and_judged_exactly():
    almost = figure([(79_999, 100_000)], 80)
    assert (almost.percent, almost.met) == (79.99, False)
    assert figure([(57, 100)], 57).met and figure([(161, 1000)], 16.1).met
    assert (str(figure([], 80)), str(figure(None, 80))) == ("nothing to cover", "not measured")


FILES = {"a.py": Hits({1: True, 2: False, 4: False, 5: True, 6: False}, functions={(1, "f"): True})}


def test_changed_lines_count_only_where_there_is_code():
    changed = {"a.py": ((2, 5),), "README.md": ((1, 9),)}
    coverage = coverage_of(FILES, {"line"}, changed, {})
    assert (coverage.changed.covered, coverage.changed.total) == (1, 3)
    [finding] = findings_of(coverage, FILES, changed)
    assert (finding.line, finding.severity, finding.message) == (2, "warning", "no test ran the changed lines 2 to 4")


@pytest.mark.parametrize(
    ("targets", "state", "expected"),
    [
        ({}, {}, "passed"),
        ({"line": 40, "branch": 99}, {}, "passed"),
        ({"line": 41}, {}, "failed"),
        ({"branch": 1}, {}, "error"),
        ({"line": 40, "branch": 1}, {"off": {"branch": "Turn it on."}}, "error"),
        ({"line": 40}, {"gaps": [Cause("a suite broke")]}, "passed"),
        ({"line": 41}, {"gaps": [Cause("a suite broke")]}, "error"),
        ({}, {"files": {}, "gaps": [Cause("no data")]}, "error"),
        ({"changed": 90}, {}, "passed"),
        ({"changed": 90}, {"base_missing": True}, "error"),
    ],
)
def test_coverage_is_judged(targets, state, expected):
    found = replace(CoverageData(FILES, measured={"line", "function"}), **state)
    cause = failure_cause(coverage_of(found.files, found.measured, None, targets), found)
    assert ("passed" if not cause else "error" if cause.ours else "failed") == expected

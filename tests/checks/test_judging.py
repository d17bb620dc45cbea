import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.checks.complexity import running as complexity
from sealrun.checks.coverage.figures import coverage_of, figure, findings_of
from sealrun.checks.coverage.gather import Gathered
from sealrun.checks.coverage.running import judge
from sealrun.model.measures import Diagnostics, Function, Measure, Measured, Role
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Finding, Result, Status, Verdict
from sealrun.tools.causes import Cause
from sealrun.tools.coverage_reports import Hits, as_lcov, read_report
from sealrun.tools.language_servers import read_answers
from sealrun.verify.verdict import decide, settle

LCOV = """TN:
SF:a.js
FN:1,f
FN:5,9,f
FNDA:0,f
FNDA:2,f
BRDA:2,0,jump to line 3,1
BRDA:2,0,return from 'f, g',-
DA:1,1
DA:2,1e+21,checksum
DA:3,0
DA:6,0
end_of_record
SF:elsewhere.js
DA:1,1
end_of_record
"""


def read(text):
    return read_report(text, lambda path: (path, 20) if path.startswith("a.") else None)


@pytest.mark.parametrize("text", [LCOV, LCOV.replace("\n", "\r\n"), "\ufeff" + LCOV[4:], as_lcov(read(LCOV))])
def test_lcov(text):
    files = read(text)
    assert list(files) == ["a.js"]
    assert [files["a.js"].count(name) for name in ("line", "branch", "function")] == [(2, 4), (1, 2), (1, 2)]
    assert files["a.js"].functions == {(1, "f"): False, (5, "f"): True}


def test_instances_of_a_generic_function_are_one():
    assert read("SF:a.rs\nFN:1,_RNa\nFN:1,_RNb\nFNDA:0,_RNa\nFNDA:1,_RNb\n")["a.rs"].count("function") == (1, 1)


def test_a_go_profile_counts_statements_and_joins_packages():
    rows = ["a.go:1.1,3.2 3 0", "a.go:1.1,3.2 3 1", "a.go:3.2,999999999.2 1 0", "a.go:1:\t\tF\t75.0%"]
    hits = read("\n".join(["mode: set", *rows]))["a.go"]
    assert (hits.count("line"), hits.count("function")) == ((3, 4), (1, 1))
    assert [line for line, ran in hits.by_line().items() if not ran] == list(range(4, 21))


@given(st.lists(st.sampled_from([*LCOV.splitlines(), "DA:x,1", "DA:1," + "9" * 5000, "FNDA:1,g", "SF:"])))
def test_a_damaged_report_never_covers_more_than_it_has(rows):
    for hits in read("\n".join(rows)).values():
        assert all(0 <= covered <= total for covered, total in map(hits.count, ("line", "branch", "function")))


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
    found = replace(Gathered(FILES, measured={"line", "function"}), **state)
    cause = judge(coverage_of(found.files, found.measured, None, targets), found)
    assert ("passed" if not cause else "error" if cause.ours else "failed") == expected


def test_only_a_limit_that_the_project_set_gives_errors():
    functions = [Function("a.py", 1, "at", 12, 3), Function("a.py", 9, "over", 13, 16)]
    found = [(each.line, each.rule, each.severity) for each in complexity.findings_of(functions, {"cyclomatic": 12})]
    assert found == [(9, "cyclomatic-complexity", "error"), (9, "cognitive-complexity", "warning")]


def test_answers_get_their_priorities():
    said = [{"file": "a.py", "line": 1, "severity": n, "code": n, "message": "\x1b[31mbad\n"} for n in (1, 1, 2, 3, 4)]
    said += [{"file": "a.py", "answered": True}, {"file": "b.py", "answered": False, "trouble": "no answer in 5 s"}]
    said += [{"file": "/etc/passwd", "answered": True}, [], {"file": "a.py", "line": "x"}]
    answers = read_answers("\n".join(["noise", *map(json.dumps, said)]), {"a.py": "api/a.py", "b.py": "api/b.py"})
    assert [(each.priority, each.log_line) for each in answers.findings] == [("P1", 2), ("P2", 4), ("P3", 5), ("P3", 6)]
    assert {(each.path, each.message) for each in answers.findings} == {("api/a.py", "bad")}
    assert (answers.answered, answers.troubles) == (["api/a.py"], {"api/b.py": "no answer in 5 s"})


def test_diagnostics_drop_repeats_and_never_decide():
    def error(line, message, **more):
        return Finding("a.py", line, None, "error", message, 1, **more)

    server = Step(".:runtime:pyright", ".", Kind.RUNTIME, "ask", measure=Measure(Role.DIAGNOSTICS))
    others = [Step(f".:{kind}", ".", kind, "true") for kind in (Kind.TYPES, Kind.LINT, Kind.TESTS)]
    reported = [(error(1, "in other words"),), (error(2, "Unused name"), error(3, "line too long")), ()]
    results = [
        Result(step.id, ".", step.kind, True, Status.PASSED, findings=found)
        for step, found in zip(others, reported, strict=True)
    ]
    found = tuple(error(line, text, priority="P1") for line, text in ((1, "wrong"), (2, "unused name."), (3, "wrong")))
    measured = Measured(diagnostics=Diagnostics(("a.py",)))
    results.append(Result(server.id, ".", Kind.RUNTIME, True, Status.FAILED, findings=found, measured=measured))
    settled = settle(Plan((), (), (*others, server)), results, ())
    assert ([each.line for each in settled[-1].findings], settled[-1].measured.diagnostics.repeats) == ([3], 2)
    assert (settled[-1].status, settled[-1].reason) == (Status.FAILED, "1 P1")
    assert decide(settled, ()) == (Verdict.PASS, [])

import pytest

from sealrun.checks.complexity import running as complexity
from sealrun.checks.coverage import figures
from sealrun.checks.sections import report_sections
from sealrun.evidence.store import load_run
from sealrun.model.measures import Diagnostics, Function, Measured
from sealrun.reports.links import Links
from sealrun.tools.coverage.hits import Hits
from tests.reports.runs import FORMATS, Runs, rendered


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    runs, files = Runs(tmp_path), {"sparse.go": Hits({1: True, 2: False, 3: False, 4: False})}
    coverage = figures.coverage_of(files, {"line"}, None, {"line": 80, "branch": 70})
    functions = [Function("a.go", 7, "knotted", 31, 44)]
    return runs.run(
        runs.check(
            "coverage",
            "failed",
            measured=Measured(("go test -cover",), coverage),
            findings=tuple(figures.findings_of(coverage, files, None)),
        ),
        runs.check("complexity", measured=Measured(complexity=complexity.complexity_of(functions, {}))),
        runs.check("runtime", measured=Measured(diagnostics=Diagnostics(("a.go",), ("b.go",), 3))),
        verdict="fail",
    )


def test_the_tables(run):
    rows = {section.title: section.rows for section in report_sections(run)}
    assert rows["Coverage"] == (
        (".:coverage", "line", "25% (1 of 4)", "80%, missed"),
        (".:coverage", "branch", "not measured", "70%"),
        (".:coverage", "function", "not measured", "none"),
    )
    assert rows["Least covered files"] == (("sparse.go", "1 of 4", "2-4"),)
    assert rows["Complexity"][1] == (".:complexity", "cognitive", "44", "44", "15 (advice)", "1 of 1")
    assert rows["Language servers"] == ((".:runtime", "1 of 2", "0", "0", "0", "3"),)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_shows_them(run, name):
    text = rendered(FORMATS[name], run, Links(None))
    assert [words for words in ("not measured", "knotted", "Add tests to raise line") if words not in text] == []


def test_they_are_read_back(run, tmp_path):
    Runs(tmp_path).stored(run)
    assert load_run(tmp_path).checks == run.checks

from sealrun.checks.complexity import running as complexity
from sealrun.model.measures import Function


def test_only_a_limit_that_the_project_set_gives_errors():
    functions = [Function("a.py", 1, "at", 12, 3), Function("a.py", 9, "over", 13, 16)]
    found = [(each.line, each.rule, each.severity) for each in complexity.findings_of(functions, {"cyclomatic": 12})]
    assert found == [(9, "cyclomatic-complexity", "error"), (9, "cognitive-complexity", "warning")]

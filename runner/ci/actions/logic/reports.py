"""Test reporters. They only show results, unless they are set to fail on them."""

from runner.ci.actions.use import UnsupportedError, Use
from runner.model.ci import Disposition
from runner.stacks.automation.calls import UNKNOWN
from runner.stacks.files import join


def test_reporter(use: Use) -> None:
    if use.flag("fail-on-error") and not use["reporter"].endswith(("junit", "xunit")):
        raise UnsupportedError("it fails on a failed test, and sealrun reads only reports in JUnit's XML")
    patterns = [join(use["working-directory"], each.strip()) for each in use["path"].split(",")]
    _gate(use, patterns, "failure|error" * use.flag("fail-on-error"), use.flag("fail-on-empty"))


def junit_report(use: Use) -> None:
    _gate(use, use.lines("report_paths"), "failure|error" * use.flag("fail_on_failure"), use.flag("require_tests"))


def unit_test_results(use: Use) -> None:
    elements = {"nothing": "", "errors": "error"}.get(use["fail_on"], "failure|error")
    _gate(use, use.lines("files"), elements * use.flag("action_fail"), use.flag("action_fail_on_inconclusive"))


def pytest_results(use: Use) -> None:
    use.expects_files = True
    _gate(use, use.lines("path"), "", use.flag("fail-on-empty"))


def _gate(use: Use, patterns: list[str], elements: str, required: bool) -> None:
    """`elements` are those of JUnit's XML that fail the step."""
    if any(UNKNOWN in use[name] for name in use.entry.inputs):
        raise UnsupportedError("only the run knows its inputs")
    if any("{" in each for each in patterns) and (elements or required):
        raise UnsupportedError("sealrun cannot honour braces in the paths of its reports")
    if elements or required:
        use.gates = True
        use.call("artifacts", "judge_reports", elements, str(required).lower(), *patterns)
    else:
        use.disposition, use.reason = Disposition.NOT_GATING, "it only shows the results of earlier steps"

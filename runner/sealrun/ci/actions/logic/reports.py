"""Test reporters. One runs only if it can fail on the results, makes a check run that can, or gives outputs."""

import shlex
from collections.abc import Iterator

from sealrun.ci.actions.table import FOLDER
from sealrun.ci.actions.use import ACTIONS_FOLDER, UnsupportedError, Use
from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.files import join

_READERS = {"mocha-json": "mocha", "rspec-json": "rspec", "golang-json": "golang"}
_MOST_PATTERNS = 1000
# Conditions over the variables that `count_tests` sets, with what to say if one holds.
_FAILED = ("failed + errored", "a report holds a failed test")
_ERRORED = ("errored", "a report holds a test that ended in an error")
_UNREAD = ("unread", "a report cannot be read")
_NO_TESTS = ("!(passed + failed + errored + skipped)", "the reports hold no test")
_NONE_PASSED = ("!passed", "the reports hold no test that passed")


def test_reporter(use: Use) -> None:
    reporter, folder = use["reporter"], use["working-directory"]
    reader = "junit" if reporter.endswith(("junit", "xunit")) else _READERS.get(reporter, "")
    if not reader and (use.flag("fail-on-error") or use.has_id):
        raise UnsupportedError(f"it judges reports in the format {reporter}, which sealrun does not read")
    if not _must_run(use, use.flag("fail-on-error"), use.flag("fail-on-empty")):
        return
    if use["artifact"].startswith("/"):
        raise UnsupportedError("it chooses artifacts by a regular expression")
    if use["artifact"]:
        use.reads_artifacts, folder = True, f"{ACTIONS_FOLDER}/reports"
        use.run(f"rm -rf {folder}")
        use.call("artifacts", "download", folder, "merged", "pattern", use["artifact"])
    patterns = [join(folder, each.strip()) for each in use["path"].split(",")]
    use.run("only_files=true")
    _count(use, reader, patterns, required=use.flag("fail-on-empty"))
    if reader:
        use.run('output passed "$passed"; output failed "$((failed + errored))"; output skipped "$skipped"')
        use.run('output conclusion "$( ((failed + errored)) && echo failure || echo success)"')
        _fail_if(use, _UNREAD, *[_FAILED] * use.flag("fail-on-error"))


def junit_report(use: Use) -> None:
    asked = {"fail_on_parse_error": _UNREAD, "require_tests": _NO_TESTS, "require_passed_tests": _NONE_PASSED}
    failures = [each for name, each in (asked | {"fail_on_failure": _FAILED}).items() if use.flag(name)]
    makes_check_run = not any(map(use.flag, ("annotate_only", "update_check", "skip_annotations")))
    if _must_run(use, makes_check_run, *map(bool, failures)):
        required = _NO_TESTS in failures or _NONE_PASSED in failures
        _count(use, "junit_skips_first", use.lines("report_paths"), required=required)
        use.run('output passed "$passed"; output failed "$((failed + errored))"; output skipped "$skipped"')
        use.run('output total "$((passed + failed + errored + skipped))"')
        if makes_check_run:
            _check_run(use, _FAILED, use["report_paths"])
        _fail_if(use, *failures)


def unit_test_results(use: Use) -> None:
    makes_check_run = use["check_run"].lower() != "false" and use["fail_on"] != "nothing"
    if not _must_run(use, makes_check_run, use.flag("action_fail"), use.flag("action_fail_on_inconclusive")):
        return
    _count(use, "junit", use.lines("files"), required=use.flag("action_fail_on_inconclusive"))
    failure = {"nothing": ("0", ""), "errors": _ERRORED}.get(use["fail_on"], _FAILED)
    use.run('((!unread)) || lacking "a reader for one of the test reports"')
    use.call("artifacts", "unit_test_results", failure[0])
    if makes_check_run:
        _check_run(use, failure, use["files"])
    _fail_if(use, *[failure] * use.flag("action_fail"))


def pytest_results(use: Use) -> None:
    if _must_run(use, use.flag("fail-on-empty")):
        _count(use, "", use.lines("path"), required=use.flag("fail-on-empty"))


def _must_run(use: Use, *may_fail: bool) -> bool:
    if any(UNKNOWN in use[name] for name in use.entry.inputs):
        raise UnsupportedError("only the run knows its inputs")
    use.gates = any(may_fail)
    if not (use.gates or use.has_id):
        use.not_gating("it only shows the results of earlier steps")
    return use.gates or use.has_id


def _count(use: Use, reader: str, patterns: list[str], *, required: bool) -> None:
    patterns = list(_expand_braces(patterns))
    if required:
        use.call(
            "artifacts", "require_files", f"no test report was found with the path {' '.join(patterns)}", *patterns
        )
    if reader:
        use.call("common", "write", f"{ACTIONS_FOLDER}/count_tests.py", (FOLDER / "scripts/count_tests.py").read_text())
        use.call("artifacts", "count_tests", reader, *patterns)


def _check_run(use: Use, failure: tuple[str, str], paths: str) -> None:
    """The step succeeds and its job goes on, but the commit gets a check of its own that fails."""
    mark, message = (
        f"{ACTIONS_FOLDER}/check-run-{digest(use.name, paths, failure)}",
        f"its check run fails, since {failure[1]}",
    )
    use.run(f"if (({failure[0]})); then write {mark} ''; fi")
    use.call_at_end("artifacts", "check_run", mark, message, gates=True)


def _fail_if(use: Use, *failures: tuple[str, str]) -> None:
    for condition, message in failures:
        use.run(f"if (({condition})); then fail {shlex.quote(message)}; fi")


def _expand_braces(patterns: list[str]) -> Iterator[str]:
    waiting = patterns[::-1]
    for _ in range(_MOST_PATTERNS):
        if not waiting:
            return
        pattern = waiting.pop()
        if braces := re.search(r"\{([^{},]*,[^{}]*)\}", pattern):
            waiting += (pattern[: braces.start()] + each + pattern[braces.end() :] for each in braces[1].split(","))
        else:
            yield pattern
    raise UnsupportedError(f"the paths of its reports come to over {_MOST_PATTERNS:,} patterns")

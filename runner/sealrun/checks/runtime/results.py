"""From a runtime step's log to its findings and its status. The exit status decides; the record tells why."""

import posixpath
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from sealrun.checks.runtime.inside.record import MARK
from sealrun.execution.result_parts import Decision, ResultParts
from sealrun.languages.registry import any_of, records
from sealrun.languages.topics.runtime import RuntimeSupport
from sealrun.model import regex as re
from sealrun.model.plan import REPO, Step
from sealrun.model.run import Counts, Finding, Status
from sealrun.model.runtime import Answer, LaunchRecord
from sealrun.model.text import one_line
from sealrun.source.tree import Tree
from sealrun.tools.causes import Cause, check_cause, install_cause
from sealrun.tools.end_to_end import BROWSER_MISSING, read_suite
from sealrun.tools.failures import TEST_FAILURES
from sealrun.tools.findings import read_findings

NO_INTERPRETER = "sealrun: the image has no Python 3.9 or later"
_SEVERITIES = {"P1": "error", "P2": "warning"}
_NOT_A_SERVER = "Name the command as `runtime.start`; if the project is not a server, set `runtime.skip: [server]`."
_REMEDIES = {
    "prepare": "Fix what the log shows, or set `runtime.prepare`.",
    "exited": "Fix the error in the server's log. For variables or a database, set `runtime.env` or `services`.",
    "no-port": "Make the server listen. If it only needs longer, raise `runtime.timeout`.",
    "other-port": "Correct `runtime.port`, or leave it out to have the port found.",
    "silent": "Find what keeps the server from answering. If it only needs longer, raise `runtime.timeout`.",
    "stopped": "Fix the crash that the server's log shows.",
    "no-path": "Name a path that should answer under `runtime.requests`, or add /health.",
    "answer": "Fix the server's answer; its log has the response and the server's own output.",
    "sample": "Make the command work in a fresh install: look for a file or a dependency that the package leaves out.",
    "no-site": "Have the build write the site, or correct `runtime.site`.",
    "page": "Fix the page, or add the file that it needs.",
    "link": "Correct the link, or add its target.",
    "console": "Fix the error that the page logs.",
    "suite": "Fix the failing end-to-end tests; their screenshots and traces are among the run's artifacts.",
    "suite-time": "Speed the suite up, or raise `runtime.e2e.timeout`.",
}


@dataclass(frozen=True)
class _Problem:
    rule: str
    message: str
    priority: str
    file: str


@dataclass(frozen=True)
class _Record:
    answers: tuple[Answer, ...]
    problems: tuple[_Problem, ...]
    port: int | None = None
    ready_seconds: float | None = None
    exit_code: int | None = None
    note: str = ""


def _read_record(log: str) -> _Record | None:
    last = log.rstrip().rpartition("\n")[2]
    try:
        return TypeAdapter(_Record).validate_json(last.removeprefix(MARK)) if last.startswith(MARK) else None
    except ValueError:
        return None


def read_install(parts: ResultParts, log: str, tree: Tree) -> None:
    parts.launch = LaunchRecord("install")
    if parts.decision.status is not Status.FAILED:
        return
    if (cause := install_cause(log)).ours:
        parts.decide(cause)
        return
    message = "the package cannot be built and installed in a fresh environment"
    remedy = "Fix the packaging error that the log shows."
    found = _finding(_origin(parts.step, tree), "install", message, "P1", log.count("\n") or 1, remedy)
    parts.output = replace(parts.output, findings=(found, *parts.output.findings))


def read_launch(parts: ResultParts, log: str, tree: Tree) -> None:
    step, launch, exit_code = parts.step, parts.step.launch, parts.output.exit_code
    assert launch
    if exit_code is None:  # a service kept it from running
        return
    record = _read_record(log)
    if record is None or exit_code != any(each.priority == "P1" for each in record.problems):
        parts.launch = LaunchRecord(launch.form)
        _without_record(parts, log, tree)
        return
    answers = tuple(
        replace(each, asked=one_line(each.asked, 200), detail=one_line(each.detail, 400)) for each in record.answers
    )
    output = "\n".join(
        re.sub(r"^(server|prepare|output) \| |^(\[sealrun\] |sealrun-runtime: ).*", "", line)
        for line in log.split("\n")
    )
    parts.launch = LaunchRecord(launch.form, record.port, record.ready_seconds, answers)
    parts.notes += filter(None, [one_line(record.note, 200)])
    findings = tuple(_located(each, step, tree, log, output) for each in record.problems)
    counts, failed = read_suite(output) if launch.form == "e2e" else (parts.output.tests, parts.output.failed_tests)
    none_ran = launch.form == "e2e" and counts and not counts.passed and not counts.failed
    if none_ran and all(each.rule == "suite" for each in record.problems):
        parts.decide(Cause(f"no end-to-end test ran ({counts})", ours=True))
    elif parts.decision.status is Status.PASSED:
        parts.decision = Decision(Status.PASSED, _summary(parts.launch))
    elif exit_code:
        cause, earlier = _cause(step, record, output, counts), parts.decision
        if doubt := earlier.status is Status.ERROR and parts.services and (earlier.reason or "").partition(", but ")[2]:
            cause = replace(cause, reason=f"{cause.reason}, but {doubt}", ours=True)
        parts.decide(cause)
        # An error of sealrun's or of a service leaves no findings against the project.
        findings = () if cause.ours or any(each.state != "healthy" for each in parts.services) else findings
    parts.output = replace(parts.output, findings=findings, tests=counts, failed_tests=failed)


def _without_record(parts: ResultParts, log: str, tree: Tree) -> None:
    earlier, findings = parts.decision, []
    if NO_INTERPRETER in log:
        hint = "sealrun needs python3 to drive runtime checks. Name an image that has it, or pass --skip runtime."
        parts.decide(Cause("the image has no Python 3.9 or later", hint, ours=True))
    elif earlier.status is Status.FAILED and earlier.reason and not earlier.reason.startswith("exit "):  # a limit
        path = _origin(parts.step, tree)
        findings.append(_finding(path, "limit", earlier.reason, "P1", log.count("\n") or 1, earlier.hint))
    else:
        parts.decide(Cause("the runtime check ended without writing its results", "Its log may say why.", ours=True))
    parts.output = replace(parts.output, findings=tuple(findings))


def _cause(step: Step, record: _Record, output: str, counts: Counts | None) -> Cause:
    assert step.launch
    first, *others = (each for each in record.problems if each.priority == "P1")
    reason = one_line(first.message, 200) + (f", and {len(others)} more" if others else "")
    if counts and counts.failed:
        return Cause(f"{counts.failed} of {counts.passed + counts.failed} end-to-end tests failed")
    if first.rule == "not-http" or (first.rule == "no-port" and not step.launch.certain):
        return Cause(reason, _NOT_A_SERVER, ours=True)
    if first.rule == "host":
        hint = (
            "Make the server accept localhost, such as with `runtime.env`, "
            "or set a `Host` header in `runtime.requests`."
        )
        return Cause(one_line(first.message, 350), hint, ours=True)
    languages = records("runtime", RuntimeSupport).values()
    if step.launch.form == "library" and any_of(each.browser_only for each in languages).search(output):
        return Cause("the library loads only in a browser", "Set `runtime.skip: [library]`.", ours=True)
    if first.rule == "exited" and (absent := any_of(each.missing_server for each in languages).search(output)):
        hint = "Declare it among the project's dependencies, or set `runtime.start`."
        return Cause(f"{next(filter(None, absent.groups()), 'a web server')} is not installed", hint, ours=True)
    if first.rule == "suite" and BROWSER_MISSING.search(output):
        return Cause("the suite's browser is not installed", "Debian's Chromium is the only one here.", ours=True)
    found = check_cause(output.rstrip(), record.exit_code or 1, step.kind)
    # In a fresh install, what is not there was left out by the package.
    if found.ours and not (step.launch.form in ("cli", "library") and "not installed" in (found.reason or "")):
        return found
    return Cause(reason, None if found.ours else found.hint)


def _summary(launch: LaunchRecord) -> str | None:
    good = sum(each.outcome == "ok" for each in launch.answers)
    return {
        "server": f"{good} answered on port {launch.port}",
        "site": f"{good} loaded",
        "pages": f"{good} photographed",
        "cli": f"{good} ran",
    }.get(launch.form)


def _origin(step: Step, tree: Tree) -> str:
    return step.origin if step.origin in tree else ""


def _finding(path: str, rule: str, message: str, priority: str, log_line: int, remedy: str | None) -> Finding:
    severity = _SEVERITIES.get(priority, "note")
    return Finding(path, None, f"runtime/{rule}", severity, message, log_line, priority=priority, remedy=remedy)


def _located(problem: _Problem, step: Step, tree: Tree, log: str, output: str) -> Finding:
    """At the project's own line in a stack trace, where the log has one."""

    def locate(printed: str) -> str | None:
        path = posixpath.normpath(posixpath.join(REPO, step.directory, printed.removeprefix("file://")))
        return path if (path := path.removeprefix(f"{REPO}/")) in tree else None

    priority = problem.priority if problem.priority in _SEVERITIES else "P3"
    said = log.count("\n", 0, max(0, log.find(f"[sealrun] {problem.priority}: {problem.message}"))) + 1
    path = (problem.file and locate(problem.file)) or _origin(step, tree)
    found = _finding(
        path, one_line(problem.rule, 20), one_line(problem.message, 400), priority, said, _REMEDIES.get(problem.rule)
    )
    if problem.rule in ("exited", "prepare", "stopped", "suite") and (
        traces := read_findings(output, locate, TEST_FAILURES)
    ):
        trace = traces[0]
        message = f"{found.message}: {one_line(trace.message, 200)}"
        return replace(found, path=trace.path, line=trace.line, log_line=trace.log_line, message=message)
    return found

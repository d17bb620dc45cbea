"""A project's own command that runs an auditor. It is run as written, and its exit status is not taken on trust."""

from dataclasses import replace

from sealrun.checks.security.findings import findings_of, located
from sealrun.checks.security.judge import record_of
from sealrun.engine.protocol import Layer
from sealrun.evidence.logs import read_log
from sealrun.execution.checks import run_check
from sealrun.execution.context import Context
from sealrun.execution.results import refusal, with_cause
from sealrun.model import regex as re
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Result, Status
from sealrun.model.security import DEPENDENCIES, Listing, Scan
from sealrun.model.text import counted
from sealrun.source.tree import Tree
from sealrun.tools.causes import Cause
from sealrun.tools.security.readers import read_report
from sealrun.tools.security.reading import Output, Reading, UnreadableError

# For each auditor: the files that its findings are placed in, and what its text shows only when it has some.
_AUDITORS = {
    "npm-audit": ("package-lock.json package.json", r"# npm audit report|=== npm audit security report"),
    "pip-audit": ("requirements.txt pyproject.toml", r"Found \d+ known vulnerabilit"),
    "cargo-audit": ("Cargo.lock Cargo.toml", r"error: \d+ (vulnerabilit|denied warning)"),
    "govulncheck": ("go.mod", r"Your code (is|may be) affected by|Vulnerability #\d"),
    "bundle-audit": ("Gemfile.lock Gemfile", r"Vulnerabilities found!"),
}


def run_own_audit(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int
) -> tuple[Result, Layer | None]:
    assert step.scan
    result, layer = run_check(context, step, environment, layers, keep=keep, attempt=attempt)
    if result.evidence and step.scan.tool in _AUDITORS and not step.scan.command:
        log = read_log(context.run_dir / result.evidence.log)
        result = judge_own_audit(result, step, step.scan.tool, log, context.snapshot_for(step).tree)
    return result, layer


def judge_own_audit(result: Result, step: Step, tool: str, log: str, tree: Tree) -> Result:
    if result.status is Status.ERROR or result.exit_code not in (0, 1, 2, 3):
        return result
    names, sign_of_findings = _AUDITORS[tool]
    paths = (f"{step.directory}/{name}".removeprefix("./") for name in names.split())
    listings = tuple(Listing(path, "") for path in paths if path in tree)[:1]
    # In every format but text, govulncheck exits 0 whatever it finds.
    silent = tool == "govulncheck" and re.search(r"-json\b|-format[ =](?!text)", step.command or "")
    scan = Scan(tool, DEPENDENCIES, fails_at="low" if silent or result.exit_code else None, listings=listings)
    line, reading = _report_in(log, tool, result.exit_code)
    if reading:
        reading = located(reading, step, scan, tree)
        findings = tuple(replace(each, log_line=line) for each in findings_of(reading.issues, scan, tree, line))
        result = replace(result, findings=findings, scan=record_of(scan, reading))
        if failing := sum(each.severity == "error" for each in findings):
            return with_cause(result, Cause(counted(failing, "vulnerability")))
    grant = "Give the check its `network`, or name the tool under `verify.security.audit_tool`."
    if result.exit_code and not reading and not re.search(sign_of_findings, log):
        unreached = refusal(result.hosts, step)
        return with_cause(
            result, unreached or Cause(f"{tool} exited {result.exit_code} with no finding", grant, ours=True)
        )
    if silent and not reading:
        return with_cause(result, Cause("govulncheck's verdict cannot be read in this format", "Use -json.", ours=True))
    if tool == "npm-audit" and not result.exit_code and not any(each.outcome == "allowed" for each in result.hosts):
        return with_cause(result, Cause("npm audit passed without asking a registry", grant, ours=True))
    return result


def _report_in(log: str, tool: str, exit_code: int) -> tuple[int, Reading | None]:
    """The JSON among the lines that the tool and the commands before it printed."""
    start = re.search(r"(?m)^\{", log)
    if not start:
        return 1, None
    try:
        reading = read_report(tool, Output(exit_code, log[start.start() : log.rfind("}") + 1]))
    except UnreadableError:
        return 1, None
    return log.count("\n", 0, start.start()) + 1, reading

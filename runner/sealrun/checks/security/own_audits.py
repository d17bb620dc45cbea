"""Runs a project's own audit command as written, and checks its exit status against its output."""

from dataclasses import replace

from sealrun.checks.security.findings import findings_of, normalised
from sealrun.checks.security.status import record_of
from sealrun.engine.protocol import Layer
from sealrun.evidence.logs import read_log
from sealrun.execution.checks import gather_check
from sealrun.execution.context import Context
from sealrun.execution.result_parts import ResultParts
from sealrun.execution.sandbox_causes import refusal
from sealrun.model import regex as re
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Result, Status
from sealrun.model.security import DEPENDENCIES, Listing, Scan
from sealrun.model.text import counted
from sealrun.source.tree import Tree
from sealrun.tools.causes import Cause
from sealrun.tools.security.report import Output, ScanReport, UnreadableError
from sealrun.tools.security.scanners import AUDITORS, read_report


def run_own_audit(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int
) -> tuple[Result, Layer | None]:
    assert step.scan
    parts, layer = gather_check(context, step, environment, layers, keep=keep, attempt=attempt)
    if parts.evidence and step.scan.tool in AUDITORS and not step.scan.command:
        log = read_log(context.run_dir / parts.evidence.log)
        read_own_audit(parts, step.scan.tool, log, context.snapshot_for(step).tree)
    return parts.build(), layer


def read_own_audit(parts: ResultParts, tool: str, log: str, tree: Tree) -> None:
    step, exit_code, hosts = parts.step, parts.output.exit_code, parts.output.hosts
    if parts.decision.status is Status.ERROR or exit_code not in (0, 1, 2, 3):
        return
    auditor = AUDITORS[tool]
    own, title = auditor.own_command, auditor.title or tool
    paths = (f"{step.directory}/{name}".removeprefix("./") for name in own.files)
    listings = tuple(Listing(path, "") for path in paths if path in tree)[:1]
    exits_zero_anyway = own.always_exits_zero and re.search(own.always_exits_zero, step.command or "")
    scan = Scan(tool, DEPENDENCIES, fails_at="low" if exits_zero_anyway or exit_code else None, listings=listings)
    line, scan_report = _report_in(log, tool, exit_code)
    failing = 0
    if scan_report:
        scan_report = normalised(scan_report, step, scan, tree)
        findings = tuple(replace(each, log_line=line) for each in findings_of(scan_report.issues, scan, tree, line))
        parts.output, parts.scan = replace(parts.output, findings=findings), record_of(scan, scan_report)
        failing = sum(each.severity == "error" for each in findings)
    grant = "Allow its hosts under the check's `network`, or name the tool under `verify.security.audit_tool`."
    if failing:
        parts.decide(Cause(counted(failing, "vulnerability")))
    elif exit_code and not scan_report and not re.search(own.has_findings, log):
        parts.decide(refusal(hosts, step) or Cause(f"{tool} exited {exit_code} with no finding", grant, ours=True))
    elif exits_zero_anyway and not scan_report:
        parts.decide(Cause(f"{title}'s verdict cannot be read in this format", own.format_hint, ours=True))
    elif auditor.registry and not exit_code and not any(each.was_served for each in hosts):
        parts.decide(Cause(f"{title} passed without asking a registry", grant, ours=True))


def _report_in(log: str, tool: str, exit_code: int) -> tuple[int, ScanReport | None]:
    """The JSON among the lines that the tool and the commands before it printed."""
    start = re.search(r"(?m)^\{", log)
    if not start:
        return 1, None
    try:
        scan_report = read_report(tool, Output(exit_code, log[start.start() : log.rfind("}") + 1]))
    except UnreadableError:
        return 1, None
    return log.count("\n", 0, start.start()) + 1, scan_report

"""Runs one check outside a CI job, and decides its status."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Job, Layer, Outcome
from sealrun.execution.artifacts import keep_artifacts
from sealrun.execution.cache.compiler_cache import run_warm
from sealrun.execution.cache.downloads import Downloads
from sealrun.execution.check_log import locator, read_check_log
from sealrun.execution.context import Context, forbidden_text, secrets_of
from sealrun.execution.downloads.concluding import conclude
from sealrun.execution.downloads.faults import hindered
from sealrun.execution.finding_limit import cut_findings_early
from sealrun.execution.machine import on_fitting_image, on_machine
from sealrun.execution.mirrors import unless_the_mirrors
from sealrun.execution.result_parts import CommandOutput, ResultParts
from sealrun.execution.results import note_container
from sealrun.execution.sandbox_causes import refusal, sandbox_cause
from sealrun.execution.services import CheckServices
from sealrun.execution.test_reports import NO_REPORTS, Reports, armed, may_run_tests, read_reports
from sealrun.model.ci import Reach
from sealrun.model.keys import digest
from sealrun.model.limits import MIB, Limits
from sealrun.model.plan import Environment, Kind, Step
from sealrun.model.run import Counts, Finding, Result
from sealrun.model.text import listing
from sealrun.source.tree import Tree
from sealrun.tools.catalog import all_tools
from sealrun.tools.causes import Cause, check_cause, install_cause, lacking_cause, missing_revision, unreachable
from sealrun.tools.counts import hides_failures, ran_in_several_environments

_MOST_WITH_SOURCE = 100
_READ_ONLY_KINDS = (Kind.LINT, Kind.FORMAT)
_SHOW_CHANGES = "git --no-pager diff --no-color --no-prefix --no-ext-diff 2>/dev/null"


def network_for(context: Context, step: Step, environment: Environment) -> NetworkPolicy | None:
    access = context.access
    installs = step.installs or step.reach is Reach.INSTALL
    registries = installs or step.reach is Reach.REGISTRIES or access.online
    hosts = (*step.network, *(access.install_hosts if installs else ()), *["*"] * access.online)
    # A replay's step may lack the hosts that it had, and still gets what is on record.
    is_served = hosts or registries or (context.replayed and context.replayed.has_downloads(step))
    return context.network(step, environment, hosts, install=registries) if is_served else None


def job_for(context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool) -> Job:
    assert step.command
    access = context.access
    secrets = secrets_of(access, step)
    rewrite = f"{{ {step.rewrite}; }} >/dev/null 2>&1 || true; " if step.rewrite else ""
    network = network_for(context, step, environment)
    job = Job(
        context.image(step, environment),
        f"{step.launcher} {shlex.quote(step.command)}" if step.launcher else step.command,
        layers,
        step.directory,
        env=context.variables(step, environment, online=network is not None) | secrets,
        path=environment.path,
        limits=context.limits_for(step),
        network=network,
        tracked=context.snapshot_layer(step),
        explain=rewrite + _SHOW_CHANGES if step.kind in _READ_ONLY_KINDS else "",
        keep=keep,
        forbidden=forbidden_text(secrets) if keep else (),
    )
    return on_machine(context, job, environment)


def run_check(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int = 1
) -> tuple[Result, Layer | None]:
    parts, layer = gather_check(context, step, environment, layers, keep=keep, attempt=attempt)
    return parts.build(), layer


def gather_check(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int
) -> tuple[ResultParts, Layer | None]:
    """Runs it and builds no result, for a caller that reads more from its log."""
    run = partial(_run_once, context, step, layers, keep=keep, attempt=attempt)
    return on_fitting_image(context, step, environment, layers, run)


def _run_once(
    context: Context, step: Step, layers: tuple[Layer, ...], environment: Environment, *, keep: bool, attempt: int
) -> tuple[ResultParts, Layer | None, str]:
    job = job_for(context, step, environment, layers, keep=keep or step.installs or bool(step.artifacts))
    tree, downloads = context.snapshot_for(step).tree, None
    if step.installs and not job.forbidden:
        family = Downloads.family_of(context, digest("downloads", step.origin, step.id, job.image.name), tree)
        downloads = Downloads.of(context, family, tree, job.image, job.command)
        job = replace(job, downloads=downloads.layer, command=downloads.preparation + job.command)
    log = context.open_log(step, attempt)
    services = CheckServices(context, step, attempt)
    try:
        outcome = run_warm(context, step, services.join(armed(job, step, tree)), log.write)
    finally:
        services.close()
        evidence = log.close()
    reports = read_reports(context, step, outcome)
    parts = read_check(step, outcome, log.path, tree, job.limits, reports)
    known = context.registries(step, environment) if job.network else None
    told = context.mirrors(step, environment)
    parts.decision = unless_the_mirrors(parts.decision, parts.output, log.path, told, context.host.mirrors, known)
    services.apply_to(parts, outcome)
    is_sound = conclude(context, parts, log.path, outcome.contacts, outcome.limit)
    if downloads:
        record = downloads.inherited.with_traffic("", parts.output.downloads, outcome.contacts)
        hosts = tuple(dict.fromkeys([*outcome.contacts, *record.tunnels]))
        parts.output = replace(parts.output, downloads=record.downloads, hosts=hosts)
        if outcome.layer and outcome.succeeded and outcome.contacts and is_sound:
            downloads.note(outcome.layer)
            context.layer_records.keep(outcome.layer, record)
            details = {"family": downloads.family, "image": job.image.name, "private": bool(context.access.tokens)}
            context.cache.publish(outcome.layer, "", f"downloads for {step.id}", **details)
    if step.artifacts:
        keep_artifacts(context, parts, outcome.layer, evidence.log)
    note_container(parts, environment, job.image, evidence)
    reports.store_with(parts, context.run_dir)
    return parts, outcome.layer, outcome.wants


def read_output(step: Step, outcome: Outcome, path: Path, tree: Tree, reports: Reports) -> tuple[CommandOutput, str]:
    """Also returns the end of the log."""
    kinds, locate = {step.kind, *step.kinds}, locator(tree, step.directory)
    runs_tests = may_run_tests(step)
    parsed = read_check_log(path, tree, locate, runs_tests=runs_tests, succeeded=outcome.succeeded)
    summaries, findings = parsed.summaries, parsed.findings
    if runs_tests and step.kinds and kinds != {Kind.TESTS} and not (outcome.succeeded or findings):
        findings = read_check_log(path, tree, locate, runs_tests=False, succeeded=False).findings
    counts = sum(summaries, Counts()) if summaries else None
    if counts and ran_in_several_environments(parsed.end):
        counts = max(summaries, key=lambda each: (each.failed, each.passed))
    output = CommandOutput(
        exit_code=outcome.exit_code,
        seconds=round(outcome.seconds, 2),
        tests=counts or reports.counts,
        test_summaries=tuple(summaries),
        findings=tuple(
            with_source(each, tree) if number < _MOST_WITH_SOURCE else each for number, each in enumerate(findings)
        ),
        changed=outcome.changed,
        hosts=outcome.contacts,
        downloads=outcome.downloads,
        warm=outcome.warm,
        failed_tests=parsed.failed_tests or (() if counts or outcome.succeeded else reports.failed_tests),
    )
    return output, parsed.end


def decided(step: Step, output: CommandOutput, cause: Cause | None, notes: Sequence[str] = ()) -> ResultParts:
    """It passed if there is no `cause`."""
    parts = ResultParts(step, output=output, notes=list(notes))
    parts.decide(cause)
    if cause is None and output.tests and output.tests.failed:
        parts.notes.append(f"It exited 0, although its output reports {output.tests.failed} failed.")
    if not (cause or output.changed):
        cut_findings_early(parts)
    return parts


def read_check(
    step: Step, outcome: Outcome, path: Path, tree: Tree, limits: Limits, reports: Reports = NO_REPORTS
) -> ResultParts:
    output, log = read_output(step, outcome, path, tree, reports)
    if outcome.succeeded and output.tests and output.tests.failed and hides_failures(log):
        outcome = replace(outcome, exit_code=1)
        output = replace(read_output(step, outcome, path, tree, reports)[0], exit_code=0)
    changed = outcome.changed and step.kind not in _READ_ONLY_KINDS
    notes = [f"It changed tracked files: {listing(outcome.changed)}."] if changed else []
    cause = sandbox_cause(outcome, limits, step) or _why_not_passed(step, outcome, output.tests, log)
    return decided(step, output, cause, notes)


def _why_not_passed(step: Step, outcome: Outcome, counts: Counts | None, log: str) -> Cause | None:
    if outcome.changed and step.kind in _READ_ONLY_KINDS:
        return Cause(f"it rewrote tracked files: {listing(outcome.changed)}")
    # A runner that finds nothing exits 0 or says so; any other failure is a real one.
    says_so = any(outcome.exit_code in tool.output.no_tests_exit_codes for tool in all_tools())
    found_nothing = outcome.succeeded or says_so or "No test" in log[-2000:]
    if counts and not counts.passed and not counts.failed and found_nothing:
        hint = "Add a test, name the test command in .sealrun.yml, or pass --skip tests."
        return Cause(f"no test ran ({counts})", hint, ours=True)
    if not (counts or outcome.succeeded) and (absent := missing_revision(log)):
        return replace(
            absent, hint="Only CI jobs get branches and a remote; default and configured checks have neither."
        )
    if outcome.succeeded:
        return None
    cause = check_cause(log, outcome.exit_code, step.kind)
    if counts and counts.failed:
        failed = f"{counts.failed} of {counts.passed + counts.failed} tests failed"
        lacked = lacking_cause(log) or unreachable(log, step.kind)
        cause = (
            replace(lacked, reason=f"{failed}: {lacked.reason}")
            if lacked and lacked.ours
            else Cause(failed, cause.hint)
        )
    elif (step.installs or step.reach is not Reach.NOTHING) and (
        broken := refusal(outcome.contacts, step) or install_cause(log)
    ).ours:
        return broken
    # What the proxy does to a connection is a difference from CI's machine, whatever then fails.
    if stopped := hindered(outcome.contacts):
        return replace(stopped, reason=f"{cause.reason or f'exit {outcome.exit_code}'}, after {stopped.reason}")
    if refused := refusal(outcome.contacts, step):
        cause = replace(cause, hint=f"{refused.reason}. {refused.hint}")
    return cause


def with_source(finding: Finding, tree: Tree) -> Finding:
    if not finding.line or finding.path not in tree or tree.entries[finding.path].size > MIB:
        return finding
    start = max(1, finding.line - 3)
    lines = tree.text(finding.path).split("\n")[start - 1 : finding.line + 3]
    return replace(finding, source=tuple(line[:300] for line in lines), source_start=start)

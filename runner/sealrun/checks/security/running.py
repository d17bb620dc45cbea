"""Runs one scanner. Its log has the scanner's standard error, and a line for each finding."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from sealrun.checks.security.capture import Capture
from sealrun.checks.security.databases import Advisories, advisories_for
from sealrun.checks.security.endpoints import UnscannableError, endpoint
from sealrun.checks.security.findings import findings_of, normalised
from sealrun.checks.security.own_audits import run_own_audit
from sealrun.checks.security.status import decide_scan, record_of
from sealrun.checks.security.targets import LISTING
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Job, Layer, Outcome
from sealrun.evidence.logs import LogWriter
from sealrun.execution.context import Context
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.execution.results import note_container
from sealrun.execution.sandbox_causes import refusal, sandbox_cause
from sealrun.model import derive
from sealrun.model.plan import HOME, Environment, Step
from sealrun.model.run import Result, Status
from sealrun.model.security import Database, Scan
from sealrun.model.step_id import StepId
from sealrun.model.text import listing, one_line
from sealrun.tools.causes import Cause
from sealrun.tools.security.listings import is_copied, may_be_empty, places, scanner_copy
from sealrun.tools.security.osv import unreadable_advisories
from sealrun.tools.security.report import Output, UnreadableError
from sealrun.tools.security.scanners import AUDITORS, read_report


def run_scan(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], *, keep: bool, attempt: int = 1
) -> tuple[Result, Layer | None]:
    assert step.scan
    if step.command != step.scan.command:
        return run_own_audit(context, step, environment, layers, keep=keep, attempt=attempt)
    try:
        return _ScanRun(context, step, step.scan, environment).run(layers), None
    except UnscannableError as error:
        decision = Decision(Status.ERROR, error.cause, error.remedy or None)
        return ResultParts(step, decision, scan=record_of(step.scan)).build(), None


class _ScanRun:
    def __init__(self, context: Context, step: Step, scan: Scan, environment: Environment) -> None:
        self._context = context
        self._step = step
        self._scan = scan
        self._environment = environment
        self._tree = context.snapshot_for(step).tree
        self._advisories: Advisories | None = None
        self._gap: Cause | None = None

    def run(self, layers: tuple[Layer, ...]) -> Result:
        context, step, capture = self._context, self._step, Capture()
        if self._scan.database:
            self._advisories = advisories_for(context, step, self._scan.database)
        job = self._job(capture.command(self._scan.command), layers)
        log = context.open_log(step)
        try:
            outcome = context.run(step, "running", job, capture.write)
            parts = self._read(job, outcome, capture, log)
        finally:
            evidence = log.close()
        note_container(parts, self._environment, job.image, evidence)
        return parts.build()

    def _job(self, command: str, layers: tuple[Layer, ...]) -> Job:
        context, step, scan, environment = self._context, self._step, self._scan, self._environment
        database = (self._advisories.layer,) if self._advisories else ()
        auditor = AUDITORS.get(scan.tool)
        # One that reads the installed code starts from the install's workspace, so its database is copied in.
        reads_code = auditor and auditor.reads_code
        if not reads_code:
            below = (*self._copies(), *database)
            # A scan covers the whole commit. Other layers go only under a full snapshot, not an incremental one.
            layers = (context.snapshot_layer(derive.with_view(step, None), whole=bool(below)), *below)
        job = Job(
            context.image(step, environment),
            command,
            layers,
            step.directory,
            env=context.variables(step, environment, online=bool(scan.service)),
            path=environment.path,
            limits=context.limits_for(step),
            downloads=next(iter(database), None) if reads_code else None,
        )
        if auditor and auditor.registry:
            secrets = context.access.secrets_for(step.id, step.kind)
            network = self._for_a_scanner(context.network(step, environment, step.network, install=True))
            return replace(job, env={**job.env, **secrets}, network=network)
        if scan.service:
            service = endpoint(context, scan.service)
            allowed = (*service.network.allowed, *step.network)
            network = self._for_a_scanner(context.recording.applied(replace(service.network, allowed=allowed), step))
            return replace(job, env={**job.env, **service.env}, network=network)
        return job

    def _for_a_scanner(self, policy: NetworkPolicy) -> NetworkPolicy:
        """A scanner may ask with a POST. That is safe where sealrun chose the command, and not a recorded plan."""
        return replace(policy, downloads_only=policy.downloads_only and not self._context.replan, as_of="")

    def _copies(self) -> tuple[Layer, ...]:
        """The lists of packages that the scanner does not read from the commit."""
        scan, files = self._scan, {}
        resolved = self._context.resolved.get(self._step.builds_on or "", {})
        for place, each in zip(places(scan.listings), scan.listings, strict=True):
            if not is_copied(each):
                continue
            content = resolved.get(each.resolved) if each.resolved else self._tree.text(each.path).encode()
            if content is None:
                self._gap = self._no_list()
                if not may_be_empty(each) or len(scan.listings) == 1:
                    raise UnscannableError(str(self._gap.reason), str(self._gap.hint))
            copy = scanner_copy(each, content or b"", partial(self._tree.text, each.path))
            files["home" + place.removeprefix(HOME)] = copy
        return self._context.cache.of_files(files, f"packages for {self._step.id}")

    def _no_list(self) -> Cause:
        source = StepId(self._step.builds_on or "")
        why = "left none" if source in self._context.resolved else "did not pass or was skipped"
        if source.last_words[-1].startswith(f"{LISTING}-"):
            return Cause(f"there is no list of its packages: {source} {why}", "See that check's log.")
        return Cause(f"the commit has no lock file, and the install {why}", "Commit a lock file.")

    def _read(self, job: Job, outcome: Outcome, capture: Capture, log: LogWriter) -> ResultParts:
        step, scan = self._step, self._scan
        stderr, facts, report = capture.parts()
        database = self._database(facts, outcome)
        said = [f"$ {scan.command}", *filter(None, [stderr.strip()]), f"[sealrun: exit {outcome.exit_code}]"]
        if database and database.advisories:
            said.append(
                f"[sealrun: advisories: {database.advisories}, newest {database.newest}, SHA-256 {database.sha256}]"
            )
        log.say(text := "\n".join(said))
        hosts = (*(self._advisories.contacts if self._advisories else ()), *outcome.contacts)
        parts = ResultParts(
            step,
            output=CommandOutput(
                outcome.exit_code, round(outcome.seconds, 2), hosts=hosts, downloads=outcome.downloads
            ),
            notes=list(self._advisories.notes if self._advisories else ()),
            scan=record_of(scan, database=database),
        )
        # A scanner is sealrun's choice, so its running into a limit is not the project's failure.
        if cause := sandbox_cause(outcome, job.limits, step):
            parts.decide(replace(cause, ours=True))
            return parts
        try:
            if capture.overflowed:
                raise UnreadableError("its report is too large to read")
            scan_report = normalised(
                read_report(scan.tool, Output(outcome.exit_code, report, stderr)), step, scan, self._tree
            )
        except UnreadableError as error:
            unreached = refusal(outcome.contacts, step)
            parts.decide(unreached or Cause(f"{scan.tool} gave no result: {error}", ours=True))
            return parts
        findings = findings_of(scan_report.issues, scan, self._tree, text.count("\n") + 2)
        for each in findings:
            log.say(one_line(f"{each.path}:{each.line or 1}: {each.level}: {each.message} [{each.rule}]"))
        parts.output = replace(parts.output, findings=findings)
        parts.notes += self._skipped_advisories(stderr)
        if scan.service and scan_report.scanned and not database:
            self._gap = refusal(outcome.contacts, step) or Cause(f"{scan.tool} did not contact its advisory service")
        decide_scan(parts, scan, scan_report, database, self._gap)
        log.say(f"[sealrun: {one_line(parts.decision.reason or '')}]")
        return parts

    def _database(self, facts: str, outcome: Outcome) -> Database | None:
        if self._advisories:
            return self._advisories.metadata(facts) if facts else None
        if asked := next((each for each in outcome.contacts if each.was_served), None):
            now = datetime.now(UTC).isoformat(timespec="seconds")
            return Database(self._scan.tool, f"{asked.host}:{asked.port}", age_days=0.0, fetched_at=now)
        return None

    def _skipped_advisories(self, stderr: str) -> list[str]:
        """A malformed advisory is an error only in the user's own folder: one upstream must not stop every scan."""
        names = [name.rpartition("/")[2] for name in unreadable_advisories(stderr)]
        if names and self._advisories and self._advisories.from_folder:
            self._gap = Cause(f"these advisories are not in the OSV format: {listing(names)}", "The log says why.")
            return []
        return [f"osv-scanner could not read these advisories: {listing(names)}."] if names else []

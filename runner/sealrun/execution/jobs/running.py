"""Runs one job to its end: again on a fuller image, without coverage, or to confirm a failure, where that is needed."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from sealrun.engine.protocol import Layer
from sealrun.execution.artifacts import keep_artifacts
from sealrun.execution.confirm import confirm
from sealrun.execution.context import Context, forbidden_text, with_retries
from sealrun.execution.jobs.attempt import Attempt
from sealrun.execution.jobs.downloads import hand_out
from sealrun.execution.jobs.inputs import JobInputs, RestartError, Runner, StopReachedError
from sealrun.execution.jobs.report import JobReport, JobTrace
from sealrun.execution.jobs.sandbox import Start
from sealrun.execution.jobs.stages.cut import Cut, Habits
from sealrun.execution.jobs.stages.records import StageRecords, note_failure
from sealrun.execution.jobs.stages.runner import StagedRunner
from sealrun.execution.jobs.task_runner import TaskRunner
from sealrun.execution.jobs.transcripts import Transcriber
from sealrun.execution.machine import MOST_RESTARTS, foreseen
from sealrun.execution.probes import Trace, rerun_without_probes
from sealrun.execution.result_parts import ResultParts
from sealrun.execution.results import result_of
from sealrun.model import amend, derive
from sealrun.model.ci import NO_TOOLCHAIN, CiJob, Disposition, Ruling
from sealrun.model.errors import EngineError, SealrunError, UnavailableError, UsageError
from sealrun.model.measures import Measured
from sealrun.model.plan import Environment, Kind, Step
from sealrun.model.run import Result, Status
from sealrun.model.tasks import FAILURE, SUCCESS, Ending, positioned
from sealrun.model.text import listing
from sealrun.model.tooling import with_tools


@dataclass(frozen=True)
class JobRun:
    # None for a pending job that must be read again.
    report: JobReport | None
    inputs: JobInputs
    layer: Layer | None = None
    # Where it stopped: that step as a check of its own, and its environment.
    entry: tuple[Step, Environment] | None = None
    trace: JobTrace = field(default_factory=JobTrace)


def run_job(context: Context, inputs: JobInputs, *, keep: bool, confirming: bool) -> JobRun:
    if inputs.job.spare and (reason := _lacks_its_toolchain(context, inputs)):
        return JobRun(_left_out(inputs, reason), inputs)
    suites = [step for step in inputs.steps.values() if step.measure and step.runs]

    def attempt(number: int) -> JobRun:
        numbered = replace(inputs, attempt=number)
        return _with_probes(context, numbered, suites) if suites else _to_the_end(context, numbered, keep=keep)

    ran = attempt(inputs.attempt)
    if failed := _to_retry(ran):
        return _retried(ran, failed, attempt)
    return _confirmed(context, ran, keep=keep) if confirming else ran


def run_copy(context: Context, inputs: JobInputs, *, confirming: bool) -> Result | None:
    """A further form of one step, as `accept` and `bisect` make, runs in a job of its own. It is the last step."""
    own = next(step for step in reversed(list(inputs.steps.values())) if step.runs)
    alone = replace(inputs, reuse=None, upstream=replace(inputs.upstream, sends=False))
    return _result(run_job(context, alone, keep=False, confirming=confirming), own.id)


def _to_retry(ran: JobRun) -> Result | None:
    """The failure for which the job's own rules start it again."""
    job = ran.inputs.job
    failed = (each for each in (ran.report.results if ran.report and job.retries else ()) if each.required)
    first = next((each for each in failed if each.status is Status.FAILED), None)
    return first if first and first.exit_code in (job.retried_exits or [first.exit_code]) else None


def _retried(first: JobRun, failed: Result, attempt: Callable[[int], JobRun]) -> JobRun:
    """As in GitLab, the last attempt counts."""
    runs = [first]
    while len(runs) <= first.inputs.job.retries and _to_retry(runs[-1]):
        runs.append(attempt(len(runs) + 1))
    results = [result for each in runs if (result := _result(each, failed.id))]
    return _with_result(runs, amend.with_attempts(results[-1], results, flaky=results[-1].status is Status.PASSED))


def _lacks_its_toolchain(context: Context, inputs: JobInputs) -> str:
    try:
        with_retries(lambda: context.image(inputs.whole, inputs.environment))
    except (UnavailableError, UsageError) as error:
        return error.cause
    except EngineError:
        context.check_cancelled()  # its first step reports anything else
    return ""


def _left_out(inputs: JobInputs, reason: str) -> JobReport:
    """As a cell that was not chosen: others run its steps, and the verdict names it as not covered."""
    job = inputs.job
    ruling = Ruling(Disposition.ELSEWHERE, NO_TOOLCHAIN, job.spare)
    steps = (step for step in inputs.steps.values() if step.runs)
    results = tuple(result_of(step, Status.SKIPPED, reason, job=job) for step in steps)
    return JobReport(Ending(), results, rulings={position: ruling for position, _ in positioned(job.steps)})


def _to_the_end(context: Context, inputs: JobInputs, *, keep: bool) -> JobRun:
    notes: list[str] = []
    inputs = replace(inputs, environment=foreseen(context, inputs.whole, inputs.environment, inputs.base))
    for number in range(MOST_RESTARTS + 1):
        try:
            return with_retries(
                lambda: _once(context, replace(inputs, may_restart=number < MOST_RESTARTS), notes, keep=keep),  # noqa: B023
                lambda cause: notes.append(f"Its job was tried again: {cause}."),
            )
        except RestartError as restart:
            inputs = restart.inputs
            notes.append(f"Its job started again, since {restart.why}.")
    raise AssertionError("the last attempt may not restart")


def _runner_for(context: Context, inputs: JobInputs, *, keep: bool) -> TaskRunner | StagedRunner:
    steps, job, habits = list(inputs.steps.values()), inputs.job, Habits(context, inputs)
    is_usual = inputs.attempt == 1 and not (inputs.base or inputs.stop_at or job.empty or job.pending or job.gathers)
    if inputs.reuse and is_usual and not any(each.measure for each in steps) and (cut := Cut.of(habits)):
        with suppress(SealrunError):  # the job's first step reports what is wrong with its image
            if context.can_watch(context.image(inputs.whole, inputs.environment)):

                def rehearse(runner: Runner) -> object:
                    tree = context.snapshot_for(inputs.whole).tree
                    return context.ci.interpret(job, tree, inputs.upstream, Attempt(context, inputs, runner))

                records = StageRecords(context, inputs, inputs.reuse.keys, inputs.reuse.store)
                return StagedRunner(habits, cut, records, rehearse, whole_rest=keep or inputs.upstream.sends)
    return TaskRunner(context, inputs, Start(steps))


def _once(context: Context, inputs: JobInputs, notes: list[str], *, keep: bool) -> JobRun:
    job, upstream = inputs.job, inputs.upstream
    keep = keep or any(step.artifacts for step in inputs.steps.values())
    with closing(_runner_for(context, inputs, keep=keep)) as runners:
        transcriber = Transcriber(job, attempt := Attempt(context, inputs, runners))
        try:
            ending = context.ci.interpret(job, context.snapshot_for(inputs.whole).tree, upstream, transcriber)
        except StopReachedError as reached:
            entry = runners.current.launcher().as_plain_check(reached.task, reached.step)
            layer = runners.end(keep=True, succeeded=False).outcome.layer
            results = tuple(each.build() for each in attempt.parts.values())
            return JobRun(JobReport(Ending(partial=True), results, tuple(attempt.extra)), inputs, layer, entry)
        if ending is None:
            return JobRun(None, inputs)
        # As on GitHub, an output that holds a secret is dropped. It could end up in a later job's plan.
        secrets = forbidden_text({each.name: each.value for each in context.access.secrets})
        outputs = {name: text for name, text in ending.outputs.items() if not any(each in text for each in secrets)}
        ending = replace(ending, outputs=outputs)
        report = JobReport(replace(ending, result=SUCCESS) if attempt.tolerated else ending, rulings=attempt.rulings)
        runner, parts = runners.current, attempt.parts
        if (sandbox := runner.sandbox) and upstream.sends:
            kept, dropped = sandbox.artifacts() if sandbox.alive else ({}, ("all",))
            lost = f"artifacts of {job.id} were over the limit: {listing(dropped)}" if dropped else ""
            report = replace(report, artifacts=kept, lost=lost)
        ended = runners.end(keep=keep or bool(runner.probed), succeeded=ending.result == SUCCESS)
    layer, report = ended.outcome.layer, replace(report, images=ended.images, downloaded=ended.downloaded)
    trace = JobTrace(ended.reads, tuple(transcriber.exchanges), ending, ended.expires)
    hand_out(ended.record, ended.images.values(), list(parts.values()))
    for each in parts.values():
        if sandbox and (each.evidence or each.services):
            sandbox.services.apply_to(each, ended.outcome)
    if ending.result == FAILURE and not (isinstance(runners, StagedRunner) and runners.is_staged):
        note_failure(context, inputs)
    for name, (step, environment) in runner.probed.items():
        decision = parts[name].decision
        passed = decision.status is Status.PASSED
        context.traces[name] = Trace(step, environment, layer, "" if layer else str(decision.reason), passed)
        parts[name].measured = Measured()
    steps = [step for step in (*inputs.steps.values(), *attempt.extra) if step.runs]
    final = [_completed(context, job, step, parts.get(step.id), layer) for step in steps]
    final[:1] = (each.with_notes(*notes) for each in final[:1])
    return JobRun(replace(report, results=tuple(final), extra=tuple(attempt.extra)), inputs, layer, trace=trace)


def _completed(context: Context, job: CiJob, step: Step, parts: ResultParts | None, layer: Layer | None) -> Result:
    if parts is None:
        # Only a replayed plan has a check for set-up or clean-up, which need not run again.
        staged = not step.position.replace(".", "").isdecimal()
        return result_of(step, Status.SKIPPED if staged else Status.ERROR, "its job ended before reaching it", job=job)
    if step.artifacts and parts.evidence:
        keep_artifacts(context, parts, layer, parts.evidence.log)
    return parts.build(job)


def _with_probes(context: Context, inputs: JobInputs, suites: list[Step]) -> JobRun:
    """A coverage probe slows the tests and is visible to them, so a failure counts only if it repeats without one."""
    plain = replace(
        inputs, reuse=None, steps={at: derive.with_measure(step, None) for at, step in inputs.steps.items()}
    )
    tooled = inputs.environment
    for suite in suites:
        tooled = with_tools(tooled, suite)
    tooled = replace(tooled, image=replace(tooled.image, toolchains=tuple(dict.fromkeys(tooled.image.toolchains))))
    try:
        with_retries(lambda: context.image(inputs.whole, tooled))
    except EngineError as error:
        for suite in suites:
            context.traces[suite.id] = Trace(suite, tooled, None, f"its tool could not be installed: {error.cause}")
        return _to_the_end(context, plain, keep=False)
    ran = _to_the_end(context, replace(inputs, environment=tooled), keep=True)
    if not ran.report or not any(each.troubled and each.required for each in ran.report.results):
        return replace(ran, inputs=plain)
    again: list[JobRun] = []

    def without(probed: Result) -> tuple[Result, Layer | None]:
        again[:] = again or [_to_the_end(context, plain, keep=False)]
        return _result(again[0], probed.id) or probed, None

    troubled = next(each for each in ran.report.results if each.troubled and each.required)
    if not (troubled.evidence and any(_result(ran, each.id) for each in suites if each.id in context.traces)):
        return replace(ran, inputs=plain)
    return _with_result(again, rerun_without_probes(context.run_dir, troubled, lambda: without(troubled))[0])


def _confirmed(context: Context, first: JobRun, *, keep: bool) -> JobRun:
    """The whole job runs again, so that the tests meet what they met the first time."""
    results = first.report.results if first.report else ()
    failed = next((each for each in results if each.kind is Kind.TESTS and each.status is Status.FAILED), None)
    if failed is None:
        return first
    runs = [first]

    def again(attempt: int) -> tuple[Result, Layer | None]:
        runs.append(_to_the_end(context, replace(first.inputs, attempt=attempt), keep=keep))
        return _result(runs[-1], failed.id) or amend.with_status(failed, Status.ERROR, failed.reason), None

    result = confirm((failed, None), again)[0]
    return _with_result(runs if result.flaky else [first], result)


def _result(ran: JobRun, step_id: str) -> Result | None:
    return next((each for each in ran.report.results if each.id == step_id), None) if ran.report else None


def _with_result(runs: list[JobRun], result: Result) -> JobRun:
    """The last of the runs, with this result in place of its own."""
    report = runs[-1].report
    assert report
    results = tuple(result if each.id == result.id else each for each in report.results)
    return replace(runs[-1], report=replace(report, results=results))

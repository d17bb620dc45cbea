"""The fourth stage: from results to a verdict. A pass needs evidence, and any other verdict gives its reasons."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sealrun.checks.diagnostics.duplicates import settle_diagnostics
from sealrun.execution.results import part_result
from sealrun.execution.run_plan import Executed
from sealrun.model import amend
from sealrun.model.approval import Approval, ReviewItem
from sealrun.model.ci import CONDITION_FALSE
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import Result, Run, Status, Verdict
from sealrun.model.shards import Shard
from sealrun.model.text import listing
from sealrun.verify.request import Planned

# How the reason starts, for a step that a condition of CI kept from running.
_BY_CONDITION = (CONDITION_FALSE, "its job's condition does not hold", "a job that it needs was skipped")
# How it starts for a twin that fails where the change's own check does not.
_WITH_BASE_SETTINGS = "the change alters or drops this check, and with the base's scripts and settings it fails: "
_WITH_BASE_TESTS = "the change touches what this check runs, and with the base's tests it fails: "


@dataclass(frozen=True)
class Decision:
    """The verdict, with the results that it rests on."""

    # The plan as it ended up, with the jobs that could be read only during the run.
    plan: Plan
    checks: tuple[Result, ...]
    verdict: Verdict
    reasons: tuple[str, ...]
    interrupted: bool
    # For an untrusted change.
    for_review: tuple[ReviewItem, ...] = ()
    approval: Approval | None = None
    # Telling new failures from existing ones adds the rest. It never changes the verdict.
    changed_lines: Mapping[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    mask_base_secrets: Callable[[Run], Run] | None = None


def decide_run(planned: Planned, executed: Executed) -> Decision:
    plan, missing, interrupted = executed.plan, planned.tree.missing, executed.interrupted
    results = final_results(plan, executed.results, missing)
    if planned.shard:
        verdict, reasons = decide_shard(results, plan, planned.shard, interrupted=interrupted)
    else:
        verdict, reasons = decide(
            results,
            missing,
            interrupted=interrupted,
            deps_suffice=plan.deps_suffice,
            untrusted=planned.access.untrusted,
        )
    return Decision(plan, tuple(results), verdict, tuple(reasons), interrupted)


def decide_shard(
    results: Sequence[Result], plan: Plan, shard: Shard, *, interrupted: bool = False
) -> tuple[Verdict, list[str]]:
    """A shard passes if its own checks do. Only the merged run is a verdict on the commit."""
    supposed = [
        amend.with_status(each, Status.PASSED, each.reason) if each.id in shard.elsewhere else each for each in results
    ]
    return decide(supposed, shard.missing, interrupted=interrupted, deps_suffice=plan.deps_suffice)


def final_results(plan: Plan, results: Sequence[Result], missing: Sequence[str]) -> list[Result]:
    """Turns into errors the failures that may not be the change's, and fills in the results of parts."""
    by_id: dict[str, Result] = {result.id: result for result in settle_diagnostics(plan, results)}
    for step in plan.steps:
        result = by_id[step.id]
        if result.status is not Status.FAILED:
            continue
        if missing:
            by_id[step.id] = result.in_doubt("the snapshot lacks files")
        elif step.base_settings and not ((own := by_id.get(step.twin or "")) and _fails_the_run(own)):
            reason = f"{_WITH_BASE_TESTS if step.base_tests else _WITH_BASE_SETTINGS}{result.reason}"
            by_id[step.id] = result.as_error(reason, "Review what the report lists. --approve COMMIT accepts it.")
    by_id |= {each.id: each for each in _empty_suites(list(by_id.values()))}
    by_id |= {step.id: part_result(step, by_id[step.part_of]) for step in plan.steps if step.part_of and step.runs}
    return list(by_id.values())


def _fails_the_run(result: Result) -> bool:
    return result.required and result.status is Status.FAILED


def twin_failure(twin: Result) -> str | None:
    """How it failed, if it is an error only because the change's own form of it does not fail."""
    reason = twin.reason or ""
    start = next((each for each in (_WITH_BASE_TESTS, _WITH_BASE_SETTINGS) if reason.startswith(each)), None)
    return reason.removeprefix(start) if start else None


def _empty_suites(results: Sequence[Result]) -> Iterator[Result]:
    """One step of CI may find no test, as a run of documentation tests can. All of a project's in a cell may not."""
    suites: dict[tuple[str, str, bool], list[Result]] = {}
    for each in results:
        if each.job and each.kind is Kind.TESTS and each.required and not each.part_of:
            suites.setdefault((each.project, each.id.cell, each.id.is_twin), []).append(each)
    for own in suites.values():
        if all(
            each.status is Status.PASSED and each.tests and not each.tests.passed + each.tests.failed for each in own
        ):
            hint = "Add a test, or pass --skip tests."
            yield own[0].as_error(f"no test ran ({own[0].tests})", hint)
    # A language without defaults runs its tests in `custom` steps, and only their output shows that there were none.
    counted = [(each, each.tests) for each in results if each.job and each.tests and not each.part_of]
    if not suites and not any(tests.passed + tests.failed for _, tests in counted):
        for each, tests in counted:
            if each.required and each.status is Status.PASSED:
                yield each.as_error(f"no test ran ({tests})", "Add a test, or waive the step.")


def _skipped_suites(required: Sequence[Result]) -> list[str]:
    """An untrusted change can influence any condition that is decided as the job runs."""
    suites = [each for each in required if each.kind is Kind.TESTS]
    skipped = [each for each in suites if each.status is Status.SKIPPED and str(each.reason).startswith(_BY_CONDITION)]
    if not skipped or any(each.status is Status.PASSED for each in suites):
        return []
    return [f"no test of this untrusted change ran: {skipped[0].id} was skipped, as {skipped[0].reason}"]


def decide(
    results: Sequence[Result],
    missing: Sequence[str],
    *,
    interrupted: bool = False,
    deps_suffice: bool = False,
    untrusted: bool = False,
) -> tuple[Verdict, list[str]]:
    results = [result for result in results if not result.part_of]
    required = [result for result in results if result.required]
    failures = [f"{result.id} failed" for result in required if result.status is Status.FAILED]
    doubts = [f"{result.id}: {result.reason}" for result in required if result.status is Status.ERROR]
    if missing:
        doubts.append(f"the snapshot lacks {listing(missing)}")
    if interrupted:
        doubts = ["interrupted"]
    if failures:
        return Verdict.FAIL, failures + doubts
    doubts = doubts or [
        f"{result.id} is blocked: {result.reason}" for result in required if result.status is Status.BLOCKED
    ]
    tests = [result.status for result in results if result.kind is Kind.TESTS and result.status is not Status.SKIPPED]
    counted = any(result.job and result.tests and result.tests.passed for result in results)
    if tests and all(status is Status.NOT_APPLICABLE for status in tests) and not counted:
        doubts.append("no test command was found: set `verify.commands.test` in .sealrun.yml, or skip tests")
    if untrusted and not doubts:
        doubts += _skipped_suites(required)
    passed = [result for result in results if result.status is Status.PASSED]
    if not doubts and not any(deps_suffice or result.kind is not Kind.DEPS for result in passed):
        doubts.append("no check ran")
    return (Verdict.INCOMPLETE, doubts) if doubts else (Verdict.PASS, [])

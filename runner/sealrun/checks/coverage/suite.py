"""Runs a suite once, watched for coverage. Watching never decides that the tests fail."""

import shutil
from collections.abc import Callable
from dataclasses import replace

from sealrun.checks.coverage.trace import Trace, unpacking
from sealrun.engine.protocol import Layer
from sealrun.execution.context import Context, with_retries
from sealrun.model.errors import EngineError
from sealrun.model.measures import Measured
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Result, Status
from sealrun.model.tooling import with_tools

Ran = tuple[Result, Layer | None]


def run_suite(
    run: Callable[..., Ran],
    context: Context,
    step: Step,
    environment: Environment,
    layers: tuple[Layer, ...],
    *,
    keep: bool,
    attempt: int = 1,
) -> Ran:
    assert step.measure

    def plain() -> Ran:
        return run(context, step, environment, layers, keep=keep, attempt=attempt)

    if attempt > 1:
        return plain()
    tooled = with_tools(environment, step)
    try:
        with_retries(lambda: context.image(step, tooled))
    except EngineError as error:
        context.traces[step.id] = Trace(step, environment, None, f"its tool could not be had: {error.cause}")
        return plain()
    # Whatever goes wrong in a start, the suite still runs.
    starts = [f"{{ {unpacking(each)}\n{each.start}\n}} || true" for each in step.measure.probes if each.start]
    watched = replace(step, command="\n".join([*starts, str(step.command)]))
    result, layer = run(context, watched, tooled, layers, keep=True, attempt=attempt)
    result = replace(result, command=step.command, measured=Measured())
    passed = result.status is Status.PASSED
    context.traces[step.id] = Trace(step, tooled, layer, "" if layer else str(result.reason), passed)
    if passed or (layer and not starts):
        return result, layer
    return unwatched(context, result, plain)


def unwatched(context: Context, watched: Result, plain: Callable[[], Ran]) -> Ran:
    """A tracer slows code down and shows in it, so the verdict is that of a run without one."""
    assert watched.evidence
    log = f"{watched.evidence.log.removesuffix('.log')}.watched.log"
    shutil.copyfile(context.run_dir / watched.evidence.log, context.run_dir / log)
    result, layer = plain()
    result = replace(result, seconds=round(result.seconds + watched.seconds, 2))
    if result.status is not Status.PASSED:
        return result, layer
    note = (
        f"It passed, but not while coverage was measured ({watched.reason}): see {log}. "
        "Either measuring disturbs it, or it is flaky."
    )
    return replace(result, notes=(*result.notes, note), unsteady_tests=watched.failed_tests), layer

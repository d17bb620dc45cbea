"""Runs a test suite with its coverage probes. If it fails that way, a run without them decides."""

from sealrun.engine.protocol import Layer
from sealrun.execution.context import Context, with_retries
from sealrun.execution.probes import Trace, rerun_without_probes, start_scripts
from sealrun.execution.runners import Runner
from sealrun.model import amend, derive
from sealrun.model.errors import EngineError
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Result, Status
from sealrun.model.tooling import with_tools

Ran = tuple[Result, Layer | None]


def run_suite(
    run: Runner,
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
    with_probe_tools = with_tools(environment, step)
    try:
        with_retries(lambda: context.image(step, with_probe_tools))
    except EngineError as error:
        context.traces[step.id] = Trace(
            step, environment, None, f"the coverage tool could not be installed: {error.cause}"
        )
        return plain()
    starts = start_scripts(step)
    probed = derive.running(step, "\n".join([*starts, str(step.command)]))
    result, layer = run(context, probed, with_probe_tools, layers, keep=True, attempt=attempt)
    result = amend.probed(result, step)
    passed = result.status is Status.PASSED
    context.traces[step.id] = Trace(step, with_probe_tools, layer, "" if layer else str(result.reason), passed)
    if passed or (layer and not starts):
        return result, layer
    return rerun_without_probes(context.run_dir, result, plain)

"""Gives a step the runner's usual programs and the packages that it installs, by running it again on a fuller image."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from sealrun.engine.protocol import Job, Layer
from sealrun.evidence.logs import log_end
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.context import Context
from sealrun.execution.result_parts import Decision, ResultParts
from sealrun.execution.wants import read_wants, unless_unearned
from sealrun.model.errors import SealrunError, TransientError
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Status
from sealrun.tools.mirror_settings import mirror_files_script

# How often a step may start again, each time on an image with more in it.
MOST_RESTARTS = 10


class LackingError(SealrunError):
    """No image can have what a step asked for."""


def on_machine(context: Context, job: Job, environment: Environment) -> Job:
    """For a default or configured check, or an install. A CI job sets its own machine up."""
    machine = context.ci.check_machine(environment.image)
    path = {"PATH": ":".join([job.env.get("PATH") or job.image.path, *machine.fallback_path])}
    env = {**machine.env, **job.env, **(path if machine.fallback_path else {})}
    mirrors = {name: value for name, value in context.host.mirrors.items() if name in job.env}
    set_up = mirror_files_script(mirrors) + machine.set_up
    return replace(job, set_up=set_up, path=(*job.path, *machine.path), env=env)


def on_fitting_image(
    context: Context,
    step: Step,
    planned: Environment,
    layers: Sequence[Layer],
    run: Callable[[Environment], tuple[ResultParts, Layer | None, str]],
) -> tuple[ResultParts, Layer | None]:
    """`run` gives the parts of the step's result, the layer that it made, and what the shims wrote down."""
    environment, starts = foreseen(context, step, planned, layers), 0
    while True:
        parts, layer, written = run(environment)
        wants, starts = read_wants(written), starts + 1
        assert parts.evidence
        log = context.run_dir / parts.evidence.log
        lines = wants.image or (context.ci.lacking(environment.image, log_end(log)) if parts.decision.troubled else "")
        if not lines:
            break
        try:
            environment = widened(context, step, environment, lines, again=starts <= MOST_RESTARTS)
        except LackingError as error:
            if wants.image:
                parts.decision = Decision(Status.ERROR, error.cause)
            break
    if environment != planned:
        parts.notes.append(f"It needed more than its image had, and ran on {environment.image}.")
        context.made_on.update({layer.id: environment.image} if layer else {})
    repository = context.snapshot_for(step).tree.repository
    parts.decision = unless_unearned(parts.decision, parts.output, wants, log, step, repository)
    return parts, layer


def widened(context: Context, step: Step, environment: Environment, wants: str, *, again: bool) -> Environment:
    """The environment with an image that has what the step wants. It is built here. `again` allows another start."""
    try:
        image = context.ci.widened(environment.image, wants, untrusted=context.access.untrusted)
        if not again:
            raise SealrunError("it kept asking for more programs than its image had")
        context.image(step, wider := replace(environment, image=image))
    except TransientError:
        raise
    except SealrunError as error:
        context.check_cancelled()
        raise LackingError(error.cause) from error
    subject = _subject(context, step)
    usual = context.ci.usual(environment.image, wants)
    write_note({"wants": list(dict.fromkeys([*read_note(*subject).get("wants", ()), *usual]))}, *subject)
    return wider


def foreseen(context: Context, step: Step, environment: Environment, layers: Sequence[Layer] = ()) -> Environment:
    """Adds to the image what earlier steps of its workspace asked for, and the runner's programs that it last ran.

    Those programs only save a restart: the step would ask for them again through their stand-ins.
    """
    if made := next((context.made_on[each.id] for each in layers if each.id in context.made_on), None):
        image = environment.image
        toolchains = {each.name: each for each in (*image.toolchains, *made.toolchains)}
        packages = tuple(sorted({*image.packages, *made.packages}))
        environment = replace(
            environment, image=replace(image, toolchains=tuple(toolchains.values()), packages=packages)
        )
    noted = "\n".join(read_note(*_subject(context, step)).get("wants", ()) if context.warm else ())
    if wants := noted and "\n".join(context.ci.usual(environment.image, noted)):
        with suppress(LackingError):
            return widened(context, step, environment, wants, again=True)
    return environment


def _subject(context: Context, step: Step) -> tuple[str, ...]:
    return "usual programs", context.cache.scope.repository, context.cache.scope.name, step.job or step.id

"""Gives a check the runner's usual programs: a stand-in for each at first, and a fuller image once one is run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from runner.engine.protocol import Layer
from runner.model.errors import SealrunError, TransientError
from runner.model.plan import Environment, Step
from runner.pipeline.context import Context
from runner.pipeline.notebook import read_note, write_note

# Each start has a fuller image than the last.
MOST_RESTARTS = 10


class LackingError(SealrunError):
    """No image can have what a step asked for."""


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
        raise LackingError(error.cause) from None
    subject = _subject(context, step)
    usual = context.ci.usual(environment.image, wants)
    write_note({"wants": list(dict.fromkeys([*read_note(*subject).get("wants", ()), *usual]))}, *subject)
    return wider


def foreseen(context: Context, step: Step, environment: Environment, layers: Sequence[Layer] = ()) -> Environment:
    """With what the steps that made its layers asked for, and the usual programs that it ran the last time.

    The second only saves a start: a stand-in would have got the step the same program.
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

"""The engine's processor, which decides what CI jobs run. A plan is made before the engine is opened, if it ever is."""

import os

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.model.errors import SealrunError
from sealrun.model.processors import own_processor, processor_of
from sealrun.model.run import Platform
from sealrun.verify.request import Planned, Request

ENGINE_VARIABLES = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "KUBECONFIG")


class OtherProcessorError(SealrunError):
    pass


def expected_processor(request: Request) -> str:
    """What that engine had last time, or else this machine's."""
    return str(read_note(*_subject(request)).get("name") or own_processor())


def confirm_processor(planned: Planned, request: Request, platform: Platform) -> None:
    """A new plan, made after this has raised, is for the right one."""
    found = processor_of(platform.architecture)
    if found and planned.planner and found != (expected := planned.planner.ci_options.processor):
        write_note({"name": found}, *_subject(request))
        if planned.plan.jobs:
            problem = f"CI's jobs were chosen for {expected}, and the engine's processor is {found}"
            raise OtherProcessorError(problem, "sealrun has noted that. Run the command again.")


def _subject(request: Request) -> tuple[str, ...]:
    return ("processor", request.engine, *(os.environ.get(each, "") for each in ENGINE_VARIABLES))

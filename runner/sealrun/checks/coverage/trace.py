"""What a watched suite leaves for its coverage check."""

import shlex
from dataclasses import dataclass

from sealrun.engine.protocol import Layer
from sealrun.model.measures import FOLDER, Probe
from sealrun.model.plan import HOME, Environment, Step


@dataclass(frozen=True)
class Trace:
    step: Step
    environment: Environment
    # The suite's workspace, or why there is none.
    layer: Layer | None
    trouble: str = ""
    # The watched run passed, so it reached all the code that the tests can.
    whole: bool = False


def folder_of_probe(probe: Probe) -> str:
    """From the workspace's root."""
    return f"{FOLDER}/{probe.name}"


def unpacking(probe: Probe) -> str:
    """Shell lines that write the probe's scripts, and set `$SEALRUN_PROBE`."""
    writes = [f'printf %s {shlex.quote(text)} > "$SEALRUN_PROBE/{name}"' for name, text in probe.scripts.items()]
    folder = shlex.quote(f"{HOME.removesuffix('home')}{folder_of_probe(probe)}")
    return "\n".join([f"SEALRUN_PROBE={folder}", 'mkdir -p "$SEALRUN_PROBE"', *writes])

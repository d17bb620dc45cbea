"""Running a test suite with the coverage probes that its plan gives it, as a step of its own or inside a CI job."""

import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sealrun.engine.protocol import Layer
from sealrun.model import amend
from sealrun.model.measures import FOLDER, Probe, Role
from sealrun.model.plan import HOME, Environment, Step
from sealrun.model.run import Result, Status


@dataclass(frozen=True)
class Trace:
    """What a probed suite leaves for its coverage check."""

    step: Step
    environment: Environment
    # The suite's workspace, or why there is none.
    layer: Layer | None
    trouble: str = ""
    # The probed run passed, so it reached all the code that the tests can.
    complete: bool = False


def probe_folder(probe: Probe) -> str:
    """Relative to the workspace's root."""
    return f"{FOLDER}/{probe.name}"


def unpack_script(probe: Probe) -> str:
    """Shell lines that write the probe's scripts, and set `$SEALRUN_PROBE`."""
    writes = [f'printf %s {shlex.quote(text)} > "$SEALRUN_PROBE/{name}"' for name, text in probe.scripts.items()]
    folder = shlex.quote(f"{HOME.removesuffix('home')}{probe_folder(probe)}")
    return "\n".join([f"SEALRUN_PROBE={folder}", 'mkdir -p "$SEALRUN_PROBE"', *writes])


def start_scripts(step: Step) -> list[str]:
    """The shell code to put before a suite's command. If a probe fails to start, the suite still runs."""
    probes = step.measure.probes if step.measure and step.measure.role is Role.SUITE else ()
    return [f"{{ {unpack_script(each)}\n{each.start}\n}} || true" for each in probes if each.start]


def rerun_without_probes(
    run_dir: Path, probed: Result, rerun: Callable[[], tuple[Result, Layer | None]]
) -> tuple[Result, Layer | None]:
    """A probe slows the tests down and is visible to them, so only a run without one may decide that they fail."""
    assert probed.evidence
    log = f"{probed.evidence.log.removesuffix('.log')}.watched.log"
    shutil.copyfile(run_dir / probed.evidence.log, run_dir / log)
    result, layer = rerun()
    result = amend.after_probed(result, probed)
    if result.status is not Status.PASSED:
        return result, layer
    note = (
        f"It passed, but not while coverage was measured ({probed.reason}): see {log}. "
        "Either measuring disturbs it, or it is flaky."
    )
    return result.with_notes(note), layer

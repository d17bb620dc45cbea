"""The containers that steps start. A stand-in for `docker` passes each command out, and no step gets the engine."""

from sealrun.execution.jobs.started.calls import CALLS_FOLDER, SHIM_FOLDER, shim_files
from sealrun.execution.jobs.started.host import StartedContainers

__all__ = ["CALLS_FOLDER", "SHIM_FOLDER", "StartedContainers", "shim_files"]

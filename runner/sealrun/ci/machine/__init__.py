"""The machine that a job's steps were written for: its image, its variables, and stand-ins for what it lacks."""

from sealrun.ci.machine.environment import Machine, machine_for
from sealrun.ci.machine.images import ACTION_NODE, FORCED, image_for, without
from sealrun.ci.machine.public_images import image_toolchain, stand_in_note
from sealrun.ci.machine.system import check_machine
from sealrun.ci.machine.toolchains import is_sure, tool, toolchain, unavailable
from sealrun.ci.machine.usual import lacking, usual
from sealrun.ci.machine.wants import widened

__all__ = [
    "ACTION_NODE",
    "FORCED",
    "Machine",
    "check_machine",
    "image_for",
    "image_toolchain",
    "is_sure",
    "lacking",
    "machine_for",
    "stand_in_note",
    "tool",
    "toolchain",
    "unavailable",
    "usual",
    "widened",
    "without",
]

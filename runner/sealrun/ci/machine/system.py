"""The set-up scripts that make a container of sealrun's own image more like a hosted runner."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from sealrun.ci.machine.files import files_for
from sealrun.ci.machine.shell import script
from sealrun.ci.machine.support import supported
from sealrun.ci.machine.usual import stand_ins
from sealrun.languages.topics.machine import FOLDER
from sealrun.model.ci import WANTS
from sealrun.model.plan import ImageSpec
from sealrun.model.workspace import HOME, SYSTEM
from sealrun.tools.runner_programs import EVERYDAY

# The shims of a default or configured check lie outside the workspace, so that no layer keeps them.
_CHECK_FOLDER = f"{SYSTEM}/machine"
# Such a check is given its toolchain, so it needs no shim that chooses one.
_CHECK_SHIMS = (
    "sudo apt-get apt apt-fast aptitude apk locale-gen update-locale localedef dpkg-reconfigure sealrun-want git"
)
_USER = {"LOGNAME": "sealrun"}


@dataclass(frozen=True)
class CheckMachine:
    """What a check or an install gets outside a job."""

    env: Mapping[str, str] = field(default_factory=dict)
    set_up: str = ""
    # Folders ahead of the image's own, and after them.
    path: tuple[str, ...] = ()
    fallback_path: tuple[str, ...] = ()


def writable_system(image: ImageSpec) -> str:
    return "" if image.reference else f"SYSTEM={SYSTEM} COPIES={HOME}/.system\n{script('scripts/system.sh')}"


@cache
def check_machine(image: ImageSpec) -> CheckMachine:
    if image.reference:
        return CheckMachine(_USER)
    files = files_for(image)
    lines = [writable_system(image), f"mkdir -p {_CHECK_FOLDER}/bin {_CHECK_FOLDER}/fallback", f"cd {_CHECK_FOLDER}"]
    # Only a few programs get a stand-in. A suite that looks for an optional one would otherwise find it, and use it.
    programs = {*EVERYDAY, *(name for each in supported().values() for name in each.everyday_programs)}
    everyday = (f"fallback/{name}" for name in sorted(programs & stand_ins(image).keys()))
    for name in ("lib.sh", *(f"bin/{each}" for each in _CHECK_SHIMS.split()), *everyday):
        text = files[f"{FOLDER}/{name}"].decode().replace(FOLDER, _CHECK_FOLDER).replace(WANTS, f"{SYSTEM}/wants")
        lines.append(f"printf %s {shlex.quote(text)} > {name}")
    tools = (f"/opt/{each.name}/programs" for each in image.toolchains if each.name.startswith("conda-"))
    return CheckMachine(
        _USER | {"SHELL": "/bin/bash"},
        "\n".join([*lines, "chmod +x bin/* fallback/*"]),
        (f"{_CHECK_FOLDER}/bin",),
        (*tools, f"{_CHECK_FOLDER}/fallback"),
    )

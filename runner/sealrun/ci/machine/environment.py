"""What makes a sandbox, with its read-only root and no root user, work like a hosted runner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sealrun.ci.machine.files import ACTION_SHIM, files_for
from sealrun.ci.machine.images import action_toolchain
from sealrun.ci.machine.public_images import is_well_known
from sealrun.ci.machine.shell import library, start_script
from sealrun.ci.machine.support import action_runtime, supported
from sealrun.ci.machine.system import writable_system
from sealrun.ci.machine.toolchains import build_order
from sealrun.languages.topics.machine import FOLDER, FOLDER_OUTSIDE_HOME
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.releases import package_of
from sealrun.model.workspace import HOME
from sealrun.tools.download_caches import cleaning, client_settings
from sealrun.tools.other_languages import VARIABLES
from sealrun.tools.runner_programs import GCC_LINKS, RUNNER_GCC

_ENV = {"LOGNAME": "sealrun", "DEBIAN_FRONTEND": "noninteractive"}


@dataclass(frozen=True)
class Machine:
    """The variables, files and scripts that make a sandbox resemble CI's runner."""

    env: Mapping[str, str]
    # Added for a step with no network, so that clients fail at once.
    offline_env: Mapping[str, str]
    # Folders ahead of the image's own, and after them.
    path: tuple[str, ...]
    fallback_path: tuple[str, ...]
    # By absolute path. `#!` makes one executable.
    files: Mapping[str, bytes]
    # For `sh`, once the files are there: before the first step, and after the last. Both leave only downloads in
    # HOME/.cache, and compilers' caches too if SEALRUN_WARM is set.
    start: str
    end: str
    action_node: str
    # Runs as its container starts.
    set_up: str

    def node(self, runtime: str) -> str:
        """The program that runs a JavaScript action. One Node serves every runtime."""
        return self.action_node


def machine_for(image: ImageSpec) -> Machine:
    toolchains, records = () if image.reference else image.toolchains, supported().values()
    # A job may have removed the files, so the two scripts carry the library with them.
    clean = library(image) + cleaning()
    runs_actions = action_toolchain(toolchains)
    return Machine(
        env=_variables(toolchains, own_image=not image.reference) | _tool_variables(image),
        offline_env={name: value for each in records for name, value in each.offline_env.items()},
        path=_path([each.name for each in toolchains]),
        fallback_path=(*(path for each in records for path in each.fallback_path), f"{FOLDER_OUTSIDE_HOME}/fallback"),
        files=files_for(image),
        set_up=writable_system(image) + _runner_gcc(image),
        start=clean + client_settings() + start_script(),
        end=clean,
        action_node=f"/opt/{runs_actions.name}/bin/{action_runtime()[1].program}" if runs_actions else ACTION_SHIM,
    )


def _variables(toolchains: Sequence[Toolchain], *, own_image: bool) -> dict[str, str]:
    env = _ENV | ({"SHELL": "/bin/bash"} if own_image else {})
    for support in supported().values():
        env |= {**support.env, **(support.own_image_env if own_image else support.other_image_env)}
    for each in toolchains:
        if own := supported().get(each.name):
            env |= {**own.toolchain_env, **(own.public_image_env if is_well_known(each.origin) else {})}
    return env


def _tool_variables(image: ImageSpec) -> dict[str, str]:
    folders = {package_of(each.name): f"/opt/{each.name}" for each in image.toolchains}
    folders |= {name.rstrip("-0123456789"): "/usr" for name in image.packages}
    return {
        name: value.format(folder=folders[tool])
        for tool, variables in VARIABLES.items()
        if tool in folders and not image.reference
        for name, value in variables.items()
    }


def _runner_gcc(image: ImageSpec) -> str:
    links = GCC_LINKS if RUNNER_GCC in image.packages and not image.reference else {}
    return "".join(
        f"[ -e /usr/local/bin/{name} ] || ln -s /usr/bin/{program} /usr/local/bin/{name}\n"
        for name, program in links.items()
    )


def _path(toolchains: Sequence[str]) -> tuple[str, ...]:
    records = supported()
    return (
        f"{FOLDER}/bin",
        *(folder for each in records.values() for folder in each.system_path),
        f"{HOME}/.local/bin",
        *(folder for name in build_order() if name in records for folder in records[name].user_path),
        *(folder for name, each in records.items() if name in toolchains for folder in each.toolchain_path),
        *(f"/opt/{name}/programs" for name in toolchains if name.startswith("conda-")),
    )

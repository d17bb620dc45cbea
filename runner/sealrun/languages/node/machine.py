"""Node on a CI machine."""

from sealrun.languages.node.versions import LONG_TERM
from sealrun.languages.topics.machine import (
    CIRCLECI,
    FOLDER,
    FOLDER_OUTSIDE_HOME,
    ActionRuntime,
    MachineSupport,
    PublicImage,
    Shim,
    When,
    leading_version,
)
from sealrun.model.workspace import HOME

_PROGRAMS = ("node", "npm", "npx", "yarn")
_PNPM_HOME = f"{HOME}/.local/share/pnpm"


def _version_in_image(tag: str) -> str:
    """A tag may name a long-term release, as `iron-slim` does."""
    first = tag.partition("-")[0]
    return f"lts/{first}" if first in LONG_TERM else leading_version(tag)


MACHINE = MachineSupport(
    runner_programs=(*_PROGRAMS, "corepack"),
    everyday_programs=("node", "npm", "npx"),
    dependent_programs=("pnpm", "pnpx", "bun", "bunx", "nvm"),
    packages=("nodejs", "npm", "yarn"),
    action_runtime=ActionRuntime("node", oldest=(20,), shim="shims/action-node"),
    public_images=(
        PublicImage("node", version=_version_in_image, programs=_PROGRAMS),
        PublicImage("node", CIRCLECI, _version_in_image),
    ),
    installers=("npx", "npm", "yarn", "pnpm"),
    installable_programs=_PROGRAMS,
    env={"npm_config_prefix": f"{FOLDER}/npm", "PNPM_HOME": _PNPM_HOME},
    own_image_env={"NVM_DIR": f"{HOME}/.nvm"},
    # npm is not told that it is offline, since `npm audit` would then pass.
    offline_env={"npm_config_fetch_retries": "0", "pnpm_config_fetch_retries": "0", "YARN_ENABLE_NETWORK": "0"},
    system_path=(f"{FOLDER}/npm/bin",),
    user_path=(f"{HOME}/.yarn/bin", _PNPM_HOME, f"{_PNPM_HOME}/bin"),
    toolchain_path=(f"{FOLDER_OUTSIDE_HOME}/node",),
    shims=(
        Shim("shims/corepack", ("bin/corepack",), When.WITH_TOOLCHAIN),
        Shim("shims/nvm", ("fallback/nvm",)),
        Shim("scripts/nvm.sh", (f"{HOME}/.nvm/nvm.sh",)),
    ),
    code_runners=(*_PROGRAMS, "pnpm"),
    interpreters=("node",),
)

"""What makes a sandbox, with its read-only root and no root user, work like a hosted runner."""

from collections.abc import Mapping
from dataclasses import dataclass

from sealrun.ci.machine.files import FOLDER, files_for, script
from sealrun.ci.machine.images import action_node, stand_in_note
from sealrun.ci.machine.system import writable_system
from sealrun.model.plan import ImageSpec
from sealrun.model.workspace import DOWNLOADS, HOME
from sealrun.tools.download_caches import cleaning, client_settings

# pre-commit downloads a Node, Go or Ruby of its own unless it finds one whose path does not start with HOME.
_NOT_AT_HOME = f"/usr/..{FOLDER}"
# These say only where things go.
_ENV = {
    "LOGNAME": "sealrun",
    "DEBIAN_FRONTEND": "noninteractive",
    "npm_config_prefix": f"{FOLDER}/npm",
    "PNPM_HOME": f"{HOME}/.local/share/pnpm",
    "CARGO_HOME": f"{HOME}/.cargo",
    "GOPATH": f"{HOME}/go",
    "GOMODCACHE": f"{DOWNLOADS}/go-mod",
    "GEM_HOME": f"{FOLDER}/gems/ruby",
    "BUNDLE_USER_CACHE": f"{DOWNLOADS}/bundler",
    "BUNDLE_GLOBAL_GEM_CACHE": "true",
    # Through a hard link, a job that edits an installed file would edit the cache.
    "UV_LINK_MODE": "copy",
}
_OWN_ENV = {"SHELL": "/bin/bash", "NVM_DIR": f"{HOME}/.nvm"}
_STACK_ENV = {
    "python": {"UV_PYTHON_DOWNLOADS": "automatic", "UV_PYTHON_DOWNLOADS_JSON_URL": f"{FOLDER}/uv/downloads.json"},
    # Go's own default: it fetches a newer Go, as a module, if go.mod asks for one.
    "go": {"GOTOOLCHAIN": "auto"},
}
# Where images built on Docker's own Ruby keep their gems. The colon adds Ruby's usual folders.
_OTHER_ENV = {"GEM_PATH": "/usr/local/bundle:"}
# npm is not told that it is offline, since `npm audit` would then pass.
_OFFLINE_ENV = {
    "UV_OFFLINE": "1",
    "PIP_RETRIES": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_fetch_retries": "0",
    "pnpm_config_fetch_retries": "0",
    "YARN_ENABLE_NETWORK": "0",
    "GOPROXY": "off",
    "CARGO_NET_OFFLINE": "true",
    "BUNDLE_RETRY": "0",
}
_INSTALL_FOLDERS = (
    f"{FOLDER}/npm/bin",
    f"{FOLDER}/gems/ruby/bin",
    *(f"{HOME}/{each}" for each in (".local/bin", ".cargo/bin", "go/bin", ".yarn/bin", ".local/share/pnpm")),
    f"{HOME}/.local/share/pnpm/bin",
)


@dataclass(frozen=True)
class Machine:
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
    toolchains = () if image.reference else image.toolchains
    names = [each.name for each in toolchains]
    env = _ENV | (_OTHER_ENV if image.reference else _OWN_ENV)
    for name in names:
        env |= _STACK_ENV.get(name, {})
    if any(each.name == "go" and stand_in_note(each.origin) for each in toolchains):
        # As Docker's own Go image has it.
        env["GOTOOLCHAIN"] = "local"
    path = [f"{FOLDER}/bin", *_INSTALL_FOLDERS]
    path += [f"{FOLDER}/python/bin"] if "python" in names else []
    path += [f"{_NOT_AT_HOME}/node"] if "node" in names else []
    path += [f"/opt/{name}/programs" for name in names if name.startswith("conda-")]
    # A job may have removed the files, so these two scripts carry what they need.
    files = files_for(image)
    clean = files[f"{FOLDER}/lib.sh"].decode() + cleaning()
    node = action_node(toolchains)
    return Machine(
        env=env,
        offline_env=_OFFLINE_ENV,
        path=tuple(path),
        fallback_path=(f"{FOLDER}/pythons", f"{_NOT_AT_HOME}/fallback"),
        files=files,
        set_up=writable_system(image),
        start=clean + client_settings() + script("scripts/start.sh"),
        end=clean,
        action_node=f"/opt/{node.name}/bin/node" if node else f"{FOLDER}/action-node",
    )

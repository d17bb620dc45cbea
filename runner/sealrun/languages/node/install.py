"""A Node project's package manager, and the commands that install with it."""

import shlex
from dataclasses import dataclass

from sealrun.languages.node.manifests import LOCK_FILES
from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.model import regex as re
from sealrun.model.plan import DOWNLOADS, HOME, Install
from sealrun.tools.files import matching, string
from sealrun.tools.package_json import Package, package_at

TOOLS = f"{HOME}/node-tools"
_LOCKS = {manager: tuple(each.name for each in files) for manager, files in LOCK_FILES.items()}
_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs", "bunfig.toml")
_NAMED_FILES = ("patches/**", ".yarn/releases/**", ".yarn/plugins/**", ".yarn/patches/**", ".yarn/cache/**")
_LIFECYCLE = ("preinstall", "install", "postinstall", "prepublish", "prepare")
# From version 2, npm's lock file has "packages", and marks each package that has an install script.
_PLAIN_LOCK = ('"packages"', "hasInstallScript")
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_YARN_FOR_LOCK = {"4": "2", "5": "3", "6": "3"}
_COMMON_ENV = {
    "npm_config_cache": f"{DOWNLOADS}/npm",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
    "HUSKY": "0",
}
_ENV = {
    "pnpm": {"PNPM_HOME": f"{DOWNLOADS}/pnpm-home", "pnpm_config_verify_deps_before_run": "false"},
    # Yarn stops at a variable that its version does not know, so these must suit 2, 3 and 4 alike.
    "berry": {"YARN_GLOBAL_FOLDER": f"{DOWNLOADS}/yarn-berry", "YARN_ENABLE_TELEMETRY": "0"},
    "bun": {"BUN_INSTALL_CACHE_DIR": f"{DOWNLOADS}/bun"},
}


@dataclass(frozen=True)
class Manager:
    name: str
    version: str
    lock: str | None

    @property
    def flavour(self) -> str:
        return "berry" if self.name == "yarn" and self.version and not self.version.startswith("1.") else self.name

    @property
    def lock_names(self) -> tuple[str, ...]:
        return _LOCKS[self.name]

    @property
    def env(self) -> dict[str, str]:
        return _COMMON_ENV | _ENV.get(self.flavour, {})

    @property
    def without_scripts(self) -> str:
        if self.flavour != "berry":
            return "--ignore-scripts"
        return "--skip-builds" if self.version.partition(".")[0] == "2" else "--mode=skip-build"

    def script(self, name: str) -> str:
        return f"{self.name} test" if name == "test" and self.name != "bun" else f"{self.name} run {shlex.quote(name)}"

    def tool(self, command: str) -> str:
        """Yarn's Plug'n'Play has no node_modules/.bin to put on the path."""
        return f"yarn run {command}" if self.flavour == "berry" and not command.startswith("node ") else command


def find_manager(project: ProjectContext) -> Manager:
    own = package_at(project.tree, project.directory).json
    engine = "@".join(string(own, "devEngines", "packageManager", key).lstrip("^~") for key in ("name", "version"))
    named = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", string(own, "packageManager") or engine)
    locks = {name: lock for name, files in _LOCKS.items() if (lock := project.first(*files))}
    in_ci = [call.program for call in project.checks if call.program in _LOCKS and call.job.in_ci]
    guess = next((name for name in in_ci if name in locks or not locks), None) or next(iter(locks), None)
    name = named[1] if named else guess or ("pnpm" if project.first("pnpm-workspace.yaml") else "npm")
    lock = locks.get(name)
    header = (project.tree.read(lock or "") or b"")[:400].decode(errors="replace")
    version = (
        named[2]
        if named
        else next(
            (each for call in project.checks if re.fullmatch(r"\d[\d.x]*", each := call.job.versions.get(name, ""))), ""
        )
    )
    if not version and name == "pnpm":
        lock_version = re.search(r"lockfileVersion: '?(\d+)", header)
        version = _PNPM_FOR_LOCK.get(lock_version[1] if lock_version else "", "10")
    elif not version and name == "yarn" and ("__metadata:" in header or project.first(".yarnrc.yml")):
        lock_version = re.search(r"version: (\d+)", header)
        version = _YARN_FOR_LOCK.get(lock_version[1] if lock_version else "", "4")
    return Manager(name, version or ("1" if name == "bun" else ""), lock)


def prepare(manager: Manager) -> str:
    """The manager comes through npm, since corepack may fail to verify it behind a mirror."""
    package = "@yarnpkg/cli-dist" if manager.flavour == "berry" else manager.name
    wanted = shlex.quote(f"{package}@{manager.version}")
    return f"npm install --global --prefix {TOOLS} -- {wanted}" if manager.version else ""


def install(project: ProjectContext, manager: Manager) -> Install:
    tree = project.tree
    packages = [package_at(tree, folder) for folder in (project.directory, *project.members)]
    command = {
        "npm": "npm ci" if manager.lock else "npm install",
        "pnpm": f"pnpm install --{'' if manager.lock else 'no-'}frozen-lockfile",
        "yarn": "yarn install --non-interactive" + (" --frozen-lockfile" if manager.lock else ""),
        "berry": f"yarn install --{'' if manager.lock else 'no-'}immutable",
        "bun": "bun install" + (" --frozen-lockfile" if manager.lock else ""),
    }[manager.flavour]
    if manager.name == "npm" and any(
        "--legacy-peer-deps" in each.arguments_by_program.get("npm", ()) for each in project.calls
    ):
        command += " --legacy-peer-deps"
    whole = lines(prepare(manager), command)
    if any(
        spec.startswith(("file:", "link:", "portal:", "."))
        for package in packages
        for spec in package.dependencies.values()
    ):
        return Install(whole, locked=bool(manager.lock))
    inputs = [
        *(each.path for each in packages),
        *project.existing(*_SETTINGS),
        *matching(tree, project.directory, *_NAMED_FILES),
    ]
    fetch = lines(prepare(manager), f"{command} {manager.without_scripts}")
    return Install(
        whole,
        fetch,
        (*inputs, *filter(None, [manager.lock])),
        setup=_setup(project, manager, packages, command) or None,
        locked=bool(manager.lock),
        plain_lock=_PLAIN_LOCK if _only_dependencies_need_setup(project, manager, packages[0]) else (),
    )


def _only_dependencies_need_setup(project: ProjectContext, manager: Manager, root: Package) -> bool:
    own = any(name in root.scripts for name in _LIFECYCLE)
    return manager.name == "npm" and not (own or project.members or project.first("binding.gyp"))


def _setup(project: ProjectContext, manager: Manager, packages: list[Package], command: str) -> str | None:
    """Runs the install scripts that the download left out."""
    own = [name for name in _LIFECYCLE if name in packages[0].scripts]
    if manager.name == "npm":
        lock = project.tree.text(manager.lock or "")
        known_plain = (_PLAIN_LOCK[0] in lock and _PLAIN_LOCK[1] not in lock) or not packages[0].dependencies
        if known_plain and _only_dependencies_need_setup(project, manager, packages[0]):
            return None
        ignored = "ignore-scripts" in project.tree.text(project.path(".npmrc"))
        return lines("npm rebuild", *(() if ignored else _left_by_rebuild(project, own)))
    if manager.name == "pnpm":
        return lines(f"{command} --offline", "pnpm rebuild --recursive --pending")
    if manager.name == "bun":
        return lines("rm -rf node_modules", command)
    return f"{command} --offline" if manager.flavour == "yarn" else command


def _left_by_rebuild(project: ProjectContext, own: list[str]) -> list[str]:
    """Of the project's own scripts, `npm rebuild` never runs the `prepare` ones, and from npm 12 it runs none."""
    # `npm run install` also runs the scripts before and after it.
    names = ["install"] if "install" in own else [name for name in own if name.endswith("install")]
    installs = [f"npm run {name}" for name in names]
    if project.first("binding.gyp") and not {"preinstall", "install"}.intersection(own):
        installs.insert(0, "npm exec --call 'node-gyp rebuild'")
    newer = [f'[ "$(npm --version | cut -d. -f1)" -lt 12 ] || {each}' for each in installs]
    return [*newer, *(f"npm run {name}" for name in own if name.startswith("prep"))]

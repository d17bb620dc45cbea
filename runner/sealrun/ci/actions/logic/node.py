"""The set-up actions of Node, pnpm, Bun and Deno."""

import shlex

from sealrun.ci.actions.logic import lock_files
from sealrun.ci.actions.logic.versions import version_in
from sealrun.ci.actions.tools import install, plain_version
from sealrun.ci.actions.use import ACTIONS_FOLDER, UnsupportedError, Use
from sealrun.config.documents import load_yaml
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.files import dig, read_json, string, strings

_RUNTIMES = ("node", "bun", "deno")


def setup_node(use: Use) -> None:
    version = use["node-version"]
    if not version and use["node-version-file"]:
        path = use.required(use["node-version-file"])
        if manifest := read_json(use.tree, path):
            version = (
                string(manifest, "volta", "node")
                or _dev_engine(manifest, "runtime", "node")
                or string(manifest, "engines", "node")
            )
        else:
            version = version_in(use.tree, path, "nodejs", "node")
    if version:
        use.call("common", "use", "node", use.toolchain("node", version))
    use.run('output node-version "$(node --version)"')
    if url := use["registry-url"]:
        use.call("languages", "npm_registry", url, use["scope"].lower().removeprefix("@"))
    lock_files.for_node(use)


def _dev_engines(manifest: object, kind: str) -> list[object]:
    found = dig(manifest, "devEngines", kind)
    return found if isinstance(found, list) else [found]


def _dev_engine(manifest: object, kind: str, name: str) -> str:
    listed = _dev_engines(manifest, kind)
    return next((string(each, "version") for each in listed if string(each, "name").lower() == name), "")


def _manager_version(use: Use, path: str | None, name: str) -> str:
    manifest = read_json(use.tree, path)
    manager, _, version = string(manifest, "packageManager").partition("@")
    return version.partition("+")[0] if manager == name else _dev_engine(manifest, "packageManager", name)


def setup_pnpm(use: Use) -> None:
    asked, pinned = use["version"], _manager_version(use, use.find(use["package_json_file"] or "."), "pnpm")
    if not asked and not pinned:
        raise UnsupportedError("neither its inputs nor the commit's package.json name a version of pnpm")
    exact = re.fullmatch(r"[0-9.]+", pinned)
    if asked and exact and asked.partition("+")[0] != pinned and use.release.partition(".")[0] == "4":
        return use.fail(f"two versions of pnpm are named: {asked} here, and {pinned} in package.json")
    install(use, "pnpm", pinned if not asked or f"{pinned}.".startswith(f"{asked}.") else asked)
    use.call("common", "export_variable", "PNPM_HOME", f"{ACTIONS_FOLDER}/bin/pnpm")
    use.outputs |= {"dest": f"{ACTIONS_FOLDER}/tools/pnpm", "bin_dest": f"{ACTIONS_FOLDER}/bin/pnpm"}
    try:
        wanted = load_yaml("run_install", use["run_install"].encode()).value
    except UsageError as error:
        raise UnsupportedError(error.cause) from None
    if wanted not in (None, "null", "false"):
        for each in wanted if isinstance(wanted, list) else [wanted]:
            recursive = each == "true" or string(each, "recursive") == "true"
            command = " ".join(["pnpm install", *["--recursive"] * recursive, *strings(each, "args")])
            use.check(f"(cd {shlex.quote(folder)} && {command})" if (folder := string(each, "cwd")) else command)
    return None


def setup_pnpm_and_runtime(use: Use) -> None:
    path = use.find(use["package-json-file"] or ".")
    if path and not path.endswith(".json"):
        raise UnsupportedError(f"sealrun does not read {path}")
    if not (pnpm := use["version"] or _manager_version(use, path, "pnpm")):
        raise UnsupportedError("neither its inputs nor the commit's package.json name a version of pnpm")
    name, version = _runtime(use["runtime"], read_json(use.tree, path))
    if name == "node":
        use.call("common", "use", "node", use.toolchain("node", "lts/*" if version in ("", "lts") else version))
    elif name in _RUNTIMES:
        install(use, name, version)
    elif UNKNOWN not in name and name:
        return use.fail(f"the runtime must be node, bun or deno, and is {name}")
    install(use, "pnpm", pnpm)
    use.call("common", "export_variable", "PNPM_HOME", f"{ACTIONS_FOLDER}/bin/pnpm")
    use.outputs |= {"dest": f"{ACTIONS_FOLDER}/tools/pnpm", "bin-dest": f"{ACTIONS_FOLDER}/bin/pnpm"}
    use.outputs |= {"runtime-name": name, "runtime-version": version or {"node": "lts", "": ""}.get(name, "latest")}
    if path and (use.flag("install") or UNKNOWN in use["install"]):
        use.check("pnpm install --no-runtime" if use["runtime"] else "pnpm install")
    return None


def _runtime(asked: str, manifest: object) -> tuple[str, str]:
    """The name and version that the input gives. `devEngines` fills in what it leaves out."""
    name, _, version = (each.strip() for each in asked.partition("@"))
    if not name:
        listed = (each for each in _dev_engines(manifest, "runtime") if string(each, "version"))
        name = next((string(each, "name") for each in listed if string(each, "name") in _RUNTIMES), "")
    return name, version or (_dev_engine(manifest, "runtime", name) if name else "")


def setup_bun(use: Use) -> None:
    version, named = use["bun-version"], use["bun-version-file"]
    if not version and (path := use.find(named or "package.json")):
        if path.endswith("package.json"):
            version = _manager_version(use, path, "bun") or string(read_json(use.tree, path), "engines", "bun")
        else:
            version = version_in(use.tree, path, "bun")
    install(use, "bun", version.removeprefix("bun-"))
    use.run('output bun-path "$(command -v bun)"; output bun-version "$(bun --version)"')
    use.run('output bun-revision "$(bun --revision)"; add_path "$HOME/.bun/bin"')


def setup_deno(use: Use) -> None:
    named = use["deno-version-file"]
    version = version_in(use.tree, use.required(named), "deno") if named else use["deno-version"]
    if re.fullmatch(r"canary|rc|lts|[0-9a-f]{40}|[v^~]?1(\..*)?", version):
        raise UnsupportedError(f"Deno {version} cannot be had: npm has only the releases of Deno 2")
    install(use, "deno", version.removeprefix("v").replace("x.x.x", "").replace("x.x", "x"))
    use.run('output deno-version "$(version_of deno --version)"; add_path "$HOME/.deno/bin"')


def setup_biome(use: Use) -> None:
    manifest = read_json(use.tree, use.find(use["working-dir"] or ".", "package.json"))
    listed = (string(manifest, group, "@biomejs/biome") for group in ("devDependencies", "dependencies"))
    locked = read_json(use.tree, use.find(use["working-dir"] or ".", "package-lock.json"))
    version = use["version"] or string(locked, "packages", "node_modules/@biomejs/biome", "version")
    if not version and (version := next(filter(None, listed), "")) and not plain_version(version):
        raise UnsupportedError("it takes Biome's version from a lock file that sealrun does not read")
    install(use, "biome", version)

"""npm's registry, and npm, pnpm, Yarn and Bun."""

from sealrun.config.host import HostFiles
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.ecosystems.reading import host_of, only_urls, text_of
from sealrun.tools.ecosystems.record import STATUS, VALUE, Ecosystem, Mirrors, Names, Proxy

_NPM = ("npm_config_registry", "pnpm_config_registry")
_YARN = "YARN_NPM_REGISTRY_SERVER"
_REGISTRY = rf"(?m)^[ \t]*registry[ \t]*[=: ]{VALUE}"
_LOOKS_FOR_CHANGES = r"\bgit (?:-\S+ )*(?:diff|status|ls-files)\b"


def _read_mirrors(host: HostFiles) -> Mirrors:
    npmrc = host.assignments(host.home / ".npmrc")
    default = host.environ.get(_NPM[0]) or host.environ.get("NPM_CONFIG_REGISTRY") or npmrc.get("registry")
    scopes = {f"npm_config_{key}": value for key, value in npmrc.items() if key.endswith(":registry")}
    mirrors = only_urls({**dict.fromkeys((*_NPM, _YARN), default), **scopes})
    # Yarn refuses a mirror without TLS unless it is listed.
    if plain := re.findall(r"http://([^/:\s]+)", mirrors.get(_YARN, "")):
        mirrors["YARN_UNSAFE_HTTP_WHITELIST"] = ",".join(plain)
    return mirrors


def _scoped_registries(tree: Tree, folder: str) -> list[tuple[str, Names]]:
    npmrc = text_of(tree, f"{folder}/.npmrc".removeprefix("./"))
    scopes = re.findall(rf"(?m)^(@[\w.-]+:registry)[ \t]*={VALUE}", npmrc)
    return [(address, (f"npm_config_{key}",)) for key, address in scopes]


def _fit_to_locks(mirrors: Mirrors, tree: Tree, script: str) -> dict[str, None]:
    """Bun writes the mirror into its lock file whenever it saves that."""
    if not (mirror := mirrors.get(_NPM[0])) or not re.search(_LOOKS_FOR_CHANGES, script):
        return {}
    would_change = any(f"//{host_of(mirror)}/" not in text_of(tree, path) for path in tree.named("bun.lock"))
    return dict.fromkeys(_NPM) if would_change else {}


def _proxy_env(proxy: Proxy) -> dict[str, str]:
    address = f"http://{proxy.host}:{proxy.port}"
    return {"YARN_HTTP_PROXY": address, "YARN_HTTPS_PROXY": address, "NODE_USE_ENV_PROXY": "1"}


NPM = Ecosystem(
    "npm",
    _read_mirrors,
    mirror_variables=(_NPM[0], _YARN),
    registry_files={
        **dict.fromkeys((".npmrc", ".yarnrc", "bunfig.toml"), (_REGISTRY, _NPM)),
        "pnpm-workspace.yaml": (rf"(?m)^registry:{VALUE}|^registries:\s+default:{VALUE}", _NPM),
        ".yarnrc.yml": (rf"(?m)^npmRegistryServer:{VALUE}", (_YARN,)),
    },
    registry_commands={
        rf"""(?m)(?:\bset[ \t]+|["']|^[ \t]*|echo )registry[ =]{VALUE}|^registry-url={VALUE}""": _NPM,
        rf"\bset[ \t]+npmRegistryServer {VALUE}": (_YARN,),
        rf"\bNPM_CONFIG_REGISTRY={VALUE}": _NPM,
    },
    other_registries=_scoped_registries,
    fit_to_locks=_fit_to_locks,
    ca_variables=("NODE_EXTRA_CA_CERTS",),
    proxy_env=_proxy_env,
    download_only_env={"npm_config_audit": "false"},
    own_cache_env={"npm_config_cache": "/tmp/.sealrun-npm"},
    wrong_hash=r"\bEINTEGRITY\b|ERR_PNPM_TARBALL_INTEGRITY|Integrity ?[Cc]heck ?[Ff]ailed|remote archive doesn't match",
    print_defaults=(
        "env -u npm_config_registry npm config get registry",
        "env -u npm_config_registry yarn --silent config get registry",
    ),
    # Yarn 1 goes to the addresses in its lock file.
    detour_variable=_NPM[0],
    locked_missing=r"could not be checked against \w+|not present in (?:the )?registry manifest|ERR_PNPM_MISSING_TIME",
    missing=r"\bETARGET\b|No matching version found for|Couldn't find any versions for|No candidates found"
    r"|No version matching \S+ found|Couldn't find package \S+ (?:required by \S+ )?on the",
    refused=rf"HTTPError: Response code {STATUS}",
    # Not Bun's: it is linked into node_modules, where a patch or a script edits it, and Bun does not check it again.
    download_folders=("npm", "pnpm", "pnpm-store", "pnpm-home", "yarn", "yarn-berry"),
    clean_script="clean_npm.sh",
    set_up_script="set_up_npm.sh",
    archives=(".tgz",),
    not_build_settings=("-lock.yaml",),
)

"""Rust's set-up actions, and the installers of Cargo's tools."""

import shlex

from sealrun.ci.actions.tools import crate, install, tools
from sealrun.ci.actions.use import UnsupportedError, Use, items, words
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain
from sealrun.model.releases import part_name
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.files import read_toml, string, strings
from sealrun.tools.installers import INSTALLERS

_OTHER_TARGET = re.compile(r"(?!(?:x86_64|aarch64)-unknown-linux-gnu$)[a-z0-9][a-z0-9_.-]{0,59}")
# The branches of dtolnay/rust-toolchain that mean nightly with these components.
_BRANCHES = {"miri": ("miri", "rust-src"), "clippy": ("clippy",)}
# What taiki-e/install-action calls a tool, where its crate or our table has another name.
_OTHER_NAMES = {
    "nextest": "cargo-nextest",
    "typos-cli": "typos",
    "taplo-cli": "taplo",
    "wasm-bindgen": "wasm-bindgen-cli",
}
_OTHER_NAMES |= {"wasmtime": "wasmtime-cli"}
# It installs these too, and a crate of the same name would be something else.
_NOT_CRATES = ("cosign", "editorconfig-checker", "osv-scanner", "rclone", "syft", "trivy", "valgrind", "kingfisher")


def _install_rust(use: Use, name: str, components: list[str], targets: list[str]) -> str:
    version = use.toolchain("rust", name)
    flags = [*(f"--component={each}" for each in components), *(f"--target={each}" for each in targets)]
    use.run(shlex.join(["rustup", "toolchain", "install", version, *flags]))
    # The stand-in for rustup would ask for these, but only by starting the job again.
    parts = [
        *(f"std-{each}" for each in targets if _OTHER_TARGET.fullmatch(each)),
        *["src"] * ("rust-src" in components),
        *["with-miri"] * ("miri" in components),
    ]
    if version != UNKNOWN:
        names = (part_name("rust", version, part) for part in parts if INSTALLERS["rust"].has_part(part))
        use.toolchains += [Toolchain(name, (version,), use.origin) for name in names]
    use.call("languages", "rust_outputs", version)
    return version


def _pinned(use: Use, folder: str = ".") -> tuple[str, list[str], list[str]]:
    path = use.find(folder, "rust-toolchain") or use.find(folder, "rust-toolchain.toml")
    settings = read_toml(use.tree, path).get("toolchain")
    channel = string(settings, "channel") if settings else use.tree.text(path or "").strip()
    return channel, strings(settings, "components"), strings(settings, "targets")


def rust_toolchain(use: Use) -> None:
    name = use["toolchain"] or ("nightly" if use.ref in _BRANCHES else use.ref)
    if not use["toolchain"] and re.fullmatch(r"[0-9a-f]{7,40}", name):
        # Each branch has its version as the input's default, or as a variable.
        text = use.source.text("action.yml") if use.source else ""
        found = re.search(r"^ +(?:default|toolchain): *['\"]?(stable|beta|nightly|1\.[0-9.]+)", text, re.M)
        if not found:
            raise UnsupportedError("it names no toolchain, and its commit cannot be fetched or names none either")
        name = found[1]
    if name in ("master", "v1"):
        return use.fail("the input `toolchain` is required")
    if ago := re.fullmatch(r"stable ([0-9]{1,3}) (year|month|week|day)s? ago", name):
        days = int(ago[1]) * {"year": 365, "month": 30, "week": 7, "day": 1}[ago[2]]
        name = f"stable minus {-(-days // 42)} releases"
    components = [*items(use["components"]), *_BRANCHES.get(use.ref, ())]
    version = _install_rust(use, name, components, items(use["targets"]))
    use.outputs["name"] = name
    use.call("common", "use", "rust", version)
    use.run('export_default CARGO_INCREMENTAL 0; export_default CARGO_HOME "$HOME/.cargo"')
    return None


def setup_rust_toolchain(use: Use) -> None:
    folder = use["rust-src-dir"] or "."
    channel, components, targets = ("", [], []) if use["toolchain"] else _pinned(use, folder)
    components, targets = [*components, *items(use["components"])], [*targets, *items(use["target"])]
    versions = [
        _install_rust(use, each, components, targets) for each in items(use["toolchain"] or channel or "stable")
    ]
    if versions and (channel or use.flag("override")):
        use.call("common", "use", "rust", versions[-1])
        use.run(f"(cd {shlex.quote(folder)} && rustup override set {shlex.quote(versions[-1])})" * (not channel))
    defaults = {"CARGO_INCREMENTAL": "0", "CARGO_PROFILE_DEV_DEBUG": "0", "RUST_BACKTRACE": "short"}
    for name, value in {**defaults, "RUSTFLAGS": use["rustflags"]}.items():
        if value:
            use.call("common", "export_default", name, value)


def actions_rs_toolchain(use: Use) -> None:
    if not (name := use["toolchain"] or _pinned(use)[0]):
        return use.fail("the input `toolchain` is required where there is no rust-toolchain file")
    version = _install_rust(use, name, items(use["components"]), items(use["target"]))
    if use.flag("default") or use.flag("override"):
        use.call("common", "use", "rust", version)
    return use.run(f"rustup override set {shlex.quote(version)}" * use.flag("override"))


def cargo(use: Use) -> None:
    """actions-rs/cargo, and the Clippy actions, whose `command` is fixed."""
    name = use["toolchain"].removeprefix("+")
    chosen = [f"+{use.toolchain('rust', name)}"] if name else []
    use.check(shlex.join(["cargo", *chosen, use["command"], *words(use["args"])]), use["working-directory"])


def _install_named(use: Use, name: str, version: str = "") -> None:
    name = _OTHER_NAMES.get(name, name)
    if name in _NOT_CRATES:
        raise UnsupportedError(f"sealrun has no source for {name}")
    if name in tools():
        install(use, name, version)
    else:
        crate(use, name, version, "--locked")


def install_action(use: Use) -> None:
    """A ref that is no version of the action names a tool."""
    in_ref = not re.fullmatch(r"v[0-9.]+|main|[0-9a-f]{7,40}", use.ref)
    if not (named := items(use["tool"]) or [use.ref] * in_ref):
        text = use.source.text("action.yml") if use.source else ""
        default = re.search(r"^  tool:\n(?:    .*\n){0,4}?    default: *([\w-]+)", text, re.M)
        if not default:
            raise UnsupportedError("it names no tool, and its commit cannot be fetched or names none either")
        named = [default[1]]
    for each in named:
        _install_named(use, *each.split("@", 1))


def dtolnay_install(use: Use) -> None:
    _install_named(use, use["crate"] or use.ref)


def cargo_install(use: Use) -> None:
    features = ["--features", ",".join(items(use["features"]))] if use["features"] else []
    arguments = [*features, *words(use["args"])]
    if use["crate"] in tools() and not arguments and not re.match(r"[\^~<>]", use["version"]):
        install(use, use["crate"], use["version"])
    else:
        crate(use, use["crate"], use["version"], *["--locked"] * use.flag("locked"), *arguments)


def cargo_deny(use: Use) -> None:
    if use["rust-version"]:
        use.check(f"export RUSTUP_TOOLCHAIN={shlex.quote(use.toolchain('rust', use['rust-version']))}")
    # Version 1 of the action has a cargo-deny that still reads the older settings.
    install(use, "cargo-deny", "0.14" if use.ref.partition(".")[0] == "v1" else "")
    options = "{{log-level --log-level}} {{manifest-path --manifest-path}} {{arguments words}}"
    use.check(use.fill("cargo deny " + options + " {{command words}} {{command-arguments words}}"))


def semver_checks(use: Use) -> None:
    crate(use, "cargo-semver-checks", "", "--locked")
    if use["rust-toolchain"] != "manual":
        use.check(f"export RUSTUP_TOOLCHAIN={shlex.quote(use.toolchain('rust', use['rust-toolchain']))}")
    lists = [
        word for name in ("package", "exclude", "features") for each in items(use[name]) for word in (f"--{name}", each)
    ]
    group = use["feature-group"]
    lists += [group if UNKNOWN in group else f"--{group}"] * bool(group)
    options = "{{manifest-path --manifest-path}} {{release-type --release-type}} {{rust-target --target}}"
    baseline = "{{baseline-version --baseline-version}} {{baseline-root --baseline-root}}"
    use.check(f"{use.fill(f'cargo semver-checks check-release {options} {baseline}')} {shlex.join(lists)}".strip())

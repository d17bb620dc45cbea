"""Rust: binary targets, as servers or as commands, and library crates."""

import json
import shlex
from collections.abc import Iterator

from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.languages.topics.runtime import FRESH, Package, Program, RuntimeSupport, Server, program_sources
from sealrun.model import regex as re
from sealrun.model.plan import REPO
from sealrun.source.tree import Tree
from sealrun.tools.files import Table, first, join, matching, read_toml, relative, string, strings, table, tables

_LISTENS = re.compile(
    r"TcpListener::bind|HttpServer::new|Server::(bind|http)\(|warp::serve|rocket::(build|launch)|#\[launch\]|\.listen\("
)
_HAS_SUBCOMMANDS = re.compile(r"\bSubcommand\b|\.subcommand\(|args\(\)\.nth\(1\)")


def _find(project: ProjectContext) -> Program:
    tree, directory = project.tree, project.directory
    servers, installs, programs, libraries = [], [], [], {}
    for folder in (directory, *project.members):
        manifest = read_toml(tree, join(folder, "Cargo.toml"))
        crate = string(manifest, "package", "name")
        is_helper = folder != directory and re.search(
            r"(^|/)(xtask|fuzz|bench\w*|tests?|examples?)(/|$)", relative(folder, directory)
        )
        if not crate or is_helper:
            continue
        binaries = dict(_binaries(tree, folder, manifest))
        shared = (
            "".join(tree.text(path) for path in program_sources(tree, join(folder, "src"), ".rs"))
            if len(binaries) == 1
            else ""
        )
        for name, path in binaries.items():
            text, chosen = tree.text(path) + shared, f"--bin {shlex.quote(name)}"
            if _LISTENS.search(text) and not _HAS_SUBCOMMANDS.search(text):
                chosen = f"-p {shlex.quote(crate)} {chosen}"
                servers.append(
                    Server(f"cargo run --quiet {chosen}", path, directory, f"cargo build {chosen}", name=name)
                )
            else:
                place = shlex.quote(f"./{relative(folder, directory)}")
                installs.append(f"cargo install --debug --locked --path {place} {chosen} --root {FRESH}")
                programs.append(name)
        kinds = strings(manifest, "lib", "crate-type")
        if ("lib" in manifest or first(tree, folder, "src/lib.rs")) and (not kinds or {"lib", "rlib"} & set(kinds)):
            libraries[crate] = folder
    if not programs and not libraries:
        return Program(tuple(servers))
    install = lines(*installs, _link(directory, libraries) if libraries else None)
    return Program(
        tuple(servers),
        Package(project.path("Cargo.toml"), install, tuple(programs), f"{FRESH}/linked" if libraries else ""),
    )


def _binaries(tree: Tree, folder: str, manifest: Table) -> Iterator[tuple[str, str]]:
    """Each binary's name and source, except those that need a feature."""
    crate = string(manifest, "package", "name")
    found = {crate: main} if (main := first(tree, folder, "src/main.rs")) else {}
    for path in matching(tree, join(folder, "src/bin"), "*.rs", "*/main.rs"):
        found[relative(path, join(folder, "src/bin")).partition("/")[0].removesuffix(".rs")] = path
    listed = tables(manifest, "bin")
    paths = {
        string(each, "name"): first(tree, folder, string(each, "path")) or found.get(string(each, "name")) or main
        for each in listed
    }
    if table(manifest, "package").get("autobins") is not False:
        yield from ((name, path) for name, path in found.items() if name not in paths and path not in paths.values())
    default = set(strings(manifest, "features", "default"))
    for each in listed:
        if (source := paths[string(each, "name")]) and default.issuperset(strings(each, "required-features")):
            yield string(each, "name"), source


def _link(directory: str, libraries: dict[str, str]) -> str:
    """Builds a throwaway crate outside the workspace that depends on each library, as a user's crate would."""
    manifest = ['[package]\nname = "linked"\nversion = "0.0.0"\nedition = "2021"\n[workspace]\n[dependencies]']
    manifest += [
        f"used{number} = {{ package = {json.dumps(crate)}, path = {json.dumps(join(REPO, folder))} }}"
        for number, (crate, folder) in enumerate(libraries.items())
    ]
    source = " ".join([*(f"use used{number} as _;" for number in range(len(libraries))), "fn main() {}"])
    target = shlex.quote(join(REPO, directory, "target"))
    return lines(
        f"mkdir -p /tmp/user/src {FRESH}",
        "[ ! -f Cargo.lock ] || cp Cargo.lock /tmp/user/",
        f"echo {shlex.quote(lines(*manifest))} > /tmp/user/Cargo.toml",
        f"echo {shlex.quote(source)} > /tmp/user/src/main.rs",
        f"cargo build --manifest-path /tmp/user/Cargo.toml --target-dir {target}",
        f"cp {target}/debug/linked {FRESH}/",
    )


RUNTIME = RuntimeSupport(
    find=_find,
    route_suffixes=(".rs",),
    commands=("cargo",),
    compiles={"cargo run": "cargo build"},
    build_for=lambda command: "cargo build --release" if "target/release/" in command else "",
    crash="panicked at",
)

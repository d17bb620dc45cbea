"""Rust: cargo packages and workspaces."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sealrun.languages.rust.cargo import forget_readers
from sealrun.languages.rust.manifests import MANIFESTS
from sealrun.languages.rust.system_packages import NEEDED_BY
from sealrun.languages.rust.versions import VERSIONS
from sealrun.languages.tool_checks import tool_checks
from sealrun.languages.topics.project import Build, CheckSpec, Language, ProjectContext, ProjectSpec, lines, lock_files
from sealrun.languages.versions import at_least
from sealrun.model import regex as re
from sealrun.model.plan import DOWNLOADS, Environment, ImageSpec, Install, Kind, Toolchain
from sealrun.model.releases import part_name
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import (
    Table,
    existing,
    first,
    join,
    matching,
    members_matching,
    read_toml,
    relative,
    string,
    strings,
    table,
    tables,
    upwards,
    within,
)
from sealrun.tools.installers import part_of
from sealrun.tools.system_packages import packages_needed

ENV = {"CARGO_HOME": f"{DOWNLOADS}/cargo"}
OFFLINE = {"CARGO_NET_OFFLINE": "true"}
_LOOKED_FOR = {
    Kind.BUILD: "cargo build in the project's CI",
    Kind.TYPES: "cargo check in the project's CI",
    Kind.LINT: "cargo clippy in the project's CI",
    Kind.FORMAT: "cargo fmt in the project's CI",
    Kind.TESTS: "a #[test], a tests folder or a documentation example",
}
# Stand-ins never compile, so nothing of the project's own can be left in the cached build folder.
_STUB = 'compile_error!("a stand-in, for building dependencies");\n'


def has_tests(tree: Tree, directory: str, files: Sequence[str]) -> bool:
    sources = [path for path in files if path.endswith(".rs")]
    marks = re.compile(
        r"#\[(\w+::)*\w*test\w*[\](]|cfg\(test\)|//[/!] *```(rust|should_panic|$)|doc = include_str", re.MULTILINE
    )
    return any("tests/" in relative(path, directory) for path in sources) or any(
        marks.search(tree.text(path)) for path in sources
    )


def _dependencies(manifest: Table) -> Iterator[tuple[str, Any]]:
    for owner in (manifest, table(manifest, "workspace"), *table(manifest, "target").values()):
        for section in ("dependencies", "dev-dependencies", "build-dependencies"):
            yield from table(owner, section).items()
    for patches in table(manifest, "patch").values():
        yield from table(patches).items()


def _with_path_dependencies(tree: Tree, folders: Sequence[str]) -> list[str]:
    found = list(dict.fromkeys(folders))
    for folder in found:  # grows as it goes
        paths = (string(spec, "path") for _, spec in _dependencies(read_toml(tree, join(folder, "Cargo.toml"))))
        found += {
            each
            for path in paths
            if path and (each := join(folder, path)) not in found and join(each, "Cargo.toml") in tree
        }
    return found


def members(tree: Tree, directory: str) -> list[str]:
    manifest = read_toml(tree, join(directory, "Cargo.toml"))
    if "workspace" not in manifest:
        return []
    listed = members_matching(
        tree,
        "Cargo.toml",
        directory,
        strings(manifest, "workspace", "members"),
        strings(manifest, "workspace", "exclude"),
    )
    return sorted(
        each
        for each in _with_path_dependencies(tree, [directory, *listed])
        if each != directory and within(each, directory)
    )


def toolchain(project: ProjectContext, calls: Sequence[Call] = ()) -> Toolchain:
    tree, manifest = project.tree, read_toml(project.tree, project.path("Cargo.toml"))
    floor = string(manifest, "package", "rust-version") or string(manifest, "workspace", "package", "rust-version")
    pin = None
    if path := next(
        filter(
            None,
            (first(tree, folder, "rust-toolchain", "rust-toolchain.toml") for folder in upwards(project.directory)),
        ),
        None,
    ):
        channel = (
            string(read_toml(tree, path), "toolchain", "channel") if "[" in tree.text(path) else tree.text(path).strip()
        )
        pin = (channel, path) if channel else None
    return VERSIONS.choose(project, calls, at_least(floor, project.path("Cargo.toml")), pin)


def plan_project(project: ProjectContext) -> ProjectSpec:
    checks = tool_checks(project, "rust", project.path("Cargo.toml"))
    if not has_tests(project.tree, project.directory, project.files):
        checks = [each for each in checks if each.kind is not Kind.TESTS]
    environment = _environment(project, toolchain(project, project.suites(PROJECT)))
    return ProjectSpec({"": environment}, [_in_workspace(project, each) for each in checks], _LOOKED_FOR)


def _in_workspace(project: ProjectContext, check: CheckSpec) -> CheckSpec:
    # CI may leave out a member that does not build here.
    whole = project.members and check.kind is not Kind.FORMAT and not (check.kind is Kind.BUILD and project.has_ci)
    return replace(
        check,
        command=check.command + (" --workspace" if whole and check.tool == "cargo" else ""),
        build=Build.NEEDED if check.kind is Kind.TESTS else Build.UNUSED,
    )


def _environment(project: ProjectContext, rust: Toolchain) -> Environment:
    tree = project.tree
    above = [folder for folder in upwards(project.directory)[1:] if project.directory in members(tree, folder)]
    roots = [project.directory, *above]
    folders = _with_path_dependencies(tree, [*roots, *(member for root in roots for member in members(tree, root))])
    manifests = {folder: read_toml(tree, join(folder, "Cargo.toml")) for folder in folders}
    inputs = [path for folder in folders for path in existing(tree, folder, "Cargo.toml", "Cargo.lock")]
    settings = [
        path
        for folder in upwards(project.directory)
        for path in existing(tree, folder, ".cargo/config.toml", ".cargo/config")
    ]
    stubs = {path: _STUB for folder, manifest in manifests.items() for path in _targets(tree, folder, manifest)}
    third_party = {
        name for manifest in manifests.values() for name, spec in _dependencies(manifest) if not string(spec, "path")
    }
    fetch = "cargo fetch"
    whole = " --workspace" if project.members else ""
    warm = [
        f"cargo {verb}{whole} --keep-going --offline >/dev/null 2>&1 || true" for verb in ("build --tests", "check")
    ]
    # The dependencies were built without the checkout, and cargo cannot tell: its files predate every build.
    built = [shlex.quote(relative(join(root, "target/debug"), project.directory)) for root in roots]
    warm.append(f"{forget_readers(built)} || true")
    # A build script may read what these variables name, without telling cargo.
    points_at_files = any(
        table(each).get("relative") for path in settings for each in table(read_toml(tree, path), "env").values()
    )
    locked = {string(each, "name") for each in tables(read_toml(tree, project.first("Cargo.lock")), "package")}
    packages = packages_needed(NEEDED_BY, third_party | locked) + (("python3-dev",) if "pyo3" in third_party else ())
    install = Install(
        fetch,
        lines(fetch, *(warm if third_party and not points_at_files else [])),
        tuple(sorted({*inputs, *settings})),
        stubs,
        locked=bool(locked),
    )
    return Environment(
        "",
        project.directory,
        ImageSpec((rust, *_parts(tree, settings, rust)), packages),
        install,
        ENV,
        offline_env=OFFLINE,
        resolution=lock_files(project, "Cargo.lock"),
    )


def _parts(tree: Tree, settings: Sequence[str], rust: Toolchain) -> list[Toolchain]:
    """What cargo's settings make every build need: another target, or the standard library's sources."""
    read = [read_toml(tree, path) for path in settings]
    targets = next(filter(None, (strings(each, "build", "target") for each in read)), [])
    parts = [f"std-{each}" for each in targets if not each.endswith((".json", "-unknown-linux-gnu", "host-tuple"))]
    parts = ["src"] if any(strings(each, "unstable", "build-std") for each in read) else parts
    names = (part_name("rust", rust.versions[0], part) for part in parts)
    return [Toolchain(name, rust.versions[:1], rust.origin) for name in names if part_of(name)]


def _targets(tree: Tree, folder: str, manifest: Table) -> list[str]:
    """The source files without which cargo would refuse the manifest."""
    names = [
        "src/lib.rs",
        "src/main.rs",
        "build.rs",
        string(manifest, "lib", "path"),
        string(manifest, "package", "build"),
    ]
    for section, home in (("bin", "src/bin"), ("test", "tests"), ("bench", "benches"), ("example", "examples")):
        for target in tables(manifest, section):
            names += [
                string(target, "path"),
                f"{home}/{string(target, 'name')}.rs",
                f"{home}/{string(target, 'name')}/main.rs",
            ]
    return existing(tree, folder, *filter(None, names)) + matching(tree, join(folder, "src/bin"), "*.rs", "*/main.rs")


PROJECT: Language = Language(
    name="rust",
    manifests=MANIFESTS.files,
    versions=VERSIONS,
    plan=plan_project,
    has_tests=has_tests,
    members=members,
)

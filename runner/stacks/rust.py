"""Rust: cargo packages and workspaces."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from runner.model.plan import DOWNLOADS, Environment, ImageSpec, Install, Kind, Toolchain
from runner.source.tree import Tree
from runner.stacks.adoption import is_prerelease, main_test_calls, on_version, other_suites, unique
from runner.stacks.automation.calls import Call
from runner.stacks.base import Build, Draft, Proposal, Stack, Survey, from_call, lines, lock_files
from runner.stacks.cargo import (
    DEFAULTS,
    WHOLE_WORKSPACE,
    check_command,
    kind_of,
    toolchain_of,
    widens,
    without_plugin,
    without_toolchain,
)
from runner.stacks.files import (
    Table,
    existing,
    first,
    folder_of,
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
from runner.stacks.versions import Versions, at_least
from runner.tools.system_packages import packages_needed

VERSIONS = Versions("rust", "1.96", tuple(f"1.{minor}" for minor in range(75, 97)))
ENV = {"CARGO_HOME": f"{DOWNLOADS}/cargo"}
OFFLINE = {"CARGO_NET_OFFLINE": "true"}
_LOOKED_FOR = {kind: f"{' '.join(command.split()[:2])} in the project's CI" for kind, command in DEFAULTS.items()}
_LOOKED_FOR[Kind.TESTS] = "a #[test], a tests folder or a documentation example"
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
    folders = map(folder_of, tree.named("Cargo.toml"))
    listed = members_matching(
        folders, directory, strings(manifest, "workspace", "members"), strings(manifest, "workspace", "exclude")
    )
    return sorted(
        each
        for each in _with_path_dependencies(tree, [directory, *listed])
        if each != directory and within(each, directory)
    )


def toolchain(survey: Survey, calls: Sequence[Call] = ()) -> Toolchain:
    tree, manifest = survey.tree, read_toml(survey.tree, survey.path("Cargo.toml"))
    floor = string(manifest, "package", "rust-version") or string(manifest, "workspace", "package", "rust-version")
    pin = None
    if path := next(
        filter(
            None, (first(tree, folder, "rust-toolchain", "rust-toolchain.toml") for folder in upwards(survey.directory))
        ),
        None,
    ):
        channel = (
            string(read_toml(tree, path), "toolchain", "channel") if "[" in tree.text(path) else tree.text(path).strip()
        )
        pin = (channel, path) if channel else None
    return VERSIONS.choose(survey, calls, at_least(floor, survey.path("Cargo.toml")), pin)


def propose(survey: Survey) -> Proposal:
    tree = survey.tree
    docs = [call for call in survey.checks if without_toolchain(call).starts("cargo", "doc")]
    others = [call for call in survey.checks if call not in docs]
    by_kind = {kind: [call for call in others if kind_of(tree, call) is kind] for kind in DEFAULTS}
    rust = toolchain(survey, by_kind[Kind.TESTS])
    tests = main_test_calls(by_kind[Kind.TESTS], "rust", rust.versions[0], widens)
    notes = other_suites(
        by_kind[Kind.TESTS], [call for call in tests if without_toolchain(call).arguments[0] == "test"]
    )
    flags = {"RUSTFLAGS": tests[0].env["RUSTFLAGS"]} if tests and "RUSTFLAGS" in tests[0].env else {}
    # A step of sealrun's own must not mend the stale lock file that the project's tests would stop at.
    strict = " --locked" if any({"--locked", "--frozen"}.intersection(call.arguments) for call in tests) else ""
    drafts = []
    for kind, found in by_kind.items():
        steady = [call for call in found if not is_prerelease(toolchain_of(call))]
        calls = tests if kind is Kind.TESTS else unique(on_version(steady or found, "rust", rust.versions[0]))
        if kind is Kind.BUILD:
            # The build that the tests start from; CI's other builds are variations for other jobs.
            calls = [call for call in calls if tests and call.job is tests[0].job][:1]
        wanted = bool(found) or not survey.has_ci or kind in (Kind.BUILD, Kind.TESTS)
        if not wanted or (kind is Kind.TESTS and not has_tests(tree, survey.directory, survey.files)):
            continue
        # With no package named, the whole workspace is the safer reading of a command that is partly unknown.
        readable = [
            call for call in calls if not call.opaque or not survey.members or WHOLE_WORKSPACE.search(call.text)
        ]
        plain = unique(each for call in readable for each in without_plugin(kind, call))
        own = [from_call(kind, "cargo", check_command(kind, call), call) for call in plain]
        whole = (
            " --workspace"
            if survey.members and kind is not Kind.FORMAT and not (kind is Kind.BUILD and survey.has_ci)
            else ""
        )
        default = Draft(
            kind,
            "cargo",
            DEFAULTS[kind] + whole + (strict if kind is Kind.BUILD else ""),
            found[0].origin if found else survey.path("Cargo.toml"),
            survey.directory,
            env=flags,
        )
        unstable = (
            bool(found) and not steady and kind not in (Kind.BUILD, Kind.TESTS) and not is_prerelease(rust.versions[0])
        )
        if unstable:
            notes.append(
                f"CI runs `{found[0].text}` on {toolchain_of(found[0])}, which cannot be "
                f"had; on {rust.versions[0]} it is optional."
            )
        build = Build.NEEDED if kind is Kind.TESTS else Build.UNUSED
        drafts += [
            replace(draft, build=build, required=not unstable, uses_dependencies=kind is not Kind.FORMAT)
            for draft in own or [default]
        ]
    main = _environment(survey, rust, drafts, flags)
    if strict and main.install and main.install.locked:
        main = replace(
            main, install=replace(main.install, whole=main.install.whole.replace("fetch", "fetch --locked", 1))
        )
    # Each release of clippy finds more, so a version that CI fixes for it is kept.
    linter = (
        toolchain(survey, by_kind[Kind.LINT])
        if any(toolchain_of(call)[:1].isdigit() for call in by_kind[Kind.LINT])
        else rust
    )
    if linter != rust:
        drafts = [replace(draft, environment="clippy") if draft.kind is Kind.LINT else draft for draft in drafts]
    drafts += [
        from_call(Kind.LINT, "rustdoc", check_command(Kind.LINT, call), call)
        for call in unique(on_version(docs, "rust", rust.versions[0]))[:1]
        if not call.opaque
    ]
    return Proposal({"": main, "clippy": _environment(survey, linter, drafts, flags)}, drafts, _LOOKED_FOR, notes=notes)


def _environment(survey: Survey, rust: Toolchain, drafts: Sequence[Draft], flags: dict[str, str]) -> Environment:
    tree = survey.tree
    named = [
        join(draft.directory, path) for draft in drafts if draft.call for path in draft.call.values("--manifest-path")
    ]
    outside = sorted(
        {path for path in named if path in tree and folder_of(path) not in (survey.directory, *survey.members)}
    )
    above = [folder for folder in upwards(survey.directory)[1:] if survey.directory in members(tree, folder)]
    roots = [survey.directory, *above, *map(folder_of, outside)]
    folders = _with_path_dependencies(tree, [*roots, *(member for root in roots for member in members(tree, root))])
    manifests = {folder: read_toml(tree, join(folder, "Cargo.toml")) for folder in folders}
    inputs = [path for folder in folders for path in existing(tree, folder, "Cargo.toml", "Cargo.lock")]
    inputs += [
        path
        for folder in upwards(survey.directory)
        for path in existing(tree, folder, ".cargo/config.toml", ".cargo/config")
    ]
    stubs = {path: _STUB for folder, manifest in manifests.items() for path in _targets(tree, folder, manifest)}
    third_party = {
        name for manifest in manifests.values() for name, spec in _dependencies(manifest) if not string(spec, "path")
    }
    fetch = lines(
        "cargo fetch",
        *(f"cargo fetch --manifest-path {shlex.quote(relative(path, survey.directory))}" for path in outside),
    )
    prefix = "".join(f"{name}={shlex.quote(value)} " for name, value in flags.items())
    whole = " --workspace" if survey.members else ""
    warm = [
        f"{prefix}cargo {verb}{whole} --keep-going --offline >/dev/null 2>&1 || true"
        for verb in ("build --tests", "check")
    ]
    locked = {string(each, "name") for each in tables(read_toml(tree, survey.first("Cargo.lock")), "package")}
    packages = packages_needed("rust", third_party | locked) + (("python3-dev",) if "pyo3" in third_party else ())
    install = Install(
        fetch, lines(fetch, *(warm if third_party else [])), tuple(sorted(set(inputs))), stubs, locked=bool(locked)
    )
    return Environment(
        "",
        survey.directory,
        ImageSpec((rust,), packages),
        install,
        ENV,
        offline_env=OFFLINE,
        resolution=lock_files(survey, "Cargo.lock"),
    )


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


STACK = Stack("rust", ("Cargo.toml",), VERSIONS, propose, kind_of, has_tests, members)

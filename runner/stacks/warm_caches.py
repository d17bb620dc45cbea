"""The compilers' and checkers' caches that a check takes over from its last pass.

Only what its tool validates by content is taken, or what nothing in the repository went into.
"""

import re
import shlex
from dataclasses import replace
from functools import cache

from runner.model.plan import REPO, Kind, Plan, Step, Warm
from runner.source.tree import Tree
from runner.stacks.files import existing, join, read_json, read_toml, string, table, upwards
from runner.stacks.scene import Scene

_COMPILING = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.TESTS)
_GO_CACHE = "home/.cache/go-build"
_GO_CACHES = (_GO_CACHE, "home/.cache/golangci-lint", "home/.cache/staticcheck")
# Go also keeps test results there. This is what `go clean -testcache` does.
_GO = Warm(_GO_CACHES, then=f"mkdir -p {_GO_CACHE} && date +%s%N > {_GO_CACHE}/testexpire.txt", lasting=_GO_CACHES)
# npm, tsc, eslint and prettier have Node keep their own compiled code in /tmp, which ends with the step.
_NODE_CACHE = "home/.cache/node-compile-cache"
_NODE = Warm((_NODE_CACHE,), first=f'mkdir -p {_NODE_CACHE} && ln -s "$PWD/{_NODE_CACHE}" /tmp/')
_PROFILES = ("debug", "release")
_HASH = "[0-9a-f]{16}"
# Cargo goes by times. So a third-party crate that read one of the repository's files loses its fingerprint.
_FORGET_READERS = rf"""
grep -slP '(rerun-if-changed=| ){REPO}/(?!(\S*/)?target/)' "$profile"/build/*/output "$profile"/deps/*.d |
    grep -oE '{_HASH}' | while read -r hash; do rm -rf "$profile"/.fingerprint/*-"$hash"; done
"""
_MYPY_SETTINGS = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")


def with_warm_caches(plan: Plan, scene: Scene) -> Plan:
    images = {each.id: each.image for each in plan.environments}
    crates: list[str] = []
    go_is_pure = cache(lambda: not _compiles_c(scene.tree))

    def warmed(step: Step) -> Step:
        image = images.get(step.environment)
        # In a job of CI, an install or a script may compile as much as any check.
        compiles = step.kind in _COMPILING or bool(step.job)
        if not step.runs or not (compiles or step.kind is Kind.FORMAT) or not image or image.reference:
            return step
        toolchains, tree = {each.name for each in image.toolchains}, scene.tree
        compilers = toolchains if compiles else set()
        if "rust" in compilers and not crates:
            crates.append(_own_crates(tree))
        found = [
            _GO if "go" in compilers and go_is_pure() else None,
            _rust(tree, step, crates[0]) if "rust" in compilers else None,
            _mypy(tree, step) if "python" in toolchains and step.kind is Kind.TYPES else None,
            _tsc(tree, step) if "node" in toolchains and step.kind is Kind.TYPES else None,
            # Node knows a source only by its length and checksum, which will not do for code that is under test.
            _NODE if "node" in toolchains and step.kind not in (Kind.TESTS, Kind.CUSTOM, Kind.DEPS) else None,
        ]
        if not (parts := [each for each in found if each and each.paths]):
            return step
        return replace(step, warm=_joined(parts))

    return replace(plan, steps=tuple(map(warmed, plan.steps)))


def _joined(parts: list[Warm]) -> Warm:
    return Warm(
        paths=tuple(path for each in parts for path in each.paths),
        without="|".join(each.without for each in parts if each.without),
        then="\n".join(each.then for each in parts if each.then),
        first="\n".join(each.first for each in parts if each.first),
        lasting=tuple(path for each in parts for path in each.lasting),
    )


def _compiles_c(tree: Tree) -> bool:
    """Go's cache does not track a header or a library outside the folder of the package that uses it."""
    if any(tree.named_like(f"*.{suffix}") for suffix in ("h", "hh", "hpp", "s", "S")):
        return True
    pattern = r'^[[:space:]]*(import[[:space:]]*[(]?[[:space:]]*)?["`]C["`]'
    return bool(tree.repository.git.ask("grep", "-lE", "-e", pattern, tree.commit.sha, "--", ":(top)*.go"))


def _own_crates(tree: Tree) -> str:
    """A pattern for every package with a manifest in the commit, or "" if one has no name that can be read."""
    names: set[str] = set()
    for path in tree.named("Cargo.toml"):
        name = string(read_toml(tree, path), "package", "name")
        found = [name] if name else re.findall(r"""\bname["']?\s*=\s*["']([^"'\n]+)""", tree.text(path))
        if not found and re.search(r"(?m)^\W*package\b", tree.text(path)):
            return ""
        names.update(re.sub(r"[^A-Za-z0-9]", ".+", each) for each in found)
    return "|".join(sorted(names))


def _rust(tree: Tree, step: Step, crates: str) -> Warm | None:
    """The repository's own crates lose their fingerprints and outputs, and so always go through rustc again."""
    if not crates or len(crates) > 30_000:
        return None
    roots = [folder for folder in upwards(step.directory) if join(folder, "Cargo.toml") in tree]
    profiles = [shlex.quote(join("repo", root, "target", name)) for root in roots for name in _PROFILES]
    kept = ("incremental", ".fingerprint", "build", "deps/*.rlib", "deps/*.rmeta", "deps/*.so", "deps/*.d")
    return Warm(
        tuple(f"{profile}/{name}" for profile in profiles for name in kept),
        rf"/(\.fingerprint/|build/|deps/(lib)?)({crates})(-{_HASH})?([./]|$)",
        f"for profile in {' '.join(profiles)}; do{_FORGET_READERS}done",
    )


def _mypy(tree: Tree, step: Step) -> Warm | None:
    """A plugin may read what mypy does not know of."""
    settings = [path for folder in upwards(step.directory) for path in existing(tree, folder, *_MYPY_SETTINGS)]
    texts = "\n".join([str(step.command), *map(tree.text, settings)])
    if step.tool != "mypy" or re.search(r"(?m)^\W*plugins\W*[=:]|--config-file|fine.grained|--bazel", texts):
        return None
    return Warm((shlex.quote(join("repo", step.directory, ".mypy_cache")),))


def _tsc(tree: Tree, step: Step) -> Warm | None:
    """Only where nothing is emitted: with its record and without its outputs, tsc would write none."""
    scripts = table(read_json(tree, join(step.directory, "package.json")), "scripts")
    script = re.fullmatch(r"(?:npm|pnpm|yarn|bun) run (\S+)", str(step.command))
    command = string(scripts, script[1]) if script and script[1] in scripts else str(step.command)
    if not re.fullmatch(
        r"tsc( --(pretty|incremental|skipLibCheck))* --noEmit( --(pretty|incremental|skipLibCheck))*", command
    ):
        return None
    folder = shlex.quote(join("repo", step.directory))
    return Warm((f"{folder}/*.tsbuildinfo", f"{folder}/*/*.tsbuildinfo"))

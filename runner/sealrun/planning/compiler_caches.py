"""The compilers' and checkers' caches that a check takes over from its last pass.

Only what its tool validates by content is taken, or what nothing in the repository went into.
"""

import shlex
from dataclasses import replace
from functools import cache

from sealrun.languages.rust.cargo import forget_readers
from sealrun.model import regex as re
from sealrun.model.plan import CompilerCache, Kind, Plan, Step
from sealrun.planning.context import PlanContext
from sealrun.source.tree import Tree
from sealrun.tools.files import join, read_json, read_toml, string, table, upwards

_COMPILING = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.TESTS)
_GO_CACHE = "home/.cache/go-build"
_GO_CACHES = (_GO_CACHE, "home/.cache/golangci-lint", "home/.cache/staticcheck")
# Go does not track the headers and libraries that cgo finds outside a package. So the packages with objects from C go,
# apart from the standard library's, and so do linked programs. The last line is what `go clean -testcache` does.
_FORGET_C_AND_TESTS = rf"""mkdir -p {_GO_CACHE} && rm -rf {_GO_CACHE}/fuzz {_GO_CACHE}/??/*-d/
find {_GO_CACHE} -name '*-d' -type f -exec env LC_ALL=C grep -lF '_x001.o  ' {{}} + |
    xargs -r env LC_ALL=C grep -LE 'x_cgo_init|net\._C2func_getaddrinfo|os/user\._Cfunc_' | xargs -r rm -f
date +%s%N > {_GO_CACHE}/testexpire.txt"""
_GO = CompilerCache(_GO_CACHES, then=_FORGET_C_AND_TESTS, lasting=_GO_CACHES)
# npm, tsc, eslint and prettier have Node keep their own compiled code in /tmp, which ends with the step.
_NODE_CACHE = "home/.cache/node-compile-cache"
_NODE = CompilerCache((_NODE_CACHE,), first=f'mkdir -p {_NODE_CACHE} && ln -s "$PWD/{_NODE_CACHE}" /tmp/')
_PROFILES = ("debug", "release")
_NATIVE_SOURCES = (".h", ".hh", ".hpp", ".hxx", ".s", ".S", ".sx", ".swig", ".swigcxx")
_AUTOMATION = ("*.yml", "*.yaml", "*.toml", "*.ini", "*.cfg", "*.sh", "*.mk", "*akefile", "*ustfile", "*noxfile.py")


def with_warm_caches(plan: Plan, context: PlanContext) -> Plan:
    images = {each.id: each.image for each in plan.environments}
    crates: list[str] = []
    go_is_tracked = cache(lambda: _go_tracks_its_inputs(context.tree))
    mypy_is_tracked = cache(lambda: _mypy_tracks_its_inputs(context.tree))

    def warmed(step: Step) -> Step:
        image = images.get(step.environment)
        # In a job of CI, an install or a script may compile as much as any check.
        compiles = step.kind in _COMPILING or bool(step.job)
        if not step.runs or not (compiles or step.kind is Kind.FORMAT) or not image or image.reference:
            return step
        toolchains, tree = {each.name for each in image.toolchains}, context.tree
        compilers = toolchains if compiles else set()
        if "rust" in compilers and not crates:
            crates.append(_own_crates(tree))
        found = [
            _GO if "go" in compilers and go_is_tracked() else None,
            _rust(tree, step, crates[0]) if "rust" in compilers else None,
            _mypy(step) if step.tool == "mypy" and step.kind is Kind.TYPES and mypy_is_tracked() else None,
            # Another step of a job may emit, and would share its record.
            _tsc(tree, step) if "node" in toolchains and step.kind is Kind.TYPES and not step.job else None,
            # Node knows a source only by its length and checksum, which will not do for code that is under test.
            _NODE if "node" in toolchains and step.kind not in (Kind.TESTS, Kind.CUSTOM, Kind.DEPS) else None,
        ]
        if not (parts := [each for each in found if each and each.paths]):
            return step
        return replace(step, warm=_joined(parts))

    return replace(plan, steps=tuple(map(warmed, plan.steps)))


def _joined(parts: list[CompilerCache]) -> CompilerCache:
    return CompilerCache(
        paths=tuple(path for each in parts for path in each.paths),
        without="|".join(each.without for each in parts if each.without),
        then="\n".join(each.then for each in parts if each.then),
        first="\n".join(each.first for each in parts if each.first),
        lasting=tuple(path for each in parts for path in each.lasting),
        same_settings=any(each.same_settings for each in parts),
    )


def _mentions(tree: Tree, pattern: str, *files: str) -> bool:
    paths = [f":(top){each}" for each in files]
    return bool(tree.repository.git.ask("grep", "-lE", "-e", pattern, tree.commit.sha, "--", *paths))


def _go_tracks_its_inputs(tree: Tree) -> bool:
    """Go and its linters do not track a file that is included from another folder, or that a plugin reads."""
    imports_c = r'(^|;|\*/|import[[:space:]]*[(]?)[[:space:]]*["`]C["`]'
    return not (
        any(path.endswith(_NATIVE_SOURCES) for path in tree.entries)
        or _mentions(tree, imports_c, "*.go")
        or _mentions(
            tree, "-toolexec|-vettool|ruleguard|template-path|[.]so([^a-z]|$)", *_AUTOMATION, "*.golangci.json"
        )
        or tree.named_like(".custom-gcl.*")
    )


def _mypy_tracks_its_inputs(tree: Tree) -> bool:
    """A plugin may read what mypy does not know of. With the other settings, mypy does not check its cache."""
    return not (
        _mentions(tree, '^[[:space:]"]*([a-z.]*[.])?plugins[[:space:]"]*[=:]|^bazel', "*.toml", "*.ini", "*.cfg")
        or _mentions(tree, "cache.fine.grained|--bazel|skip.cache.mtime", *_AUTOMATION)
    )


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


def _rust(tree: Tree, step: Step, crates: str) -> CompilerCache | None:
    """The repository's own crates lose their fingerprints and outputs, and so always go through rustc again."""
    if not crates or len(crates) > 30_000:
        return None
    roots = [folder for folder in upwards(step.directory) if join(folder, "Cargo.toml") in tree]
    profiles = [shlex.quote(join("repo", root, "target", name)) for root in roots for name in _PROFILES]
    kept = ("incremental", ".fingerprint", "build", "deps/*.rlib", "deps/*.rmeta", "deps/*.so", "deps/*.d")
    return CompilerCache(
        tuple(f"{profile}/{name}" for profile in profiles for name in kept),
        rf"/(\.fingerprint/|build/|deps/(lib)?)({crates})(-[0-9a-f]{{16}})?([./]|$)",
        forget_readers(profiles),
        same_settings=True,
    )


def _mypy(step: Step) -> CompilerCache | None:
    if "--config-file" in str(step.command):
        return None
    return CompilerCache((shlex.quote(join("repo", step.directory, ".mypy_cache")),))


def _tsc(tree: Tree, step: Step) -> CompilerCache | None:
    """Only where nothing is emitted: with its record and without its outputs, tsc would write none."""
    scripts = table(read_json(tree, join(step.directory, "package.json")), "scripts")
    script = re.fullmatch(r"(?:npm|pnpm|yarn|bun) run (\S+)", str(step.command))
    command = string(scripts, script[1]) if script and script[1] in scripts else str(step.command)
    if not re.fullmatch(
        r"tsc( --(pretty|incremental|skipLibCheck))* --noEmit( --(pretty|incremental|skipLibCheck))*", command
    ):
        return None
    if _mentions(tree, "assumeChangesOnlyAffectDirectDependencies", "*sconfig*.json"):
        return None
    folder = shlex.quote(join("repo", step.directory))
    return CompilerCache((f"{folder}/*.tsbuildinfo", f"{folder}/*/*.tsbuildinfo"))

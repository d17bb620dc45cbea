"""cargo's build folders."""

import shlex
from collections.abc import Iterator
from functools import lru_cache

from sealrun.languages.rust.cargo import forget_readers
from sealrun.languages.topics.caches import Caches, CachingStep
from sealrun.model import regex as re
from sealrun.model.plan import CompilerCache, Step
from sealrun.source.tree import Tree
from sealrun.tools.files import join, read_toml, string, upwards

_PROFILES = ("debug", "release")


def _for_step(caching: CachingStep) -> Iterator[CompilerCache]:
    if caching.has_toolchain and caching.compiles and (found := _build_folders(caching.tree, caching.step)):
        yield found


def _build_folders(tree: Tree, step: Step) -> CompilerCache | None:
    """The repository's own crates lose their fingerprints and outputs, and so always go through rustc again."""
    crates = _own_crates(tree)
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


@lru_cache(maxsize=4)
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


CACHES = Caches(_for_step)

"""mypy's cache."""

import shlex
from collections.abc import Iterator
from functools import lru_cache

from sealrun.languages.topics.caches import AUTOMATION, Caches, CachingStep
from sealrun.model.plan import CompilerCache, Kind
from sealrun.source.tree import Tree
from sealrun.tools.files import join, mentions


def _for_step(caching: CachingStep) -> Iterator[CompilerCache]:
    step = caching.step
    is_mypy = step.tool == "mypy" and step.kind is Kind.TYPES and "--config-file" not in str(step.command)
    if is_mypy and _mypy_tracks_its_inputs(caching.tree):
        yield CompilerCache((shlex.quote(join("repo", step.directory, ".mypy_cache")),))


@lru_cache(maxsize=4)
def _mypy_tracks_its_inputs(tree: Tree) -> bool:
    """A plugin may read what mypy does not know of. With the other settings, mypy does not check its cache."""
    return not (
        mentions(tree, '^[[:space:]"]*([a-z.]*[.])?plugins[[:space:]"]*[=:]|^bazel', "*.toml", "*.ini", "*.cfg")
        or mentions(tree, "cache.fine.grained|--bazel|skip.cache.mtime", *AUTOMATION)
    )


CACHES = Caches(_for_step)

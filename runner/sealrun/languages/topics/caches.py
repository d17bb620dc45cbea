"""The compilers' and checkers' caches that a check takes over from its last pass.

Download caches are another matter: see `tools/ecosystems/`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sealrun.model.plan import CompilerCache, Step
from sealrun.source.tree import Tree

# The files in which a project may pass options to its tools.
AUTOMATION = ("*.yml", "*.yaml", "*.toml", "*.ini", "*.cfg", "*.sh", "*.mk", "*akefile", "*ustfile", "*noxfile.py")


@dataclass(frozen=True)
class CachingStep:
    """A step that builds, checks or tests, on one of sealrun's own images."""

    tree: Tree
    step: Step
    # Whether its image has the language's toolchain.
    has_toolchain: bool
    # False for a step that only checks formatting.
    compiles: bool


@dataclass(frozen=True)
class Caches:
    """`CACHES` in `languages/NAME/caches.py`.

    A warm run must give the verdict of a fresh clone. So list only what its tool validates by content, or what
    nothing in the repository went into; and nothing at all where the project may have inputs that the tool misses.
    """

    for_step: Callable[[CachingStep], Iterable[CompilerCache]]

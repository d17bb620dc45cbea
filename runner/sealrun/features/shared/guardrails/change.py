"""A proposed change, and what is known of the failure that it is for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sealrun.planning.check_config_diff import changed_paths
from sealrun.source.tree import Tree


@dataclass(frozen=True)
class Target:
    # The files that the failure points at, the most relevant first.
    files: tuple[str, ...] = ()
    # Lines that a linter, a type checker or a compiler blames. A failing test blames none.
    blamed: Mapping[str, frozenset[int]] = field(default_factory=dict)
    # Names that the failure calls undefined.
    undefined: frozenset[str] = frozenset()
    # Files that hold a test which failed, whatever they are called.
    test_files: frozenset[str] = frozenset()
    # Whether a new test file may come with the change.
    new_tests: bool = False


@dataclass(frozen=True)
class Change:
    before: Tree
    after: Tree
    target: Target
    # Made by a tool's own safe fixes, which keep a program's meaning.
    mechanical: bool = False
    # The tree before the first attempt at this failure. Its imports limit which files any attempt may change.
    origin: Tree | None = None

    @cached_property
    def paths(self) -> list[str]:
        return changed_paths(self.before, self.after)

"""What to put in the head's tree to give it the base's tests, fixtures and test runner."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sealrun.languages.sources import is_test_path
from sealrun.model.plan import Plan
from sealrun.planning.check_config_diff import changed_paths
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import Replacement


@dataclass
class BaseTests:
    restored: dict[str, Replacement] = field(default_factory=dict)
    # The files whose tests cannot be told from their other code.
    unreadable: list[str] = field(default_factory=list)


def base_tests(fork: Tree, head: Tree, settled: Tree, plan: Plan, fixtures: Collection[str]) -> BaseTests:
    """`settled` is the head with the base's settings, and `fixtures` are files that runners are known to load."""
    paths = (path for path in changed_paths(fork, head) if is_test_path(path) or path in fixtures)
    return BaseTests(
        {path: (fork.entries[path].mode, fork.entries[path].oid) if path in fork else None for path in paths}
    )

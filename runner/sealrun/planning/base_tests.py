"""What to put in the head's tree to give it the base's tests, fixtures and test runner."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sealrun.languages.embedded_tests import UnreadableSourceError, with_tests_of
from sealrun.planning.check_config_diff import changed_paths
from sealrun.planning.suite_files import suite_files
from sealrun.source.tree import SYMLINK, Tree
from sealrun.source.uncommitted import Replacement


@dataclass
class BaseTests:
    restored: dict[str, Replacement] = field(default_factory=dict)
    # The files whose tests cannot be told from their other code.
    unreadable: list[str] = field(default_factory=list)


def base_tests(fork: Tree, head: Tree, settings: Collection[str], fixtures: Collection[str]) -> BaseTests:
    """`settings` are the files that have been restored already, and `fixtures` those that runners are known to load."""
    changed, found = changed_paths(fork, head), BaseTests()
    whole = {*suite_files(fork, head, changed), *fixtures}
    for path in changed:
        if path in whole:
            found.restored[path] = (fork.entries[path].mode, fork.entries[path].oid) if path in fork else None
        elif path in head and path not in settings and (mode := head.entries[path].mode) != SYMLINK:
            try:
                if (content := with_tests_of(fork, head, path)) is not None:
                    found.restored[path] = mode, content
            except UnreadableSourceError:
                found.unreadable += [path] if path in fork else []
    return found

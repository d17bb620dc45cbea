"""Which lines a change adds or alters."""

import re
from collections.abc import Iterable

from runner.source.repository import Repository

_MOST_FILES = 300


def changed_lines(
    repository: Repository, base: str, commit: str, paths: Iterable[str]
) -> dict[str, tuple[tuple[int, int], ...]]:
    """For those of `paths` that changed since the change left the base: inclusive ranges in the new file."""
    git = repository.git.with_env(GIT_LITERAL_PATHSPECS="1")
    start = git.ask("merge-base", base, commit) or base
    changed = set(git.records("diff-tree", "-r", "-z", "--name-only", start, commit))
    lines = {}
    for path in sorted(changed.intersection(paths))[:_MOST_FILES]:
        patch = git.text("diff-tree", "-p", "-U0", "--no-ext-diff", "--no-textconv", start, commit, "--", path)
        hunks = [
            (int(first), int(count or 1)) for first, count in re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@", patch)
        ]
        lines[path] = tuple((first, first + count - 1) for first, count in hunks if count)
    return lines

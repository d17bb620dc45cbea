"""Narrows a tests step to some tests or test files, in all five stacks."""

from collections.abc import Sequence
from dataclasses import replace

from runner.model.plan import Step
from runner.source.tree import Tree
from runner.stacks.files import within
from runner.stacks.narrowing import compiled, node, python, ruby
from runner.stacks.narrowing.invocation import Selector, find_invocation
from runner.stacks.narrowing.picks import Pick, is_declared, located, pick_named

__all__ = ["Pick", "is_declared", "narrow", "pick_named"]

# More would not fit a command line, and would save little.
_MOST_PICKS = 200
_SELECTORS: dict[str, Selector] = {**python.SELECTORS, **node.SELECTORS, **compiled.SELECTORS, **ruby.SELECTORS}


def narrow(step: Step, tree: Tree, picks: Sequence[Pick]) -> Step | None:
    """The step with a command that runs these tests, or None where its runner cannot select them.

    Some runners match by prefix or by file, so further tests may run. What the command does before the tests stays,
    less linters; what follows them goes, and so do coverage thresholds.
    """
    if not step.command or step.launcher or not 0 < len(picks) <= _MOST_PICKS:
        return None
    if not (found := find_invocation(step.command, tree, step.directory, _SELECTORS.keys())):
        return None
    placed = list(dict.fromkeys(each for pick in picks for each in located(pick, tree, step.directory)))
    if any(each.file and not within(each.file, step.directory) for each in placed):
        return None
    command = _SELECTORS[found.runner](found, placed)
    return replace(step, command="\n".join([*found.before, command])) if command else None

"""Narrows a tests step to some tests or test files. Each runner's own way is under `tools/selectors`."""

from collections.abc import Sequence

from sealrun.model import derive
from sealrun.model.plan import Step
from sealrun.planning.narrowing.environments import select_through
from sealrun.planning.narrowing.invocation import find_invocation, selector_for
from sealrun.planning.narrowing.picks import is_declared, located, pick_named, picks_of
from sealrun.source.tree import Tree
from sealrun.tools.files import within
from sealrun.tools.selectors.base import Pick

__all__ = ["Pick", "is_declared", "narrow", "pick_named", "picks_of"]

# More would not fit a command line, and would save little.
_MOST_PICKS = 200


def narrow(step: Step, tree: Tree, picks: Sequence[Pick]) -> Step | None:
    """The step with a command that runs these tests, or None where it is not sure how to select them.

    Some runners match by prefix or by file, so further tests may run. What the command does before the tests stays,
    less linters; what follows them goes, and so do coverage thresholds.
    """
    if not step.command or step.launcher or not 0 < len(picks) <= _MOST_PICKS:
        return None
    if not (found := find_invocation(step, tree)):
        return None
    directory = found.call.directory
    placed = list(dict.fromkeys(each for pick in picks for each in located(pick, tree, directory)))
    if any(each.file and not within(each.file, directory) for each in placed):
        return None
    selector = selector_for(found.call)
    command = selector.select(found, placed) if selector else select_through(found, placed)
    return derive.running(step, "\n".join([*found.before, command])) if command else None

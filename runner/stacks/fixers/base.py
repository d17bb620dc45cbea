"""A fixer, and the programs that a check's command comes down to."""

from collections.abc import Iterator
from dataclasses import dataclass

from runner.model.plan import Step
from runner.source.tree import Tree
from runner.stacks.automation.calls import Call
from runner.stacks.automation.gather import script_calls
from runner.stacks.node.scripts import Script, resolve


@dataclass(frozen=True)
class Fixer:
    name: str
    command: str
    directory: str
    # It resolves dependencies: it has the network that an install has, and only these files are taken from it.
    lock_files: tuple[str, ...] = ()
    # A command that installs it beside the check's dependencies.
    install: str = ""


def programs_of(tree: Tree, step: Step) -> Iterator[Call]:
    """Through make targets, shell scripts and package scripts."""
    for call in script_calls(tree, step.command or "", step.directory):
        for part in resolve(tree, call):
            yield from part.programs if isinstance(part, Script) else [part]

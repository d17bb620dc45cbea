"""A language's web frameworks: `APPLICATIONS` in `languages/NAME/applications.py`.

It gives an application's default checks what they need: settings files, variables, a database and its schema.
A language without it has its checks run as they are.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from sealrun.languages.preparation import Preparation
from sealrun.source.tree import Tree


class Prepare(Protocol):
    def __call__(self, tree: Tree, directory: str, given: Mapping[str, str], *, testing: bool) -> Preparation | None:
        """What the application in this folder needs for its tests, or else to serve. None if there is no application.

        `given` are the variables that the configuration sets.
        """


@dataclass(frozen=True)
class Applications:
    prepare: Prepare
    # The tools whose `tests` checks load the application, by their names in check ids.
    test_tools: tuple[str, ...]

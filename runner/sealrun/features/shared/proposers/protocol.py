"""What a workflow asks of a proposer."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypeVar

from pydantic import BaseModel

from sealrun.model.errors import SealrunError
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import Replacement

Shape = TypeVar("Shape", bound=BaseModel)
Edits = Mapping[str, Replacement]


class ProposerError(SealrunError):
    """No usable answer. Only the cause may go into a report; `said` is the proposer's own words, for a terminal."""

    def __init__(self, cause: str, remedy: str = "", *, lasting: bool = False, said: str = "") -> None:
        super().__init__(cause, remedy)
        # Asking again is of no use.
        self.lasting = lasting
        self.said = said


class Proposer(Protocol):
    """Each call starts afresh, and may come from any thread. Secrets are taken out of every prompt.

    `task` is one word that names the job. `files` are the ones that matter most, in order: a model is sent as
    many of them as fit, and an agent has the whole tree.
    """

    @property
    def name(self) -> str:
        """Safe to report."""

    def ask(self, task: str, prompt: str, shape: type[Shape], tree: Tree, files: Sequence[str] = ()) -> Shape:
        """An answer of this shape."""

    def propose(self, task: str, prompt: str, tree: Tree, files: Sequence[str]) -> Edits:
        """The files that it would change."""

    def cancel(self) -> None:
        """End the programs that calls from other threads have started."""

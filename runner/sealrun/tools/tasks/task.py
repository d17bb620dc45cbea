"""What a reader of a task runner's files gives back, and the budget that it reads on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sealrun.tools.calls import Call

# In characters read or made.
WORK = 1_000_000


@dataclass(frozen=True)
class Line:
    """Shell text, and the call whose folder, variables and origin its commands have."""

    text: str
    template: Call


@dataclass(frozen=True)
class Task:
    """A make target, a package's script, a tox environment, a hook or a script's file."""

    name: str
    # None if it cannot be read.
    parts: "Iterable[Part] | None"


Part = Line | Call | Task


@dataclass
class Launch:
    """A command that is being put together, to run one program where a task would run it."""

    directory: str
    # Lines to run first, and the words to put before the program.
    before: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)


def split_at_separator(call: Call) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words up to and including `--`, which is added if it is missing, and those after it."""
    own = call.before_separator().words
    return (*own, "--"), call.words[len(own) + 1 :]


def line_of(text: str, template: Call) -> Line:
    """A line of make, just, tox or Hatch, where a leading `-` ignores its failure."""
    tolerated = template.tolerated or text.lstrip("@+ ").startswith("-")
    return Line(text.lstrip("@+- "), replace(template, tolerated=tolerated))


class _ExhaustedError(Exception):
    pass


class Budget:
    """Counts work and not time, so that a plan is the same on every machine. Running out ends its `with` block."""

    def __init__(self, work: int = WORK) -> None:
        self._left = work
        self.spent = 0

    @property
    def exhausted(self) -> bool:
        return self._left < 0

    def spend(self, work: int) -> None:
        self._left -= work
        self.spent += min(work, WORK)
        if self.exhausted:
            raise _ExhaustedError

    def give_up(self) -> None:
        self._left = -1
        raise _ExhaustedError

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        return isinstance(error, _ExhaustedError)

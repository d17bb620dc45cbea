"""Which branches of a shell script's `if` are taken, as far as that can be told without running it."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from runner.stacks.automation.calls import unquote

# Nothing that a script can ask about here equals one of these.
_ELSEWHERE = re.compile(r"nightly|beta|pypy|windows|darwin|macos|msys|mingw", re.IGNORECASE)


@dataclass
class _If:
    # Whether the present branch runs, and whether an earlier one surely did. None where it cannot be known.
    taken: bool | None
    done: bool | None = False


class Branches:
    def __init__(self) -> None:
        self._open: list[_If] = []

    @property
    def skipped(self) -> bool:
        return any(each.taken is False for each in self._open)

    @property
    def uncertain(self) -> bool:
        return any(each.taken is None for each in self._open)

    def follow(self, words: list[str], end: str) -> None:
        """Takes in the next command, and the operator that ends it."""
        for index, word in enumerate(words):
            condition = _holds(words[index + 1 :]) if word in ("if", "elif") and end in (";", "\n") else None
            if word == "if":
                self._open.append(_If(condition))
            elif word in ("elif", "else") and self._open:
                last = self._open[-1]
                last.done = last.done or last.taken or (None if None in (last.done, last.taken) else False)
                own = True if word == "else" else condition
                last.taken = False if last.done or own is False else own if last.done is False else None
            elif word == "fi":
                del self._open[-1:]
            elif word not in ("then", "do", "{"):
                return


def _holds(words: list[str]) -> bool | None:
    match words:
        case ["[" | "[[", left, "=" | "==" | "!=" as operator, right, "]" | "]]"]:
            if not re.search("[$`]", left + right):
                return fnmatchcase(unquote(left), unquote(right)) == (operator != "!=")
            return operator == "!=" if _ELSEWHERE.search(right) and "$" not in right else None
    return None

"""Derives from a pattern's structure the texts that could make it backtrack."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random
from re import _compiler, _parser
from typing import Any

_COMMON = "a0A _-./:=\n\t\"'\\(é"
_ENDINGS = ("", "\1", "\n\1", " \1", "a")


@dataclass(frozen=True)
class Pump:
    """A text of any size: a start, one piece over and over, and an end. `@N@` in the piece counts up."""

    start: str
    piece: str
    end: str = ""
    # For nesting: after the pieces comes the middle, and then this as many times.
    middle: str = ""
    closing: str = ""

    def text(self, size: int) -> str:
        times = max(1, size // len(self.piece))
        pieces = "".join(numbered(self.piece, n) for n in range(times)) if "@N@" in self.piece else self.piece * times
        return self.start + pieces + self.middle + self.closing * times + self.end

    def __str__(self) -> str:
        closed = f" + {self.middle[:20]!r} + {self.closing!r} * n" if self.closing else ""
        return f"{self.start[-40:]!r} + {self.piece[:80]!r} * n{closed} + {self.end[:20]!r}"


def numbered(text: str, number: int) -> str:
    return text.replace("@N@", f"{number:06}").replace("@M@", f"{number + 1:06}")


@cache
def _fitting(operation: Any, argument: Any, flags: int, characters: str) -> list[str]:
    test = _compiler.compile(_parser.SubPattern(_parser.State(), [(operation, argument)]), flags)
    return test.findall(characters) or test.findall("".join(map(chr, range(0x3000))))[:1] or [""]


class Sampler:
    """Walks a pattern at random, and so writes texts that match it, look-arounds aside."""

    def __init__(self, pattern: str | bytes, flags: int, random: Random) -> None:
        source = pattern if isinstance(pattern, str) else pattern.decode("latin-1")
        self._tree = _parser.parse(source, flags)
        self._flags = self._tree.state.flags
        self._random = random
        self._characters = "".join(sorted({*_COMMON, *re.sub(r"[\w\s]", "", source, flags=re.ASCII)}))
        self._favourite = ""

    def pieces(self) -> list[str]:
        """One text, cut wherever a repeat or one of its rounds starts or ends."""
        # Two repeats fight over a text only if both take the same character, so each walk favours one.
        self._favourite = self._random.choice(self._random.choice((" a0", "\n", _COMMON, self._characters)))
        return [piece for piece in "".join(self._walk(self._tree)).split("\ufffe") if piece]

    def pumps(self, count: int) -> list[Pump]:
        found: dict[Pump, None] = {}
        for _ in range(count):
            if not (pieces := self.pieces()):
                continue
            one, first, last = (self._random.randrange(len(pieces)) for _ in range(3))
            first, last = sorted((first, last))
            # One repeat, a stretch that a repeat before it may swallow, and a start that is tried again and again.
            for start, stop in ((one, one + 1), (first, last + 1), (0, last + 1)):
                end = self._random.choice((*_ENDINGS, "".join(pieces[stop:]), "".join(pieces[stop:])[:-1]))
                found[Pump("".join(pieces[:start]), "".join(pieces[start:stop]), end)] = None
            if len(found) >= count:
                break
        return list(found)

    def _walk(self, items: Any) -> Iterator[str]:
        for operation, argument in items:
            match operation.name:
                case "LITERAL":
                    yield chr(argument)
                case "NOT_LITERAL" | "ANY" | "IN":
                    key = tuple(argument) if operation.name == "IN" else argument
                    fitting = _fitting(operation, key, self._flags, self._characters)
                    favoured = self._favourite in fitting and self._random.random() < 0.8
                    yield self._favourite if favoured else self._random.choice(fitting)
                case "BRANCH":
                    yield from self._walk(self._random.choice(argument[1]))
                case "SUBPATTERN":
                    yield from self._walk(argument[3])
                case "ATOMIC_GROUP":
                    yield from self._walk(argument)
                case "ASSERT" | "ASSERT_NOT" if self._random.random() < (0.7 if operation.name == "ASSERT" else 0.2):
                    yield from self._walk(argument[1])
                case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                    least, most, body = argument
                    for _ in range(min(most, max(least, self._random.choice((0, 1, 1, 1, 2))))):
                        yield "\ufffe"
                        yield from self._walk(body)
                    yield "\ufffe"

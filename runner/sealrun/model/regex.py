"""`re` for text that others wrote: the same calls and results, in time that grows no faster than the text.

`re` backtracks, so `\\s+x` takes minutes on a long row of spaces, and no signal is handled meanwhile. Here only short
texts go to `re`, which is quicker on them, and all others to RE2. RE2 has no look-around, back-reference or possessive
repeat: a pattern with one of those always runs on `re`, and `benchmarks.linear` checks that it is linear there.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from re import ASCII, DOTALL, IGNORECASE, MULTILINE, VERBOSE, A, I, M, Match, S, escape
from typing import TYPE_CHECKING, Any, AnyStr, Generic

if TYPE_CHECKING:
    from sealrun.model.automaton import Automaton

__all__ = ["ASCII", "DOTALL", "IGNORECASE", "MULTILINE", "VERBOSE", "A", "I", "M", "Match", "S", "escape"]

SHORT = 128


class Pattern(Generic[AnyStr]):
    """Compiled on first use, so that importing a module costs nothing for its patterns."""

    def __init__(self, pattern: AnyStr, flags: int = 0) -> None:
        self.pattern: AnyStr = pattern
        self.flags = flags

    @cached_property
    def backtracker(self) -> re.Pattern[AnyStr]:
        return re.compile(self.pattern, self.flags)

    @cached_property
    def automaton(self) -> "Automaton | None":
        from sealrun.model.automaton import automaton_for  # `--help` does not need it

        return automaton_for(self.pattern, self.flags)

    def search(self, text: AnyStr, pos: int = 0) -> Match[AnyStr] | None:
        if len(text) - pos > SHORT and self.automaton:
            return self.automaton.find("search", text, pos)
        return self.backtracker.search(text, pos)

    def match(self, text: AnyStr, pos: int = 0) -> Match[AnyStr] | None:
        if len(text) - pos > SHORT and self.automaton:
            return self.automaton.find("match", text, pos)
        return self.backtracker.match(text, pos)

    def fullmatch(self, text: AnyStr, pos: int = 0) -> Match[AnyStr] | None:
        if len(text) - pos > SHORT and self.automaton:
            return self.automaton.find("fullmatch", text, pos)
        return self.backtracker.fullmatch(text, pos)

    def finditer(self, text: AnyStr, pos: int = 0) -> Iterator[Match[AnyStr]]:
        if len(text) - pos > SHORT and self.automaton:
            return self.automaton.find_all(text, pos)
        return self.backtracker.finditer(text, pos)

    def findall(self, text: AnyStr) -> list[Any]:
        if len(text) <= SHORT or not self.automaton:
            return self.backtracker.findall(text)
        matches: Iterator[Match[AnyStr]] = self.finditer(text)
        found = (each.groups(text[:0]) or (each[0],) for each in matches)
        return [groups if len(groups) > 1 else groups[0] for groups in found]

    def split(self, text: AnyStr, maxsplit: int = 0) -> list[AnyStr | Any]:
        if len(text) <= SHORT or not self.automaton:
            return self.backtracker.split(text, maxsplit)
        pieces: list[Any] = []
        end = 0
        matches: Iterator[Match[AnyStr]] = self.finditer(text)
        for each in islice(matches, maxsplit or None):
            pieces.append(text[end : each.start()])
            pieces += each.groups()
            end = each.end()
        return [*pieces, text[end:]]

    def subn(
        self, replacement: AnyStr | Callable[[Match[AnyStr]], AnyStr], text: AnyStr, count: int = 0
    ) -> tuple[AnyStr, int]:
        if len(text) <= SHORT or not self.automaton:
            return self.backtracker.subn(replacement, text, count)
        pieces: list[Any] = []
        end = 0
        matches: Iterator[Match[AnyStr]] = self.finditer(text)
        for each in islice(matches, count or None):
            new = replacement(each) if callable(replacement) else each.expand(replacement)
            pieces += [text[end : each.start()], new]
            end = each.end()
        return text[:0].join([*pieces, text[end:]]), len(pieces) // 2

    def sub(self, replacement: AnyStr | Callable[[Match[AnyStr]], AnyStr], text: AnyStr, count: int = 0) -> AnyStr:
        return self.subn(replacement, text, count)[0]


_remembered = lru_cache(2048, typed=True)(Pattern)


def compile(pattern: AnyStr | Pattern[AnyStr], flags: int = 0) -> Pattern[AnyStr]:
    return pattern if isinstance(pattern, Pattern) else _remembered(pattern, flags)


def search(pattern: AnyStr | Pattern[AnyStr], text: AnyStr, flags: int = 0) -> Match[AnyStr] | None:
    return compile(pattern, flags).search(text)


def match(pattern: AnyStr | Pattern[AnyStr], text: AnyStr, flags: int = 0) -> Match[AnyStr] | None:
    return compile(pattern, flags).match(text)


def fullmatch(pattern: AnyStr | Pattern[AnyStr], text: AnyStr, flags: int = 0) -> Match[AnyStr] | None:
    return compile(pattern, flags).fullmatch(text)


def finditer(pattern: AnyStr | Pattern[AnyStr], text: AnyStr, flags: int = 0) -> Iterator[Match[AnyStr]]:
    return compile(pattern, flags).finditer(text)


def findall(pattern: AnyStr | Pattern[AnyStr], text: AnyStr, flags: int = 0) -> list[Any]:
    return compile(pattern, flags).findall(text)


def split(pattern: AnyStr | Pattern[AnyStr], text: AnyStr, maxsplit: int = 0, flags: int = 0) -> list[AnyStr | Any]:
    return compile(pattern, flags).split(text, maxsplit)


def sub(
    pattern: AnyStr | Pattern[AnyStr],
    replacement: AnyStr | Callable[[Match[AnyStr]], AnyStr],
    text: AnyStr,
    count: int = 0,
    flags: int = 0,
) -> AnyStr:
    return compile(pattern, flags).sub(replacement, text, count)


def subn(
    pattern: AnyStr | Pattern[AnyStr],
    replacement: AnyStr | Callable[[Match[AnyStr]], AnyStr],
    text: AnyStr,
    count: int = 0,
    flags: int = 0,
) -> tuple[AnyStr, int]:
    return compile(pattern, flags).subn(replacement, text, count)

"""A terminal's colours as CSS classes. Every other escape sequence is dropped."""

from dataclasses import dataclass, replace
from functools import lru_cache

from rich.color import Color, ColorSystem

from sealrun.model import regex as re
from sealrun.model.text import printable

# Plain text, or a flat list that alternates CSS classes and text.
Line = str | list[str]

_STYLE = re.compile(r"\x1b\[([0-9;:]{0,64})m")
_SWITCHES = {1: "bold", 2: "dim", 3: "italic", 4: "underline"}
_RESETS = {22: {"bold", "dim"}, 23: {"italic"}, 24: {"underline"}}


@dataclass(frozen=True)
class _Style:
    foreground: int | None = None
    background: int | None = None
    switches: frozenset[str] = frozenset()


class Painter:
    """Takes a log's lines in order, since a colour lasts until it is reset."""

    def __init__(self) -> None:
        self._style, self._classes = _Style(), ""

    def paint(self, line: str) -> Line:
        spans: list[str] = []
        for index, piece in enumerate(_STYLE.split(line.rstrip("\r\n"))):
            if index % 2:
                self._style, self._classes = _applied(self._style, piece)
                continue
            if "\r" in piece:  # a progress bar draws over itself
                spans, piece = [], piece.rpartition("\r")[2]
            if piece:
                spans += [self._classes, piece if piece.isprintable() else printable(piece)]
        return spans if any(spans[::2]) else "".join(spans)


@lru_cache(maxsize=4096)
def _applied(style: _Style, parameters: str) -> tuple[_Style, str]:
    codes = [int(code or 0) for code in re.split("[;:]", parameters.replace(":2::", ":2:"))]
    while codes:
        code = codes.pop(0)
        if code == 0:
            style = _Style()
        elif code in _SWITCHES:
            style = replace(style, switches=style.switches | {_SWITCHES[code]})
        elif code in _RESETS:
            style = replace(style, switches=style.switches - _RESETS[code])
        elif code // 10 in (3, 9):
            style = replace(style, foreground=_colour(code, codes))
        elif code // 10 in (4, 10):
            style = replace(style, background=_colour(code, codes))
    # Colours in front of and behind the text could hide it, so a background is only a tint.
    colours = {"fg": style.foreground, "bg": style.background}
    names = [f"{layer}{number % 8}" for layer, number in colours.items() if number is not None]
    return style, " ".join([*names, *sorted(style.switches)])


def _colour(code: int, rest: list[int]) -> int | None:
    """The nearest standard colour, which each theme keeps legible. Takes its arguments out of `rest`."""
    if code % 10 != 8:
        return code % 10 if code % 10 < 8 else None
    count = 3 if rest[:1] == [2] else 1
    values = [min(value, 255) for value in rest[1 : count + 1]]
    del rest[: count + 1]
    if len(values) < count:
        return None
    colour = Color.from_rgb(*values) if count == 3 else Color.from_ansi(values[0])
    return colour.downgrade(ColorSystem.STANDARD).number

"""Text from a repository or a container is data. These functions keep it so."""

import json
from collections.abc import Sequence

import webencodings

from sealrun.model import regex as re

VARIABLE_PATTERN = r"[A-Za-z_][A-Za-z0-9_]*"
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])")
# Control characters, line separators, direction overrides, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LEADING_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"#(?=#(?:vso|teamcity)?\[)", re.IGNORECASE)


def decode(data: bytes) -> str:
    """UTF-8, or what a byte order mark names, with plain line ends. A bad byte spoils only itself."""
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unseen_fault(text: str, line: int) -> str:
    """For a parser's complaint about a line: the cause, if it is one that an editor does not show."""
    lines = text.split("\n", line)[:line]
    for number in range(len(lines), max(0, len(lines) - 2), -1):
        if "\xa0" in lines[number - 1]:
            return f"; line {number} has a no-break space, so type a plain one"
    return "; indent with spaces, not tabs" if lines[-1].lstrip(" ").startswith("\t") else ""


def strip_escapes(text: str) -> str:
    """Drop colours and other terminal sequences. Line numbers are kept."""
    return _ESCAPES.sub("", text)


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    text = strip_escapes(text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def inert(text: str) -> str:
    """Printable text in which no CI runner finds a command."""
    return _INLINE_COMMAND.sub(r"#\\", _LEADING_COMMAND.sub(r"\1:\\", printable(text)))


def one_line(text: str, width: int = 0) -> str:
    line = " ".join(printable(text).split())
    return line[: width - 1] + "…" if 0 < width < len(line) else line


def listing(items: Sequence[str], most: int = 5) -> str:
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest} more" if rest > 0 else "")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or re.sub('(?<![aeiou])y$', 'ie', noun) + 's'}"


def to_json(value: object) -> str:
    """ASCII, and with nothing in it that a CI runner obeys."""
    return _INLINE_COMMAND.sub(r"\\u0023", json.dumps(value, indent=2)) + "\n"

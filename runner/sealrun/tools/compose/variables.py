"""Compose's variables: `${NAME:-default}` in its files, and the files that set them."""

from collections.abc import Iterator, Mapping
from io import StringIO
from typing import Any

from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.limits import MIB, format_size

_VARIABLE = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)(?:(:?)([-+?])((?:[^{}]|\{[^{}]*\})*))?\})")
# Up to the first character of a value.
_ASSIGNMENT = re.compile(r"\s*(?:export +)?([\w.-]+)[ \t]*([=:])[ \t]*(.?)")
_MOST_TEXT = 8 * MIB


class ComposeError(UsageError):
    """Compose itself would reject this."""


class Variables:
    """Expands variables. The text that they add is limited, so that a small file cannot become a huge one."""

    def __init__(self, known: Mapping[str, str]) -> None:
        self.known = dict(known)
        self._left = _MOST_TEXT

    def fill(self, value: Any, where: str = "", fallback: Mapping[str, str] | None = None) -> Any:
        """Expands every string in the value. `fallback` has the variables to use where `known` lacks one."""
        if isinstance(value, dict):
            return {key: self.fill(item, where) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, where) for item in value]
        if not isinstance(value, str):
            return value
        return _VARIABLE.sub(lambda match: self._value(match, where, fallback or {}), value)

    def of_file(self, text: str, where: str) -> dict[str, str]:
        """Reads a `.env` file. A value may name the variables before it, unless it is in single quotes."""
        found: dict[str, str] = {}
        for name, value, quote in _assignments(text):
            found[name] = value if quote == "'" else self.fill(value, where, found)
        return found

    def _value(self, match: re.Match[str], where: str, fallback: Mapping[str, str]) -> str:
        dollar, bare, name, colon, operator, word = match.groups()
        found = self.known.get(bare or name, fallback.get(bare or name))
        is_set = bool(found) if colon else found is not None
        if operator == "?" and not is_set:
            raise ComposeError(
                f"{where} needs the variable {name}", "Give it a default, or commit a .env that sets it."
            )
        if operator == ("+" if is_set else "-"):
            return str(self.fill(word, where, fallback))
        self._left -= len(found or "")
        if self._left < 0:
            raise UsageError(f"{where}: its variables expand to more than {format_size(_MOST_TEXT)}", "Use fewer.")
        return dollar or ("" if operator == "+" else found or "")


def _assignments(text: str) -> Iterator[tuple[str, str, str]]:
    """Each name, its value, and the first character of the value as written."""
    # Only python-dotenv's parser is used, since its own expansion reads the host's environment.
    # Imported late: few repositories have such a file.
    from dotenv.parser import parse_stream

    for binding in parse_stream(StringIO(text)):
        written = binding.original.string
        if not (start := _ASSIGNMENT.match(written)):
            continue
        # Compose also takes `NAME: value`, and `\$` for a dollar sign in double quotes.
        standard = f"{start[1]}={written[start.end(2) :]}"
        if start[3] == '"':
            standard = re.sub(r"\\.", lambda escape: "$$" if escape[0] == "\\$" else escape[0], standard)
        if (value := next(parse_stream(StringIO(standard))).value) is not None:
            yield start[1], value, start[3]

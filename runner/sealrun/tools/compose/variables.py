"""Compose's variables: `${NAME:-default}` in its files, and the files that set them."""

from collections.abc import Mapping
from typing import Any

from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.limits import MIB, format_size

_VARIABLE = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)(?:(:?)([-+?])((?:[^{}]|\{[^{}]*\})*))?\})")
_SETTING = re.compile(
    r"""(?m)^[ \t]*(?:export +)?([\w.-]+)[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\r\n]*))"""
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "$": "$$", '"': '"', "\\": "\\"}
_MOST_TEXT = 8 * MIB


class ComposeError(UsageError):
    """Compose itself would reject this."""


class Variables:
    """What they expand to is counted, so that a small file cannot become a huge text."""

    def __init__(self, known: Mapping[str, str]) -> None:
        self.known = dict(known)
        self._left = _MOST_TEXT

    def fill(self, value: Any, where: str = "", further: Mapping[str, str] | None = None) -> Any:
        """`further` are those that count where none is known."""
        if isinstance(value, dict):
            return {key: self.fill(item, where) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, where) for item in value]
        if not isinstance(value, str):
            return value
        return _VARIABLE.sub(lambda match: self._value(match, where, further or {}), value)

    def of_file(self, text: str, where: str) -> dict[str, str]:
        """A value may name those before it, unless it is in single quotes."""
        found: dict[str, str] = {}
        for match in _SETTING.finditer(text):
            name, double, single, bare = match.groups()
            if double is not None:
                bare = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), double)
            elif bare is not None:
                bare = bare.partition(" #")[0].rstrip()
            found[name] = self.fill(bare, where, found) if single is None else single
        return found

    def _value(self, match: re.Match[str], where: str, further: Mapping[str, str]) -> str:
        dollar, bare, name, colon, operator, word = match.groups()
        found = self.known.get(bare or name, further.get(bare or name))
        is_set = bool(found) if colon else found is not None
        if operator == "?" and not is_set:
            raise ComposeError(
                f"{where} needs the variable {name}", "Give it a default, or commit a .env that sets it."
            )
        if operator == ("+" if is_set else "-"):
            return str(self.fill(word, where, further))
        self._left -= len(found or "")
        if self._left < 0:
            raise UsageError(f"{where}: its variables expand to more than {format_size(_MOST_TEXT)}", "Use fewer.")
        return dollar or ("" if operator == "+" else found or "")

"""A script's variables, as far as they can be known without running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from sealrun.model import regex as re
from sealrun.tools.calls import UNKNOWN, unquote

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(\+?)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"""["']|\\.|\$(\w++)|\$\{(\w++)(?::?-([^{}$]*+))?\}""")
# A value that means the same written in a command as it does in a variable.
_HARMLESS = re.compile(r"[\w ./,:=@%+*\[\]-]{0,2000}")
_LONGEST_WORD = 4000
_IN_ANY_CI = {"CI": "true"}
# Nothing that a script can ask about here equals one of these.
_ELSEWHERE = re.compile(r"windows|darwin|macos|msys|mingw", re.IGNORECASE)


@dataclass
class Variables:
    # A variable that is set to something unknown holds `UNKNOWN`.
    values: dict[str, str]
    # Those that a branch may have changed. They keep the value from before it, as the likelier one.
    doubtful: set[str] = field(default_factory=set)

    def copy(self) -> "Variables":
        return Variables(dict(self.values), set(self.doubtful))

    def assign(self, word: str, *, surely: bool = True) -> None:
        if not (assignment := ASSIGNMENT.match(word)):
            return
        name, filled = assignment[1], "".join(self.fill(word))
        known = not (assignment[2] or self.is_unknown(filled) or assignment[3].startswith("("))
        doubtful = self.is_doubtful(word) or not surely
        if surely or name not in self.values:
            self.values[name] = unquote(filled.partition("=")[2]) if known else UNKNOWN
        (self.doubtful.add if doubtful else self.doubtful.discard)(name)

    def fill(self, word: str) -> list[str]:
        """The word with the variables that are known filled in, and split as the shell would."""
        if "$" not in word or len(word) > _LONGEST_WORD:
            return [word]
        if word.strip('"') in ("$@", "${@}", "$*"):
            return self.values.get("@", "").split()
        quote = ""

        def value(match: re.Match[str]) -> str:
            nonlocal quote
            if match[0] in "\"'" and quote in ("", match[0]):
                quote = "" if quote else match[0]
            name = match[1] or match[2]
            found = self.values.get(name, _IN_ANY_CI.get(name, match[3]))
            return found if found is not None and quote != "'" and _HARMLESS.fullmatch(found) else match[0]

        filled = _VARIABLE.sub(value, word)
        if filled == word or len(filled) > _LONGEST_WORD:
            return [word]
        filled = re.sub(r'^"([\w./=-]+)"$', r"\1", filled)
        return [filled] if ASSIGNMENT.match(word) or re.search(r"""["'`(]""", word) else filled.split()

    @staticmethod
    def is_unknown(filled: str) -> bool:
        live = re.sub(r""""((?:\\.|[^"\\])*+)"|'[^']*+'|\\.""", lambda match: match[1] or "", filled)
        return UNKNOWN in filled or bool(re.search(r"`|(?<!\\)\$[\w({?!#]", live))

    def is_doubtful(self, word: str) -> bool:
        """Also where a default stands in, since an earlier step may have set the variable."""
        names = re.findall(r"\$\{?(\w+)", word)
        return any(
            name in self.doubtful or (name.isidentifier() and name not in self.values and name not in _IN_ANY_CI)
            for name in names
        )

    def holds(self, words: Sequence[str]) -> bool | None:
        """The outcome of a simple `[ ... ]`, or None."""
        known = not any(map(self.is_doubtful, words))
        filled = [part for word in words for part in self.fill(word) or [""]]
        known = known and not any(map(self.is_unknown, filled))
        match filled:
            case ["[" | "[[", "-n" | "-z" as operator, text, "]" | "]]"] if known:
                return bool(unquote(text)) == (operator == "-n")
            case ["[" | "[[", left, "=" | "==" | "!=" as operator, right, "]" | "]]"]:
                if known:
                    return matches(left, right) == (operator != "!=")
                return operator == "!=" if _ELSEWHERE.search(right) and "$" not in right else None
        return None


def matches(word: str, pattern: str) -> bool:
    return fnmatchcase(unquote(word), unquote(pattern))


def with_arguments(env: Mapping[str, str], arguments: Sequence[str]) -> dict[str, str]:
    """A script's or a function's variables: its caller's, and its own arguments."""
    given = {str(number): word if _HARMLESS.fullmatch(word) else UNKNOWN for number, word in enumerate(arguments, 1)}
    every = " ".join(UNKNOWN if " " in word else word for word in given.values())
    inherited = {name: value for name, value in env.items() if name.isidentifier()}
    return inherited | given | ({"@": every} if arguments else {})

"""A script's variables, as far as they can be known without running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from sealrun.model import regex as re
from sealrun.tools.calls import UNKNOWN, unquote

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(\+?)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"""["']|\\.|\$(\w++)|\$\{(\w++)(?::?-([^{}$]*+))?\}""")
# A value that means the same written in a command as it does in a variable.
_PLAIN_VALUE = re.compile(r"[\w ./,:=@%+*\[\]-]{0,2000}")
_LONGEST_WORD = 4000
_IN_ANY_CI = {"CI": "true"}
# Steps run on Linux, so a comparison with one of these names is false.
_OTHER_SYSTEMS = re.compile(r"windows|darwin|macos|msys|mingw", re.IGNORECASE)


@dataclass
class Variables:
    # A variable that is set to something unknown holds `UNKNOWN`.
    values: dict[str, str]
    # The variables that a branch may have changed. They keep their earlier value, as the likelier one.
    uncertain: set[str] = field(default_factory=set)

    def copy(self) -> "Variables":
        return Variables(dict(self.values), set(self.uncertain))

    def assign(self, word: str, *, surely: bool = True) -> None:
        if not (assignment := ASSIGNMENT.match(word)):
            return
        name, expanded = assignment[1], "".join(self.expand(word))
        known = not (assignment[2] or self.is_unknown(expanded) or assignment[3].startswith("("))
        uncertain = self.is_uncertain(word) or not surely
        if surely or name not in self.values:
            self.values[name] = unquote(expanded.partition("=")[2]) if known else UNKNOWN
        (self.uncertain.add if uncertain else self.uncertain.discard)(name)

    def expand(self, word: str) -> list[str]:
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
            return found if found is not None and quote != "'" and _PLAIN_VALUE.fullmatch(found) else match[0]

        expanded = _VARIABLE.sub(value, word)
        if expanded == word or len(expanded) > _LONGEST_WORD:
            return [word]
        expanded = re.sub(r'^"([\w./=-]+)"$', r"\1", expanded)
        return [expanded] if ASSIGNMENT.match(word) or re.search(r"""["'`(]""", word) else expanded.split()

    @staticmethod
    def is_unknown(expanded: str) -> bool:
        live = re.sub(r""""((?:\\.|[^"\\])*+)"|'[^']*+'|\\.""", lambda match: match[1] or "", expanded)
        return UNKNOWN in expanded or bool(re.search(r"`|(?<!\\)\$[\w({?!#]", live))

    def is_uncertain(self, word: str) -> bool:
        """Whether the word uses an uncertain variable. An unset one counts, since an earlier step may have set it."""
        names = re.findall(r"\$\{?(\w+)", word)
        return any(
            name in self.uncertain or (name.isidentifier() and name not in self.values and name not in _IN_ANY_CI)
            for name in names
        )

    def holds(self, words: Sequence[str]) -> bool | None:
        """The outcome of a simple `[ ... ]`, or None."""
        known = not any(map(self.is_uncertain, words))
        expanded = [part for word in words for part in self.expand(word) or [""]]
        known = known and not any(map(self.is_unknown, expanded))
        match expanded:
            case ["[" | "[[", "-n" | "-z" as operator, text, "]" | "]]"] if known:
                return bool(unquote(text)) == (operator == "-n")
            case ["[" | "[[", left, "=" | "==" | "!=" as operator, right, "]" | "]]"]:
                if known:
                    return matches(left, right) == (operator != "!=")
                return operator == "!=" if _OTHER_SYSTEMS.search(right) and "$" not in right else None
        return None


def matches(word: str, pattern: str) -> bool:
    return fnmatchcase(unquote(word), unquote(pattern))


def with_arguments(env: Mapping[str, str], arguments: Sequence[str]) -> dict[str, str]:
    """A script's or a function's variables: its caller's, and its own arguments."""
    given = {str(number): word if _PLAIN_VALUE.fullmatch(word) else UNKNOWN for number, word in enumerate(arguments, 1)}
    every = " ".join(UNKNOWN if " " in word else word for word in given.values())
    inherited = {name: value for name, value in env.items() if name.isidentifier()}
    return inherited | given | ({"@": every} if arguments else {})

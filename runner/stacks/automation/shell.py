"""Splits a shell script into its simple commands. It reads; it never runs anything."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from runner.stacks.automation.branches import Branches
from runner.stacks.automation.calls import UNKNOWN, Call, unquote
from runner.stacks.files import join

_MAX_SCRIPT = 100_000
_MAX_WORD = 2000
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*+\))*+\)|`[^`]*+`"
_TOKEN = re.compile(
    rf"""(?P<skip>\#[^\n]*|[0-9&]?(?:>>|>&|>|<(?!\())[ ]*[^\s;&|()]+)
    |(?P<operator>&&|\|\||[;&|()\n])
    |(?P<word>(?:{_SUBSTITUTION}|<\([^()]*+\)|\\.|'[^']*+'|"(?:{_SUBSTITUTION}|\\.|[^"\\])*+"|[^\s'"\\;&|<>()])++)""",
    re.VERBOSE | re.DOTALL,
)
_HERE_DOCUMENT = re.compile(r"<<-? *['\"]?(\w+)['\"]?(.*)\n(?s:.*?)^\s*\1$", re.MULTILINE)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_KEYWORDS = {
    "if",
    "then",
    "else",
    "elif",
    "fi",
    "do",
    "done",
    "while",
    "until",
    "!",
    "{",
    "}",
    "time",
    "exec",
    "command",
    "env",
    "export",
}
_VARIABLE = re.compile(r"'[^']*'|\\.|\$(\w+)|\$\{(\w+)(?::?-([^{}$]*))?\}")
# A value that means the same written in a command as it does in a variable.
_HARMLESS = re.compile(r"[\w ./,:=@%+*\[\]-]*")
_IN_ANY_CI = {"CI": "true", "GITHUB_ACTIONS": "true"}
_FORGIVING = {"true", ":", "echo"}


def split(script: str, template: Call, budget: object = None) -> Iterator[Call]:
    """Each command, as a copy of `template` with its own words, folder and variables."""
    commands = list(_commands(script))
    directories, env = [template.directory], dict(template.env)
    branches, doubtful = Branches(), set[str]()
    for index, (words, end) in enumerate(commands):
        sure = _IN_ANY_CI | {name: value for name, value in env.items() if name not in doubtful}
        branches.follow([part for word in words for part in _with_values(word, sure)], end)
        if branches.skipped:
            continue
        words = [part for word in words for part in _with_values(word, env)]
        for inner in re.findall(_SUBSTITUTION, " ".join(words)):
            yield from split(
                inner.removeprefix("$(")[:-1].lstrip("`"), replace(template, directory=directories[-1], opaque=True)
            )
        own: dict[str, str] = {}
        while words and (words[0] in _KEYWORDS or _ASSIGNMENT.match(words[0])):
            assignment = _ASSIGNMENT.match(words.pop(0))
            if assignment and not _unknown(assignment[2]):
                own[assignment[1]] = unquote(assignment[2])
            elif assignment and not words:
                env.pop(assignment[1], None)
        if not words:
            # A branch may not be taken, so the value from before it stands.
            env = own | env if branches.uncertain else env | own
            doubtful.update(own if branches.uncertain else ())
        elif words[0] in ("cd", "pushd") and len(words) > 1:
            directories[-1] = directories[-1] if _unknown(words[1]) else join(directories[-1], unquote(words[1]))
        elif words[0] == "popd":
            directories[-1] = template.directory
        elif words[0] not in ("for", "case", "esac"):
            following = commands[index + 1][0] if end == "||" else []
            yield replace(
                template,
                words=tuple(words),
                directory=directories[-1],
                env=env | own,
                opaque=template.opaque or any(_unknown(word, env) for word in words),
                tolerated=template.tolerated
                or (bool(following) and (following[0] in _FORGIVING or following == ["exit", "0"])),
            )
        if end == "(":
            directories.append(directories[-1])
        elif end == ")" and len(directories) > 1:
            directories.pop()


def with_arguments(env: Mapping[str, str], arguments: Sequence[str]) -> dict[str, str]:
    """A script's variables: its caller's, and those of its own arguments that are plain."""
    given = {str(number): word for number, word in enumerate(arguments, 1) if _HARMLESS.fullmatch(word)}
    plain = len(given) == len(arguments) and not any(" " in word for word in arguments)
    inherited = {name: value for name, value in env.items() if name.isidentifier()}
    return inherited | given | ({"@": " ".join(arguments)} if plain and arguments else {})


def _commands(script: str) -> Iterator[tuple[list[str], str]]:
    """Each command's words, and the operator that ends it."""
    words: list[str] = []
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\2", script[:_MAX_SCRIPT]).replace("\\\n", " ")):
        if token["word"]:
            words.append(token["word"])
        elif token["operator"]:
            yield words, token["operator"]
            words = []
    yield words, ""


def _with_values(word: str, env: Mapping[str, str]) -> list[str]:
    """The word with the variables that are known filled in, and split as the shell would."""

    def value(match: re.Match[str]) -> str:
        found = env.get(match[1] or match[2], match[3])
        return found if found is not None and _HARMLESS.fullmatch(found) else match[0]

    if word.strip('"') in ("$@", "${@}", "$*"):
        return env.get("@", "").split()
    filled = _VARIABLE.sub(value, word)
    if filled == word or len(filled) > _MAX_WORD:
        return [word]
    filled = re.sub(r'^"([\w./=-]+)"$', r"\1", filled)
    return [filled] if _ASSIGNMENT.match(word) or re.search(r"""["'`(]""", word) else filled.split()


def _unknown(word: str, known: Container[str] = ()) -> bool:
    live = re.sub(r"'[^']*'|\\.", "", word)
    names = re.findall(r"\$\{?(\w+)", live)
    return UNKNOWN in word or "$(" in live or "`" in live or any(name not in known for name in names)

"""Splits a shell script into its simple commands. It reads; it never runs anything."""

import re
from collections.abc import Iterator
from dataclasses import replace

from runner.stacks.automation.calls import Call, unquote
from runner.stacks.files import join

_MAX_SCRIPT = 100_000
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
_FORGIVING = {"true", ":", "echo"}


def split(script: str, template: Call) -> Iterator[Call]:
    """Each command, as a copy of `template` with its own words, folder and variables."""
    commands = list(_commands(script))
    directories, env = [template.directory], dict(template.env)
    for index, (words, end) in enumerate(commands):
        for inner in re.findall(_SUBSTITUTION, " ".join(words)):
            yield from split(
                inner.removeprefix("$(")[:-1].lstrip("`"), replace(template, directory=directories[-1], opaque=True)
            )
        own: dict[str, str] = {}
        while words and (words[0] in _KEYWORDS or _ASSIGNMENT.match(words[0])):
            if (assignment := _ASSIGNMENT.match(words.pop(0))) and not _unknown(assignment[2], {}):
                own[assignment[1]] = unquote(assignment[2])
        if not words:
            env |= own
        elif words[0] in ("cd", "pushd") and len(words) > 1:
            directories[-1] = directories[-1] if _unknown(words[1], {}) else join(directories[-1], unquote(words[1]))
        elif words[0] == "popd":
            directories[-1] = template.directory
        elif words[0] not in ("for", "case", "esac"):
            following = commands[index + 1][0] if end == "||" else []
            known = [word for word in words if word not in ('"$@"', "$@", "$*")]
            yield replace(
                template,
                words=tuple(known),
                directory=directories[-1],
                env=env | own,
                opaque=template.opaque or any(_unknown(word, env) for word in known),
                tolerated=template.tolerated
                or (bool(following) and (following[0] in _FORGIVING or following == ["exit", "0"])),
            )
        if end == "(":
            directories.append(directories[-1])
        elif end == ")" and len(directories) > 1:
            directories.pop()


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


def _unknown(word: str, env: dict[str, str]) -> bool:
    if "SEALRUN_UNKNOWN" in word:
        return True
    live = re.sub(r"'[^']*'|\\.", "", word)
    return "$(" in live or "`" in live or any(name not in env for name in re.findall(r"\$\{?(\w+)", live))

"""What a step hands on to later ones: through the `GITHUB_*` files, or in commands on its output."""

import os
from collections.abc import Iterator, Mapping

from sealrun.model import regex as re
from sealrun.model.ci import WANTS
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB, format_size
from sealrun.model.tasks import Done

FOLDER = WANTS.rpartition("/")[0]
FILES = {
    "GITHUB_ENV": "env",
    "GITHUB_PATH": "path",
    "GITHUB_OUTPUT": "output",
    "GITHUB_STATE": "state",
    "GITHUB_STEP_SUMMARY": "summary",
}
_COMMAND = re.compile(rb"(?m)^[ \t]*::(set-output|save-state|set-env|add-path)(?: name=([^:\n]*))?::([^\n]*?)\r?$")
_LONGEST_LINE = 1 << 20
_MOST_IN_COMMANDS = 8 * MIB


class BadFileError(Exception):
    """GitHub's runner fails a step that leaves such a file."""


class OutputCommands:
    """Watches a step's output for the older way to set an output, as in `::set-output name=a::b`."""

    def __init__(self) -> None:
        self.found: list[tuple[str, str, str]] = []
        self.size = 0
        self._line = bytearray()

    def feed(self, data: bytes) -> None:
        whole, end, rest = data.rpartition(b"\n")
        if end:
            lines, self._line = bytes(self._line) + whole, bytearray()
            if b"::" in lines and self.size <= _MOST_IN_COMMANDS:
                matches = [each for each in _COMMAND.finditer(lines) if len(each[0]) < _LONGEST_LINE]
                self.size += sum(len(each[0]) for each in matches)
                self.found += ((each[1].decode(), _unescaped(each[2]), _unescaped(each[3])) for each in matches)
        self._line += rest[: _LONGEST_LINE - len(self._line)]

    def values(self, command: str) -> dict[str, str]:
        return {name: value for each, name, value in self.found if each == command}


def _unescaped(data: bytes | None) -> str:
    return os.fsdecode(data or b"").replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%")


def read_exports(outcome: str | None, files: Mapping[str, bytes], said: OutputCommands, env: Mapping[str, str]) -> Done:
    def pairs(variable: str) -> dict[str, str]:
        return dict(_pairs(variable, os.fsdecode(files.get(FILES[variable], b"")).replace("\0", "")))

    said.feed(b"\n")
    if said.size > _MOST_IN_COMMANDS:
        raise SealrunError(f"the step set more than {format_size(_MOST_IN_COMMANDS)} with commands on its output")
    older = [each for each in said.found if each[0] in ("set-env", "add-path")]
    if older and env.get("ACTIONS_ALLOW_UNSECURE_COMMANDS") != "true":
        raise BadFileError(f"GitHub has disabled the `{older[0][0]}` command")
    exported = said.values("set-env") | pairs("GITHUB_ENV")
    folders = os.fsdecode(files.get(FILES["GITHUB_PATH"], b"")).replace("\0", "").splitlines()
    return Done(
        outcome,
        said.values("set-output") | pairs("GITHUB_OUTPUT"),
        {name: value for name, value in exported.items() if name != "NODE_OPTIONS"},
        tuple(filter(None, [*(each[2] for each in older if each[0] == "add-path"), *folders])),
        said.values("save-state") | pairs("GITHUB_STATE"),
    )


def _pairs(variable: str, text: str) -> Iterator[tuple[str, str]]:
    lines = iter(text.split("\n"))
    for line in filter(None, lines):
        name, equals, value = line.partition("=")
        opening, arrows, delimiter = line.partition("<<")
        if equals and name and (not arrows or len(name) < len(opening)):
            yield name, value
        elif arrows and opening and delimiter:
            body = []
            while (inner := next(lines, None)) != delimiter:
                if inner is None:
                    raise BadFileError(f"${variable} lacks the line `{delimiter[:80]}` that ends a value")
                body.append(inner)
            yield opening, "\n".join(body)
        else:
            raise BadFileError(f"${variable} has a line that is not NAME=VALUE: {line[:80]}")

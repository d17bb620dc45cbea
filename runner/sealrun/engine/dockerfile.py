"""Reads a repository's Dockerfile, and writes it again so that the engine fetches nothing on its behalf.

The engine gets only the rewritten text, an instruction to a line, so it cannot read the original in another way.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from sealrun.model import regex as re
from sealrun.model.errors import EngineError
from sealrun.model.text import one_line

MOST_BYTES = 1 << 20
_MOST_IMAGES = 32
_LONGEST_VALUE = 4096
_PLAIN = {
    "ARG", "CMD", "ENTRYPOINT", "ENV", "EXPOSE", "HEALTHCHECK", "LABEL", "MAINTAINER", "SHELL", "STOPSIGNAL", "USER",
    "VOLUME", "WORKDIR",
}  # fmt: skip
_FLAG = re.compile(r"--([a-z-]+)(?:=([\w.,:/@=${}+-]*))?(?:\s+|$)", re.ASCII)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::([-+])([^${}]*))?\})")
_HEREDOC = re.compile(r"""\s\d?<<-?["']?[A-Za-z_]\w*["']?(?:\s|$)""")


class _RefusedError(Exception):
    pass


def references(text: str) -> list[str]:
    """The images that it builds on or copies from."""
    found: dict[str, str] = {}
    rewrite(text, lambda name: found.setdefault(name, name))
    return list(found)


def rewrite(text: str, resolve: Callable[[str], str], prologue: Sequence[str] = ()) -> str:
    """`resolve` gives the id of each image that it names. Every stage begins with the `prologue`."""
    lines = text.removeprefix("\ufeff").split("\n")
    escape = _escape_of(lines)
    stages = _Stages(resolve, prologue)
    written = [f"# escape={escape}"]
    for number, line in _instructions(lines, escape):
        try:
            if line.endswith(escape):
                raise _RefusedError("the instruction ends in a backslash, and no line follows")
            written += stages.rewritten(line)
        except _RefusedError as error:
            raise EngineError(f"line {number} of the Dockerfile cannot be built: {one_line(str(error), 300)}") from None
    return "\n".join(written) + "\n"


def with_build_args(text: str, arguments: Mapping[str, str], target: str) -> str:
    """With these values for its ARG lines, and without the stages after `target`."""
    lines = text.removeprefix("\ufeff").split("\n")
    escape, reached = _escape_of(lines), False
    written = [f"# escape={escape}"]
    for _, line in _instructions(lines, escape):
        keyword, *words = line.split() or [""]
        if keyword.upper() == "FROM":
            if reached:
                break
            reached = bool(target) and [each.lower() for each in words[-2:]] == ["as", target.lower()]
        written.append(line)
        for name in (each.partition("=")[0] for each in words if keyword.upper() == "ARG"):
            if name in arguments:
                if not arguments[name].isprintable() or len(arguments[name]) > _LONGEST_VALUE:
                    raise EngineError(f"the build argument {name} is not one short line")
                value = re.sub(rf'["${re.escape(escape)}]', lambda match: escape + match[0], arguments[name])
                written.append(f'ARG {name}="{value}"')
    if target and not reached:
        raise EngineError(f"the Dockerfile has no stage {target}")
    return "\n".join(written) + "\n"


def _escape_of(lines: Sequence[str]) -> str:
    for line in lines:
        if not (directive := re.fullmatch(r"#\s*(\w+)\s*=\s*(\S+)", line.strip())):
            break
        if (directive[1].lower(), directive[2]) == ("escape", "`"):
            return "`"
    return "\\"


def _instructions(lines: Sequence[str], escape: str) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    first = 0
    for number, line in enumerate((each.rstrip() for each in lines), 1):
        if not line or line.lstrip().startswith("#"):
            continue
        first = first if parts else number
        parts.append(line.removesuffix(escape))
        if not line.endswith(escape):
            yield first, "".join(parts).strip()
            parts = []
    if rest := "".join(parts).strip():
        yield first, rest


def _flags(text: str) -> tuple[list[tuple[str, str]], str]:
    flags, start = [], 0
    while text.startswith("--", start):
        if not (flag := _FLAG.match(text, start)):
            raise _RefusedError("an option is quoted or malformed; write it as --name=value")
        flags.append((flag[1], flag[2] or ""))
        start = flag.end()
    return flags, text[start:]


def _expanded(text: str, values: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        found = values.get(match[1] or match[2], "")
        return (found or match[4]) if match[3] == "-" else (found and match[4]) if match[3] else found

    if len(text) > _LONGEST_VALUE:
        raise _RefusedError(f"a value is longer than {_LONGEST_VALUE} characters")
    return _VARIABLE.sub(value, re.sub("[\"']", "", text))[:_LONGEST_VALUE]


def _local_paths(text: str) -> str:
    words = text.split()
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(text), list):
            words = [str(each) for each in listed]
    if any(re.search(r"[:$]|github\.com", each) for each in words[:-1]):
        raise _RefusedError(
            "ADD of an address or a variable would bypass the network proxy; use COPY, or download it with RUN"
        )
    return json.dumps(words)


class _Stages:
    def __init__(self, resolve: Callable[[str], str], prologue: Sequence[str]) -> None:
        self._resolve = resolve
        self._prologue = prologue
        self._arguments: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._images: dict[str, str] = {}
        self._count = 0

    def rewritten(self, line: str) -> list[str]:
        keyword, rest = [*line.split(None, 1), ""][:2]
        keyword = keyword.upper()
        if keyword == "ARG" and not self._count:
            for name, _, value in (each.partition("=") for each in rest.split()):
                self._arguments[name] = _expanded(value, self._arguments)
        if keyword in _PLAIN:
            return [f"{keyword} {rest}"]
        if keyword not in ("FROM", "RUN", "COPY", "ADD"):
            raise _RefusedError(f"{keyword} is not supported")
        flags, rest = _flags(rest)
        if keyword == "FROM":
            return [self._from(rest.split()), *self._prologue]
        if _HEREDOC.search(f" {rest}") and not re.search("[\"'].*<<", rest[: rest.index("<<") + 2][-_LONGEST_VALUE:]):
            raise _RefusedError("a here-document needs BuildKit")
        kept = [each for name, value in flags if (each := self._flag(keyword, name, value))]
        return [" ".join([keyword, *kept, _local_paths(rest) if keyword == "ADD" else rest])]

    def _from(self, words: Sequence[str]) -> str:
        if not (len(words) == 1 or (len(words) == 3 and words[1].upper() == "AS")):
            raise _RefusedError("write FROM IMAGE, or FROM IMAGE AS NAME")
        name = _expanded(words[0], self._arguments)
        base, own = name if name == "scratch" else self._source(name), f"stage-{self._count}"
        self._names |= dict.fromkeys([str(self._count), *(each.lower() for each in words[2:])], own)
        self._count += 1
        return f"FROM {base} AS {own}"

    def _flag(self, keyword: str, name: str, value: str) -> str:
        """Options that only make a build quicker are dropped."""
        if name == "link" or (name == "mount" and "type=cache" in value.split(",") and "from=" not in value):
            return ""
        if keyword == "COPY" and name == "from":
            return f"--from={self._source(_expanded(value, self._arguments))}"
        if keyword != "RUN" and name == "chown":
            return f"--chown={value}"
        raise _RefusedError(f"{keyword} --{name} needs BuildKit")

    def _source(self, name: str) -> str:
        if stage := self._names.get(name.lower()):
            return stage
        if not re.fullmatch(r"\w[\w.:/@-]{0,400}", name, re.ASCII):
            raise _RefusedError(f"{name!r} is not the name of an image")
        if name not in self._images:
            if len(self._images) == _MOST_IMAGES:
                raise _RefusedError(f"it names more than {_MOST_IMAGES} images")
            self._images[name] = self._resolve(name)
        return self._images[name]

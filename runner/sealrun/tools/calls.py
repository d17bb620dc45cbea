"""One program that a project's automation runs, and where."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sealrun.model import regex as re

# Stands for a value that only the real CI knows.
UNKNOWN = "$SEALRUN_UNKNOWN"
_QUOTING = re.compile(r"""\\(.)|'([^']*+)'|"((?:\\.|[^"\\])*+)\"""", re.DOTALL)
_BEFORE_A_VERSION = re.compile(r"(?<=\w)[@=]")
_ONLY_DESCRIBES = {
    "--help",
    "-h",
    "--version",
    "--collect-only",
    "--list",
    "--dry-run",
    "--exit-zero",
    "--print-config",
    "--show-settings",
}


@dataclass(frozen=True, eq=False)
class Job:
    """Calls that share what is installed: a CI job in one matrix cell, a tox environment, a hook."""

    name: str
    in_ci: bool = False
    versions: Mapping[str, str] = field(default_factory=dict)
    # The call, such as `tox`, that started it from another job.
    started_by: "Call | None" = None


@dataclass(frozen=True)
class Call:
    """One command of a script."""

    # As written, quotes and all, without what only launches the program.
    words: tuple[str, ...]
    directory: str
    origin: str
    job: Job
    env: Mapping[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()
    # Its arguments are not all known.
    opaque: bool = False
    # Its failure fails nothing, as in `lint || true`.
    tolerated: bool = False
    # It starts a make or just target, or one of the repository's shell scripts.
    is_target: bool = False
    # Its output goes to a pipe, a variable or a file; and to a file that may be the checkout's.
    captured: bool = False
    writes: bool = False
    # It may not run.
    conditional: bool = False
    # Its status only chooses a branch, as after `if`.
    tested: bool = False
    # Where it starts in the text that it was read from.
    offset: int = 0

    @cached_property
    def argv(self) -> list[str]:
        return [unquote(word) for word in self.words]

    @cached_property
    def program(self) -> str:
        return unquote(self.words[0]).rpartition("/")[2] if self.words else ""

    @cached_property
    def name(self) -> str:
        """The program, without the version in `tox@4` or `tox==4`."""
        return _BEFORE_A_VERSION.split(self.program, 1)[0]

    @cached_property
    def arguments(self) -> list[str]:
        return self.argv[1:]

    @property
    def selects_toolchain(self) -> bool:
        """As `cargo +nightly test` does."""
        return bool(self.arguments) and self.arguments[0].startswith("+")

    @cached_property
    def subcommand(self) -> str:
        """The first argument, after any that selects a toolchain."""
        return "".join(self.arguments[self.selects_toolchain :][:1])

    @cached_property
    def first_operand(self) -> str:
        return next((word for word in self.arguments if not word.startswith(("-", "+"))), "")

    def operands(self, valued: Sequence[str] = ()) -> list[str]:
        """The arguments that are neither flags nor the values of the flags in `valued`."""
        return [word for word in self.without(valued=valued).arguments if not word.startswith(("-", "+"))]

    def before_separator(self) -> "Call":
        """The call without `--` and the arguments after it."""
        return replace(self, words=self.words[: self.words.index("--", 1)]) if "--" in self.words[1:] else self

    @cached_property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def can_fail(self) -> bool:
        """Whether it checks anything: its failure counts, and it does more than describe itself."""
        return not self.tolerated and _ONLY_DESCRIBES.isdisjoint(self.arguments)

    def inner_job(self, name: str) -> Job:
        """An environment that this call makes, as tox, nox and hatch do."""
        return Job(f"{self.job.name} {name}", self.job.in_ci, self.job.versions, started_by=self)

    def inside(self, origin: str) -> "Call":
        """The template for the commands that this call starts, which are written in the file `origin`."""
        return replace(self, words=(), origin=origin, launcher=(), opaque=False)

    def starts(self, *words: str) -> bool:
        return [self.program, *self.arguments][: len(words)] == list(words)

    def values(self, *flags: str) -> list[str]:
        return flag_values(self.arguments, *flags)

    def without(self, *flags: str, valued: Sequence[str] = ()) -> "Call":
        kept, skip = [], False
        for word in self.words:
            name = unquote(word).partition("=")[0]
            if not skip and name not in flags and name not in valued:
                kept.append(word)
            skip = not skip and unquote(word) in valued
        return replace(self, words=tuple(kept))

    def adding(self, *flags: str, at: int = 1) -> "Call":
        present = {word.partition("=")[0] for word in self.argv}
        new = [flag for flag in flags if flag.partition("=")[0] not in present]
        return replace(self, words=(self.program, *self.words[1:at], *new, *self.words[at:]))


def unquote(word: str) -> str:
    def plain(match: re.Match[str]) -> str:
        return match[1] or match[2] or re.sub(r'\\([\\"$`])', r"\1", match[3] or "")

    return _QUOTING.sub(plain, word)


def quoted(argv: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(shlex.quote, argv))


def flag_values(argv: Sequence[str], *flags: str) -> list[str]:
    """The values given as `--flag value`, `--flag=value` or `-fvalue`."""
    values: list[str] = []
    for index, word in enumerate(argv):
        for flag in flags:
            if word == flag:
                values += argv[index + 1 : index + 2]
            elif word.startswith(f"{flag}=") or (len(flag) == 2 and word.startswith(flag)):
                values.append(word[len(flag) :].removeprefix("="))
    return values

"""Runs git's plumbing so that nothing in a repository can run on the host or be written to."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from sealrun.model.errors import SealrunError

_SETTINGS = (
    "core.hooksPath=/dev/null", "core.fsmonitor=false", "core.untrackedCache=false", "core.splitIndex=false",
    "gc.auto=0", "maintenance.auto=false", "commit.gpgSign=false", "log.showSignature=false",
    "protocol.allow=never",
)  # fmt: skip
# Inside a git hook the other GIT_ variables point at another repository or index.
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")
_FIXED_VARIABLES = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # stops lazy fetches in a git that lacks the variable above
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitError(SealrunError):
    pass


@dataclass(frozen=True)
class Git:
    """Runs git in one directory."""

    directory: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def with_env(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    def start(
        self,
        *args: str,
        stdin: int | IO[bytes] = subprocess.PIPE,
        stderr: int | IO[bytes] = subprocess.PIPE,
        detached: bool = False,
    ) -> subprocess.Popen[bytes]:
        """A detached git has no terminal to ask on, and can be ended together with its children."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _KEPT_VARIABLES}
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            return subprocess.Popen(
                ["git", "-C", str(self.directory), *settings, *args],
                env={**inherited, **_FIXED_VARIABLES, **self.env},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=detached,
            )
        except FileNotFoundError:
            raise SealrunError("git is not installed", "Install git and run this again.") from None

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        with self.start(*args) as process:
            output, errors = process.communicate(stdin)
        if process.returncode:
            lines = errors.decode(errors="replace").strip().splitlines() or [f"exit {process.returncode}"]
            cause = next((line for line in lines if line.startswith("fatal:")), lines[0])
            raise GitError(f"git {args[0]}: {cause.removeprefix('fatal: ')}")
        return output

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*args, stdin=stdin)).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """The output, or None where git says no."""
        try:
            return self.text(*args)
        except GitError:
            return None

    def records(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.run(*args, stdin=stdin)).split("\0")[:-1]

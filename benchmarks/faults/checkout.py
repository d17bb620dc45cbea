"""The files of a corpus repository at its commit."""

import subprocess
from functools import cached_property
from pathlib import Path


class BenchmarkError(Exception):
    """The benchmark cannot go on; the message says why."""


def git(folder: Path, *arguments: str, text: str | None = None) -> str:
    command = ["git", "-C", str(folder), "-c", "core.hooksPath=/dev/null", *arguments]
    done = subprocess.run(command, input=(text or "").encode(), capture_output=True)
    if done.returncode:
        raise BenchmarkError(f"git {arguments[0]} failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


class Checkout:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.name = self.path.name
        self.commit = git(path, "rev-parse", "HEAD").strip()
        self.branch = git(path, "symbolic-ref", "--short", "HEAD").strip()
        self.origin = git(path, "config", "--default", "", "remote.origin.url").strip()
        self._texts: dict[str, str] = {}

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The size of each regular file, by its path."""
        entries = (entry.split("\t", 1) for entry in git(self.path, "ls-tree", "-rlz", "HEAD").split("\0") if entry)
        return {name: int(facts.split()[3]) for facts, name in entries if facts.startswith("100")}

    def read(self, name: str) -> str:
        """The file's text, which is empty if there is no such file."""
        if name not in self._texts:
            self._texts[name] = git(self.path, "cat-file", "blob", f"HEAD:{name}") if name in self.sizes else ""
        return self._texts[name]

"""The toolchain that a job sets up, and a copy of it from conda-forge."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.faults.workflows import Cell

SETUPS = {
    "actions/setup-python": ("python", "python-version"),
    "actions/setup-node": ("node", "node-version"),
    "actions/setup-go": ("go", "go-version"),
    "dtolnay/rust-toolchain": ("rust", "toolchain"),
    "ruby/setup-ruby": ("ruby", "ruby-version"),
}
PACKAGES = {"node": "nodejs", "go": "go-nocgo"}
# What a floating version such as `stable` or `3.x` stands for. Ruby is the image's own, since its gems are Debian's.
DEFAULTS = {"python": "3.13", "node": "24", "go": "1.26", "rust": "1.96", "ruby": "3.3"}
NODE_NAMES = {"lts/hydrogen": "18", "lts/iron": "20", "lts/jod": "22", "lts/krypton": "24"}
FLOATING = re.compile(r"|stable|latest|node|lts/\*|[13]\.x|>=.*")


@dataclass(frozen=True)
class Toolchain:
    language: str
    version: str  # as written, if it is no plain release
    pinned: bool = False

    @property
    def numbers(self) -> tuple[int, ...]:
        """Empty for a nightly, a beta or another implementation."""
        return tuple(map(int, self.version.split("."))) if re.fullmatch(r"\d+(\.\d+)*", self.version) else ()


def toolchain_of(cell: Cell) -> Toolchain:
    for step in cell.steps:
        if step.uses in SETUPS:
            language, key = SETUPS[step.uses]
            written = step.inputs.get(key, step.ref if language == "rust" else "")
            if FLOATING.fullmatch(written):
                return Toolchain(language, DEFAULTS[language])
            return Toolchain(language, NODE_NAMES.get(written, written).removesuffix(".x"), pinned=True)
    return Toolchain("python", DEFAULTS["python"])


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._missing: set[str] = set()
        folder.mkdir(parents=True, exist_ok=True)

    def package(self, name: str, version: str) -> Path | None:
        """The folder that holds the package, or None if conda-forge lacks that version."""
        prefix = self.folder / f"{name}-{version}"
        done = prefix / ".installed"
        if not done.exists() and prefix.name not in self._missing:
            command = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", f"{name}={version}"]
            if subprocess.run(["nice", "-n", "10", *command], capture_output=True).returncode:
                self._missing.add(prefix.name)
            else:
                # conda's linker cannot read the system's libraries, so C extensions would not build.
                for linker in prefix.glob("**/*compiler_compat/ld"):
                    linker.unlink(missing_ok=True)
                done.touch()
        return prefix if done.exists() else None

    def path(self, toolchain: Toolchain) -> list[str] | None:
        """The folders to put on PATH, or None if the toolchain cannot be had."""
        if toolchain.language == "ruby":
            return [] if toolchain.version == DEFAULTS["ruby"] else None
        package = PACKAGES.get(toolchain.language, toolchain.language)
        prefix = self.package(package, toolchain.version) if toolchain.numbers else None
        return None if prefix is None else [f"{prefix}/go/bin", f"{prefix}/bin"]

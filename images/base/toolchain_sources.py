"""What the scripts that install toolchains share: conda-forge, checked downloads, and languages' own installers."""

import asyncio
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import rattler
from rattler.exceptions import SolverError

# The seconds for which an installer may write nothing: before its host has sent much, and afterwards.
FIRST_PATIENCE, LATER_PATIENCE = 15, 180
ANSWERED_BYTES = 100_000


class UnavailableError(Exception):
    """This source cannot give that version. The text says why."""


@dataclass(frozen=True)
class Release:
    """A whole version, and the function that installs it in a folder which does not exist yet."""

    version: str
    install: Callable[[Path], object]


def solve(package: str, version: str, build: str = "") -> list[rattler.RepoDataRecord]:
    """The package comes first, then what it depends on."""
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    channel = rattler.Channel("conda-forge", rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else None)
    wanted = package if version == "latest" else f"{package} {version}.* {build}".strip()
    try:
        records = asyncio.run(rattler.solve([channel], [wanted], virtual_packages=rattler.VirtualPackage.detect()))
    except SolverError:
        raise UnavailableError("conda-forge has no such version") from None
    return sorted(records, key=lambda record: record.name.normalized != package)


def install(records: Sequence[rattler.RepoDataRecord], prefix: Path) -> None:
    asyncio.run(rattler.install(list(records), target_prefix=prefix, show_progress=False))


def mirror_in(*variables: str) -> str:
    """The user's mirror of an installer's host, if any. It is asked for before each use of that installer."""
    for variable in variables:
        if url := os.environ.get(variable):
            if not url.startswith(("http://", "https://", "/tmp/host/")):
                raise UnavailableError(f"{variable} is no HTTP address, and a build cannot read this machine's files")
            return url.rstrip("/")
    if os.environ.get("SEALRUN_INSTALLERS") == "mirrored":
        raise UnavailableError("SEALRUN_INSTALLERS allows its own installer only a mirror")
    return ""


def from_conda(package: str, version: str, build: str = "") -> Release:
    records = solve(package, version, build)
    return Release(str(records[0].version), lambda prefix: install(records, prefix))


def scratch() -> Path:
    """A folder that the build removes, with the host's settings."""
    return Path(tempfile.mkdtemp(dir="/tmp/host"))


def run_installer(command: Sequence[str | Path], folder: Path, **env: str | Path) -> str:
    """Gives its output. It is stopped when `folder` stops growing, since behind a firewall it would wait for long."""
    name, errors, output = Path(command[0]).name, scratch() / "errors", scratch() / "output"
    with errors.open("wb") as stderr, output.open("wb") as stdout:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | env, stdout=stdout, stderr=stderr)
    size, changed = 0, time.monotonic()
    while not _ends_soon(process):
        listed = subprocess.run(["du", "-sb", folder], capture_output=True, check=False).stdout
        if (now := int(listed.split()[0])) != size:
            size, changed = now, time.monotonic()
        elif time.monotonic() - changed > (patience := FIRST_PATIENCE if size < ANSWERED_BYTES else LATER_PATIENCE):
            process.kill()
            raise UnavailableError(f"{name} got no answer for {patience} s")
    said = errors.read_text(errors="replace")
    print(said, end="", flush=True)
    if process.returncode:
        raise UnavailableError(f"{name} failed ({_complaint(said)})")
    return output.read_text().strip()


def _ends_soon(process: subprocess.Popen) -> bool:
    try:
        process.wait(1)
    except subprocess.TimeoutExpired:
        return False
    return True


def _complaint(said: str) -> str:
    lines = [line.strip() for line in said.splitlines() if line.strip()] or ["it gave no reason"]
    first = next((line for line in lines if re.match(r"(?i)error\b", line)), lines[-1])
    causes = [line for line in lines[lines.index(first) :] if re.match(r"(?i)caused by: .|cause: |\d+: ", line)]
    return "; ".join([re.sub(r"(?i)^error: ", "", first)[:300], *(each.partition(": ")[2] for each in causes[-1:])])


def download(url: str, sha256: str | None = None) -> Path:
    file = scratch() / url.rpartition("/")[2]
    run_installer(["curl", "--fail", "--silent", "--show-error", "--location", "-o", file, "--", url], file.parent)
    with file.open("rb") as content:
        if sha256 is not None and hashlib.file_digest(content, "sha256").hexdigest() != sha256:
            raise UnavailableError(f"{file.name} does not match its checksum")
    return file


def record(name: str, version: str) -> None:
    with Path("/opt/sealrun/versions").open("a") as file:
        print(name, version, file=file)
    print(f"installed {name} {version}")


def unavailable(what: str, reasons: Sequence[str]) -> NoReturn:
    """sealrun reads this line from the build's output."""
    print(f"sealrun-unavailable: {what}: {', and '.join(dict.fromkeys(reasons))}")
    leave(4)


def leave(status: int = 0) -> NoReturn:
    sys.stdout.flush()
    os._exit(status)  # rattler's threads can crash an orderly interpreter shutdown

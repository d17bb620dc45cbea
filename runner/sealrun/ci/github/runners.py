"""What the labels of `runs-on` say about the machine."""

import platform
from typing import Any

from sealrun.ci.github.workflow import listed
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling

_SYSTEMS = {
    "Windows": r"windows\w*|win(32|64|\d\d|\d{4})?",
    "macOS": r"macos\w*|mac|osx|darwin|xcode",
    "FreeBSD": r"freebsd\d*",
    "OpenBSD": r"openbsd\d*",
    "NetBSD": r"netbsd\d*",
    "Solaris": r"solaris|illumos",
    "AIX": r"aix",
}
_PROCESSORS = {
    "x64": r"x64|x86|amd64",
    "arm64": r"arm|arm64|aarch64",
    "arm32": r"arm32|armv7l?|armhf",
    "ppc64le": r"ppc64(le)?",
    "s390x": r"s390x",
    "riscv64": r"riscv(64)?",
}


def labels(runs_on: Any) -> list[str]:
    if isinstance(runs_on, dict):
        return [*listed(runs_on.get("labels")), *listed(runs_on.get("group"))]
    return listed(runs_on)


def processor() -> str:
    """The processor of this machine."""
    return _named(_PROCESSORS, [platform.machine()]) or platform.machine()


def elsewhere(names: list[str]) -> Ruling | None:
    """A label that names no system is taken for Linux, and one that names no processor for this machine's."""
    gap = _named(_SYSTEMS, names) or _named(_PROCESSORS, names)
    return Ruling(Disposition.ELSEWHERE, f"it runs on {gap}", gap) if gap and gap != processor() else None


def image_os(names: list[str]) -> str:
    release = re.search(r"ubuntu-(\d\d)\.", " ".join(names).lower())
    return f"ubuntu{release[1] if release else 24}"


def _named(patterns: dict[str, str], names: list[str]) -> str:
    words = re.findall(r"[a-z0-9]+", " ".join(names).lower())
    return next((name for name, pattern in patterns.items() if any(re.fullmatch(pattern, each) for each in words)), "")

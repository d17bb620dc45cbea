"""What the labels of `runs-on` say about the machine."""

from typing import Any

from sealrun.ci.github.workflow import listed
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling
from sealrun.model.processors import for_another

_SYSTEMS = {
    "Windows": r"windows\w*|win(32|64|\d\d|\d{4})?",
    "macOS": r"macos\w*|mac|osx|darwin|xcode",
    "FreeBSD": r"freebsd\d*",
    "OpenBSD": r"openbsd\d*",
    "NetBSD": r"netbsd\d*",
    "Solaris": r"solaris|illumos",
    "AIX": r"aix",
}


def labels(runs_on: Any) -> list[str]:
    if isinstance(runs_on, dict):
        return [*listed(runs_on.get("labels")), *listed(runs_on.get("group"))]
    return listed(runs_on)


def elsewhere(names: list[str], processor: str) -> Ruling | None:
    """A label that names no system is taken for Linux."""
    words = re.findall(r"[a-z0-9]+", " ".join(names).lower())
    for system, pattern in _SYSTEMS.items():
        if any(re.fullmatch(pattern, each) for each in words):
            return Ruling(Disposition.ELSEWHERE, f"it runs on {system}", system)
    return for_another(names, processor)


def image_os(names: list[str]) -> str:
    release = re.search(r"ubuntu-(\d\d)\.", " ".join(names).lower())
    return f"ubuntu{release[1] if release else 24}"

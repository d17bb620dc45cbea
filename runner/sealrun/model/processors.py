"""Processors, by the names that GitHub's runners give them."""

import platform
from collections.abc import Iterable

from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling

# What CI's machines have, unless a job asks for another.
USUAL = "x64"
_NAMES = {
    "x64": r"x64|x86|amd64",
    "arm64": r"arm|arm64|aarch64",
    "arm32": r"arm32|armv7l?|armhf",
    "ppc64le": r"ppc64(le)?",
    "s390x": r"s390x",
    "riscv64": r"riscv(64)?",
}


def named_in(labels: Iterable[str]) -> str:
    """The processor that one of their words names, if any."""
    words = re.findall(r"[a-z0-9]+", " ".join(labels).lower())
    return next((name for name, pattern in _NAMES.items() if any(re.fullmatch(pattern, each) for each in words)), "")


def processor_of(architecture: str) -> str:
    """From the name that a kernel, an engine or an image has for it."""
    return named_in([architecture]) or architecture


def own_processor() -> str:
    return processor_of(platform.machine())


def for_another(labels: Iterable[str], processor: str) -> Ruling | None:
    """A job whose labels name no processor runs on any."""
    wanted = named_in(labels)
    return Ruling(Disposition.ELSEWHERE, f"it runs on {wanted}", wanted) if wanted and wanted != processor else None

"""Resource limits, and sizes and durations as people write them."""

from dataclasses import dataclass

from sealrun.model import regex as re

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# The limits that are neither a size nor a time.
COUNTS = ("processes", "files", "open_files")


@dataclass(frozen=True)
class Limits:
    """Seconds, bytes and counts. All but the snapshot's apply to each step."""

    timeout: int = 1800
    memory: int = 8 * GIB
    processes: int = 4096
    disk: int = 20 * GIB
    log: int = 32 * MIB
    artifact: int = 64 * MIB
    snapshot: int = 4 * GIB
    files: int = 500_000
    # Of each process. GitHub's runner has as many; engines' own defaults range from a thousand to a billion.
    open_files: int = 65_536


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a size; write it as 512m or 4g")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def parse_duration(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*(s|sec|seconds?|m|min|minutes?|h|hours?)?", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a duration; write it as 90, 90s, 10m or 1h")
    return round(float(match[1]) * {"s": 1, "m": 60, "h": 3600}[(match[2] or "s")[0]])


def format_size(size: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size / unit:.1f}".removesuffix(".0") + f" {name}"
    return f"{size} B"

"""Version numbers, and the ranges that manifests allow."""

from collections.abc import Callable
from dataclasses import dataclass

from sealrun.model import regex as re


def numbers(version: str) -> tuple[int, ...]:
    match = re.search(r"\d{1,9}(\.\d{1,9})*", version)
    return tuple(map(int, match[0].split("."))) if match else ()


def series_matches(version: str, series: str) -> bool:
    plain = re.fullmatch(r"v?[\d.]+(\.x)?", version)
    shared = min(len(numbers(version)), len(numbers(series)))
    return (
        bool(plain) and numbers(version)[:shared] == numbers(series)[:shared] and numbers(version) not in ((1,), (3,))
    )


@dataclass(frozen=True)
class Range:
    """The versions that a manifest allows. `go 1.18` is a minimum, so a newer version may be used."""

    text: str
    origin: str
    fits: Callable[[str], bool]


def at_least(version: str, origin: str) -> Range | None:
    return (
        Range(version, origin, lambda series: (*numbers(series), 999) >= numbers(version)) if numbers(version) else None
    )

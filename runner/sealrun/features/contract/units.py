"""Quantities and their units, as prose and code write them."""

import math
from dataclasses import dataclass

from sealrun.model import regex as re

TIME, SIZE, PERCENT = "time", "size", "percent"


@dataclass(frozen=True)
class Unit:
    dimension: str
    # Seconds or bytes. A megabyte is either of two numbers.
    scales: tuple[float, ...]


def _units(dimension: str, table: dict[str, tuple[float, ...]]) -> dict[str, Unit]:
    return {name: Unit(dimension, scales) for listed, scales in table.items() for name in listed.split()}


UNITS = {
    **_units(
        TIME,
        {
            "ns nanos nanosecond nanoseconds": (1e-9,),
            "us µs micros microsecond microseconds": (1e-6,),
            "ms msec millis millisecond milliseconds": (1e-3,),
            "s sec secs second seconds": (1,),
            "m min mins minute minutes": (60,),
            "h hr hrs hour hours": (3600,),
            "d day days": (86400,),
            "week weeks": (604800,),
            "year years": (365 * 86400,),
        },
    ),
    **_units(
        SIZE,
        {
            "byte bytes": (1,),
            "kb kilobyte kilobytes": (1e3, 2**10),
            "mb megabyte megabytes": (1e6, 2**20),
            "gb gigabyte gigabytes": (1e9, 2**30),
            "kib ki": (2**10,),
            "mib mi": (2**20,),
            "gib gi": (2**30,),
        },
    ),
    **_units(PERCENT, {"% percent pct": (1,)}),
}
UNIT = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
# What a bare number in code may stand for.
_IMPLIED = {TIME: (1, 1e-3), SIZE: (1,), PERCENT: (1, 100)}
_COUNTED = "one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: number for number, word in enumerate(_COUNTED.split(), 1)}


@dataclass(frozen=True)
class Quantity:
    number: float
    unit: Unit | None = None

    def comparable(self, other: "Quantity") -> bool:
        return not self.unit or not other.unit or self.unit.dimension == other.unit.dimension

    def amounts(self, like: Unit) -> list[float]:
        """Its possible values in seconds or bytes. A bare number may also be in the unit `like`."""
        scales = self.unit.scales if self.unit else (*_IMPLIED[like.dimension], *like.scales)
        return [self.number * scale for scale in scales]

    def equals(self, other: "Quantity") -> bool:
        unit = self.unit or other.unit
        if unit is None:
            return math.isclose(self.number, other.number)
        return self.comparable(other) and any(
            math.isclose(ours, theirs) for ours in self.amounts(unit) for theirs in other.amounts(unit)
        )

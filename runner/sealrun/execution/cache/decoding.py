"""Reads back the frozen types that sealrun put in its own cache.

Files from elsewhere go through pydantic, which takes longer to import than a cached run takes.
"""

from typing import TypeVar

import msgspec

from sealrun.model.step_id import StepId

T = TypeVar("T")


def decode(kind: type[T], value: object) -> T:
    """From what `asdict` and JSON made of it. Raises `ValueError` for a value of another shape."""
    return msgspec.convert(value, kind, dec_hook=_step_id)


def _step_id(kind: type, value: object) -> StepId:
    if kind is not StepId or not isinstance(value, str):
        raise TypeError(f"expected {kind.__name__}")
    return StepId(value)

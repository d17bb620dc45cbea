"""Rebuilds frozen types from the JSON that this very version wrote. Others' files go through pydantic."""

import types
from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from typing import Any, Union, get_args, get_origin, get_type_hints

_fields = cache(get_type_hints)


def rebuilt(shape: Any, value: Any) -> Any:
    origin, inner = get_origin(shape), get_args(shape)
    if value is None:
        return None
    if origin in (types.UnionType, Union):
        return rebuilt(inner[0], value)
    if origin is tuple:
        shapes = [inner[0]] * len(value) if inner[-1] is ... else inner
        return tuple(rebuilt(*each) for each in zip(shapes, value, strict=True))
    if origin in (Mapping, dict):
        return {key: rebuilt(inner[1], each) for key, each in value.items()}
    if isinstance(shape, type) and is_dataclass(shape):
        return shape(**{name: rebuilt(_fields(shape)[name], each) for name, each in value.items()})
    return shape(value) if isinstance(shape, type) and issubclass(shape, Enum) else value

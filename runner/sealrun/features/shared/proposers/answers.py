"""Asks for JSON of a given shape, and finds it in whatever else was said."""

import json
from collections.abc import Iterator
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from sealrun.features.shared.proposers.protocol import ProposerError, Shape
from sealrun.model import regex as re

_MOST_STARTS = 2000


def asking_for(shape: type[BaseModel]) -> str:
    return f"Answer with one JSON object that fits this JSON Schema:\n{json.dumps(shape.model_json_schema())}"


def read_answer(text: str, shape: type[Shape]) -> Shape:
    """The last object that fits, since a tool may repeat the prompt or think aloud first."""
    for found in reversed(list(_objects(text))):
        # Where every field has a default, any object would fit.
        if found.keys() & shape.model_fields.keys():
            with suppress(ValidationError):
                return shape.model_validate(found)
    raise ProposerError("the answer holds no JSON object of the shape that was asked for", said=text[-300:])


def _objects(text: str) -> Iterator[dict[str, object]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for start in [match.start() for match in re.finditer(r'\{\s*"', text)][-_MOST_STARTS:]:
        if start >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, start)
                yield found

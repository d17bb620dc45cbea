"""Turns a configuration file into a model, or into one line that says what is wrong with it."""

import typing
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError

from sealrun.config.documents import Document, Location, decode, load_yaml
from sealrun.config.folders import FILE_NAMES as FILE_NAMES
from sealrun.config.folders import user_config_file
from sealrun.config.schema import Config, UserConfig, Verify
from sealrun.config.security import AuditorNames
from sealrun.config.values import Section, suggestion
from sealrun.model.errors import UsageError

_SHAPES = {
    "model_type": "keys and values",
    "dict_type": "keys and values",
    "tuple_type": "a list",
    "string_type": "text",
}

S = TypeVar("S", bound=Section)


def parse_config(read: Callable[[str], bytes | None], auditors: AuditorNames) -> tuple[Config, str]:
    """The repository's configuration, and the name of its file ("" if it has none)."""
    found = {name: data for name in FILE_NAMES if (data := read(name)) is not None}
    if not found:
        return defaults(Config), ""
    name = next(iter(found))
    if (twin := name.replace(".yml", ".yaml")) != name and twin in found:
        raise UsageError(f"both {name} and {twin} exist", "Keep one.")
    return _validate(Config, _hoist(_document(name, found[name])), auditors), name


def load_user_config() -> UserConfig:
    file = user_config_file()
    return _validate(UserConfig, _document(str(file), file.read_bytes())) if file.is_file() else defaults(UserConfig)


def defaults(model: type[S]) -> S:
    """The model's defaults, made without building its validators, which takes longer than most plans."""
    sections = {name: each.default_factory for name, each in model.model_fields.items()}
    inner = {
        name: defaults(each) for name, each in sections.items() if isinstance(each, type) and issubclass(each, Section)
    }
    return model.model_construct(None, **inner)


def _document(name: str, data: bytes) -> Document:
    """Refuses no-break spaces. They come with text pasted from the web, and neither YAML nor a shell splits on them."""
    document = load_yaml(name, data)
    for number, line in enumerate(decode(data).split("\n"), 1):
        if "\xa0" in line.partition("#")[0]:
            raise UsageError(f"{name}:{number}: this line has a no-break space", "Type a plain space in its place.")
    return document


def _hoist(document: Document) -> Document:
    """Top-level keys such as `image` are also accepted under `verify`."""
    top = document.value
    if not isinstance(top, dict) or not isinstance(top.get("verify"), dict):
        return document
    for key in [key for key in top["verify"] if key in Config.model_fields.keys() - {"verify", "contract"}]:
        if key in top:
            raise UsageError(f"{document.where(('verify', key))}: `{key}` is given twice", "Keep one.")
        top[key] = top["verify"].pop(key)
        document.lines.update({at[1:]: line for at, line in document.lines.items() if at[:2] == ("verify", key)})
    return document


def _validate(model: type[S], document: Document, auditors: AuditorNames | None = None) -> S:
    try:
        return model.model_validate(document.value, context=auditors)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    location = tuple(part for part in error["loc"] if part != "[key]")
    key = ".".join(part for part in location if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        word = str(location[-1])
        misplaced = model is Config and len(location) == 1 and word.lower() in Verify.model_fields
        remedy = f"Did you mean `verify.{word.lower()}`?" if misplaced else suggestion(word, _keys_at(model, location))
        raise UsageError(f"{document.where(location)}: unknown key `{key}`", remedy)
    problem = f"expected {_SHAPES[error['type']]}" if error["type"] in _SHAPES else error["msg"]
    subject = f"`{key}`: " if key else ""
    raise UsageError(f"{document.where(location)}: {subject}{problem.removeprefix('Value error, ')}")


def _keys_at(model: type[Section], location: Location) -> list[str]:
    parts = iter(location[:-1])
    for part in parts:
        if isinstance(part, int):
            continue
        annotation = model.model_fields[part].annotation
        if _is_mapping(annotation):
            next(parts, None)
        model = next(_sections(annotation))
    return [field.alias or name for name, field in model.model_fields.items()]


def _is_mapping(annotation: Any) -> bool:
    return typing.get_origin(annotation) is dict or any(map(_is_mapping, typing.get_args(annotation)))


def _sections(annotation: Any) -> Iterator[type[Section]]:
    if typing.get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections(argument)

"""The JSON Schema of `.sealrun.yml`, for editors."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from sealrun.config.schema import Config
from sealrun.config.values import Section


def json_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    _describe_keys(schema)
    commands = schema["$defs"]["Commands"]["properties"]
    commands["tests"] = commands["test"]
    _allow_short_forms(schema)
    schema["properties"]["projects"]["type"] += ["array", "string"]
    for name in ("Check", "ServiceSettings", "Request", "SampleRun", "EndToEnd", "Runtime"):
        schema["$defs"][name]["type"] += ["string", *(["boolean"] if name in ("EndToEnd", "Runtime") else [])]
    schema["properties"]["services"]["anyOf"] += [{"type": ["array", "string", "boolean"]}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "sealrun"}


def _describe_keys(schema: dict[str, Any]) -> None:
    """Describes each key with its field's docstring. pydantic's own option would parse the source on every start."""
    nodes = {**schema["$defs"], Config.__name__: schema}
    for section in (each for each in _subclasses(Section) if each.__name__ in nodes):
        for owner in (each for each in reversed(section.__mro__) if issubclass(each, Section)):
            for name, text in _docstrings(owner):
                key = section.model_fields[name].alias or name
                nodes[section.__name__]["properties"][key]["description"] = text


def _subclasses(parent: type[Section]) -> Iterator[type[Section]]:
    for child in parent.__subclasses__():
        yield from (child, *_subclasses(child))


def _docstrings(section: type) -> Iterator[tuple[str, str]]:
    (definition,) = ast.parse(inspect.getsource(section)).body
    assert isinstance(definition, ast.ClassDef)
    for field, below in pairwise(definition.body):
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant):
            yield ast.unparse(field.target), inspect.cleandoc(str(below.value.value))


def _allow_short_forms(node: Any) -> None:
    """Lets the schema accept a single string for a list, and null for a list or a section."""
    if isinstance(node, dict):
        for child in node.values():
            _allow_short_forms(child)
        if node.get("type") in ("array", "object"):
            node["type"] = [node["type"], "null", *(["string"] if node["type"] == "array" else [])]
        if isinstance(node.get("title"), str):
            del node["title"]

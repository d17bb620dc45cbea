"""The languages that sealrun knows. A new one is a folder beside this file, one under `images/`, and a name here."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from sealrun.languages.topics.project import Language

# Where a folder is a project of several, the first names it.
NAMES = ("python", "node", "rust", "go", "ruby")

Record = TypeVar("Record")


def records(topic: str, kind: type[Record]) -> Mapping[str, Record]:
    """What each language knows of a topic, by the language's name.

    For the topic `coverage`, that is the constant `COVERAGE` in `languages/NAME/coverage.py`. A language without
    that module is left out. Modules load on first use, so a run pays only for the topics that it needs.
    """
    found = _load(topic)
    for name, record in found.items():
        if not isinstance(record, kind):
            raise TypeError(f"{topic.upper()} in languages/{name}/{topic}.py must be a {kind.__name__}")
    return found


@cache
def _load(topic: str) -> dict[str, Any]:
    modules = {name: f"{__package__}.{name}.{topic}" for name in NAMES}
    return {name: getattr(import_module(path), topic.upper()) for name, path in modules.items() if find_spec(path)}


@cache
def languages() -> tuple["Language", ...]:
    """How each language's projects are found, installed and checked."""
    from sealrun.languages.topics.project import Language

    return tuple(records("project", Language).values())

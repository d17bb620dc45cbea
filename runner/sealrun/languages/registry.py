"""The languages that sealrun knows. A new one is a folder beside this file, one under `images/`, and a name here."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from sealrun.languages.topics.project import Language
from sealrun.model import regex as re

# Where a folder is a project of several, the first names it.
NAMES = ("python", "node", "rust", "go", "ruby", "java")

Record = TypeVar("Record")


def records(topic: str, kind: type[Record]) -> Mapping[str, Record]:
    """What each language knows of a topic, by the language's name.

    For the topic `coverage`, that is the constant `COVERAGE` in `languages/NAME/coverage.py`. A language without
    that module is left out. Modules load on first use, so a run pays only for the topics that it needs.
    """
    return {name: found for name in NAMES if (found := record(name, topic, kind)) is not None}


def record(language: str | None, topic: str, kind: type[Record]) -> Record | None:
    """What one language knows of a topic, or None. No other language's module is loaded."""
    found = _load(language, topic) if language in NAMES else None
    if found is not None and not isinstance(found, kind):
        raise TypeError(f"{topic.upper()} in languages/{language}/{topic}.py must be a {kind.__name__}")
    return found


@cache
def _load(language: str, topic: str) -> Any:
    path = f"{__package__}.{language}.{topic}"
    return getattr(import_module(path), topic.upper()) if find_spec(path) else None


def any_of(patterns: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """One regular expression from those of several records. An empty one stands for none, and matches nothing."""
    return re.compile("|".join(filter(None, patterns)) or r"[^\s\S]", flags)


@cache
def languages() -> tuple[Language, ...]:
    """How each language's projects are found, installed and checked."""
    return tuple(records("project", Language).values())

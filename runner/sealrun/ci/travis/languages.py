"""A Travis job's `language` and version, as the languages' `travis` records explain them."""

from dataclasses import dataclass
from functools import cache

from sealrun.ci.gitlab.documents import Map
from sealrun.ci.reading import Inputs
from sealrun.languages.registry import records
from sealrun.languages.topics.travis import Defaults, Travis, TravisJob
from sealrun.model import regex as re

# These need nothing but the base image.
_PLAIN = ("generic", "minimal", "shell", "bash", "sh", "c", "cpp")
_TAGS = {"": "latest", "stable": "latest", "1.x": "latest"}


@dataclass(frozen=True)
class JobLanguage:
    # Travis's own name for it.
    name: str
    # None for a language that sealrun does not know, or that needs no toolchain.
    record: Travis | None = None
    version: str = ""

    @property
    def is_supported(self) -> bool:
        return bool(self.record) or self.name in _PLAIN

    @property
    def is_released(self) -> bool:
        record = self.record
        if not record or self.version in _TAGS or self.version in record.tags:
            return True
        prefixes = "|".join(map(re.escape, (*record.prefixes, "v")))
        return bool(re.fullmatch(rf"(?:{prefixes})?[0-9]+(\.[0-9]+)*(\.x)?|{record.named_versions}", self.version))

    @property
    def image(self) -> str:
        if not self.record:
            return ""
        tag = self.version
        for prefix in (*self.record.prefixes, "v"):
            tag = tag.removeprefix(prefix)
        named = {**_TAGS, **self.record.tags}.get(self.version)
        return f"{self.record.image}:{named or tag.removesuffix('.x')}"

    def defaults(self, keys: Map, inputs: Inputs) -> Defaults:
        if self.record:
            return self.record.defaults(TravisJob(inputs.tree, inputs.event.repository, lambda key: first(keys, key)))
        return Defaults(script=["./configure && make && make test"] if self.name in ("c", "cpp") else [])


@cache
def known_languages() -> tuple[Travis, ...]:
    return tuple(records("travis", Travis).values())


def file_axes() -> dict[str, str]:
    """Travis takes each of them in a job of any language."""
    return {key: variable for each in known_languages() for key, variable in each.file_axes.items()}


def record_for(keys: Map) -> Travis | None:
    name = first(keys, "language").lower()
    named = bool(keys.texts("language"))
    return next((each for each in known_languages() if (name in each.names if named else each.is_default)), None)


def language_of(keys: Map) -> JobLanguage:
    if record := record_for(keys):
        return JobLanguage(record.names[0], record, first(keys, record.version_keys[0]))
    return JobLanguage(first(keys, "language").lower())


def first(keys: Map, key: str) -> str:
    return next(iter(keys.texts(key)), "")

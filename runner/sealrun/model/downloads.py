"""The record of what steps downloaded. The gate imports this, so it needs only the standard library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

RECORD_VERSION = 1
PACKAGE, PAGE = "package", "page"
FETCHED, INHERITED, IMAGE = "fetched", "inherited", "image"
# A client tries again after these, or tries with a token.
_RETRIED = (401, 403, 408, 429, *range(500, 600))

Key = tuple[str, str, str]


@dataclass(frozen=True, slots=True)
class Download:
    """One whole response. `sha256` and `bytes` are of its body as it was sent, and so before any unpacking."""

    url: str
    sha256: str
    bytes: int
    # A `package` should never change, and so can be fetched again. Any other response is a `page`.
    kind: str = PAGE
    # `fetched` by this step, `inherited` with a cache that an earlier run filled, or built into the step's `image`.
    source: str = FETCHED
    status: int = 200
    method: str = "GET"
    # A hash of what else in the request chose the response, such as its `Accept` header or its body.
    variant: str = ""
    # The response's headers that a replay gives again.
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def key(self) -> Key:
        return self.method, self.url, self.variant

    @property
    def is_content(self) -> bool:
        return self.status == 200 and self.method != "HEAD"


@dataclass(frozen=True)
class DownloadRecord:
    """What a replay needs beside each check's `downloads`."""

    version: int = RECORD_VERSION
    # The hosts whose traffic the gate could not read. With any, the record is partial.
    unrecorded: tuple[str, ...] = ()
    # Releases after this moment were hidden.
    as_of: str | None = None
    offline: bool = False
    # The mirror variables that steps got, and the default registries' hosts. They decide which addresses are asked for.
    mirrors: Mapping[str, str] = field(default_factory=dict)
    registries: tuple[str, ...] = ()


@dataclass(frozen=True)
class MovedDependency:
    """A dependency that the commit does not pin, and that has another version than when the check last passed."""

    name: str
    before: str
    after: str
    # The run in which it last passed.
    since: str


def settled(downloads: Iterable[Download]) -> tuple[Download, ...]:
    """Without repeats, and without the refusals that a later try of the same request overcame."""
    by_key: dict[Key, list[Download]] = {}
    for each in downloads:
        answers = by_key.setdefault(each.key, [])
        while answers and answers[-1].status in _RETRIED and each.status not in _RETRIED:
            answers.pop()
        if not answers or (answers[-1].sha256, answers[-1].status) != (each.sha256, each.status):
            answers.append(each)
    return tuple(each for answers in by_key.values() for each in answers)


def updated(earlier: Iterable[Download], later: Iterable[Download]) -> tuple[Download, ...]:
    """A later answer to a request replaces the earlier ones."""
    newer = tuple(later)
    asked = {each.key for each in newer}
    return (*(each for each in earlier if each.key not in asked), *newer)

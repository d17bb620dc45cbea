"""An index page of a registry, as the readers of release dates get it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple


class UndatedError(Exception):
    """The page lists releases, and nothing says when they came out."""


class Fetched(NamedTuple):
    body: bytes
    headers: Mapping[str, str]


@dataclass(frozen=True)
class IndexPage:
    url: str
    body: bytes
    moment: datetime
    # Given a method and an address, it gives that file of the registry, or None if there is none.
    get: Callable[[str, str], Fetched | None]

    @property
    def path(self) -> str:
        return self.url.partition("?")[0]

    def is_later(self, date: object) -> bool:
        """For an ISO date. One that is missing or unreadable is not later."""
        try:
            found = datetime.fromisoformat(str(date))
        except ValueError:
            return False
        return found.replace(tzinfo=found.tzinfo or UTC) > self.moment

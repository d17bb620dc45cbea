"""The errors that stop the reading of a pipeline, and the limits on its work."""

from typing import NamedTuple

# Each is above GitLab's own limit, which the comment beside it gives.
MAX_FILE_BYTES = 8 << 20  # 2 MiB
MAX_INCLUDES = 1000  # 150
MAX_DEPTH = 110  # 100 in YAML, 11 for `extends`, 10 for `!reference`
MAX_JOBS = 5000  # 2,000 on gitlab.com
MAX_CHILD_DEPTH = 4  # 2
MAX_WORK = 3_000_000


class Place(NamedTuple):
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class ReadError(Exception):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(f"{place}: {message}")
        self.place = place
        self.message = message


class RejectedError(ReadError):
    """The service itself would refuse the file."""


class UndefinedError(RejectedError):
    """A name that no file defines, though an include that could not be read might."""

    def __init__(self, place: Place, message: str, *names: str) -> None:
        super().__init__(place, message)
        self.names = names


class UnsupportedError(ReadError):
    """The service may accept the file, but sealrun cannot follow it."""


class LimitError(UnsupportedError):
    """Nothing more is read after this."""


class Budget:
    """Counts values as they are visited, since a small file can unfold into billions of them."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._left = MAX_WORK

    def spend(self, values: int = 1, characters: int = 0) -> None:
        self._left -= values + characters // 32
        if self._left < 0:
            raise LimitError(self._place, f"it expands to more than {MAX_WORK:,} values, which is sealrun's limit")


def check_depth(depth: int, place: Place, what: str) -> None:
    if depth > MAX_DEPTH:
        raise LimitError(place, f"{what} is nested more than {MAX_DEPTH} deep, which is sealrun's limit")

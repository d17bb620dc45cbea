"""A small client for a forge's REST API."""

import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError, URLError

import msgspec

from sealrun.model.errors import SealrunError

T = TypeVar("T")
_SECONDS = 30
_MOST_BYTES = 32 * 1024 * 1024
_ATTEMPTS = 3


class ApiError(SealrunError):
    """The forge gave no usable answer. The message never holds a header or the answer's text."""

    def __init__(self, cause: str, status: int = 0) -> None:
        super().__init__(cause)
        self.status = status


@dataclass(frozen=True)
class Client:
    """Calls the API at one address."""

    address: str
    credentials: Mapping[str, str] = field(repr=False)

    def get(self, path: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self.read(path), type=shape)
        except msgspec.DecodeError:
            raise ApiError(f"the answer to GET {path} is not what the API documents") from None

    def read(self, path: str) -> bytes:
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._send("GET", path)
            except ApiError as error:
                if error.status < 500:
                    raise
        return self._send("GET", path)

    def post(self, path: str) -> None:
        self._send("POST", path)

    def _send(self, method: str, path: str) -> bytes:
        try:
            request = urllib.request.Request(self.address + path, method=method, headers={"User-Agent": "sealrun"})
            for name, value in self.credentials.items():
                # A redirect may lead to a storage host, which must not see the token.
                request.add_unredirected_header(name, value)
            with urllib.request.urlopen(request, timeout=_SECONDS) as answer:
                return bytes(answer.read(_MOST_BYTES))
        except HTTPError as error:
            error.close()
            raise ApiError(f"{method} {path} was answered with HTTP {error.code}", error.code) from None
        except (OSError, HTTPException, ValueError) as error:
            # Other messages can quote a header.
            cause = error.reason if isinstance(error, URLError) else type(error).__name__
            raise ApiError(f"{method} {path} failed: {cause}") from None

"""HTTP requests and responses, and the connections that carry them. h11 does the parsing."""

import re
import socket
import ssl
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import h11

# By lower-case name. The values of a repeated header are joined by line ends.
Headers = Mapping[str, str]

CHUNK = 1 << 18
_TLS_RECORD = 1 << 14
_MOST_HEAD = 1 << 17
_HOST = re.compile(r"[a-z0-9_.-]{1,253}|[0-9a-f:.]{2,45}")
_PORTS = {"http": 80, "https": 443}
# These describe one connection, and are not passed on.
_HOP_BY_HOP = re.compile(r"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host|alt-svc")


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def parse(cls, url: str) -> tuple["Origin", str]:
        """Also gives the path with its query. Raises `ValueError` for what is no HTTP address."""
        parts = urlsplit(url)
        host = (parts.hostname or "").rstrip(".")
        if parts.scheme not in _PORTS or not _HOST.fullmatch(host):
            raise ValueError("that is not an HTTP address")
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        return cls(parts.scheme, host, parts.port or _PORTS[parts.scheme]), target

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def name(self) -> str:
        return self.authority.removesuffix(f":{_PORTS[self.scheme]}")


@dataclass(frozen=True)
class Request:
    method: str
    origin: Origin
    target: str
    headers: Headers = field(default_factory=dict)
    # A stream if it is too large to hold.
    body: bytes | Iterator[bytes] = b""
    # The protocol that the client wants to switch to, such as `websocket`.
    upgrade: str = ""
    # It is for a tool that sealrun chose, from which `--as-of` hides nothing.
    for_today: bool = False

    @property
    def url(self) -> str:
        return f"{self.origin.scheme}://{self.origin.name}{self.target}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]


@dataclass(frozen=True)
class Response:
    status: int
    headers: Headers = field(default_factory=dict)
    # It raises `RefusedError` if it cannot be had whole.
    body: Iterable[bytes] = ()
    reason: str = ""
    # Frees the connection that it came on.
    close: Callable[[], None] = lambda: None
    # After a change of protocol: the server's connection.
    switched: "Peer | None" = None
    # The address that gave it, after any redirects that the gate followed.
    url: str = ""


class RefusedError(Exception):
    """The gate has no whole, good response to give. `outcome` is that of a `Contact`."""

    def __init__(self, origin: Origin, outcome: str) -> None:
        super().__init__(f"{origin.host}: {outcome.replace('_', ' ')}")
        self.origin, self.outcome = origin, outcome


class Peer:
    """One connection, on which the gate is the client or the server."""

    def __init__(self, connection: socket.socket, *, as_server: bool) -> None:
        self.socket = connection
        self.state = h11.Connection(h11.SERVER if as_server else h11.CLIENT, _MOST_HEAD)

    def receive(self, read: Callable[[], bytes] | None = None) -> Any:
        while (event := self.state.next_event()) is h11.NEED_DATA:
            with _errors_kept_apart():
                self.state.receive_data((read or self._read)())
        return event

    def body(self) -> Iterator[bytes]:
        while isinstance(event := self.receive(), h11.Data):
            yield bytes(event.data)

    def send(self, *events: h11.Event) -> None:
        if data := b"".join(self.state.send(each) or b"" for each in events):
            with _errors_kept_apart():
                self.socket.sendall(data)

    def next_cycle(self) -> bool:
        """Whether the connection can carry another request."""
        if is_done := self.state.our_state is self.state.their_state is h11.DONE:
            self.state.start_next_cycle()
        return is_done

    def _read(self) -> bytes:
        connection = self.socket
        if not isinstance(connection, ssl.SSLSocket):
            return connection.recv(CHUNK)
        # TLS gives one record at a time. Taking all that have arrived spreads the cost of handling a chunk.
        records, timeout = [connection.recv(_TLS_RECORD)], connection.gettimeout()
        if len(records[0]) > 1000:
            connection.setblocking(False)
            with suppress(ssl.SSLWantReadError):
                while len(records) < CHUNK // _TLS_RECORD and (record := connection.recv(_TLS_RECORD)):
                    records.append(record)
            connection.settimeout(timeout)
        return b"".join(records)


@contextmanager
def _errors_kept_apart() -> Iterator[None]:
    """Python 3.13 leaves a socket's error in OpenSSL's queue, and raises it again on the thread's other connections."""
    try:
        yield
    except OSError:
        # A new TLS object empties that queue.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_side=True)
        raise


def read_headers(message: h11.Request | h11.Response | h11.InformationalResponse) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    for name, value in message.headers:
        found.setdefault(name.decode(), []).append(value.decode("latin-1"))
    if "transfer-encoding" in found:  # it overrules a length, which could then hide a second message
        found.pop("content-length", None)
    return {name: "\n".join(values) for name, values in found.items()}


def end_to_end(headers: Headers) -> dict[str, str]:
    return {name: value for name, value in headers.items() if not _HOP_BY_HOP.fullmatch(name)}


def without(headers: Headers, *names: str) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in names}


def header_list(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [
        (name.title().encode(), each.encode("latin-1")) for name, value in headers.items() for each in value.split("\n")
    ]


def held(body: Iterable[bytes], most: int) -> bytes | Iterator[bytes]:
    """The whole of it, or a stream if it has more than `most` bytes."""
    start, rest = bytearray(), iter(body)
    for chunk in rest:
        start += chunk
        if len(start) > most:
            return (each for part in ([bytes(start)], rest) for each in part)
    return bytes(start)


def whole(status: int, headers: Headers, body: bytes, reason: str = "") -> Response:
    return Response(status, {**headers, "content-length": str(len(body))}, (body,), reason)

"""HTTP requests to the project's server, and what is wrong with an answer."""

from __future__ import annotations

import gzip
import http.client
import io
import json
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urljoin, urlsplit

from .record import excerpt

_MOST_BYTES = 8 << 20
_MOST_REDIRECTS = 10


@dataclass(frozen=True)
class Reply:
    status: int | None
    # The body; or with no status, what went wrong.
    text: str
    seconds: float = 0.0
    location: str = ""
    cookies: str = ""
    speaks_http: bool = True


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    patience: float
    # What it is asked for as, if not by the usual name of its address.
    name: str = ""

    @property
    def url(self) -> str:
        return f"http://{self.name or ('localhost' if self.host in ('127.0.0.1', '::1') else self.host)}:{self.port}"

    def ask(
        self,
        path: str,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        send: str | None = None,
        *,
        follow: bool = True,
    ) -> Reply:
        """A redirect is followed only as long as it stays on this server."""
        started = time.monotonic()
        for _ in range(_MOST_REDIRECTS):
            reply = self._exchange(path, method, headers or {}, send)
            target = urlsplit(urljoin(self.url + path, reply.location))
            is_own = target.scheme == "http" and target.netloc in (self.url[7:], f"127.0.0.1:{self.port}")
            if not (follow and reply.location and is_own and reply.status in (301, 302, 303, 307, 308)):
                break
            path = (target.path or "/") + (f"?{target.query}" if target.query else "")
            method, send = (method, send) if reply.status in (307, 308) else ("GET", None)
            headers = {**(headers or {}), **({"cookie": reply.cookies} if reply.cookies else {})}
        else:
            reply = Reply(None, "it redirects too many times")
        return replace(reply, seconds=time.monotonic() - started)

    def _exchange(self, path: str, method: str, headers: Mapping[str, str], send: str | None) -> Reply:
        usual = {"host": self.url[7:], "accept": "*/*", "user-agent": "sealrun"}
        if send is not None:
            usual["content-type"] = "application/json" if send.lstrip()[:1] in ("{", "[") else "text/plain"
        sent = {name.title(): value for name, value in (*usual.items(), *headers.items())}
        try:
            with closing(http.client.HTTPConnection(self.host, self.port, timeout=self.patience)) as connection:
                connection.request(method, path.partition("#")[0], send.encode() if send else None, sent)
                response = connection.getresponse()
                cookies = "; ".join(each.partition(";")[0] for each in response.headers.get_all("set-cookie") or ())
                return Reply(
                    response.status, self._body(response), 0, response.getheader("location", ""), cookies=cookies
                )
        except socket.timeout:  # noqa: UP041 (not yet TimeoutError in Python 3.9)
            return Reply(None, f"no answer in {self.patience:.0f} s")
        except (OSError, ValueError, EOFError, http.client.HTTPException) as error:
            foreign = type(error) in (http.client.BadStatusLine, http.client.UnknownProtocol)
            return Reply(None, excerpt(f"{type(error).__name__}: {error}"), speaks_http=not foreign)

    def _body(self, response: http.client.HTTPResponse) -> str:
        """A stream that never ends is read for a while."""
        data, deadline = b"", time.monotonic() + self.patience
        endless = "event-stream" in response.getheader("content-type", "")
        while len(data) < _MOST_BYTES and time.monotonic() < deadline and not (endless and data):
            if not (chunk := response.read1(1 << 16)):
                if response.length:
                    raise http.client.IncompleteRead(data, response.length)
                break
            data += chunk
        if response.getheader("content-encoding") == "gzip" and data:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_BYTES)
        with suppress(LookupError):
            return data.decode(response.headers.get_content_charset() or "utf-8", "replace")
        return data.decode(errors="replace")


def faults(reply: Reply, wanted: Mapping[str, Any]) -> Iterator[str]:
    if reply.status is None:
        yield reply.text
    elif reply.status not in wanted["status"] if wanted["status"] else reply.status >= 400:
        expected = " or ".join(map(str, wanted["status"]))
        yield f"the status is {reply.status}" + (f", not {expected}" if expected else "")
    else:
        yield from (f"the body lacks {json.dumps(text)}" for text in wanted["contains"] if text not in reply.text)
        if wanted["json"] is not None:
            try:
                yield from differences(json.loads(wanted["json"]), json.loads(reply.text), "$")
            except (ValueError, RecursionError):
                yield "the body is not JSON"


def differences(wanted: Any, found: Any, at: str) -> Iterator[str]:
    """An object may have further keys. A list must have just as many items."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key, item in wanted.items():
            yield from differences(item, found[key], f"{at}.{key}") if key in found else [f"{at}.{key} is missing"]
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for index, item in enumerate(wanted):
            yield from differences(item, found[index], f"{at}[{index}]")
    elif wanted != found or isinstance(wanted, bool) != isinstance(found, bool):
        yield f"{at} is {excerpt(json.dumps(found), 80)}, not {excerpt(json.dumps(wanted), 80)}"

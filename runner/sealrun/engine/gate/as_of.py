"""Hides the releases after a moment, by taking them out of the registries' index pages.

`tools/ecosystems/formats/release_dates.py` knows the formats of the pages.
"""

import datetime
import gzip
import io
import threading
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from sealrun.engine.gate.journal import Journal
from sealrun.engine.gate.messages import Origin, RefusedError, Request, Response, held, whole, without
from sealrun.tools.ecosystems.formats.index_page import Fetched, IndexPage, UndatedError
from sealrun.tools.ecosystems.formats.release_dates import accepting_dates, without_later_releases

_LARGEST_SENT, _LARGEST_PAGE = 64 << 20, 128 << 20
# These describe the page as the server has it, and would let a client take that for the page that it got.
_VALIDATORS = ("if-none-match", "if-modified-since", "if-range", "range")
# A parsed page takes many times its size in memory.
_PARSING = threading.BoundedSemaphore(2)

Fetch = Callable[..., Response]


def as_of(moment: str, request: Request, fetch: Fetch, journal: Journal) -> Response:
    headers = without(request.headers, *_VALIDATORS)
    headers |= {"accept": accepting_dates(headers["accept"])} if "accept" in headers else {}
    response = fetch(replace(request, headers=headers))
    if response.status != 200 or "event-stream" in response.headers.get("content-type", ""):
        return response
    try:
        body = held(response.body, _LARGEST_SENT)
    except RefusedError:
        response.close()
        raise
    if not isinstance(body, bytes):
        return replace(response, body=body)
    response.close()
    since, get = datetime.datetime.fromisoformat(moment), partial(_get, request, fetch)
    try:
        with _PARSING:
            page = IndexPage(request.url, _unpacked(body, response), since, get)
            shown = without_later_releases(page)
    except UndatedError:
        journal.contact(request.origin, "undated")
        return whole(200, response.headers, body)
    if shown is None:
        return whole(404, {}, b"not found: it was released later\n")
    if shown is page.body:
        return whole(200, response.headers, body)
    kind = {name: value for name, value in response.headers.items() if name in ("content-type", "cache-control")}
    return whole(200, kind, shown)


def _unpacked(body: bytes, response: Response) -> bytes:
    if "gzip" not in response.headers.get("content-encoding", ""):
        return body
    with suppress(OSError, EOFError, zlib.error), gzip.open(io.BytesIO(body)) as file:
        if len(page := file.read(_LARGEST_PAGE + 1)) <= _LARGEST_PAGE:
            return page
    raise UndatedError


def _get(asked: Request, fetch: Fetch, method: str, address: str) -> Fetched | None:
    """Another file of the same registry, with the client's own credentials."""
    headers = {name: value for name, value in asked.headers.items() if name in ("authorization", "user-agent")}
    origin, target = Origin.parse(address)
    with closing(
        fetch(Request(method, origin, target, headers if origin == asked.origin else {}), follows=True)
    ) as found:
        body = held(found.body, _LARGEST_SENT)
        if found.status >= 500 or found.status == 429:  # a missing date would show a release that should be hidden
            raise RefusedError(origin, "unreachable")
        return Fetched(body, found.headers) if found.status == 200 and isinstance(body, bytes) else None

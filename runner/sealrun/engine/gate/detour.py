"""Answers for a default package registry that cannot be reached, and sends its clients on to the user's mirror.

Lock files hold the default registry's addresses, and uv, Poetry and Yarn 1 go to those whatever mirror is set.

A request keeps its path, unless its registry has a translator: a module in `tools/ecosystems/formats/` with
`answer(mirror, path, accepted, get)`. That gives an address to go to, a JSON page of its `CONTENT_TYPE`, or None for
what the mirror lacks. `get(address)` gives the last address and the text of one of the mirror's pages.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from importlib import import_module

from sealrun.engine.gate.messages import Origin, RefusedError, Request, Response, held, whole
from sealrun.engine.gate.policy import Policy

FORMATS = "sealrun.tools.ecosystems.formats"
_LARGEST_PAGE = 64 << 20
_LACKING = (403, 404, 410)
_NOT_CACHED = {"cache-control": "no-store"}

Fetch = Callable[[Request], Response]


class _LackingError(Exception):
    """The mirror answered, and does not have it."""


def route_for(policy: Policy, origin: Origin) -> Mapping[str, str] | None:
    return next((each for each in policy.detours if Origin("https", each["host"], 443) == origin), None)


def answer(route: Mapping[str, str], request: Request, fetch: Fetch) -> Response:
    """It is a 404 for what the mirror lacks."""
    mirror, accepted = route["mirror"].rstrip("/"), request.headers.get("accept", "")
    try:
        if not route["translator"]:
            return _relayed(mirror + request.target, request, fetch)
        translator = import_module(f"{FORMATS}.{route['translator']}")
        found = translator.answer(mirror, request.path, accepted, partial(_page, fetch=fetch))
    except _LackingError:
        found = None
    if found is None:
        return whole(404, {}, b"", "Not Found in the mirror")
    if isinstance(found, str):
        return _redirect(found)
    return whole(200, {"content-type": translator.CONTENT_TYPE, **_NOT_CACHED}, json.dumps(found).encode())


def _redirect(address: str) -> Response:
    return whole(307, {"location": address, **_NOT_CACHED}, b"")


def _relayed(address: str, request: Request, fetch: Fetch) -> Response:
    """Behind a proxy, some clients cannot follow a redirect from HTTPS to HTTP, so the gate fetches that itself."""
    if address.startswith("http:") and request.method in ("GET", "HEAD"):
        response = fetch(
            Request(request.method, *Origin.parse(address), {"accept": request.headers.get("accept", "*/*")})
        )
        if response.status == 200:
            return response
        response.close()
        if response.status in _LACKING:
            raise _LackingError
    # The mirror may want a token that only the client has.
    return _redirect(address)


def _page(address: str, fetch: Fetch) -> tuple[str, str]:
    request = Request("GET", *Origin.parse(address), {"accept": "text/html"})
    with closing(fetch(request)) as response:
        if response.status in _LACKING:
            raise _LackingError
        if response.status != 200 or not isinstance(body := held(response.body, _LARGEST_PAGE), bytes):
            raise RefusedError(request.origin, "unreachable")
    return response.url or address, body.decode(errors="replace")

"""How a request and its response are written in the record."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sealrun.engine.gate.messages import Request, Response
from sealrun.engine.gate.uploads import decoded_body
from sealrun.model.downloads import PACKAGE, PAGE, Download, Key
from sealrun.tools.ecosystems.formats.package_files import is_archive

_SECRET_PARAMETER = re.compile(r"(?i)sig|token|secret|passw|credential|jwt|hmac|auth|key|policy|^(?:pass|pwd|code)$")
# In a recorded redirect, this stands for the signed query.
_SIGNED = "sealrun-signed="
_REPLAYED_HEADERS = (
    *("accept-ranges", "content-disposition", "content-encoding", "content-range", "content-type"),
    *("link", "location", "www-authenticate"),
)
_LONGEST_HEADER = 4096
_LARGE = 1 << 20


def public(url: str) -> tuple[str, str]:
    """Without its credentials and its signed query. The second value is a short hash of such a query."""
    parts = urlsplit(url)
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="")
    if not any(_SECRET_PARAMETER.search(name) for name, _ in parse_qsl(parts.query, keep_blank_values=True)):
        return bare.geturl(), ""
    mark = parts.query.removeprefix(_SIGNED) if parts.query.startswith(_SIGNED) else _hash(parts.query)[:8]
    return bare._replace(query="").geturl(), mark


def normalised(request: Request) -> Request:
    """An archive is asked for as it is, so that its hash is the file's. Of the encodings, the gate reads only gzip."""
    takes_gzip = "gzip" in request.headers.get("accept-encoding", "") and not is_archive(request.path)
    return replace(request, headers={**request.headers, "accept-encoding": "gzip" if takes_gzip else "identity"})


def key_of(request: Request) -> Key:
    url, signature = public(request.url)
    names = ("range",) if is_archive(request.path) else ("range", "accept", "accept-encoding", "git-protocol")
    parts = [*(request.headers.get(name, "") for name in names), signature, _body_hash(request), request.for_today]
    return request.method, url, _hash(json.dumps(parts))[:12] if any(parts) else ""


def entry_for(request: Request, response: Response, sha256: str, size: int) -> Download:
    method, url, variant = key_of(request)
    names = (*_REPLAYED_HEADERS, *(["content-length"] if method == "HEAD" else []))
    headers = {name: response.headers[name][:_LONGEST_HEADER] for name in names if name in response.headers}
    if "location" in headers:
        location, signature = public(headers["location"])
        headers["location"] = f"{location}?{_SIGNED}{signature}" if signature else location
    is_file = is_archive(request.path) or (size > _LARGE and "octet-stream" in headers.get("content-type", ""))
    # A signed address expires, so what it gave cannot be fetched again.
    lasts = is_file and (method, response.status) == ("GET", 200) and not public(request.url)[1]
    kind = PACKAGE if lasts else PAGE
    return Download(url, sha256, size, kind, status=response.status, method=method, variant=variant, headers=headers)


def _body_hash(request: Request) -> str:
    if (body := decoded_body(request)) is None:
        return "unread"
    # A client may list the same things in any order.
    with suppress(ValueError, RecursionError):
        return _hash(_in_order(json.loads(body)))
    return (body and hashlib.sha256(body).hexdigest()) or ""


def _in_order(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(sorted(f"{json.dumps(name)}:{_in_order(each)}" for name, each in value.items())) + "}"
    return "[" + ",".join(sorted(map(_in_order, value))) + "]" if isinstance(value, list) else json.dumps(value)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()

"""Tells a request that only downloads from one that could upload."""

import re
import zlib
from dataclasses import replace

from sealrun.engine.gate.messages import Request

MOST_BODY = 8 << 20
_LONGEST_TARGET, _LONGEST_HEADER = 4096, 2048
_GIT_SERVICE = "git-upload-pack"
# Any other header could carry data out, or turn the request into an upload, as `X-HTTP-Method-Override` does.
_KEPT = re.compile(
    r"accept|accept-encoding|authorization|cache-control|content-encoding|content-type|git-protocol"
    r"|if-modified-since|if-none-match|if-range|range|user-agent"
)
# What git says while it fetches: ids of objects, names of refs, and the features that it has.
_GIT_LINE = re.compile(
    rb"(?:(?:want|have|shallow) [0-9a-f]{40,64}(?: [\w=/.:+() -]{0,400})?"
    rb"|(?:ref-prefix|want-ref|deepen|deepen-since|deepen-not|filter|packfile-uris) [!-~]{1,255}"
    rb"|command=(?:ls-refs|fetch|bundle-uri|object-info)|(?:agent|object-format|session-id)=[ -~]{1,100}"
    rb"|[a-z-]{1,30})\n?"
)


def is_download(request: Request) -> bool:
    if request.upgrade or len(request.target) > _LONGEST_TARGET or "service=git-receive-pack" in request.target:
        return False
    if request.method in ("GET", "HEAD"):
        return request.body == b""
    return request.method == "POST" and request.path.endswith(f"/{_GIT_SERVICE}") and _is_a_git_fetch(request)


def is_for_git(request: Request) -> bool:
    return request.target.endswith(_GIT_SERVICE)


def with_plain_headers(request: Request) -> Request:
    kept = {name: value[:_LONGEST_HEADER] for name, value in request.headers.items() if _KEPT.fullmatch(name)}
    return replace(request, headers=kept)


def decoded_body(request: Request) -> bytes | None:
    """None if it is too large, or cannot be unpacked."""
    if not isinstance(request.body, bytes):
        return None
    if "gzip" not in request.headers.get("content-encoding", ""):
        return request.body
    try:
        unpacker = zlib.decompressobj(wbits=31)
        body = unpacker.decompress(request.body, MOST_BODY)
    except zlib.error:
        return None
    return body if unpacker.eof and not unpacker.unused_data else None


def _is_a_git_fetch(request: Request) -> bool:
    body, start = decoded_body(request), 0
    if body is None or request.headers.get("content-type") != f"application/x-{_GIT_SERVICE}-request":
        return False
    while start < len(body):
        # Each packet starts with its length. One below 4 is a separator.
        if not re.fullmatch(rb"[0-9a-f]{4}", body[start : start + 4]):
            return False
        end = start + max(4, int(body[start : start + 4], 16))
        if end > len(body) or (end > start + 4 and not _GIT_LINE.fullmatch(body, start + 4, end)):
            return False
        start = end
    return True

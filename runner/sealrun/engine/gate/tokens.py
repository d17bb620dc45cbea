"""Adds the user's token to a download from its host, and keeps it from coming back in the response."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from urllib.parse import unquote

from sealrun.engine.gate.messages import Origin, RefusedError, Request, Response, without
from sealrun.engine.gate.policy import Policy
from sealrun.engine.gate.uploads import is_download, is_for_git, with_plain_headers

# GitHub asks for this name beside a token, and the other code hosts take any.
_GIT_USER = "x-access-token"


def token_for(policy: Policy, request: Request) -> str | None:
    """That of the longest address that covers the request."""
    covering = [each for each in policy.tokens if _covers(each["address"], request)]
    return max(covering, key=lambda each: len(each["address"]))["value"] if covering and is_download(request) else None


def _covers(address: str, request: Request) -> bool:
    origin, prefix = Origin.parse(address)
    if origin != request.origin or (prefix := prefix.rstrip("/")) == "":
        return origin == request.origin
    path = unquote(unquote(request.path))
    # The server would resolve these, and could end up outside the prefix.
    if re.search(r"/\.\.|\\", path):
        return False
    return f"{path}/".startswith((f"{unquote(prefix)}/", f"{unquote(prefix)}.git/"))


def with_token(request: Request, token: str) -> Request:
    """It asks for the whole body, uncompressed, so that `guarded` can search it."""
    headers = without(with_plain_headers(request).headers, "authorization", "range", "if-range")
    return replace(request, headers=headers | {"accept-encoding": "identity"} | _header(token, request))


def _header(token: str, request: Request) -> dict[str, str]:
    if named := re.fullmatch(r"([\w-]+): (.+)", token):
        return {named[1].lower(): named[2]}
    if " " in token:  # it starts with its scheme
        return {"authorization": token}
    if ":" in token or is_for_git(request):
        pair = token if ":" in token else f"{_GIT_USER}:{token}"
        return {"authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    return {"authorization": f"Bearer {token}"}


def guarded(response: Response, request: Request, token: str) -> Response:
    """`request` is the one that carried the token."""
    (sent,) = _header(token, request).values()
    forms = {re.split(r"[: ]", each)[-1] for each in (token, sent)}
    secrets = [each for each in forms if len(each) >= 6]
    # A session's cookie is as good as the token. With no `accept-ranges`, clients do not ask for a part.
    headers = without(response.headers, "set-cookie", "accept-ranges")
    if _shows(without(headers, "location"), secrets) or any(each in response.reason for each in secrets):
        response.close()
        raise RefusedError(request.origin, "echoed")
    return replace(response, headers=headers, body=_searched(response.body, secrets, request.origin))


def shows_a_token(policy: Policy, headers: Mapping[str, str]) -> bool:
    return _shows(headers, [re.split(r"[: ]", each["value"])[-1] or each["value"] for each in policy.tokens])


def _shows(headers: Mapping[str, str], secrets: list[str]) -> bool:
    return any(each in value or each in unquote(value) for value in headers.values() for each in secrets)


def _searched(body: Iterable[bytes], secrets: list[str], origin: Origin) -> Iterator[bytes]:
    """It holds back what may be the start of a secret."""
    longest, tail = max(map(len, secrets), default=1), b""
    for chunk in body:
        data = tail + chunk
        if any(each.encode() in data for each in secrets):
            raise RefusedError(origin, "echoed")
        tail = data[-longest:]
        yield data[:-longest]
    yield tail

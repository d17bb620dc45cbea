"""Gets a response from the network, under a policy: with tokens, by way of a mirror, and past redirects."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urljoin

from sealrun.engine.gate import detour
from sealrun.engine.gate.journal import Journal
from sealrun.engine.gate.messages import Origin, RefusedError, Request, Response, held, whole, without
from sealrun.engine.gate.policy import Policy, matches
from sealrun.engine.gate.tokens import guarded, shows_a_token, token_for, with_token
from sealrun.engine.gate.uploads import is_download, with_plain_headers
from sealrun.engine.gate.upstream import Upstream
from sealrun.tools.ecosystems.formats.package_files import is_archive

_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_UNAUTHORIZED = 401
_SHORT = 1 << 16


class Fetcher:
    def __init__(self, upstream: Upstream, journal: Journal) -> None:
        self.upstream = upstream
        self._journal = journal
        # The default registries that could not be reached, and for which a mirror answers.
        self._detoured: set[Origin] = set()

    def admit(self, policy: Policy, origin: Origin) -> None:
        """Raises if a tunnel to it would lead nowhere."""
        try:
            if origin in self._detoured:
                self.upstream.addresses(policy, origin)
            else:
                self.upstream.try_reaching(policy, origin)
                self._journal.contact(origin, "allowed")
        except RefusedError as error:
            self._turn_to_mirror(policy, error)

    def fetch(self, policy: Policy, request: Request, *, follows: bool = False) -> Response:
        """It follows the redirects that the client need not or may not follow, or with `follows` all of them."""
        if policy.downloads_only:
            self.upstream.addresses(policy, request.origin)
            if not is_download(request):
                raise RefusedError(request.origin, "upload")
            request = with_plain_headers(request)
        if policy.uncompressed:
            request = replace(request, headers={**request.headers, "accept-encoding": "identity"})
        response = self._followed(policy, request, always=follows)
        if shows_a_token(policy, response.headers):
            response.close()
            raise RefusedError(request.origin, "echoed")
        return response

    def _followed(self, policy: Policy, request: Request, *, always: bool) -> Response:
        # A package is recorded under the address that was asked for, since where that leads may be signed and expire.
        first, vouched, is_package = request.origin, False, is_archive(request.path)
        for _ in range(_MOST_REDIRECTS):
            response = self._send(replace(policy, allowed=["*"]) if vouched else policy, request, first)
            if response.status == _UNAUTHORIZED and request.origin != first and not (vouched or always):
                response.close()
                return whole(307, {"location": request.url}, b"")  # the client may have a password for that host
            if (onward := _redirected(request, response)) is None:
                return response
            is_allowed = matches(policy.allowed, onward.origin.host, onward.origin.port)
            # Anyone may have a bucket on the host that a registry redirects to, so the step itself never reaches it.
            vouched = not is_allowed and (vouched or matches(policy.registries, *request.origin[1:]))
            is_wanted = always or shows_a_token(policy, response.headers)
            if not (vouched or (is_allowed and (is_wanted or (is_package and request.origin not in self._detoured)))):
                return response
            with closing(response):
                held(response.body, _SHORT)  # the connection can then serve again
            request = onward
        raise RefusedError(request.origin, "unreachable")

    def _send(self, policy: Policy, request: Request, first: Origin) -> Response:
        """`first` is the server that the step asked for."""
        origin = request.origin
        if origin not in self._detoured:
            try:
                return self._ask(policy, request, "allowed" if origin == first else "redirected")
            except RefusedError as error:
                self._turn_to_mirror(policy, error)
        self.upstream.addresses(policy, origin)
        if not (route := detour.route_for(policy, origin)):
            raise RefusedError(origin, "unreachable")
        try:
            response = detour.answer(route, request, partial(self.fetch, policy, follows=True))
        except RefusedError as error:
            self._journal.contact(error.origin, error.outcome)
            raise RefusedError(origin, "unreachable") from None
        self._journal.contact(origin, "not_mirrored" if response.status == 404 else "mirrored")
        return response

    def _ask(self, policy: Policy, request: Request, outcome: str) -> Response:
        token = token_for(policy, request)
        request = with_token(request, token) if token else request
        response = self.upstream.send(policy, request)
        self._journal.contact(request.origin, outcome)
        return guarded(response, request, token) if token else response

    def _turn_to_mirror(self, policy: Policy, error: RefusedError) -> None:
        if error.outcome != "unreachable" or not detour.route_for(policy, error.origin):
            raise error
        self._detoured.add(error.origin)


def _redirected(request: Request, response: Response) -> Request | None:
    """The request to make next. A redirect from HTTPS to HTTP is left for the client to judge."""
    if response.status not in _REDIRECTS or request.method not in ("GET", "HEAD") or request.body != b"":
        return None
    try:
        origin, target = Origin.parse(urljoin(request.url, response.headers["location"]))
    except (KeyError, ValueError):
        return None
    if (request.origin.scheme, origin.scheme) == ("https", "http"):
        return None
    headers = request.headers if origin == request.origin else with_plain_headers(request).headers
    headers = headers if origin == request.origin else without(headers, "authorization")
    target = quote(target, safe="%/?&=:@+,;~!$'()*[]", encoding="latin-1")
    return replace(request, origin=origin, target=target, headers=headers)


def verified(response: Response, origin: Origin, sha256: str, size: int | None) -> Response:
    """Its last bytes come only if all of it has this hash, so that no client takes a wrong body for a whole one."""

    def body() -> Iterator[bytes]:
        found, count, last = hashlib.sha256(), 0, b""
        for chunk in filter(None, response.body):
            found.update(chunk)
            if size is not None and (count := count + len(chunk)) > size:
                break
            yield last
            last = chunk
        if found.hexdigest() != sha256:
            raise RefusedError(origin, "changed")
        yield last

    return replace(response, body=body())

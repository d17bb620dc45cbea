"""Serves a step's connections: ends their TLS, reads each request, and sends its answer."""

import base64
import socket
import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus

import h11

from sealrun.engine.gate.answers import Answers
from sealrun.engine.gate.authority import Authority
from sealrun.engine.gate.controller import Controller
from sealrun.engine.gate.fetching import Fetcher
from sealrun.engine.gate.journal import Journal, Transfer
from sealrun.engine.gate.messages import (
    Origin,
    Peer,
    RefusedError,
    Request,
    Response,
    end_to_end,
    header_list,
    held,
    read_headers,
    whole,
)
from sealrun.engine.gate.naming import public
from sealrun.engine.gate.policy import Policy, matches
from sealrun.engine.gate.sockets import TODAY, has_hung_up, splice, splice_secured
from sealrun.engine.gate.uploads import MOST_BODY
from sealrun.engine.gate.upstream import Upstream

_TLS_HANDSHAKE = b"\x16"
_AS_TODAY = "Basic " + base64.b64encode(f"{TODAY}:{TODAY}".encode()).decode()
# These are about a host, and the others about one request.
_OF_A_HOST = ("denied", "private", "unreachable", "unverified")
_MAY_PASS = ("unreachable", "cut", "stalled")
# A client that leaves after waiting this long for a byte has lost patience, and has not merely seen enough.
_LONG_WAIT = 1


class Gate:
    """`certificates` is the file of the authorities that real servers are verified with, or None for the system's."""

    def __init__(
        self, policy: Policy, proxies: Mapping[str, str], certificates: str | None, controller: Controller
    ) -> None:
        self.journal = Journal()
        self.authority = Authority()
        self._policy = policy
        self._fetcher = Fetcher(Upstream(proxies, certificates), self.journal)
        self._answers = Answers(self._fetcher, self.journal, controller)
        self._clients: set[socket.socket] = set()
        self._lock = threading.Lock()

    def allow(self, policy: Policy) -> None:
        """It closes every connection."""
        with self._lock:
            self._policy = policy
            for client in self._clients:
                with suppress(OSError):
                    client.shutdown(socket.SHUT_RDWR)

    def serve(self, client: socket.socket) -> None:
        with self._lock:
            self._clients.add(client)
            policy = self._policy
        try:
            if client.family != socket.AF_UNIX:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with suppress(h11.ProtocolError):
                self._serve_proxy_requests(policy, Peer(client, as_server=True))
        finally:
            with self._lock:
                self._clients.discard(client)

    def _serve_proxy_requests(self, policy: Policy, client: Peer) -> None:
        while isinstance(head := client.receive(partial(_up_to_a_blank_line, client.socket)), h11.Request):
            target, for_today = head.target.decode(), read_headers(head).get("proxy-authorization") == _AS_TODAY
            try:
                origin, path = Origin.parse(f"https://{target}" if head.method == b"CONNECT" else target)
            except ValueError:
                return _refuse(client, 400, "that is not a proxy request")
            if head.method == b"CONNECT":
                return self._serve_tunnel(policy, client, origin, for_today)
            if not self._exchange(policy, client, _request(client, head, origin, path, for_today)):
                break
        return None

    def _serve_tunnel(self, policy: Policy, client: Peer, origin: Origin, for_today: bool) -> None:
        client.receive()
        try:
            if matches(policy.tunnels, origin.host, origin.port) and not policy.offline:
                with self._fetcher.upstream.dial(policy, origin) as server:
                    self.journal.contact(origin, "tunnelled")
                    client.send(h11.Response(status_code=200, headers=[], reason=b"OK"))
                    return splice(client.socket, server)
            if not (policy.replays or policy.offline):
                self._fetcher.admit(policy, origin)
        except RefusedError as error:
            return self._turn_down(client, error, "")
        client.send(h11.Response(status_code=200, headers=[], reason=b"OK"))
        # Some clients ask for a tunnel even for plain HTTP.
        if not (first := client.socket.recv(1, socket.MSG_PEEK)):
            return None
        origin = origin if first == _TLS_HANDSHAKE else origin._replace(scheme="http")
        with ExitStack() as stack:
            with self.journal.handshake(origin):
                inner = Peer(stack.enter_context(self._inside(client.socket, origin)), as_server=True)
                if not isinstance(head := inner.receive(), h11.Request):
                    raise ConnectionAbortedError
            while isinstance(head, h11.Request):
                target = head.target.decode()
                target = target if target.startswith("/") else Origin.parse(target)[1]
                if not self._exchange(policy, inner, _request(inner, head, origin, target, for_today)):
                    break
                head = inner.receive()
        return None

    def _inside(self, client: socket.socket, origin: Origin) -> socket.socket:
        if origin.scheme == "http":
            return client.dup()
        return self.authority.context(origin.host).wrap_socket(client.dup(), server_side=True)

    def _exchange(self, policy: Policy, client: Peer, request: Request) -> bool:
        """Whether the connection can carry another request."""
        url = public(request.url)[0]
        with self.journal.transfer(request.origin, url) as transfer:
            try:
                response = self._answers.to(policy, request)
                if not response.switched:
                    with closing(response):
                        return self._deliver(client, request, response, transfer) and client.next_cycle()
            except RefusedError as error:
                self._turn_down(client, error, url)
                return False
        with closing(response):
            self.journal.contact(request.origin, "tunnelled")
            _switch(client, response)
        return False

    def _deliver(self, client: Peer, request: Request, response: Response, transfer: Transfer) -> bool:
        """It reads the body to its end even if the client leaves, since a replay's client may read further."""
        is_there, gave_up = True, False

        def send(event: h11.Event) -> None:
            nonlocal is_there, gave_up
            waited = transfer.moved() > _LONG_WAIT
            try:
                if is_there and waited and has_hung_up(client.socket):
                    is_there, gave_up = False, True
                if is_there:
                    client.send(event)
            except OSError:
                is_there = False

        send(_head(response))
        for chunk in filter(None, response.body):
            if not is_there and "content-length" not in response.headers and transfer.is_long:
                return False  # it may never end
            if request.method != "HEAD":
                send(h11.Data(chunk))
        send(h11.EndOfMessage())
        if gave_up:
            self.journal.contact(request.origin, "slow", transfer.url)
        elif is_there and response.status < 400:
            self.journal.mend(request.origin, transfer.url)
        return is_there

    def _turn_down(self, client: Peer, error: RefusedError, url: str) -> None:
        """Once a response has begun, the client only sees that it is not whole."""
        self.journal.contact(error.origin, error.outcome, "" if error.outcome in _OF_A_HOST else url)
        if client.state.our_state is h11.SEND_RESPONSE:
            why = f"{error.origin.host} is not allowed" if error.outcome in ("denied", "private") else str(error)
            _refuse(client, 502 if error.outcome in _MAY_PASS else 403, why)


def _up_to_a_blank_line(connection: socket.socket) -> bytes:
    """What follows a request for a tunnel belongs to that tunnel."""
    waiting = connection.recv(1 << 16, socket.MSG_PEEK)
    return waiting and connection.recv(len(b"".join(waiting.partition(b"\r\n\r\n")[:2])))


def _request(client: Peer, head: h11.Request, origin: Origin, target: str, for_today: bool) -> Request:
    if client.state.they_are_waiting_for_100_continue:
        client.send(h11.InformationalResponse(status_code=100, headers=[]))
    headers, body = read_headers(head), held(client.body(), MOST_BODY)
    # A client that offers HTTP/2 this way does as well without it.
    upgrade = headers.get("upgrade", "") if headers.get("upgrade", "").lower() == "websocket" else ""
    return Request(head.method.decode(), origin, target, end_to_end(headers), body, upgrade, for_today)


def _head(response: Response) -> h11.Response:
    reason = response.reason or next((each.phrase for each in HTTPStatus if each == response.status), "")
    return h11.Response(
        status_code=response.status, headers=header_list(response.headers), reason=reason.encode("latin-1")
    )


def _refuse(client: Peer, status: int, why: str) -> None:
    text = f"sealrun proxy: {why}\n".encode()
    client.send(_head(replace(whole(status, {"connection": "close"}, text), reason="sealrun proxy")))
    client.send(h11.Data(text), h11.EndOfMessage())


def _switch(client: Peer, response: Response) -> None:
    assert response.switched
    headers, server = header_list(response.headers), response.switched
    client.send(h11.InformationalResponse(status_code=101, headers=headers, reason=response.reason.encode("latin-1")))
    client.socket.sendall(server.state.trailing_data[0])
    server.socket.sendall(client.state.trailing_data[0])
    splice_secured(client.socket, server.socket)

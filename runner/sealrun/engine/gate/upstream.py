"""The gate's connections to real servers, directly or through the user's own proxy. It verifies their certificates."""

import base64
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from urllib.parse import unquote, urlsplit

import h11

from sealrun.engine.gate.messages import (
    Origin,
    Peer,
    RefusedError,
    Request,
    Response,
    end_to_end,
    header_list,
    read_headers,
)
from sealrun.engine.gate.policy import Policy, matches, resolve
from sealrun.engine.gate.sockets import connect, has_hung_up, splice_secured

# For the gate's own requests.
_PLAIN = {"accept-encoding": "identity"}
_MOST_IDLE = 64
_HANDSHAKE_SECONDS = 30


class Upstream:
    """`certificates` is the file of the authorities to trust, or None for the system's."""

    def __init__(self, proxies: Mapping[str, str], certificates: str | None) -> None:
        self._proxies = proxies
        self._certificates = certificates
        self._lock = threading.Lock()
        self._context: ssl.SSLContext | None = None
        self._addresses: dict[tuple[str, int], list[str]] = {}
        self._sessions: dict[Origin, ssl.SSLSession | None] = {}
        # The connections that wait for a request. Those that have never had one have no TLS yet.
        self._idle: dict[Origin, list[socket.socket]] = {}

    def addresses(self, policy: Policy, origin: Origin) -> list[str]:
        """Raises unless the policy allows the host."""
        outcome, addresses = policy.decide(origin.host, origin.port, self._resolve)
        if outcome != "allowed":
            raise RefusedError(origin, outcome)
        return addresses

    def try_reaching(self, policy: Policy, origin: Origin) -> None:
        """Raises if it has never answered, and does not now. The connection is kept for the first request."""
        self.addresses(policy, origin)
        if origin not in self._idle:
            self._keep(origin, self.dial(policy, origin))

    def dial(self, policy: Policy, origin: Origin) -> socket.socket:
        addresses, proxy = self.addresses(policy, origin), self._proxy_for(origin)
        try:
            if not proxy:
                return connect(addresses, origin.port, any(each["host"] == origin.host for each in policy.detours))
            return self._through(proxy, origin)
        except (OSError, h11.ProtocolError):
            raise RefusedError(origin, "unreachable") from None

    def send(self, policy: Policy, request: Request) -> Response:
        origin = request.origin
        self.addresses(policy, origin)
        # A server may close a kept connection at any moment, so only a request that can be repeated risks one.
        if isinstance(request.body, bytes) and request.method in ("GET", "HEAD") and (kept := self._take(origin)):
            try:
                return self._exchange(policy, request, kept)
            except RefusedError as error:
                if error.outcome != "unreachable":
                    raise
        return self._exchange(policy, request, self.dial(policy, origin))

    def _exchange(self, policy: Policy, request: Request, connection: socket.socket) -> Response:
        origin = request.origin
        with ExitStack() as unless_answered:
            unless_answered.enter_context(connection)
            try:
                if origin.scheme == "https" and not isinstance(connection, ssl.SSLSocket):
                    connection = unless_answered.enter_context(self._secured(connection, origin))
                connection.settimeout(policy.patience)
                server = Peer(connection, as_server=False)
                self._ask(server, request)
                while isinstance(head := server.receive(), h11.InformationalResponse) and head.status_code != 101:
                    pass
            except ssl.SSLCertVerificationError:
                raise RefusedError(origin, "unverified") from None
            except TimeoutError:
                raise RefusedError(origin, "stalled") from None
            except (OSError, h11.ProtocolError):
                raise RefusedError(origin, "unreachable") from None
            unless_answered.pop_all()
        if isinstance(connection, ssl.SSLSocket) and not connection.session_reused:
            self._sessions[origin] = connection.session
        headers, reason = read_headers(head), head.reason.decode("latin-1")
        if head.status_code == 101:
            return Response(101, headers, (), reason, connection.close, server)
        body, release = _body(server, origin), partial(self._release, origin, server)
        return Response(head.status_code, end_to_end(headers), body, reason, release, url=request.url)

    def _ask(self, server: Peer, request: Request) -> None:
        headers, target, body = {"host": request.origin.name, **_PLAIN, **request.headers}, request.target, request.body
        if request.origin.scheme == "http" and (proxy := self._proxy_for(request.origin)):
            headers, target = headers | _credentials(proxy), request.url
        if request.upgrade:
            headers |= {"connection": "Upgrade", "upgrade": request.upgrade}
        if isinstance(body, bytes):
            headers |= {"content-length": str(len(body))} if body else {}
        elif "content-length" not in headers:
            headers["transfer-encoding"] = "chunked"
        server.send(h11.Request(method=request.method, target=target, headers=header_list(headers)))
        for chunk in filter(None, [body] if isinstance(body, bytes) else body):
            server.send(h11.Data(chunk))
        server.send(h11.EndOfMessage())

    def _secured(self, connection: socket.socket, origin: Origin) -> ssl.SSLSocket:
        with self._lock:  # loading the certificates takes longer than a small download
            self._context = self._context or ssl.create_default_context(cafile=self._certificates)
            # Many companies' authorities lack what Python's strict mode asks for, and the package managers accept them.
            self._context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        connection.settimeout(_HANDSHAKE_SECONDS)
        return self._context.wrap_socket(connection, server_hostname=origin.host, session=self._sessions.get(origin))

    def _through(self, proxy: str, origin: Origin) -> socket.socket:
        place = Origin.parse(proxy)[0]
        connection = connect(self._resolve(place.host, place.port), place.port)
        if place.scheme == "https":
            connection = _unwrapped(self._secured(connection, place))
        if origin.scheme == "https":
            peer, headers = Peer(connection, as_server=False), {"host": origin.authority, **_credentials(proxy)}
            asking = h11.Request(method="CONNECT", target=origin.authority, headers=header_list(headers))
            connection.settimeout(_HANDSHAKE_SECONDS)
            peer.send(asking, h11.EndOfMessage())
            if peer.receive().status_code // 100 != 2:
                connection.close()
                raise OSError("the user's own proxy refused")
            connection.settimeout(None)
        return connection

    def _release(self, origin: Origin, server: Peer) -> None:
        if server.next_cycle() and not server.state.trailing_data[0]:
            self._keep(origin, server.socket)
        else:
            server.socket.close()

    def _keep(self, origin: Origin, connection: socket.socket) -> None:
        with self._lock:
            idle = self._idle.setdefault(origin, [])
            if sum(map(len, self._idle.values())) < _MOST_IDLE:
                return idle.append(connection)
        return connection.close()

    def _take(self, origin: Origin) -> socket.socket | None:
        with self._lock, suppress(KeyError, IndexError):
            while has_hung_up(connection := self._idle[origin].pop()):
                connection.close()
            return connection
        return None

    def _resolve(self, host: str, port: int) -> list[str]:
        """Resolves each host once: installers open dozens of connections at a time, and resolvers drop such bursts."""
        if known := self._addresses.get((host, port)):
            return known
        with self._lock:
            self._addresses[host, port] = self._addresses.get((host, port)) or resolve(host, port)
            return self._addresses[host, port]

    def _proxy_for(self, origin: Origin) -> str | None:
        exempt = [name.lstrip("*.") or "*" for name in self._proxies.get("no_proxy", "").replace(",", " ").split()]
        if matches([*exempt, *(f"*.{name}" for name in exempt)], origin.host, origin.port):
            return None
        return self._proxies.get(f"{origin.scheme}_proxy")


def _body(server: Peer, origin: Origin) -> Iterator[bytes]:
    try:
        yield from server.body()
    except TimeoutError:
        raise RefusedError(origin, "stalled") from None
    except (OSError, h11.ProtocolError):
        raise RefusedError(origin, "cut") from None


def _credentials(proxy: str) -> dict[str, str]:
    url = urlsplit(proxy)
    token = base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    return {"proxy-authorization": f"Basic {token}"} if url.username else {}


def _unwrapped(secured: ssl.SSLSocket) -> socket.socket:
    """A plain socket that leads through this one, since `ssl` cannot put TLS inside TLS."""

    def carry() -> None:
        with far, secured:
            splice_secured(far, secured)

    near, far = socket.socketpair()
    threading.Thread(target=carry, daemon=True).start()
    return near

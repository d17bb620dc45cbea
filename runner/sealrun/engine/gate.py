"""The gate: an HTTP proxy that lets a step reach only what a policy allows, and logs each host.

This file also runs by itself inside containers, so it imports only the standard library.
`gate` serves a Unix socket and reads its settings from standard input; `relay` joins a loopback
port to that socket.
"""

import base64
import ipaddress
import json
import os
import re
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

SOCKET = "/run/gate/socket"
PORT = 3128
_MAX_HEAD = 65536
_MAX_LOGGED = 1000
_CONNECT_TIMEOUT = 15
# A client must still be waiting when the gate gives up and takes the detour.
_TIMEOUT_BEFORE_DETOUR = 3
_HOST = re.compile(r"[a-z0-9_.-]{1,253}|[0-9a-f:.]{2,45}")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Public on paper, but it is the host agent of every Azure machine.
_CLOUD_AGENT = ipaddress.ip_address("168.63.129.16")

Resolver = Callable[[str, int], list[str]]


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else address.ipv4_mapped
        if inner or address.sixtofour:
            return is_public(str(inner or address.sixtofour))
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast and address != _CLOUD_AGENT


def matches(patterns: Iterable[str], host: str, port: int) -> bool:
    """A pattern is `*`, a name, `*.name`, an address or a network, and may end in `:port`."""
    for pattern in patterns:
        with_port = re.fullmatch(r"\[?([^:\]]+|(?<=\[).+(?=\]))\]?:(\d+)", pattern)
        name = (with_port[1] if with_port else pattern).lower()
        if with_port and int(with_port[2]) != port:
            continue
        if name in ("*", host) or (name.startswith("*.") and host.endswith(name[1:])):
            return True
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False):
                return True
    return False


def resolve(host: str, port: int) -> list[str]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(each[4][0]) for each in found))


@dataclass(frozen=True)
class Policy:
    allowed: list[str]
    private: list[str]
    detours: Sequence[dict[str, str]] = ()

    def judge(self, host: str, port: int, resolver: Resolver = resolve) -> tuple[str, list[str]]:
        """The outcome, and the only addresses that may be connected to."""
        if not matches(self.allowed, host, port):
            return "denied", []  # not even resolved, since a query carries data out
        addresses = resolver(host, port)
        granted = (is_public(address) or matches(self.private, address, port) for address in addresses)
        if matches(self.private, host, port) or all(granted):
            return "allowed", addresses
        return "private", []


class Gate:
    def __init__(self, policy: Policy, proxies: dict[str, str], report: Callable[[str, int, str], None]) -> None:
        self.policy = policy
        self.proxies = proxies
        self.report = report
        self._addresses: dict[tuple[str, int], list[str]] = {}
        self._resolving = threading.Lock()
        self._detoured: set[str] = set()

    def _resolve(self, host: str, port: int) -> list[str]:
        """Once for each host: installers open dozens of connections at a time, and resolvers drop such bursts."""
        with self._resolving:
            if not self._addresses.get((host, port)):
                self._addresses[host, port] = resolve(host, port)
            return self._addresses[host, port]

    def serve(self, client: socket.socket, *, may_detour: bool = True) -> None:
        head, body = _read_head(client)
        request, *headers = head.split("\r\n")
        method, target, version = request.split(" ")
        tunnel = method == "CONNECT"
        url = urlsplit(f"//{target}" if tunnel else target)
        host, port = (url.hostname or "").rstrip("."), url.port or (443 if tunnel else 80)
        if not _HOST.fullmatch(host) or (not tunnel and url.scheme != "http"):
            return _refuse(client, 400, "that is not a proxy request")
        outcome, addresses = self.policy.judge(host, port, self._resolve)
        if outcome != "allowed":
            self.report(host, port, outcome)
            return _refuse(client, 403, f"{host} is not allowed")
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        proxy = self._proxy_for(host, port, tunnel)
        detours = self.policy.detours if may_detour and tunnel and port == 443 else ()
        detour = next((each for each in detours if each["host"] == host), None)
        if detour and host in self._detoured:
            return self._take(detour, client)
        try:
            server, credentials = _connect_proxy(proxy) if proxy else (_connect(addresses, port, bool(detour)), [])
            if tunnel and proxy:
                _open_tunnel(server, authority, credentials)
        except OSError:
            if detour:
                return self._take(detour, client)
            self.report(host, port, "unreachable")
            return _refuse(client, 502, f"{host} cannot be reached")
        self.report(host, port, "allowed")
        with server:
            if tunnel:
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                server.sendall(body)
                return splice(client, server)
            origin = authority.removesuffix(":80")
            path = (f"http://{origin}" if proxy else "") + (url.path or "/") + (f"?{url.query}" if url.query else "")
            kept = [line for line in headers if not re.match(r"(?i)host:|connection:|proxy-", line)]
            server.sendall(
                _head(f"{method} {path} {version}", f"Host: {origin}", *kept, *credentials, "Connection: close")
            )
            return _exchange(client, server, body, _body_length(headers))

    def _take(self, detour: dict[str, str], client: socket.socket) -> None:
        from sealrun.engine.detour import serve

        def serve_itself(far: socket.socket) -> None:
            with far, suppress(OSError, ValueError):
                self.serve(far, may_detour=False)

        def opener() -> socket.socket:
            near, far = socket.socketpair()
            threading.Thread(target=serve_itself, args=(far,), daemon=True).start()
            return near

        self._detoured.add(detour["host"])
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        serve(client, detour, opener, lambda outcome: self.report(detour["host"], 443, outcome))

    def _proxy_for(self, host: str, port: int, tunnel: bool) -> str | None:
        exempt = [name.lstrip("*.") or "*" for name in self.proxies.get("no_proxy", "").replace(",", " ").split()]
        if matches([*exempt, *(f"*.{name}" for name in exempt)], host, port):
            return None
        return self.proxies.get("https_proxy" if tunnel else "http_proxy")


def _head(*lines: str) -> bytes:
    return ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")


def _read_head(connection: socket.socket) -> tuple[str, bytes]:
    data = b""
    while b"\r\n\r\n" not in data:
        chunk = connection.recv(8192)
        if not chunk or len(data) > _MAX_HEAD:
            raise OSError("no HTTP head")
        data += chunk
    head, _, rest = data.partition(b"\r\n\r\n")
    if re.search(rb"[\r\n]", head.replace(b"\r\n", b"")):
        raise OSError("a bare line end could hide a second request")
    return head.decode("latin-1"), rest


def _body_length(headers: list[str]) -> int:
    lengths = {line.partition(":")[2].strip() for line in headers if line.lower().startswith("content-length")}
    if len(lengths) > 1 or any(line.lower().startswith("transfer-encoding") for line in headers):
        raise OSError("a body of unclear length could hide a second request")
    return max(0, int(lengths.pop())) if lengths else 0


def _exchange(client: socket.socket, server: socket.socket, body: bytes, length: int) -> None:
    """One request only: a second on the same connection would go unjudged."""
    while length:
        body = body or client.recv(65536)
        if not body:
            return
        server.sendall(body[:length])
        length, body = max(0, length - len(body)), b""
    head, rest = _read_head(server)
    kept = [line for line in head.split("\r\n") if not re.match(r"(?i)connection:|keep-alive:", line)]
    client.sendall(_head(*kept, "Connection: close") + rest)
    _pump(server, client)


def _refuse(client: socket.socket, status: int, why: str) -> None:
    text = f"sealrun gate: {why}\n"
    client.sendall(
        _head(f"HTTP/1.1 {status} sealrun gate", f"Content-Length: {len(text)}", "Connection: close") + text.encode()
    )


def _connect(addresses: list[str], port: int, hurried: bool = False) -> socket.socket:
    for address in sorted(addresses, key=lambda each: ":" in each)[: 2 if hurried else None]:
        with suppress(OSError):
            connection = socket.create_connection(
                (address, port), _TIMEOUT_BEFORE_DETOUR if hurried else _CONNECT_TIMEOUT
            )
            connection.settimeout(None)
            return connection
    raise OSError("no address answered")


def _connect_proxy(proxy: str) -> tuple[socket.socket, list[str]]:
    url = urlsplit(proxy)
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    connection = _connect(resolve(host, port), port)
    if url.scheme == "https":
        connection = ssl.create_default_context().wrap_socket(connection, server_hostname=host)
    token = base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    return connection, [f"Proxy-Authorization: Basic {token}"] if url.username else []


def _open_tunnel(proxy: socket.socket, authority: str, credentials: list[str]) -> None:
    proxy.sendall(_head(f"CONNECT {authority} HTTP/1.1", f"Host: {authority}", *credentials))
    if not re.match(r"HTTP/\S+ 2\d\d", _read_head(proxy)[0]):
        raise OSError("the proxy refused")


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 18):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def splice(one: socket.socket, other: socket.socket) -> None:
    sending = threading.Thread(target=_pump, args=(one, other), daemon=True)
    sending.start()
    _pump(other, one)
    sending.join()


def accept_forever(listener: socket.socket, serve: Callable[[socket.socket], None]) -> None:
    def guarded(connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError):
            serve(connection)

    while listener.fileno() >= 0:
        with suppress(OSError, RuntimeError):
            threading.Thread(target=guarded, args=(listener.accept()[0],), daemon=True).start()


class JobGate:
    """A job's gate. Its controller changes the policy and collects the contacts, step by step."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._gate = Gate(Policy(**settings["policy"]), settings["proxies"], self._report)
        self._contacts: dict[tuple[str, int, str], None] = {}
        self._clients: set[socket.socket] = set()
        self._lock = threading.Lock()

    def serve(self, client: socket.socket) -> None:
        with self._lock:
            self._clients.add(client)
        try:
            self._gate.serve(client)
        finally:
            with self._lock:
                self._clients.discard(client)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """A new policy closes every connection. Any other request takes the contacts since the last."""
        with self._lock:
            if "policy" not in request:
                contacts, self._contacts = list(self._contacts), {}
                return {"contacts": contacts}
            self._gate.policy = Policy(**request["policy"])
            for client in self._clients:
                with suppress(OSError):
                    client.shutdown(socket.SHUT_RDWR)
            return {}

    def _report(self, host: str, port: int, outcome: str) -> None:
        with self._lock:
            if (host, port, outcome) not in self._contacts and len(self._contacts) >= _MAX_LOGGED:
                raise OSError("a host that cannot be logged is not served")
            self._contacts[host, port, outcome] = None


def _relay(client: socket.socket) -> None:
    with socket.socket(socket.AF_UNIX) as gate:
        gate.connect(SOCKET)
        splice(client, gate)


def _listen(at: int | str) -> socket.socket:
    """On a port of every address, or on a Unix socket."""
    if isinstance(at, str):
        return socket.create_server(at, family=socket.AF_UNIX, backlog=512)
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", at), family=socket.AF_INET6, backlog=512, dualstack_ipv6=True)
    return socket.create_server(("", at), backlog=512)


def pass_on(to: str | list[Any], client: socket.socket) -> None:
    with socket.socket(socket.AF_UNIX if isinstance(to, str) else socket.AF_INET) as server:
        (client if isinstance(to, str) else server).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.connect(to if isinstance(to, str) else tuple(to))
        splice(client, server)


def _forward(routes: list[tuple[int | str, Any]]) -> None:
    """One half of a published port: between a port and a Unix socket. It names its ports, or none if one is taken."""
    try:
        listeners = [_listen(at) for at, _ in routes]
    except OSError:
        return print("[]", flush=True)
    for listener, (_, to) in zip(listeners, routes, strict=True):
        threading.Thread(target=accept_forever, args=(listener, partial(pass_on, to)), daemon=True).start()
    print([each.getsockname()[1] for each in listeners if each.family != socket.AF_UNIX], flush=True)
    sys.stdin.readline()
    return None


def _main(role: str) -> None:
    settings: dict[str, Any] = json.loads(sys.stdin.readline())
    if role == "forward":
        _forward(settings["routes"])
        return
    if role == "link":
        from sealrun.engine.links import Link, serve

        serve(Link(**settings))
        return
    gate = JobGate(settings) if role == "gate" else None
    if gate:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(SOCKET)
        listener.listen(512)
    else:
        listener = socket.create_server(("127.0.0.1", PORT), backlog=512)
    print('"ready"', flush=True)
    threading.Thread(target=accept_forever, args=(listener, gate.serve if gate else _relay), daemon=True).start()
    while (line := sys.stdin.readline()) and gate:  # until the controller has gone
        print(json.dumps(gate.answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    sys.path.append(os.path.dirname(__file__))  # noqa: PTH120
    _main(sys.argv[1])

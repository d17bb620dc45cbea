"""Serves a step's proxy requests under a policy."""

import re
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from sealrun.engine.gate.messages import (
    body_length,
    connect_proxy,
    encode_head,
    forward_request,
    open_tunnel,
    read_head,
    refuse,
)
from sealrun.engine.gate.policy import Policy, matches, resolve
from sealrun.engine.gate.sockets import connect, splice

_MAX_LOGGED = 1000
_HOST = re.compile(r"[a-z0-9_.-]{1,253}|[0-9a-f:.]{2,45}")


class Gate:
    def __init__(self, policy: Policy, proxies: dict[str, str], report: Callable[[str, int, str], None]) -> None:
        self.policy = policy
        self.proxies = proxies
        self.report = report
        self._addresses: dict[tuple[str, int], list[str]] = {}
        self._resolving = threading.Lock()
        self._detoured: set[str] = set()

    def _resolve(self, host: str, port: int) -> list[str]:
        """Resolves each host once: installers open dozens of connections at a time, and resolvers drop such bursts."""
        with self._resolving:
            if not self._addresses.get((host, port)):
                self._addresses[host, port] = resolve(host, port)
            return self._addresses[host, port]

    def serve(self, client: socket.socket, own: Policy | None = None) -> None:
        """`own` is the policy for a request that the gate itself makes."""
        policy = own or self.policy
        head, body = read_head(client)
        request, *headers = head.split("\r\n")
        method, target, version = request.split(" ")
        tunnel = method == "CONNECT"
        url = urlsplit(f"//{target}" if tunnel else target)
        host, port = (url.hostname or "").rstrip("."), url.port or (443 if tunnel else 80)
        if not _HOST.fullmatch(host) or (not tunnel and url.scheme != "http"):
            return refuse(client, 400, "that is not a proxy request")
        outcome, addresses = policy.decide(host, port, self._resolve)
        if outcome != "allowed":
            self.report(host, port, outcome)
            return refuse(client, 403, f"{host} is not allowed")
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        origin = f"{'https' if tunnel else 'http'}://{authority}"
        if followed := next((each for each in policy.followed if each["origin"] == origin), None):
            path = url._replace(scheme="", netloc="").geturl()
            return self._follow(followed, client, method, path, headers)
        proxy = self._proxy_for(host, port, tunnel)
        detours = policy.detours if tunnel and port == 443 else ()
        detour = next((each for each in detours if each["host"] == host), None)
        if detour and host in self._detoured:
            return self._serve_detour(detour, client)
        try:
            server, credentials = connect_proxy(proxy) if proxy else (connect(addresses, port, bool(detour)), [])
            if tunnel and proxy:
                open_tunnel(server, authority, credentials)
        except OSError:
            if detour:
                return self._serve_detour(detour, client)
            self.report(host, port, "unreachable")
            return refuse(client, 502, f"{host} cannot be reached")
        self.report(host, port, "allowed")
        with server:
            if tunnel:
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                server.sendall(body)
                return splice(client, server)
            name = authority.removesuffix(":80")
            path = (f"http://{name}" if proxy else "") + (url.path or "/") + (f"?{url.query}" if url.query else "")
            kept = [line for line in headers if not re.match(r"(?i)host:|connection:|proxy-", line)]
            server.sendall(
                encode_head(f"{method} {path} {version}", f"Host: {name}", *kept, *credentials, "Connection: close")
            )
            return forward_request(client, server, body, body_length(headers))

    def _serve_detour(self, detour: dict[str, str], client: socket.socket) -> None:
        # Imported late: it loads an HTTP server, and most jobs never need it.
        from sealrun.engine.detour import serve

        self._detoured.add(detour["host"])
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        serve(client, detour, self._to_itself, lambda outcome: self.report(detour["host"], 443, outcome))

    def _follow(
        self, registry: dict[str, str], client: socket.socket, method: str, path: str, headers: list[str]
    ) -> None:
        from sealrun.engine.detour import answering_as
        from sealrun.engine.gate.following import Follower

        origin = registry["origin"].removesuffix(":443" if method == "CONNECT" else ":80")
        follower = Follower(origin, self._to_itself, lambda: self._to_itself(["*"]))
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with answering_as(registry["identity"], client) as secured:
                return follower.serve(secured)
        if method != "GET":
            return refuse(client, 405, "only downloads are allowed")
        given = (line.partition(":")[2].strip() for line in headers if line.lower().startswith("authorization:"))
        with closing(follower):
            follower.answer(path, next(given, None), client.sendall, is_last=True)
        return None

    def _to_itself(self, allowed: list[str] | None = None) -> socket.socket:
        """So that the policy, the log and the user's proxy apply to the gate's own requests too."""

        def serve_itself(far: socket.socket) -> None:
            with far, suppress(OSError, ValueError):
                self.serve(far, Policy(allowed or self.policy.allowed, self.policy.private))

        near, far = socket.socketpair()
        threading.Thread(target=serve_itself, args=(far,), daemon=True).start()
        return near

    def _proxy_for(self, host: str, port: int, tunnel: bool) -> str | None:
        exempt = [name.lstrip("*.") or "*" for name in self.proxies.get("no_proxy", "").replace(",", " ").split()]
        if matches([*exempt, *(f"*.{name}" for name in exempt)], host, port):
            return None
        return self.proxies.get("https_proxy" if tunnel else "http_proxy")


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

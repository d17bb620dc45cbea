"""Reads and writes the little of HTTP that a proxy needs, towards a step, a server or the user's own proxy."""

import base64
import re
import socket
import ssl
from urllib.parse import unquote, urlsplit

from sealrun.engine.gate.policy import resolve
from sealrun.engine.gate.sockets import connect, pump

_MAX_HEAD = 65536


def encode_head(*lines: str) -> bytes:
    return ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")


def read_head(connection: socket.socket) -> tuple[str, bytes]:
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


def body_length(headers: list[str]) -> int:
    lengths = {line.partition(":")[2].strip() for line in headers if line.lower().startswith("content-length")}
    if len(lengths) > 1 or any(line.lower().startswith("transfer-encoding") for line in headers):
        raise OSError("a body of unclear length could hide a second request")
    return max(0, int(lengths.pop())) if lengths else 0


def forward_request(client: socket.socket, server: socket.socket, body: bytes, length: int) -> None:
    """One request only: a second on the same connection would bypass the policy."""
    while length:
        body = body or client.recv(65536)
        if not body:
            return
        server.sendall(body[:length])
        length, body = max(0, length - len(body)), b""
    head, rest = read_head(server)
    kept = [line for line in head.split("\r\n") if not re.match(r"(?i)connection:|keep-alive:", line)]
    client.sendall(encode_head(*kept, "Connection: close") + rest)
    pump(server, client)


def refuse(client: socket.socket, status: int, why: str) -> None:
    text = f"sealrun proxy: {why}\n"
    client.sendall(
        encode_head(f"HTTP/1.1 {status} sealrun proxy", f"Content-Length: {len(text)}", "Connection: close")
        + text.encode()
    )


def connect_proxy(proxy: str) -> tuple[socket.socket, list[str]]:
    url = urlsplit(proxy)
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    connection = connect(resolve(host, port), port)
    if url.scheme == "https":
        connection = ssl.create_default_context().wrap_socket(connection, server_hostname=host)
    token = base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    return connection, [f"Proxy-Authorization: Basic {token}"] if url.username else []


def open_tunnel(proxy: socket.socket, authority: str, credentials: list[str]) -> None:
    proxy.sendall(encode_head(f"CONNECT {authority} HTTP/1.1", f"Host: {authority}", *credentials))
    if not re.match(r"HTTP/\S+ 2\d\d", read_head(proxy)[0]):
        raise OSError("your own proxy refused")

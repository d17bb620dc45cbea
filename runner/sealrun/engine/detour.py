"""Answers for a default package registry that cannot be reached, and sends its clients on to the user's mirror.

Lock files hold the default registry's addresses, and uv, Poetry and Yarn 1 go to those whatever mirror is set. This
file runs beside the gate, so it imports only the standard library.
"""

import json
import os
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from html.parser import HTMLParser
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

_LARGEST_PAGE = 64 << 20
_MOST_REDIRECTS = 5
_LONGEST_PATH = 1000
_NEEDS = "data-requires-python"
_SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"
_PAGE = re.compile(r"/simple/([\w.-]+)/?|/pypi/([\w.-]+)/([\w.!+-]+)/json")
_FILE = re.compile(r"([\w.-]+?)-(\d[\w.!+]*)(?:-[\w.+-]+\.whl|(?:-\w+)?\.tar\.gz|\.tar\.bz2|\.tgz|\.zip)")

# Gives a connection to the gate itself, so that its policy and the user's proxy apply to the mirror as well.
Opener = Callable[[], socket.socket]


class LackingError(Exception):
    """The mirror answered, and does not have it."""


@dataclass(frozen=True)
class _File:
    name: str
    url: str
    hashes: dict[str, str]
    requires_python: str | None

    @property
    def version(self) -> str:
        return found[2] if (found := _FILE.fullmatch(self.name[:_LONGEST_PATH])) else ""


def serve(client: socket.socket, detour: dict[str, str], opener: Opener, report: Callable[[str], None]) -> None:
    """Takes over a tunnel. `report` gets `mirrored`, `not_mirrored` or `unreachable` for each request."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with os.fdopen(os.memfd_create("identity"), "w") as file:
        print(detour["identity"], file=file, flush=True)
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    mirror = detour["mirror"].rstrip("/")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            try:
                if detour["kind"] == "npm":
                    answer: str | dict[str, Any] = mirror + self.path
                else:
                    answer = _python(mirror, urlsplit(self.path).path, self.headers.get("Accept", ""), opener)
            except LackingError:
                report("not_mirrored")
                return self.send_error(404, "Not Found in the mirror")
            except (OSError, HTTPException, ValueError):
                report("unreachable")
                return self.send_error(502, "sealrun gate: the mirror did not answer")
            report("mirrored")
            body = b"" if isinstance(answer, str) else json.dumps(answer).encode()
            self.send_response(200 if body else 307)
            self.send_header(*(("Location", answer) if isinstance(answer, str) else ("Content-Type", _SIMPLE_JSON)))
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)
            return None

        def do_HEAD(self) -> None:
            self.do_GET()

        def log_message(self, *_: Any) -> None:
            pass

    with context.wrap_socket(client.dup(), server_side=True) as secured:
        Handler(secured, ("", 0), None)  # type: ignore[arg-type]


def _python(mirror: str, path: str, accepted: str, opener: Opener) -> str | dict[str, Any]:
    """An address to go to, or a page. A mirror keeps its files where it likes, and need only serve HTML."""
    path = unquote(path[:_LONGEST_PATH])
    if not (page := _PAGE.fullmatch(path)):
        name = path.rpartition("/")[2].removesuffix(".metadata")
        files = _files(mirror, found[1], opener) if (found := _FILE.fullmatch(name)) else []
        if not (url := next((each.url for each in files if each.name == name), None)):
            raise LackingError
        return url + ".metadata" * path.endswith(".metadata")
    if page[1] and "json" not in accepted:
        return f"{mirror}/{page[1]}/"
    files = _files(mirror, page[1] or page[2], opener)
    if page[1]:
        listed = [
            {"filename": each.name, "url": each.url, "hashes": each.hashes, "requires-python": each.requires_python}
            for each in files
        ]
        versions = list(dict.fromkeys(each.version for each in files if each.version))
        return {"meta": {"api-version": "1.0"}, "name": page[1], "files": listed, "versions": versions}
    return _release(page[2], page[3], [each for each in files if each.version == page[3]])


def _release(name: str, version: str, files: list[_File]) -> dict[str, Any]:
    """The page that Poetry asks for. Given no `requires_dist`, it reads that from a wheel."""
    if not files:
        raise LackingError
    about = {"name": name, "version": version, "summary": "", "requires_dist": None}
    urls = [
        {
            "filename": each.name,
            "url": each.url,
            "digests": each.hashes,
            "packagetype": "bdist_wheel" if each.name.endswith(".whl") else "sdist",
        }
        for each in files
    ]
    return {"info": about | {"requires_python": files[0].requires_python}, "urls": urls}


def _files(mirror: str, project: str, opener: Opener) -> list[_File]:
    address, text = _get(f"{mirror}/{re.sub(r'[-_.]+', '-', project).lower()}/", opener)
    files = []

    class Links(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            if tag == "a" and (target := dict(attrs).get("href")):
                url, fragment = urldefrag(urljoin(address, target))
                algorithm, _, value = fragment.partition("=")
                name = unquote(urlsplit(url).path.rpartition("/")[2])
                files.append(_File(name, url, {algorithm: value} if value else {}, dict(attrs).get(_NEEDS)))

    Links().feed(text)
    return files


def _get(address: str, opener: Opener) -> tuple[str, str]:
    """The page's last address, and its text."""
    for _ in range(_MOST_REDIRECTS):
        url = urlsplit(address)
        with closing(HTTPConnection(url.netloc)) as connection:
            connection.sock, target = opener(), address
            if url.scheme == "https":
                connection.sock = _tunnelled(connection.sock, url.hostname or "", url.port or 443)
                target = url._replace(scheme="", netloc="").geturl()
            connection.request("GET", target, headers={"Accept": "text/html"})
            with connection.getresponse() as answer:
                if answer.status == 200:
                    return address, answer.read(_LARGEST_PAGE).decode(errors="replace")
        if answer.status in (403, 404, 410) and answer.reason != "sealrun gate":
            raise LackingError
        if not (location := answer.getheader("Location")):
            break
        address = urljoin(address, location)
    raise OSError("the mirror gave no page")


def _tunnelled(gate: socket.socket, host: str, port: int) -> socket.socket:
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    gate.sendall(f"CONNECT {authority} HTTP/1.1\r\n\r\n".encode())
    with HTTPResponse(gate, method="CONNECT") as answer:
        answer.begin()
    if answer.status != 200:
        raise OSError("the mirror cannot be reached")
    return ssl.create_default_context().wrap_socket(gate, server_hostname=host)

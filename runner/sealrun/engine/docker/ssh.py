"""Connections to an engine through the user's `ssh`.

docker-py's own log in again for every request, have no timeouts, and hold a terminal's output back.
"""

import shutil
import socket
import subprocess
import threading
from typing import Any
from urllib.parse import unquote, urlsplit

from docker.transport import UnixHTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

from sealrun.model.errors import EngineError

# Ctrl-C reaches the whole process group, and the clean-up still needs the engine.
_IGNORING_CTRL_C = ("sh", "-c", 'trap "" INT; exec "$@"', "sh")


class _Connection(HTTPConnection):
    def __init__(self, *args: Any, command: list[str], **options: Any) -> None:
        super().__init__(*args, **options)
        self._command = command

    def connect(self) -> None:
        """`ssh` ends when this side closes its socket."""
        self.sock, other_end = socket.socketpair()
        with other_end:
            both = other_end.fileno()
            process = subprocess.Popen([*_IGNORING_CTRL_C, *self._command], stdin=both, stdout=both)
        threading.Thread(target=process.wait, daemon=True).start()


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class SshAdapter(UnixHTTPAdapter):  # type: ignore[misc]
    """All requests share one pool, so a login serves many."""

    def __init__(self, url: str, most_idle: int) -> None:
        if not shutil.which("ssh"):
            raise EngineError(f"the engine at {url} needs the `ssh` command", "Install an OpenSSH client.")
        super().__init__(url)
        address = urlsplit(url)
        user = ["-l", unquote(address.username)] if address.username else []
        port = ["-p", str(address.port)] if address.port else []
        self._command = ["ssh", "-T", *user, *port, "--", address.hostname or "", "docker system dial-stdio"]
        self._most_idle = most_idle

    def get_connection(self, _url: str, _proxies: object = None) -> Any:
        with self.pools.lock:
            return self.pools.setdefault("", _Pool("localhost", maxsize=self._most_idle, command=self._command))

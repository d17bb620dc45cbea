"""Things that keep a run waiting: a server that never answers, a slow git, and an engine that is slow to remove."""

import os
import shlex
import shutil
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sealrun.engine.docker.connection import connect


@contextmanager
def silent_server() -> Iterator[tuple[int, threading.Event]]:
    """Its port on loopback, and whether anything has connected."""
    asked, clients = threading.Event(), []

    def accept() -> None:
        with suppress(OSError):
            while True:
                clients.append(server.accept()[0])
                asked.set()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield server.getsockname()[1], asked
    for client in clients:
        client.close()


def stalling_git(folder: Path, word: str) -> tuple[dict[str, str], Path]:
    """Variables under which git hangs, deaf to signals, when given this argument; and a file that shows that it has."""
    git, stalled = folder / "bin/git", folder / "stalled"
    git.parent.mkdir()
    hang = f"trap '' INT TERM; sleep 333 & touch {shlex.quote(str(stalled))}; wait"
    git.write_text(f'#!/bin/sh\ncase " $* " in *" {word} "*) {hang};; esac\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)
    return {"PATH": f"{git.parent}{os.pathsep}{os.environ['PATH']}"}, stalled


@contextmanager
def holding_removals(path: Path, released: threading.Event) -> Iterator[None]:
    """A socket that leads to the local engine, and keeps each request to remove something until it is released."""
    engine = connect().get_adapter("http+docker://localhost").socket_path

    def pump(source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if data.startswith(b"DELETE "):
                    released.wait()
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def serve(client: socket.socket) -> None:
        with client, socket.socket(socket.AF_UNIX) as upstream:
            upstream.connect(engine)
            threading.Thread(target=pump, args=(client, upstream), daemon=True).start()
            pump(upstream, client)

    def accept() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(server.accept()[0],), daemon=True).start()

    with socket.create_server(str(path), family=socket.AF_UNIX) as server:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield
        finally:
            released.set()

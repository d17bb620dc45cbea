"""A job's gate under its controller, which sets the policy and collects what happened, step by step."""

import os
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from sealrun.engine.gate.controller import Controller
from sealrun.engine.gate.messages import CHUNK
from sealrun.engine.gate.policy import Policy
from sealrun.engine.gate.proxy import Gate

# Given the settings, the gate and the certificates for steps to trust, it starts to listen, and says where.
Listen = Callable[[dict[str, Any], Callable[[socket.socket], None], bytes], dict[str, Any]]


def serve_standard_streams(listen: Listen) -> None:
    def write(data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    serve(iter(partial(os.read, 0, CHUNK), b""), write, listen)
    os._exit(0)  # a thread may hold the output's lock


def serve(chunks: Iterable[bytes], write: Callable[[bytes], object], listen: Listen) -> None:
    """Until the controller has gone."""
    controller = Controller(write)
    orders = controller.orders(chunks)
    settings = next(orders)
    own = usable_bundle(settings["certificates"])
    gate = Gate(Policy(**settings["policy"]), settings["proxies"], own, controller)
    trusted = trusted_by_steps(gate, own)
    controller.tell({"reply": listen(settings, gate.serve, trusted)}, trusted)

    def collect() -> None:
        controller.tell({"reply": {"contacts": gate.journal.collect()}})

    for order in orders:
        if "policy" in order:
            gate.allow(Policy(**order["policy"]))
            controller.tell({"reply": {}})
        else:  # it waits for downloads, which may need an answer from the controller
            threading.Thread(target=collect, daemon=True).start()


def usable_bundle(path: str) -> str | None:
    """It is empty if the host has no certificates."""
    return path if Path(path).stat().st_size else None


def trusted_by_steps(gate: Gate, own: str | None) -> bytes:
    """The usual authorities stay, for a host that is tunnelled."""
    usual = own or ssl.get_default_verify_paths().cafile
    return (Path(usual).read_bytes() if usual else b"") + gate.authority.certificate

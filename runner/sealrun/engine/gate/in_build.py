"""Runs a command of an image's build behind a gate, and lists the packages that it downloads in the image.

The gate runs in the build's own container, and allows every host: sealrun wrote the recipe, and only wants the record.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from sealrun.engine.gate.controller import Controller
from sealrun.engine.gate.policy import Policy
from sealrun.engine.gate.proxy import Gate
from sealrun.engine.gate.serving import trusted_by_steps, usable_bundle
from sealrun.engine.gate.sockets import accept_forever
from sealrun.model.downloads import PACKAGE

_HOST_CERTIFICATES, _TRUSTED = "/tmp/host/ca.crt", "/tmp/host/trusted.crt"
_RECORD = Path("/opt/sealrun/downloads")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")


class _ImageList(Controller):
    """Stands in for the controller. The image itself holds the content."""

    def tell(self, message: dict[str, object], content: bytes = b"") -> None:
        if isinstance(download := message.get("download"), dict) and download["kind"] == PACKAGE:
            line = [download["url"], download["sha256"], download["bytes"], os.environ["SEALRUN_PURPOSE"]]
            self._write(json.dumps(line).encode() + b"\n")


def main() -> None:
    env, own = dict(os.environ), usable_bundle(_HOST_CERTIFICATES)
    proxies = {name: value for name in _PROXY_VARIABLES if (value := env.get(name))}
    with _RECORD.open("ab", buffering=0) as record, socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        gate = Gate(Policy(["*"], ["*"]), proxies, own, _ImageList(record.write))
        Path(_TRUSTED).write_bytes(trusted_by_steps(gate, own))
        threading.Thread(target=accept_forever, args=(listener, gate.serve), daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for name, value in zip(_PROXY_VARIABLES, (address, address, ""), strict=True):
            env |= {name: value, name.upper(): value}
        status = subprocess.run(sys.argv[1:], env=env, check=False).returncode
        for host, port, outcome, url in gate.journal.collect():
            if outcome != "allowed":
                print(f"sealrun proxy: {url or f'{host}:{port}'}: {outcome}", flush=True)
    os._exit(status)

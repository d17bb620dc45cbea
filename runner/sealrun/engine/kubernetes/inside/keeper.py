"""The keeper runs beside a step, in a container that the step cannot see.

It unpacks the workspace, and checks it afterwards.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sealrun.engine.kubernetes.inside import layers, network, probe
from sealrun.engine.kubernetes.inside.messages import read_request, reply, reporting_errors
from sealrun.engine.kubernetes.inside.workspace import Workspace, disk_use

WORKSPACE, LAYERS, NOTES = Path("/volume/workspace"), Path("/layers"), Path("/.sealrun/notes")
# Every container of the pod ends when it appears.
END = Path("/volume/signals/end")
_DOWNLOADS = "home/.cache"


def _unpack(request: dict[str, Any]) -> tuple[Workspace, int]:
    skeleton = dict.fromkeys(("home", "repo"), layers.Member(layers.FOLDER, 0o755, WORKSPACE.stat().st_mtime_ns))
    members = skeleton | layers.stacked([LAYERS / name for name in request["layers"]])
    earlier = layers.listing(LAYERS / request["downloads"]) if request["downloads"] else {}
    downloads = {name: each for name, each in earlier.items() if f"{name}/".startswith(f"{_DOWNLOADS}/")}
    workspace = Workspace(WORKSPACE, layers.overlay(members, downloads))
    return workspace, workspace.unpack(unsaved=downloads)


def _finish(workspace: Workspace, request: dict[str, Any]) -> dict[str, Any]:
    found = workspace.scan()
    written = found if request["standalone"] else workspace.written(found)
    used = disk_use(written.values(), packed=bool(request["keep"]))
    leaks = workspace.leaks(written, request["forbidden"]) if used <= request["disk"] else []
    keep = request["keep"] and not leaks and used <= request["disk"]
    space = os.statvfs(WORKSPACE)
    return {
        "used": used,
        "free": space.f_bavail * space.f_frsize,
        "leaks": leaks,
        "size": workspace.pack(found, written, LAYERS / request["keep"]) if keep else None,
    }


def _keep(request: dict[str, Any]) -> None:
    with ThreadPoolExecutor() as pool:
        unpacking = pool.submit(_unpack, request)
        if request["gate"]:
            (NOTES / "ca.crt").write_text(request["certificates"])
            network.relay(*request["gate"])
        cut_off = not request["listener"] or probe.is_cut_off(request["listener"][0], request["listener"][1], 0)
        workspace, size = unpacking.result()
    if not cut_off:
        return reply(cut_off=False)
    (NOTES / "part").write_bytes(os.fsencode(f"{request['script']}\nunpacked={size // 1024}\n"))
    (NOTES / "part").rename(NOTES / "step")
    reply(cut_off=True)
    read_request()
    reply(changed=workspace.changed(layers.listing(LAYERS / request["tracked"])) if request["tracked"] else [])
    reply(**_finish(workspace, read_request()))
    read_request()
    return None


def main() -> None:
    try:
        with reporting_errors():
            _keep(read_request())
    finally:
        END.touch()

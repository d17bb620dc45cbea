"""Asks watcher.py, which runs beside a container's timer, what the job has opened."""

import os
import queue
import shlex
import threading
from contextlib import suppress
from typing import Any

from sealrun.engine.commands import BUSYBOX, TOOLBOX
from sealrun.engine.docker.connection import Api
from sealrun.engine.docker.process import STDOUT, Stream
from sealrun.engine.docker.sandbox import KEEPER_ID
from sealrun.engine.docker.workspace import LAYERS, LAYERS_GROUP, WORKSPACE, Workspace
from sealrun.engine.protocol import Opened, Watch

_PATIENCE = 60


def with_watcher(config: dict[str, Any], watch: Watch, workspace: Workspace) -> dict[str, Any]:
    """The layers are closed to the step, which could otherwise read the files there unseen."""
    words = [f"{TOOLBOX}/watcher.py", watch.ignored, workspace.watched_folders, workspace.lower_folders, *watch.others]
    # A last answer says that it has ended. No step has run yet, so none has had a say in what Python loads.
    script = (
        f"exec 3<&0; (/usr/bin/python3 -IS {shlex.join(words)} <&3 2> /dev/null; printf '?\\0.\\0') & "
        f'exec {BUSYBOX} sleep "$0"'
    )
    host = config["HostConfig"]
    return config | {
        "Entrypoint": [BUSYBOX, "sh", "-c", script],
        "User": f"{KEEPER_ID}:{LAYERS_GROUP}",
        "OpenStdin": True,
        "HostConfig": host | {"Tmpfs": host["Tmpfs"] | {LAYERS: "mode=0750,size=1m"}},
    }


class WatcherClient:
    """Make it before the container starts."""

    def __init__(self, api: Api, container: str) -> None:
        self._stream = Stream(api.attach_socket(container, {"stdin": 1, "stdout": 1, "stream": 1}))
        self._answers: queue.Queue[list[bytes] | None] = queue.Queue()
        self._is_lost = False
        threading.Thread(target=self._read, daemon=True).start()

    def wait(self) -> None:
        """Until it watches. No step may start before that."""
        self._answer()

    def begin(self) -> None:
        self._ask("begin")

    def opened(self, *, leftovers: bool = False) -> Opened | None:
        records = self._ask("survey" if leftovers else "look")
        if records is None or b"!" in records:
            return None

        def paths(kind: bytes) -> list[str]:
            return [os.fsdecode(each[1:]) for each in records if each.startswith(kind)]

        folders = frozenset(each.rstrip("/") or "." for each in paths(b"d"))
        written = frozenset(paths(b"w"))
        files, others, left = written.union(paths(b"f")), frozenset(paths(b"o")), tuple(paths(b"l"))
        unsaved = tuple(each for each in left if not each.startswith(f"{WORKSPACE}/"))
        return Opened(files, folders, others, written, left, unsaved)

    def close(self) -> None:
        self._stream.close()

    def _ask(self, order: str) -> list[bytes] | None:
        self._stream.send(f"{order}\n")
        return self._answer()

    def _answer(self) -> list[bytes] | None:
        records = None
        with suppress(queue.Empty):
            records = None if self._is_lost else self._answers.get(timeout=_PATIENCE)
        self._is_lost = records is None or b"?" in records
        return None if self._is_lost else records

    def _read(self) -> None:
        rest, records = b"", list[bytes]()
        for stream, data in self._stream.output():
            *whole, rest = (rest + (data if stream == STDOUT else b"")).split(b"\0")
            for record in whole:
                if record == b".":
                    self._answers.put(records)
                    records = []
                else:
                    records.append(record)
        self._answers.put(None)

"""One run of sealrun on a repository of its own, and what is left of it after a signal."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
import psutil

from benchmarks.speed.projects import new_project
from sealrun.engine.docker.connection import connect
from sealrun.engine.docker.owners import OWNER

_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Ending:
    seconds: float
    exit_code: int
    document: dict[str, Any]
    errors: str
    # Processes, containers and temporary folders.
    left: list[str]


class Trial:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.uses_engine = True
        # For the command of a build's container, which has no label.
        self.mark = f"sealrun-none-{secrets.token_hex(4)}"
        self.at_signal: Callable[[], object] = lambda: None

    def start(self, files: Mapping[str, object], env: Mapping[str, str] | None = None) -> None:
        texts = {name: each if isinstance(each, str) else json.dumps(each) for name, each in files.items()}
        new_project(self.folder / "repo", texts, lambda _: {"a.py": "a\n"})
        (self.folder / "tmp").mkdir()
        own = {"PYTHONPATH": str(_ROOT), "TMPDIR": str(self.folder / "tmp")}
        command = [sys.executable, "-m", "sealrun", "-C", "repo", "run", "--json", "--out", str(self.folder / "runs")]
        self._started = int(time.time())
        with (self.folder / "out").open("w") as out, (self.folder / "err").open("w") as err:
            self.process = psutil.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, **own, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                process_group=0,
            )

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 300
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                with suppress(psutil.NoSuchProcess):
                    self.process.terminate()
                raise RuntimeError(f"the run never came to the phase: {self.errors()}")
            time.sleep(0.1)

    def errors(self) -> str:
        return (self.folder / "err").read_text()

    def files(self, pattern: str) -> list[Path]:
        return list(self.folder.glob(f"runs/*/{pattern}"))

    def containers(self) -> list[dict[str, Any]]:
        listed = connect().containers(all=True) if self.uses_engine else []
        return [each for each in listed if self._owns(each)]

    def runs(self, command: str) -> bool:
        for each in self.containers():
            with suppress(docker.errors.APIError):
                if any(row[-1] == command for row in connect().top(each["Id"])["Processes"] or []):
                    return True
        return False

    def interrupt(self, number: int, *, whole_group: bool) -> Ending:
        """A terminal signals the whole group, and `kill` only sealrun."""
        self._children = self.process.children(recursive=True)
        start = time.monotonic()
        (os.killpg if whole_group else os.kill)(self.process.pid, number)
        self.at_signal()
        code = self.process.wait(120)
        seconds = time.monotonic() - start
        document = json.loads((self.folder / "out").read_text() or "{}")
        return Ending(seconds, code, document, self.errors(), self.left())

    def left(self) -> list[str]:
        alive = []
        for child in self._children:
            with suppress(psutil.NoSuchProcess):
                alive += [child.name()] if child.is_running() and child.status() != psutil.STATUS_ZOMBIE else []
        folders = [each.name for each in (self.folder / "tmp").iterdir()]
        return [*alive, *(each["Names"][0] for each in self.containers()), *folders]

    def _owns(self, container: Mapping[str, Any]) -> bool:
        owner = (container["Labels"] or {}).get(OWNER, "").split(":")
        ours = len(owner) == 4 and int(owner[1]) == self.process.pid and int(owner[2]) >= self._started
        return ours or self.mark in container["Command"]

"""Writes the input of inside/step.sh, and reads its output."""

import secrets
import shlex
from collections.abc import Mapping

from sealrun.engine.commands import BUSYBOX, TOOLBOX, with_variables
from sealrun.engine.kubernetes.manifests import lifetime
from sealrun.engine.protocol import Job, Sink
from sealrun.model.limits import KIB


def launcher(part: str) -> list[str]:
    return [BUSYBOX, "sh", f"{TOOLBOX}/step.sh", part]


def new_mark() -> str:
    return f"\x01{secrets.token_hex(16)}"


def script(job: Job, env: Mapping[str, str], mark: str, most_processes: int) -> str:
    """Shell text that step.sh and main.sh read. It travels on standard input, so no object in the cluster holds it."""
    values = {
        "mark": mark,
        "directory": job.directory,
        "command": job.command,
        "explain": job.explain,
        "set_up": job.set_up,
        "most_seconds": lifetime(job),
        "most_disk": job.limits.disk // KIB,
        "most_memory": job.limits.memory,
        "most_processes": most_processes,
        "most_open_files": job.limits.open_files,
    }
    lines = [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]
    return "\n".join([*lines, with_variables(env, job.path)])


class Log:
    """Passes a step's output on. After it come a mark, which proves that all of it arrived, and a fact."""

    def __init__(self, sink: Sink, mark: str) -> None:
        self._sink = sink
        self._mark = mark.encode()
        self._held = b""

    def feed(self, data: bytes) -> None:
        data = self._held + data
        start = data.rfind(self._mark[:1], -len(self._mark) - 32)
        if start < 0 or not self._mark.startswith(data[start : start + len(self._mark)]):
            start = len(data)
        self._held = data[start:]
        if start:
            self._sink(data[:start])

    def end(self) -> str | None:
        """The launcher's fact, which may be empty; or None if the stream broke off."""
        if self._held.startswith(self._mark) and self._held.endswith(b"\n"):
            return self._held[len(self._mark) : -1].decode(errors="replace")
        if self._held and not self._held.startswith(self._mark):
            self._sink(self._held)
        return None

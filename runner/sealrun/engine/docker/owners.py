"""Names the run that made a container or a volume, and tells whether that run is over."""

import os
import secrets
import socket
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from sealrun.model.keys import digest

OWNER = "sealrun.owner"
# Another machine's processes cannot be seen, so its runs count as dead only after this long.
_FOREIGN_LIFETIME = 24 * 3600
# In /proc/PID/stat, counted from the field after the program's name.
_START_TIME = 19


def new_owner() -> str:
    """Other versions on the same engine read the first three of exactly four fields."""
    return f"{_machine()}:{os.getpid()}:{int(time.time())}:{secrets.token_hex(3)}-{_birth(os.getpid())}"


def is_dead(owner: str) -> bool:
    try:
        machine, pid, started, token = owner.split(":")
        if machine != _machine():
            return time.time() - int(started) > _FOREIGN_LIFETIME
        then, now = token.partition("-")[2], _birth(int(pid))
        if then and now:
            return then != now
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (ValueError, PermissionError):
        pass
    return False


@cache
def _machine() -> str:
    """Equal for two processes only if they see the same process ids."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts.append(str(Path("/proc/self/ns/pid").readlink()))
        parts.append(Path("/etc/machine-id").read_text())
    return digest(parts)[:12]


def _birth(pid: int) -> str:
    """The process's start time, which distinguishes it from a later one with the same id. Empty if unknown."""
    with suppress(OSError, IndexError):
        # /proc may be that of another namespace, where the ids are other processes'.
        if Path("/proc/self").readlink().name == str(os.getpid()):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            return digest(Path("/proc/sys/kernel/random/boot_id").read_text(), fields[_START_TIME].decode())[:12]
    return ""

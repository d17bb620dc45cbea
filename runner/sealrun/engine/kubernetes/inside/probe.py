"""Tries a pod's confinement from inside. It is sent as source, so it imports only the standard library."""

import ctypes
import json
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

_ATTEMPT = 0.4
_POLICY_LAG = 3


def _connects(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), _ATTEMPT).close()
    except OSError:
        return False
    return True


def reaches(address: str, port: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not _connects(address, port):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def is_cut_off(address: str, port: int, seconds: float) -> bool:
    """Whether every attempt fails for this long. Some network plugins close a new pod only after a moment."""
    deadline = time.monotonic() + _POLICY_LAG
    while reaches(address, port, seconds):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def machine() -> dict[str, object]:
    memory = None
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            memory = int(Path("/sys/fs/cgroup", name).read_text())
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    system = os.uname()
    return {"memory": memory, "boot": boot, "kernel": system.release, "cpu": system.machine, "cores": os.cpu_count()}


def process_limit(most: int) -> int | None:
    """A pod cannot see the kubelet's limit on its processes, except by meeting it. Bare threads cost the least."""
    libc, settings, thread = ctypes.CDLL(None), ctypes.create_string_buffer(128), ctypes.c_ulong()
    libc.pthread_attr_init(settings)
    libc.pthread_attr_setstacksize(settings, ctypes.c_size_t(1 << 17))
    return next((n for n in range(most) if libc.pthread_create(ctypes.byref(thread), settings, libc.pause, None)), None)


if __name__ == "__main__":
    print(json.dumps({"result": globals()[sys.argv[1]](*json.loads(sys.argv[2]))}), flush=True)

"""The settings of every container that sealrun makes, as a pure function."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sealrun.engine.commands import BUSYBOX
from sealrun.model.limits import Limits
from sealrun.model.plan import USER_ID

# The container's main process is a timer under this user, which the check's user cannot signal or trace.
KEEPER_ID = 10002
# Time to set the workspace up and look it over, beyond the step's own limit.
GRACE_SECONDS = 20
# Docker writes these by itself, and Podman does not.
_IPV6_NAMES = ("ip6-localhost:::1", "ip6-loopback:::1")
_HOSTNAME = "sealrun"
_OPEN_FILES = "nofile"


def container_config(
    image: str,
    mounts: Sequence[dict[str, Any]],
    limits: Limits,
    *,
    network: str = "none",
    runtime: str | None = None,
    names: Sequence[str] = (),
) -> dict[str, Any]:
    """`names` mean loopback, here and in every container that joins this one's network."""
    host: dict[str, Any] = {
        "Init": True,
        "CapDrop": ["ALL"],
        "SecurityOpt": ["no-new-privileges"],
        "ReadonlyRootfs": True,
        "NetworkMode": network,
        "IpcMode": "private",
        "Mounts": list(mounts),
        # Memory-backed, and so within the memory limit. Podman would leave /var/tmp writable and unbounded.
        "Tmpfs": dict.fromkeys(("/tmp", "/var/tmp"), f"rw,exec,nosuid,nodev,mode=1777,size={limits.memory}"),
        "ShmSize": limits.memory // 2,
        "Memory": limits.memory,
        "MemorySwap": limits.memory,
        "PidsLimit": limits.processes,
        "Ulimits": [_ulimit("core", 0), _ulimit(_OPEN_FILES, limits.open_files)],
        "LogConfig": {"Type": "none"},
    }
    config = {
        "Image": image,
        "Entrypoint": [BUSYBOX, "sleep"],
        "Cmd": [str(limits.timeout + GRACE_SECONDS)],
        "User": f"{KEEPER_ID}:{KEEPER_ID}",
        "WorkingDir": "/",
        "Healthcheck": {"Test": ["NONE"]},
        "HostConfig": host,
    }
    if network == "none":
        config["Hostname"] = _HOSTNAME
        host["ExtraHosts"] = host_names(names)
    if runtime:
        host["Runtime"] = runtime
    return config


def _ulimit(name: str, value: int) -> dict[str, Any]:
    return {"Name": name, "Soft": value, "Hard": value}


def with_open_files_up_to(config: Mapping[str, Any], most: int | None) -> dict[str, Any]:
    """An engine does not start a container that asks for more than it has. With no `most`, the limit is its own."""
    host = config["HostConfig"]
    others = [each for each in host["Ulimits"] if each["Name"] != _OPEN_FILES]
    own = [_ulimit(_OPEN_FILES, min(each["Hard"], most)) for each in host["Ulimits"] if most and each not in others]
    return {**config, "HostConfig": host | {"Ulimits": [*others, *own]}}


def with_scratch_folders(config: dict[str, Any], folders: Sequence[str], *, podman: bool) -> dict[str, Any]:
    """For a server: /run and these are empty folders in memory."""
    host = config["HostConfig"]
    # Some servers insist on owning their data. Podman refuses an owner for a tmpfs.
    access = "mode=1777" if podman else f"mode=0700,uid={USER_ID},gid={USER_ID}"
    own = {each.rstrip("/"): f"rw,exec,nosuid,nodev,{access},size={host['Memory']}" for each in ("/run", *folders)}
    return config | {"HostConfig": host | {"Tmpfs": own | host["Tmpfs"]}}


def capped_limits(limits: Limits, memory: int) -> Limits:
    """Caps the memory limit at the engine's `memory`, less what the engine needs itself. 0 is an unknown amount."""
    return replace(limits, memory=min(limits.memory, memory - memory // 10)) if memory else limits


def host_names(names: Sequence[str]) -> list[str]:
    """A name means 127.0.0.1, unless it is given as `NAME:ADDRESS`."""
    return [name if ":" in name else f"{name}:127.0.0.1" for name in (_HOSTNAME, *_IPV6_NAMES, *names)]


def describe_sandbox() -> dict[str, str]:
    """The policy as the evidence records it, read from the settings themselves."""
    host = container_config("", [], Limits())["HostConfig"]
    names = ("CapDrop", "SecurityOpt", "ReadonlyRootfs", "NetworkMode", "IpcMode", "Init")
    return {"User": str(USER_ID), **{name: json.dumps(host[name]) for name in names}}

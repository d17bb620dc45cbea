"""What kind of engine it is, from what it says of itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Description:
    # Docker, Docker Desktop or Podman.
    product: str
    version: str
    is_rootless: bool
    cgroup_version: str
    memory: int

    @classmethod
    def of(cls, info: Mapping[str, Any], version: str, *, is_podman: bool) -> "Description":
        is_desktop = "Docker Desktop" in str(info.get("OperatingSystem"))
        return cls(
            "Podman" if is_podman else "Docker Desktop" if is_desktop else "Docker",
            version,
            bool(info.get("Rootless")) or "name=rootless" in (info.get("SecurityOptions") or ()),
            str(info.get("CgroupVersion") or "1").removeprefix("v"),
            info.get("MemTotal", 0),
        )

    def remedy_for(self, limit: str) -> str:
        """For the memory or process limit, where the engine drops it."""
        controller = {"processes": "pids"}.get(limit, limit)
        if self.is_rootless and self.cgroup_version == "1":
            return "A rootless engine needs cgroup v2: boot with systemd.unified_cgroup_hierarchy=1."
        if self.is_rootless:
            return f"Let systemd hand `{controller}` to your user: set Delegate= for user@.service, and log in again."
        return f"Turn on the kernel's `{controller}` cgroup controller, as with cgroup_enable={controller} at boot."

    @property
    def remedy_for_loopback(self) -> str:
        """For a proxy or mirror on this machine's loopback. Empty if containers on the host's network reach it."""
        if self.product == "Docker Desktop":
            return (
                "Turn on host networking under Settings, Resources, Network, or give an address that is not loopback."
            )
        if self.is_rootless and self.product == "Docker":
            return "Give an address that is not loopback, as rootless Docker has a loopback of its own."
        return ""

    @property
    def remedy_for_little_memory(self) -> str:
        return {
            "Docker Desktop": "Raise it under Settings, Resources; with WSL 2, in .wslconfig.",
            "Podman": "If it runs in a virtual machine, raise it with `podman machine set --memory`.",
        }.get(self.product, "Give its machine more.")

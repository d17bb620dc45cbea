"""Reads a pod's status."""

from typing import Any

from sealrun.engine.kubernetes.manifests import STEP
from sealrun.model import regex as re
from sealrun.model.text import one_line

Pod = dict[str, Any]

# The statuses with which inside/main.sh ends.
_LIMITS = {71: "timeout", 72: "disk", 73: "processes"}
_OVER_ITS_DISK = re.compile(r'EmptyDir volume "disk" exceeds|ephemeral local storage usage exceeds')
_PULL_FAULTS = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")


def _containers(pod: Pod) -> list[dict[str, Any]]:
    return list(pod["status"].get("containerStatuses", ()))


def _condition(pod: Pod, kind: str, status: str) -> dict[str, Any] | None:
    found = (each for each in pod["status"].get("conditions", ()) if (each["type"], each["status"]) == (kind, status))
    return next(found, None)


def is_up(pod: Pod) -> bool:
    """Every container has been started."""
    states = [each["state"] for each in _containers(pod)]
    return bool(states and pod["status"].get("podIP")) and not any("waiting" in state for state in states)


def is_placed(pod: Pod) -> bool:
    return bool(pod["spec"].get("nodeName"))


def loss(pod: Pod) -> str | None:
    """How the cluster took the pod away, if it did."""
    status = pod["status"]
    if disruption := _condition(pod, "DisruptionTarget", "True"):
        return f"was evicted: {one_line(disruption.get('message') or disruption.get('reason', ''), 300)}"
    if status.get("reason"):
        return f"was stopped by its node ({status['reason']}): {one_line(status.get('message', ''), 300)}"
    if pod["metadata"].get("deletionTimestamp"):
        return "was deleted"
    return None


def limit_met(pod: Pod) -> str | None:
    """The limit of its own at which the step's container was ended."""
    if _OVER_ITS_DISK.search(pod["status"].get("message", "")):
        return "disk"
    ended = {} if loss(pod) else endings(pod).get(STEP, {})
    # The reason stays from any earlier kill in the container, so main.sh's own status counts first.
    return _LIMITS.get(ended.get("exitCode", 0)) or ("memory" if ended.get("reason") == "OOMKilled" else None)


def endings(pod: Pod) -> dict[str, dict[str, Any]]:
    return {each["name"]: each["state"]["terminated"] for each in _containers(pod) if "terminated" in each["state"]}


def unschedulable(pod: Pod) -> str | None:
    condition = _condition(pod, "PodScheduled", "False")
    return one_line(condition.get("message", "").partition(" preemption:")[0], 400) if condition else None


def pull_fault(pod: Pod) -> str | None:
    for each in _containers(pod):
        waiting = each["state"].get("waiting", {})
        if waiting.get("reason") in _PULL_FAULTS:
            return one_line(waiting.get("message") or f"{waiting['reason']} for {each['image']}", 700)
    return None

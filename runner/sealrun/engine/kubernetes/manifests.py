"""Every Job that sealrun makes, as pure functions."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sealrun.config.kubernetes import Kubernetes
from sealrun.engine.commands import BUSYBOX, TOOLBOX
from sealrun.engine.kubernetes.images import Pushed
from sealrun.engine.protocol import Image, Job, Sidecar
from sealrun.engine.proxy_variables import TRUST
from sealrun.model.limits import GIB, MIB
from sealrun.model.plan import USER_ID
from sealrun.model.workspace import SYSTEM

Object = dict[str, Any]

OWNER, ROLE, NAME = "sealrun/owner", "sealrun/role", "sealrun/name"
# The network policies of deploy/kubernetes.yml select by these.
CHECK, INSTALL, GATE, STORE = "check", "install", "gate", "store"
STEP, KEEPER, HELPER = "step", "keeper", "helper"
CLAIM, FORMAT = "/claim", "v1"
LISTENER_PORT = 8000
HELPER_MEMORY = 2 * GIB
HEARTBEAT = "/tmp/heartbeat"
# For unpacking and packing a workspace, beyond the step's own limit.
TRANSFER_SECONDS = 900
_GRACE_SECONDS = 20
_HELPER_SECONDS = 24 * 3600
_SECONDS_TO_LIVE = 120
_HOSTNAME = "sealrun"

# A helper pod waits to be given programs, and ends when its controller has fallen silent.
_WAIT = f"""
import os, signal, socket, sys, time
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
open("{HEARTBEAT}", "a").close()
if sys.argv[1] == "{STORE}":
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    listener = socket.create_server(("", {LISTENER_PORT}), family=family, dualstack_ipv6=both, backlog=512)
    listener.settimeout(5)
while time.time() - os.stat("{HEARTBEAT}").st_mtime < 180:
    try:
        listener.accept()[0].close() if sys.argv[1] == "{STORE}" else time.sleep(5)
    except OSError:
        pass
"""
_KEEP = "trap 'exit 143' TERM; until [ -e /volume/signals/end ]; do sleep 1 & wait; done"
# The kubelet starts the other containers only after this hook. Folders that it made itself would be root's and open to
# all, which Ruby and PostgreSQL refuse; and its own hosts file cannot hold a name with an underscore.
_LAY_OUT = """mkdir /volume/workspace /volume/signals
printf '127.0.0.1 %s\\n::1 localhost ip6-localhost ip6-loopback\\n' "$1" > /volume/hosts; shift
for each; do mkdir -m "${each%:*}" "/memory/${each#*:}"; done"""
_SCRATCH = ("/tmp", "/var/tmp", "/dev/shm")
_OWN = {"cpu": 2, "memory": HELPER_MEMORY, "ephemeral-storage": 64 * MIB}
_POD_SECURITY = {
    "runAsNonRoot": True,
    "runAsUser": USER_ID,
    "runAsGroup": USER_ID,
    "seccompProfile": {"type": "RuntimeDefault"},
}
_CONTAINER_SECURITY = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
_NO_TOKEN = {"automountServiceAccountToken": False, "enableServiceLinks": False}


def describe_sandbox() -> dict[str, str]:
    """The policy as the evidence records it, read from the settings themselves."""
    return {name: json.dumps(value) for name, value in (_POD_SECURITY | _CONTAINER_SECURITY | _NO_TOKEN).items()}


def lifetime(job: Job) -> int:
    """The seconds after which a step's container ends by itself."""
    return job.limits.timeout + _GRACE_SECONDS + sum(each.patience + _GRACE_SECONDS for each in job.services)


def service_container(number: int) -> str:
    return f"service-{number}"


def _mount(volume: str, path: str, part: str = "", *, writable: bool = False) -> Object:
    return {"name": volume, "mountPath": path, "readOnly": not writable, **({"subPath": part} if part else {})}


def _container(
    name: str, image: str, command: Sequence[str], mounts: list[Object], requests: Object, limits: Object
) -> Object:
    return {
        "name": name,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": list(command),
        "workingDir": "/",
        "securityContext": _CONTAINER_SECURITY,
        "volumeMounts": mounts,
        "resources": {
            "requests": {key: str(min(value, limits[key])) for key, value in requests.items()},
            "limits": {key: str(value) for key, value in limits.items()},
        },
    }


def _in_memory(*names: str) -> list[Object]:
    return [{"name": name, "emptyDir": {"medium": "Memory"}} for name in names]


@dataclass(frozen=True)
class Manifests:
    settings: Kubernetes
    owner: str
    base_image: str
    toolbox: str
    runtime: str | None = None

    def helper(self, name: str, role: str) -> Object:
        """The pod of the store, of the gates, or of a probe. None of them runs a repository's code."""
        mounts, volumes = [_mount("tmp", "/tmp", writable=True)], _in_memory("tmp")
        pod: Object = {"volumes": volumes}
        if role == STORE:
            mounts.append(_mount("claim", CLAIM, writable=True))
            volumes.append(self._claim)
            pod["securityContext"] = _POD_SECURITY | {"fsGroup": USER_ID, "fsGroupChangePolicy": "OnRootMismatch"}
        elif role == GATE:
            pod |= {"dnsPolicy": "ClusterFirst", "dnsConfig": {"options": [{"name": "ndots", "value": "1"}]}}
        elif self.runtime:
            pod["runtimeClassName"] = self.runtime
        requests = {"cpu": 0.05, "memory": 128 * MIB, "ephemeral-storage": MIB}
        command = ["/usr/bin/python3", "-ISc", _WAIT, role]
        pod["containers"] = [_container(HELPER, self.base_image, command, mounts, requests, _OWN)]
        return self._job(name, role, pod, _HELPER_SECONDS)

    def step(self, name: str, job: Job, output: str | None, pushed: Callable[[Image], Pushed]) -> Object:
        """Only the keeper sees layers, and only this job's. The step sees what the keeper unpacked."""
        given = [*job.layers, *filter(None, [job.downloads])]
        unpacked = sum(layer.size for layer in given)
        # The kubelet's bound, behind the step's own. Layers below the top ones, and small files, take unknown room.
        room = job.limits.disk * (1 + sum(len(layer.parts) for layer in given)) + 4 * unpacked + GIB
        scratch = (*_SCRATCH, SYSTEM) if job.set_up else _SCRATCH
        step = _container(
            STEP,
            pushed(job.image).reference,
            [BUSYBOX, "sh", f"{TOOLBOX}/main.sh"],
            [
                *self._common_mounts,
                _mount("notes", "/.sealrun/notes"),
                *([_mount("notes", TRUST)] if job.network else []),
                _mount("disk", "/sealrun", "workspace", writable=True),
                *(_mount("memory", path, f"step-{n}", writable=True) for n, path in enumerate(scratch)),
            ],
            {"cpu": self.settings.cpu_request, "memory": self.settings.memory_request, "ephemeral-storage": unpacked},
            {"cpu": self.settings.cpu_limit, "memory": job.limits.memory, "ephemeral-storage": room},
        )
        others = [step, *(self._service(n, each, pushed(each.image), job) for n, each in enumerate(job.services))]
        pod = {
            "containers": [self._keeper(job, output, others), *others],
            "volumes": [
                self._claim,
                {"name": "disk", "emptyDir": {"sizeLimit": str(room)}},
                *_in_memory("notes", "memory"),
            ],
            "hostname": _HOSTNAME,
            **({"runtimeClassName": self.runtime} if self.runtime else {}),
        }
        return self._job(name, INSTALL if job.network else CHECK, pod, lifetime(job) + TRANSFER_SECONDS)

    def _keeper(self, job: Job, output: str | None, others: list[Object]) -> Object:
        layers = {part for layer in job.layers for part in layer.parts}
        layers |= {layer.id for layer in (job.tracked, job.downloads) if layer} | ({output} if output else set())
        mounts = [
            self._toolbox,
            _mount("notes", "/.sealrun/notes", writable=True),
            _mount("disk", "/volume", writable=True),
            _mount("memory", "/memory", writable=True),
            *(_mount("claim", f"/layers/{n}", f"{FORMAT}/layers/{n}", writable=n == output) for n in sorted(layers)),
        ]
        scratch = [
            f"{1777 if mount['mountPath'] in _SCRATCH else 700}:{mount['subPath']}"
            for container in others
            for mount in container["volumeMounts"]
            if mount["name"] == "memory"
        ]
        names = " ".join(["localhost", _HOSTNAME, *(name for each in job.services for name in each.names)])
        hook = {"postStart": {"exec": {"command": ["/bin/sh", "-ec", _LAY_OUT, "lay-out", names, *scratch]}}}
        requests = {"cpu": 0.05, "memory": 64 * MIB, "ephemeral-storage": MIB}
        return _container(KEEPER, self.base_image, ["/bin/sh", "-c", _KEEP], mounts, requests, _OWN) | {
            "lifecycle": hook
        }

    def _service(self, number: int, sidecar: Sidecar, pushed: Pushed, job: Job) -> Object:
        own = [*_SCRATCH, "/run", *pushed.config.get("Volumes", ()), *sidecar.writable]
        folders = sorted({each.rstrip("/") for each in own})
        name = service_container(number)
        return _container(
            name,
            pushed.reference,
            [BUSYBOX, "sh", f"{TOOLBOX}/service.sh", "idle"],
            [
                *self._common_mounts,
                *(_mount("memory", path, f"{name}-{n}", writable=True) for n, path in enumerate(folders)),
            ],
            {"cpu": 0.1, "memory": 256 * MIB, "ephemeral-storage": MIB},
            _OWN | {"cpu": self.settings.cpu_limit, "memory": job.limits.memory},
        )

    @property
    def _toolbox(self) -> Object:
        return _mount("claim", TOOLBOX, f"{FORMAT}/toolboxes/{self.toolbox}")

    @property
    def _common_mounts(self) -> list[Object]:
        return [self._toolbox, _mount("disk", "/.sealrun/signals", "signals"), _mount("disk", "/etc/hosts", "hosts")]

    @property
    def _claim(self) -> Object:
        return {"name": "claim", "persistentVolumeClaim": {"claimName": self.settings.claim}}

    def _job(self, name: str, role: str, pod: Object, seconds: int) -> Object:
        settings = self.settings
        labels = {"app.kubernetes.io/managed-by": "sealrun", OWNER: self.owner, ROLE: role, NAME: name}
        common = {
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            # From the moment that a node takes the pod. The Job's own deadline also covers waiting for a node.
            "activeDeadlineSeconds": seconds + settings.start_timeout,
            "securityContext": _POD_SECURITY,
            # With no resolver on loopback, a look-up fails at once and carries nothing out.
            "dnsPolicy": "None",
            "dnsConfig": {"nameservers": ["127.0.0.1"]},
            "nodeSelector": {"kubernetes.io/os": "linux", **settings.node_selector},
            "tolerations": [{"key": key, "value": value} for key, value in settings.tolerate.items()],
            **_NO_TOKEN,
        }
        return {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name, "labels": labels},
            "spec": {
                # A pod that the Job made again would have no controller attached, so sealrun retries instead.
                "backoffLimit": 0,
                "activeDeadlineSeconds": seconds + _HELPER_SECONDS,
                "ttlSecondsAfterFinished": _SECONDS_TO_LIVE,
                "template": {"metadata": {"labels": labels}, "spec": common | pod},
            },
        }

"""A step's access to the network: its own gate in the run's gate pod. The keeper container relays loopback to it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from sealrun.config.host import HostSettings
from sealrun.engine.kubernetes.helper import Helper
from sealrun.engine.kubernetes.process import LostError, Process
from sealrun.engine.protocol import Job, NetworkPolicy
from sealrun.engine.proxy_variables import LOOPBACK, gate_variables
from sealrun.model.errors import TransientError
from sealrun.model.run import Contact


@dataclass
class Gateway:
    # The address, port and token that the relay needs.
    route: tuple[str, int, str]
    host: HostSettings
    # The names of the job's services.
    names: list[str]
    policy: NetworkPolicy
    process: Process

    def env(self, *, served: bool = True) -> dict[str, str]:
        return gate_variables(self.host, [*LOOPBACK, *self.names], served=served)

    def allow(self, policy: NetworkPolicy) -> None:
        if policy != self.policy:
            self._ask({"policy": asdict(policy)})
            self.policy = policy

    def contacts(self) -> tuple[Contact, ...]:
        """The hosts that were contacted since the last call."""
        return tuple(Contact(*each) for each in self._ask({})["contacts"])

    def _ask(self, request: object) -> dict[str, Any]:
        try:
            return self.process.ask(request)
        except LostError:
            raise TransientError("the network proxy's pod was lost during a step") from None


@contextmanager
def open_gateway(gates: Helper, host: HostSettings, job: Job) -> Iterator[Gateway]:
    assert job.network
    names = [name for each in job.services for name in each.names]
    pod, token = gates.pod(), secrets.token_hex(16)
    address = pod["status"]["podIP"]
    with gates.running("network", pod) as process:
        settings = {"address": address, "token": token, "policy": asdict(job.network), "proxies": dict(host.proxies)}
        yield Gateway((address, process.ask(settings)["port"], token), host, names, job.network, process)

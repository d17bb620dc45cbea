"""A step's access to the network: its own gate in the run's gate pod. The keeper container relays loopback to it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sealrun.config.host import HostSettings
from sealrun.engine.kubernetes.helper import Helper
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Job
from sealrun.engine.proxy_variables import LOOPBACK, gate_variables
from sealrun.engine.recording.gate_client import GateClient


@dataclass(frozen=True)
class Gateway:
    gate: GateClient
    # The address, port and token that the relay needs.
    route: tuple[str, int, str]
    # What its steps must trust.
    certificates: bytes
    # The names of the job's services.
    names: list[str]
    first_policy: NetworkPolicy

    def env(self, *, served: bool = True) -> dict[str, str]:
        direct = [*(() if self.first_policy.proxies_loopback else LOOPBACK), *self.names]
        return gate_variables(self.first_policy, direct, served=served)


@contextmanager
def open_gateway(gates: Helper, host: HostSettings, job: Job) -> Iterator[Gateway]:
    assert job.network
    names = [name for each in job.services for name in each.names]
    pod, token = gates.pod(), secrets.token_hex(16)
    address = pod["status"]["podIP"]
    with gates.running("network", pod, with_libraries=True) as process:
        gate = GateClient(
            process.write,
            process.output(),
            job.network,
            "the network proxy's pod was lost during a step",
            proxies=dict(host.proxies),
            certificates=f"{gates.folder}/ca.crt",
            address=address,
            token=token,
        )
        listening, certificates = gate.started()
        yield Gateway(gate, (address, listening["port"], token), certificates, names, job.network)

"""A step's way out: a gate of its own in the run's gate pod, which the keeper relays loopback to."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from runner.config.host import CA_VARIABLES, HostSettings
from runner.engine import gate
from runner.engine.kubernetes.helper import Helper
from runner.engine.kubernetes.manifests import TOOLBOX
from runner.engine.kubernetes.process import LostError, Process
from runner.engine.protocol import Job
from runner.model.errors import TransientError
from runner.model.run import Contact

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")


@dataclass(frozen=True)
class Gateway:
    # The address, port and token that the relay needs.
    route: tuple[str, int, str]
    env: dict[str, str]
    process: Process

    def contacts(self) -> tuple[Contact, ...]:
        """Ends the gate, so that no host is missed."""
        try:
            return tuple(Contact(*each) for each in self.process.ask("end")["contacts"])
        except LostError:
            raise TransientError("the gate's pod was lost during a step") from None


@contextmanager
def open_gateway(gates: Helper, host: HostSettings, job: Job) -> Iterator[Gateway]:
    assert job.network
    names = [name for each in job.services for name in each.names]
    pod, token = gates.pod(), secrets.token_hex(16)
    address = pod["status"]["podIP"]
    env = {
        **dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{gate.PORT}"),
        **dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(["localhost", "127.0.0.1", "::1", *names])),
        **dict.fromkeys(CA_VARIABLES if host.certificates else (), f"{TOOLBOX}/ca.crt"),
        "NODE_USE_ENV_PROXY": "1",
    }
    with gates.running("network", pod) as process:
        settings = {"address": address, "token": token, "policy": asdict(job.network), "proxies": dict(host.proxies)}
        yield Gateway((address, process.ask(settings)["port"], token), env, process)

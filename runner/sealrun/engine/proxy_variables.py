"""The variables that send a step's tools through the gate."""

from collections.abc import Sequence

from sealrun.config.host import HostSettings
from sealrun.engine.commands import TOOLBOX
from sealrun.engine.gate.sockets import PORT
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.ecosystems.record import Proxy
from sealrun.tools.host_settings import CA_VARIABLES

CERTIFICATES = f"{TOOLBOX}/ca.crt"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")


def gate_variables(host: HostSettings, direct: Sequence[str], *, served: bool) -> dict[str, str]:
    """The `direct` names bypass the gate. A step that is not `served` gets only the certificates."""
    env = dict.fromkeys(CA_VARIABLES if host.certificates else (), CERTIFICATES)
    if served:
        proxy = Proxy("127.0.0.1", PORT, direct)
        env |= dict.fromkeys(_PROXY_VARIABLES, f"http://{proxy.host}:{proxy.port}")
        env |= {name: value for each in ECOSYSTEMS for name, value in each.proxy_env(proxy).items()}
        env |= dict.fromkeys(("no_proxy", "NO_PROXY") if direct else (), ",".join(direct))
    return env

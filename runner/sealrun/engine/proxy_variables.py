"""The variables that send a step's tools through the gate."""

from collections.abc import Sequence

from sealrun.config.host import CA_VARIABLES, HostSettings
from sealrun.engine.commands import TOOLBOX
from sealrun.engine.gate.sockets import PORT

CERTIFICATES = f"{TOOLBOX}/ca.crt"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")


def gate_variables(host: HostSettings, direct: Sequence[str], *, served: bool) -> dict[str, str]:
    """The `direct` names bypass the gate. A step that is not `served` gets only the certificates."""
    env = dict.fromkeys(CA_VARIABLES if host.certificates else (), CERTIFICATES)
    if served:
        env |= dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{PORT}") | {"NODE_USE_ENV_PROXY": "1"}
        env |= dict.fromkeys(("no_proxy", "NO_PROXY") if direct else (), ",".join(direct))
    return env

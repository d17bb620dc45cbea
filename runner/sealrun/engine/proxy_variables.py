"""The variables that send a step's tools through the gate."""

from collections.abc import Mapping, Sequence

from sealrun.engine.commands import TOOLBOX
from sealrun.engine.gate.sockets import PORT, TODAY
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.ecosystems.record import Proxy
from sealrun.tools.host_settings import CA_VARIABLES

# Where a step finds its gate's authority, beside the usual ones. In sealrun's images, the system's bundle links here.
TRUST = "/.sealrun/trust"
CERTIFICATES = f"{TRUST}/ca.crt"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")


def gate_variables(policy: NetworkPolicy, direct: Sequence[str], *, served: bool) -> dict[str, str]:
    """The `direct` names bypass the gate. A step that is not `served` gets only the certificates."""
    env = dict.fromkeys(CA_VARIABLES, CERTIFICATES)
    if not served:
        return env
    proxy = Proxy("127.0.0.1", PORT, direct)
    env |= dict.fromkeys(_PROXY_VARIABLES, f"http://{proxy.host}:{proxy.port}")
    env |= {name: value for each in ECOSYSTEMS for name, value in each.proxy_env(proxy).items()}
    env |= dict.fromkeys(("no_proxy", "NO_PROXY") if direct else (), ",".join(direct))
    env["GIT_SSH"] = f"{TOOLBOX}/ssh"
    if policy.downloads_only or policy.offline:
        env |= {name: value for each in ECOSYSTEMS for name, value in each.download_only_env.items()}
    return env | ({"SEALRUN_TODAY": _for_today(proxy)} if policy.as_of else {})


def _for_today(proxy: Proxy) -> str:
    """The start of a command from which no release is hidden. It has its own caches, to keep those pages to itself."""
    env: Mapping[str, str] = {
        **dict.fromkeys(_PROXY_VARIABLES, f"http://{TODAY}:{TODAY}@{proxy.host}:{proxy.port}"),
        **{name: value for each in ECOSYSTEMS for name, value in each.own_cache_env.items()},
    }
    return " ".join(["env", *(f"{name}={value}" for name, value in env.items())])

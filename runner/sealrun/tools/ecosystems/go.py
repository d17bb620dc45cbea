"""Go's module proxy. The `go` command names the address in its errors, so they need no pattern here."""

from sealrun.config.host import HostFiles
from sealrun.model import regex as re
from sealrun.tools.ecosystems.record import Ecosystem, Mirrors

_SETTINGS = ("GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE")
# Go asks no proxy for these hosts, unless they end in a dot.
_LOOPBACK = r"(?:://localhost|http://127\.0\.0\.1)(?=[:/,|]|$)"


def _read_mirrors(host: HostFiles) -> Mirrors:
    settings = {**host.assignments(host.config / "go/env"), **host.environ}
    found = {name: settings[name] for name in _SETTINGS if settings.get(name) and "file:" not in settings[name]}
    return {name: re.sub(_LOOPBACK, lambda host: f"{host[0]}.", value) for name, value in found.items()}


GO = Ecosystem(
    "go",
    _read_mirrors,
    wrong_hash=r"verifying \S+: checksum mismatch|zip: not a valid zip file",
    download_folders=("go-mod",),
    compiler_folders=("go-build",),
    clean_script="clean_go.sh",
)

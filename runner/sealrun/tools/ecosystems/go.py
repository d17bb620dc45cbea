"""Go's module proxy. The `go` command names the address in its errors, so they need no pattern here."""

from sealrun.config.host import HostFiles
from sealrun.tools.ecosystems.record import Ecosystem, Mirrors

_SETTINGS = ("GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE")


def _read_mirrors(host: HostFiles) -> Mirrors:
    settings = {**host.assignments(host.config / "go/env"), **host.environ}
    return {name: settings[name] for name in _SETTINGS if settings.get(name) and "file:" not in settings[name]}


GO = Ecosystem(
    "go",
    _read_mirrors,
    print_defaults=("env -u GOPROXY go env GOPROXY",),
    redirecting_variable="GOPROXY",
    download_folders=("go-mod",),
    compiler_folders=("go-build",),
    clean_script="clean_go.sh",
)

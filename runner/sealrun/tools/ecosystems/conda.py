"""conda-forge, from which the builds of images install toolchains."""

from sealrun.config.host import HostFiles
from sealrun.tools.ecosystems.reading import only_urls
from sealrun.tools.ecosystems.record import Ecosystem, Mirrors

_MIRROR = "CONDA_CHANNEL_ALIAS"


def _read_mirrors(host: HostFiles) -> Mirrors:
    alias = host.environ.get(_MIRROR) or host.assignments(host.home / ".condarc", ":").get("channel_alias")
    return only_urls({_MIRROR: alias})


CONDA = Ecosystem("conda", _read_mirrors)

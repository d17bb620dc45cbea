"""RubyGems, and Bundler."""

from sealrun.config.host import HostFiles
from sealrun.tools.ecosystems.reading import only_urls
from sealrun.tools.ecosystems.record import Ecosystem, Mirrors

_MIRROR = "BUNDLE_MIRROR__"


def _read_mirrors(host: HostFiles) -> Mirrors:
    settings = {**host.assignments(host.home / ".bundle/config", ":"), **host.environ}
    return only_urls({name: value for name, value in settings.items() if name.startswith(_MIRROR)})


RUBYGEMS = Ecosystem(
    "gem",
    _read_mirrors,
    mirror_variables=(_MIRROR,),
    locked_missing=r"Your bundle is locked to"
    r"|Could not find \S+-\d.{0,400}? in (?:any of the sources|rubygems repository)",
    missing=r"Could not find (?:a valid )?gem '",
    refused=r"Access token could not be authenticated for|Bad username or password for",
    wrong_hash=r"mismatched checksums|Bundler cannot continue installing",
    download_folders=("bundler",),
    clean_script="clean_rubygems.sh",
    archives=(".gem",),
    build_settings=("Rakefile", "Gemfile", r"\.bundle/config"),
)

"""Maven Central, which Maven and Gradle share. Neither reads a mirror or a proxy from variables, so scripts do."""

from sealrun.config.host import HostFiles
from sealrun.model import regex as re
from sealrun.tools.ecosystems.reading import only_urls
from sealrun.tools.ecosystems.record import STATUS, URL, Ecosystem, Mirrors

_MIRROR = "SEALRUN_MAVEN_MIRROR"
_PLUGINS_MIRROR = "SEALRUN_GRADLE_PLUGINS_MIRROR"
# Maven's wrapper reads this one itself.
_WRAPPER_MIRROR = "MVNW_REPOURL"


def _read_mirrors(host: HostFiles) -> Mirrors:
    central = (host.environ.get(_MIRROR) or _in_settings(host)).rstrip("/")
    wrapper = host.environ.get(_WRAPPER_MIRROR) or central
    return only_urls({_MIRROR: central, _WRAPPER_MIRROR: wrapper, _PLUGINS_MIRROR: host.environ.get(_PLUGINS_MIRROR)})


def _in_settings(host: HostFiles) -> str:
    """As in Maven, a mirror of exactly `central` comes before one whose pattern covers it."""
    if b"<mirror" not in (content := host.read(host.home / ".m2/settings.xml")):
        return ""
    from sealrun.tools.pom import parse_xml, text_at  # every run gets here, and few need the XML parser

    covering = []
    for mirror in parse_xml(content.decode("utf-8-sig", errors="replace")).iterfind("mirrors/mirror"):
        names = {each.strip() for each in text_at(mirror, "mirrorOf").split(",")}
        if names & {"central", "*", "external:*"} and "!central" not in names and text_at(mirror, "blocked") != "true":
            covering.append((names != {"central"}, text_at(mirror, "url")))
    address = min(covering, key=lambda each: each[0])[1] if covering else ""
    return re.sub(r"\$\{env\.(\w+)\}", lambda found: host.environ.get(found[1], ""), address)


MAVEN = Ecosystem(
    "maven",
    _read_mirrors,
    mirror_variables=(_MIRROR,),
    registry_files={"pom.xml": (r"<id>central</id>\s*(?:<name>[^<]*</name>\s*)?<url>\s*([^\s<]+)", (_MIRROR,))},
    print_defaults=("sh /opt/sealrun/registries/java",),
    missing=r"Could not find artifact \S+ in sealrun-mirror|Could not find [\w.-]+:[\w.-]+:\S+\. Searched in",
    refused_at=rf"(?:from/to \S+ \(|Could not (?:GET|HEAD) '){URL}.{{0,200}}?status(?: code)?:? {STATUS}",
    wrong_hash=r"Checksum validation failed, expected|Dependency verification failed",
    download_folders=("maven", "gradle"),
    clean_script="clean_maven.sh",
    set_up_script="set_up_maven.sh",
    # A wrapper checks its distribution's checksum only as it downloads it.
    archives=(".jar", ".pom", "maven-wrapper.properties"),
)

"""What a download's address says about it."""

import re
from urllib.parse import unquote, urlsplit

_ARCHIVE = re.compile(
    r"\.(?:whl|egg|tgz|zip|jar|aar|war|crate|gem|deb|conda|nupkg|tar(?:\.(?:gz|bz2|xz|zst))?)$|/\d[^/]*/download$"
)
_NAME, _VERSION = r"(?P<name>[\w.+~-]+?)", r"(?P<version>\d[\w.+!~-]*?)"
_FILES = tuple(
    re.compile(each)
    for each in (
        r"/(?P<name>(?:@[\w.~-]+/)?[\w.~-]+)/-/(?:@[\w.~-]+/)?[\w.~-]+?-(?P<version>\d+\.\d+\.\d[\w.+-]*)\.tgz$",  # npm
        r"^/(?P<name>.+)/@v/(?P<version>v[^/]+)\.zip$",  # Go
        rf"/{_NAME}/{_VERSION}/download$",  # Cargo
        rf"/{_NAME}-(?P<version>\d+\.\d+\.\d[\w.+-]*)\.crate$",
        rf"/{_NAME}/{_VERSION}/(?P=name)-(?P=version)(?:-[\w-]+)?\.[jaw]ar$",  # Maven
        rf"/{_NAME}/{_VERSION}/(?P=name)\.(?P=version)\.nupkg$",
        rf"/{_NAME}_(?P<version>[^/_]+)_\w+\.deb$",
        rf"/{_NAME}-(?P<version>[^/-]+)-[^/-]+\.conda$",
        r"/(?P<name>[\w.]+)-(?P<version>\d[^/-]*)-[^/]+\.whl$",
        rf"/{_NAME}-(?P<version>\d[\w.]*?)(?:-[a-z][\w-]*)?\.gem$",
        rf"/{_NAME}-(?P<version>\d[\w.+!]*?)\.(?:tar\.gz|tar\.bz2|zip)$",
    )
)
_LONGEST_PATH = 500


def is_archive(path: str) -> bool:
    return bool(_ARCHIVE.search(path[-_LONGEST_PATH:]))


def package_at(url: str) -> tuple[str, str] | None:
    """The name and version of the package that this address gives."""
    path = unquote(urlsplit(url).path)
    found = next(filter(None, (each.search(path) for each in _FILES)), None) if len(path) <= _LONGEST_PATH else None
    if not found:
        return None
    # Python's index spells a name in several ways, and Go's writes a capital as `!` and a small letter.
    is_python = path.endswith((".whl", ".tar.gz"))
    name = re.sub(r"[-_.]+", "-", found["name"]).lower() if is_python else found["name"]
    return re.sub(r"!(\w)", lambda letter: letter[1].upper(), name), found["version"]

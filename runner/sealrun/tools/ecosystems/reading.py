"""Reads registries' addresses from settings."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from sealrun.config.host import MIRROR_URL, without_credentials
from sealrun.model import regex as re
from sealrun.source.tree import MAX_READ, Tree


def only_urls(settings: Mapping[str, str | None]) -> dict[str, str]:
    """A path on the host would mean nothing in a sandbox."""
    return {name: without_credentials(value) for name, value in settings.items() if value and MIRROR_URL.search(value)}


def addresses_in(pattern: str, text: str) -> list[str]:
    """From whichever group matched. One that starts with `$` is a variable."""
    found = (next(filter(None, match.groups())) for match in re.finditer(pattern, text))
    return [each for each in found if each.startswith(("http://", "https://", "$"))]


def text_of(tree: Tree, path: str) -> str:
    return tree.text(path) if path in tree and tree.entries[path].size <= MAX_READ else ""


def host_of(address: str) -> str:
    try:
        return urlsplit(address).netloc.rpartition("@")[2].lower()
    except ValueError:
        return ""

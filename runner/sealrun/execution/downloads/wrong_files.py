"""Finds the packages that a server got wrong, once a package manager has complained of a hash."""

import base64
import gzip
import hashlib
import zlib
from collections.abc import Sequence
from contextlib import suppress

from sealrun.engine.recording.store import DownloadStore
from sealrun.model import regex as re
from sealrun.model.downloads import FETCHED, PACKAGE, PAGE, Download
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.ecosystems.formats.package_files import package_at

_ALGORITHMS = ("sha256", "sha512", "sha1", "md5")
_LARGEST_PAGE = 128 << 20


def wrong_files(downloads: Sequence[Download], log: str, store: DownloadStore) -> list[Download]:
    """Those that the log names, unless their index vouches for them. A lock file's hash is then the wrong one."""
    if not any(each.wrong_hash and re.search(each.wrong_hash, log) for each in ECOSYSTEMS):
        return []
    pages: dict[str, list[Download]] = {}
    for each in downloads:
        if each.kind == PAGE and each.is_content:
            pages.setdefault(_plain(each.url.rstrip("/").rpartition("/")[2]), []).append(each)
    packages = [each for each in downloads if each.kind == PACKAGE and each.source == FETCHED]
    said = set(re.findall(r"[a-z0-9]+", log.lower()))
    named = [each for each in packages if said.issuperset(_plain(_name_of(each)).split("-"))]
    return [each for each in named if not _is_vouched_for(each, pages, store)]


def _name_of(package: Download) -> str:
    return (package_at(package.url) or (package.url,))[0].rpartition("/")[2]


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower().rpartition("%2f")[2])


def _is_vouched_for(package: Download, pages: dict[str, list[Download]], store: DownloadStore) -> bool:
    beside = f"{package.url.rpartition('/')[2]}.sha1"
    listing = [*pages.get(_plain(_name_of(package)), ()), *pages.get(_plain(beside), ())]
    if not (listing and (file := store.find(package))):
        return False
    forms = []
    for algorithm in _ALGORITHMS:
        with file.open("rb") as content:
            found = hashlib.file_digest(content, algorithm).digest()
        forms += [found.hex().encode(), base64.b64encode(found)]
    return any(form in text for text in (_text_of(each, store) for each in listing) for form in forms)


def _text_of(page: Download, store: DownloadStore) -> bytes:
    if file := store.find(page):
        is_packed = "gzip" in page.headers.get("content-encoding", "")
        with suppress(OSError, EOFError, zlib.error), gzip.open(file) if is_packed else file.open("rb") as content:
            return content.read(_LARGEST_PAGE)
    return b""

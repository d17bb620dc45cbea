"""Takes later releases out of each registry's index pages. It runs in the network proxy.

A page is known by its path or its content, and not by its host, so that mirrors and private registries work too.
"""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from itertools import accumulate
from typing import Any

from sealrun.tools.ecosystems.formats.index_page import IndexPage, UndatedError
from sealrun.tools.ecosystems.formats.package_files import package_at

_MAVEN_PAGE = re.compile(r"^(.*/([^/]+))/maven-metadata\.xml(?:\.(md5|sha1|sha256|sha512))?$")
_MAVEN_VERSION = re.compile(rb"<version>([^<]{1,200})</version>")
_LINK = re.compile(rb"<a\s[^<>]*+>[^<]*+</a>", re.IGNORECASE)
_ARCHIVE_LINK = re.compile(rb"\.(?:whl|tar\.gz)\s*</a>", re.IGNORECASE)
_AT_ONCE = 16


def accepting_dates(accepted: str) -> str:
    """npm's short form of a page has no dates."""
    return "application/json" if "vnd.npm.install" in accepted else accepted


def without_later_releases(page: IndexPage) -> bytes | None:
    """The very same body if it lists no releases, and None if the page would not have existed."""
    try:
        return _reader_of(page)(page)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return page.body  # its client will say what is wrong with it


def _reader_of(page: IndexPage) -> Callable[[IndexPage], bytes | None]:
    start = page.body[:4096].lstrip()
    if page.path.endswith("/@v/list"):
        return _go_versions
    if page.path.endswith("/@latest"):
        return _go_latest
    if _MAVEN_PAGE.fullmatch(page.path):
        return _maven
    if start.startswith(b"---\n") and "/info/" in page.path:
        return _gems
    if start.startswith(b"{"):
        return _crates if b'"vers"' in start and b'"cksum"' in page.body else _json
    return _python_links if _ARCHIVE_LINK.search(page.body) else lambda page: page.body


def _json(page: IndexPage) -> bytes | None:
    document = json.loads(page.body)
    if "dist-tags" in document and "versions" in document:
        shown = _npm(page, document)
    elif "files" in document and "meta" in document:
        shown = _python_files(page, document)
    elif "info" in document and "releases" in document:
        shown = _python_releases(page, document)
    elif "packages" in document and "/p2/" in page.path:
        shown = _composer(page, document)
    elif "dist" in document and "version" in document and not page.path.endswith(f"/{document['version']}"):
        shown = _npm_tag(page)
    else:
        return page.body
    return None if shown is None else json.dumps(shown, separators=(",", ":")).encode()


def _npm(page: IndexPage, document: dict[str, Any]) -> dict[str, Any] | None:
    times = document.get("time") or {}
    if document["versions"] and not times.keys() & document["versions"].keys():
        raise UndatedError
    versions = {name: each for name, each in document["versions"].items() if not page.is_later(times.get(name))}
    if not versions:
        return None
    tags = {tag: version for tag, version in document["dist-tags"].items() if version in versions}
    if "latest" not in tags:
        # The registry keeps no history of its tags, so this is the highest release that is not above today's.
        today = _numbers(document["dist-tags"].get("latest", ""))
        released = [each for each in versions if "-" not in each and (not today or _numbers(each) <= today)]
        tags["latest"] = max(released or versions, key=_numbers)
    times = {name: date for name, date in times.items() if name in versions or name not in document["versions"]}
    return document | {"versions": versions, "dist-tags": tags, "time": times}


def _npm_tag(page: IndexPage) -> dict[str, Any] | None:
    """`NAME/latest` is the manifest of the version with that tag."""
    address, _, tag = page.path.rpartition("/")
    listing = page.get("GET", address)
    shown = _npm(page, json.loads(listing.body)) if listing else None
    return shown["versions"].get(shown["dist-tags"].get(tag)) if shown else None


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d{1,20}", version.partition("-")[0])]


def _python_files(page: IndexPage, document: dict[str, Any]) -> dict[str, Any] | None:
    if document["files"] and not any(each.get("upload-time") for each in document["files"]):
        raise UndatedError
    later = [each for each in document["files"] if page.is_later(each.get("upload-time"))]
    files = [each for each in document["files"] if not page.is_later(each.get("upload-time"))]
    shown, hidden = ({(package_at(f"/{each['filename']}") or ("", ""))[1] for each in some} for some in (files, later))
    versions = [each for each in document.get("versions", ()) if each in shown or each not in hidden]
    return document | {"files": files} | ({"versions": versions} if "versions" in document else {})


def _python_releases(page: IndexPage, document: dict[str, Any]) -> dict[str, Any] | None:
    """The older form, which early versions of Poetry read."""
    releases = {
        version: [each for each in files if not page.is_later(each.get("upload_time_iso_8601"))]
        for version, files in document["releases"].items()
    }
    return document | {"releases": {version: files for version, files in releases.items() if files}}


def _python_links(page: IndexPage) -> bytes:
    if b"data-upload-time" not in page.body:
        raise UndatedError

    def shown(link: re.Match[bytes]) -> bytes:
        date = re.search(rb"""data-upload-time=["']([^"']*)""", link[0])
        return b"" if date and page.is_later(date[1].decode()) else link[0]

    return _LINK.sub(shown, page.body)


def _composer(page: IndexPage, document: dict[str, Any]) -> dict[str, Any]:
    """In a minified list, each release gives only what differs from the one before it."""
    packages: dict[str, list[dict[str, Any]]] = {}
    for name, listed in document["packages"].items():
        releases = accumulate(listed, lambda before, each: before | each) if document.get("minified") else listed
        whole = [{key: value for key, value in each.items() if value != "__unset"} for each in releases]
        if whole and not any(each.get("time") for each in whole):
            raise UndatedError
        packages[name] = [each for each in whole if not page.is_later(each.get("time"))]
    return {key: value for key, value in document.items() if key != "minified"} | {"packages": packages}


def _crates(page: IndexPage) -> bytes | None:
    lines = [(line, json.loads(line).get("pubtime")) for line in page.body.splitlines() if line.strip()]
    return _dated_lines(page, lines) or None


def _gems(page: IndexPage) -> bytes:
    dates = ((line, re.search(rb"[|,]created_at:([^,\s]+)", line)) for line in page.body.splitlines()[1:])
    return b"---\n" + _dated_lines(page, [(line, date and date[1].decode()) for line, date in dates])


def _dated_lines(page: IndexPage, lines: Sequence[tuple[bytes, str | None]]) -> bytes:
    if lines and not any(date for _, date in lines):
        raise UndatedError
    return b"".join(line + b"\n" for line, date in lines if not page.is_later(date))


def _go_versions(page: IndexPage) -> bytes:
    """The list has no dates, so each version is asked for that of its commit."""

    def date_of(line: bytes) -> str | None:
        version = re.sub(r"[A-Z]", lambda letter: f"!{letter[0].lower()}", line.split()[0].decode())
        about = page.get("GET", f"{page.path.removesuffix('list')}{version}.info")
        return json.loads(about.body).get("Time") if about else None

    lines = [line for line in page.body.splitlines() if line.strip()]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return _dated_lines(page, list(zip(lines, pool.map(date_of, lines), strict=True)))


def _go_latest(page: IndexPage) -> bytes | None:
    return None if page.is_later(json.loads(page.body).get("Time")) else page.body


def _maven(page: IndexPage) -> bytes | None:
    """A version's date is when its POM was last modified. A checksum of the list must be that of the list as shown."""
    ((folder, artifact, algorithm),) = _MAVEN_PAGE.findall(page.path)
    listing = page.get("GET", f"{folder}/maven-metadata.xml") if algorithm else page
    if not listing or b"<versions>" not in listing.body:
        return page.body

    def date_of(version: bytes) -> str | None:
        name = version.decode()
        pom = page.get("HEAD", f"{folder}/{name}/{artifact}-{name}.pom")
        return parsedate_to_datetime(date).isoformat() if pom and (date := pom.headers.get("last-modified")) else None

    versions = _MAVEN_VERSION.findall(listing.body.partition(b"<versions>")[2])
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        shown = _dated_lines(page, list(zip(versions, pool.map(date_of, versions), strict=True))).split()
    if not shown:
        return None
    hidden = {*versions} - {*shown}
    body = _MAVEN_VERSION.sub(lambda each: b"" if each[1] in hidden else each[0], listing.body)
    body = re.sub(
        rb"(<(?:latest|release)>)([^<]{1,200})",
        lambda each: each[1] + (shown[-1] if each[2] in hidden else each[2]),
        body,
    )
    return hashlib.new(algorithm, body).hexdigest().encode() if algorithm else body

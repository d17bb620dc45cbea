"""Answers requests to Python's default package index from a mirror's simple index.

`engine/gate/detour.py` describes the interface.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

_LONGEST_PATH = 1000
_NEEDS = "data-requires-python"
CONTENT_TYPE = "application/vnd.pypi.simple.v1+json"
_PAGE = re.compile(r"/simple/([\w.-]+)/?|/pypi/([\w.-]+)/([\w.!+-]+)/json")
_FILE = re.compile(r"(?=.{1,255}\Z)([\w.-]+?)-(\d[\w.!+]*)(?:-[\w.+-]+\.whl|(?:-\w+)?\.tar\.gz|\.tar\.bz2|\.tgz|\.zip)")

Get = Callable[[str], tuple[str, str]]


@dataclass(frozen=True)
class _File:
    name: str
    url: str
    hashes: dict[str, str]
    requires_python: str | None

    @property
    def version(self) -> str:
        return found[2] if (found := _FILE.fullmatch(self.name[:_LONGEST_PATH])) else ""


def answer(mirror: str, path: str, accepted: str, get: Get) -> str | dict[str, Any] | None:
    """A mirror keeps its files where it likes, and need only serve HTML."""
    path = unquote(path[:_LONGEST_PATH])
    if not (page := _PAGE.fullmatch(path)):
        name = path.rpartition("/")[2].removesuffix(".metadata")
        files = _files(mirror, found[1], get) if (found := _FILE.fullmatch(name)) else []
        if not (url := next((each.url for each in files if each.name == name), None)):
            return None
        return url + ".metadata" * path.endswith(".metadata")
    if page[1] and "json" not in accepted:
        return f"{mirror}/{page[1]}/"
    files = _files(mirror, page[1] or page[2], get)
    if page[1]:
        listed = [
            {"filename": each.name, "url": each.url, "hashes": each.hashes, "requires-python": each.requires_python}
            for each in files
        ]
        versions = list(dict.fromkeys(each.version for each in files if each.version))
        return {"meta": {"api-version": "1.0"}, "name": page[1], "files": listed, "versions": versions}
    return _release(page[2], page[3], [each for each in files if each.version == page[3]])


def _release(name: str, version: str, files: list[_File]) -> dict[str, Any] | None:
    """The page that Poetry asks for. Given no `requires_dist`, it reads that from a wheel."""
    if not files:
        return None
    about = {"name": name, "version": version, "summary": "", "requires_dist": None}
    urls = [
        {
            "filename": each.name,
            "url": each.url,
            "digests": each.hashes,
            "packagetype": "bdist_wheel" if each.name.endswith(".whl") else "sdist",
        }
        for each in files
    ]
    return {"info": about | {"requires_python": files[0].requires_python}, "urls": urls}


def _files(mirror: str, project: str, get: Get) -> list[_File]:
    address, text = get(f"{mirror}/{re.sub(r'[-_.]+', '-', project).lower()}/")
    files = []

    class Links(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            if tag == "a" and (target := dict(attrs).get("href")):
                url, fragment = urldefrag(urljoin(address, target))
                algorithm, _, value = fragment.partition("=")
                name = unquote(urlsplit(url).path.rpartition("/")[2])
                files.append(_File(name, url, {algorithm: value} if value else {}, dict(attrs).get(_NEEDS)))

    Links().feed(text)
    return files

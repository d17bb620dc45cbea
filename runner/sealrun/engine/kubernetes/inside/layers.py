"""A layer is a folder that holds a plain tar file, and the names that its job removed from the layers below."""

import json
import posixpath
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ARCHIVE, REMOVED = "layer.tar", "removed.json"
FILE, FOLDER, LINK = "file", "folder", "link"


class Member(NamedTuple):
    kind: str
    mode: int
    mtime_ns: int
    target: str = ""
    # Where a file's bytes are. Hard links share the place.
    archive: str = ""
    offset: int = 0
    size: int = 0

    def chunks(self) -> Iterator[bytes]:
        with Path(self.archive).open("rb") as file:
            file.seek(self.offset)
            for start in range(0, self.size, 1 << 20):
                yield file.read(min(1 << 20, self.size - start))


Listing = dict[str, Member]


def ancestors(name: str) -> Iterator[str]:
    while name := name.rpartition("/")[0]:
        yield name


def _nanoseconds(info: tarfile.TarInfo) -> int:
    seconds, _, fraction = info.pax_headers.get("mtime", str(int(info.mtime))).partition(".")
    return int(seconds + fraction.ljust(9, "0")[:9])


def listing(layer: Path) -> Listing:
    members: Listing = {}
    archive = str(layer / ARCHIVE)
    with tarfile.open(archive, "r:") as tar:
        for info in tar:
            name = posixpath.normpath(info.name)
            if name.partition("/")[0] in ("", ".", ".."):
                continue
            mode, mtime = info.mode & 0o7777, _nanoseconds(info)
            if info.isreg():
                members[name] = Member(FILE, mode, mtime, "", archive, info.offset_data, info.size)
            elif info.isdir() or info.issym():
                members[name] = Member(FOLDER if info.isdir() else LINK, mode, mtime, info.linkname)
            elif info.islnk() and (first := members.get(posixpath.normpath(info.linkname))):
                members[name] = first
    return members


def removed(layer: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return list(json.loads((layer / REMOVED).read_text()))
    return []


def overlay(below: Listing, above: Listing, gone: Sequence[str] = ()) -> Listing:
    """What `above` leaves of `below`, and itself. Every name's ancestors are folders, so none passes through a link."""
    above = dict(above)
    for name, member in list(above.items()):
        for folder in ancestors(name):
            if folder in above and above[folder].kind == FOLDER:
                break
            kept = below.get(folder)
            above[folder] = kept if kept and kept.kind == FOLDER else Member(FOLDER, 0o755, member.mtime_ns)
    hidden = {*gone}
    hidden |= {name for name in above.keys() & below.keys() if below[name].kind == FOLDER != above[name].kind}
    if hidden:
        below = {name: each for name, each in below.items() if hidden.isdisjoint((name, *ancestors(name)))}
    return below | above


def stacked(layers: Sequence[Path]) -> Listing:
    """The layers are given topmost first."""
    view: Listing = {}
    for layer in reversed(layers):
        view = overlay(view, listing(layer), removed(layer))
    return view

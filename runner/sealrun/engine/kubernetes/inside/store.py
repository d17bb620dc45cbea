"""One operation on the volume claim, which several runs share.

    layers/ID/                  a layer
    entries/KEY.FAMILY.ID       a cache entry; renaming it into place publishes its layer
    runs/OWNER/ID               a lease. The folder's time is the run's last sign of life

A layer lives while an entry or a lease names it.
"""

import fcntl
import json
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from sealrun.engine.kubernetes.inside.layers import ARCHIVE, FILE, ancestors, stacked
from sealrun.engine.kubernetes.inside.messages import read_request, reply, reporting_errors

_SILENCE_OF_THE_DEAD = 900
_UNUSED_TOOLBOX = 30 * 24 * 3600
_MOST_FILES = 2000

Record = dict[str, Any]


def _fits(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """As `glob` would find it, or a folder above it."""
    if not pattern or not parts:
        return not pattern
    visible = not parts[0].startswith(".") or pattern[0].startswith(".")
    if pattern[0] == "**":
        return _fits(parts, pattern[1:]) or (visible and _fits(parts[1:], pattern))
    return visible and fnmatchcase(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])


class Store:
    def __init__(self, root: Path, owner: str) -> None:
        self._root = root
        self._layers, self._entries, self._runs = (root / name for name in ("layers", "entries", "runs"))
        self._own = self._runs / owner
        for folder in (self._layers, self._entries, self._own):
            folder.mkdir(parents=True, exist_ok=True)

    def beat(self) -> None:
        self._own.touch()

    def reserve(self, layer: str) -> None:
        (self._own / layer).touch()
        (self._layers / layer).mkdir(exist_ok=True)

    def put(self, layer: str) -> None:
        """Each chunk follows a line with its length, and a length of 0 ends them."""
        self.reserve(layer)
        part = self._layers / layer / "part"
        with part.open("wb") as file:
            while length := read_request():
                file.write(sys.stdin.buffer.read(length))
        part.rename(part.with_name(ARCHIVE))

    def export(self, layer: str) -> None:
        with (self._layers / layer / ARCHIVE).open("rb") as file:
            while chunk := file.read(1 << 20):
                _send(chunk)

    def read(self, layers: Sequence[str], patterns: Sequence[str], most: int) -> list[tuple[str, int | None]]:
        """Sends the files' bytes. Gives their names and sizes, with no size for one past the limit."""
        files = {name: each for name, each in stacked([self._layers / n for n in layers]).items() if each.kind == FILE}
        ordered = sorted(files, key=lambda name: (name.count("/"), name))
        names: dict[str, None] = {}
        for pattern in patterns:
            parts = [part for part in pattern.rstrip("/").split("/") if part != "."]
            literal = "/".join(parts)
            names |= dict.fromkeys(n for n in ordered if literal in (n, *ancestors(n)) or _fits(n.split("/"), parts))
        sizes: list[tuple[str, int | None]] = []
        for number, name in enumerate(list(names)[: _MOST_FILES + 1]):
            if files[name].size > most or number == _MOST_FILES:
                sizes.append((name, None))
                continue
            most -= files[name].size
            sizes.append((name, files[name].size))
            for chunk in files[name].chunks():
                _send(chunk)
        return sizes

    def publish(self, name: str, record: Record) -> None:
        part = self._own / f".{name}"
        part.write_text(json.dumps(record | {"id": name, "created": time.time()}))
        part.rename(self._entries / name)

    def find(self, pattern: str, scopes: Sequence[str], expiring: bool) -> Record | None:
        with self._locked():
            found = [each for each in self.entries(pattern) if each["key"]["scope"] in scopes]
            for record in sorted(found, key=lambda each: (scopes.index(each["key"]["scope"]), -each["created"])):
                lifetime = record["key"]["lifetime"]
                if expiring and lifetime and time.time() - record["created"] > lifetime:
                    continue
                if all((self._layers / part / ARCHIVE).exists() for part in record["parts"]):
                    for part in record["parts"]:
                        (self._own / part).touch()
                    return record
        return None

    def entries(self, pattern: str = "*") -> list[Record]:
        records = []
        for file in self._entries.glob(pattern):
            with suppress(FileNotFoundError, ValueError):
                records.append(json.loads(file.read_text()))
        return records

    def remove(self, entry: str, layer: str) -> bool:
        with self._locked():
            if any(self._runs.glob(f"*/{layer}")):
                return False
            (self._entries / entry).unlink(missing_ok=True)
        self._collect()
        return True

    def release(self) -> None:
        shutil.rmtree(self._own, ignore_errors=True)
        self._collect()

    def reap(self) -> list[str]:
        """Removes the leases of dead runs, and returns their owners."""
        self.beat()
        now = self._own.stat().st_mtime  # the volume's clock, which every node shares
        dead = _older(self._runs, now - _SILENCE_OF_THE_DEAD)
        for folder in (*dead, *_older(self._root / "toolboxes", now - _UNUSED_TOOLBOX)):
            shutil.rmtree(folder, ignore_errors=True)
        self._collect()
        return [folder.name for folder in dead]

    def _collect(self) -> None:
        with self._locked():
            # In this order: a layer is leased before it exists, and published before its lease ends.
            layers = {folder.name for folder in self._layers.iterdir()}
            layers -= {lease.name for lease in self._runs.glob("*/*")}
            layers -= {record["parts"][0] for record in self.entries()}
            for layer in layers:
                with suppress(OSError):
                    (self._layers / layer / ARCHIVE).unlink()
        for layer in layers:
            shutil.rmtree(self._layers / layer, ignore_errors=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with (self._root / "lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield


def _older(parent: Path, moment: float) -> list[Path]:
    found = []
    for folder in parent.glob("*"):
        with suppress(FileNotFoundError):
            found += [folder] if folder.stat().st_mtime < moment else []
    return found


def _send(chunk: bytes) -> None:
    reply(chunk=len(chunk))
    sys.stdout.buffer.write(chunk)


def main() -> None:
    request = read_request()
    with reporting_errors():
        store = Store(Path(request["root"]), request["owner"])
        reply(result=getattr(store, request["operation"])(**request["arguments"]))

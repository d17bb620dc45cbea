"""Unpacks layers into a folder, and afterwards tells and packs what a step did to it."""

import json
import os
import stat
import tarfile
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from sealrun.engine.kubernetes.inside.layers import ARCHIVE, FOLDER, LINK, REMOVED, Listing, Member, ancestors

Found = dict[str, os.stat_result]
_CHUNK = 1 << 20


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """No process can set a ctime, so a file with the same stamp was not written."""
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode, status.st_mtime_ns)
    return (status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns)


def disk_use(statuses: Iterable[os.stat_result], *, packed: bool = False) -> int:
    """A sparse file takes its full length once it is packed."""
    sizes = {each.st_ino: max(each.st_blocks * 512, each.st_size if packed else 0) for each in statuses}
    return sum(sizes.values())


class Workspace:
    def __init__(self, root: Path, members: Listing) -> None:
        self._root = root
        self._members = members
        self._stamps: dict[str, tuple[int, ...]] = {}

    def unpack(self, unsaved: Iterable[str] = ()) -> int:
        """Returns the bytes that the files take.

        The `unsaved` names are in no layer below, so they count as written.
        """
        names = sorted(self._members)
        with ExitStack() as stack:
            archives = {each.archive for each in self._members.values() if each.archive}
            sources = {name: stack.enter_context(Path(name).open("rb")).fileno() for name in archives}
            made: dict[Member, str] = {}
            for name in names:
                self._make(f"{self._root}/{name}", self._members[name], sources, made)
        found: Found = {}
        for name in reversed(names):  # deepest first, since a folder's mode may close it
            path, member = f"{self._root}/{name}", self._members[name]
            if member.kind == FOLDER:
                os.utime(path, ns=(member.mtime_ns,) * 2)
                Path(path).chmod(member.mode)
            found[name] = os.lstat(path)
        self._stamps = {name: _stamp(status) for name, status in found.items()}
        self._stamps |= dict.fromkeys(unsaved, ())
        time.sleep(0.02)  # past the file system's clock tick, so that any write changes a stamp
        return disk_use(found.values())

    def changed(self, tracked: Listing) -> list[str]:
        """The tracked files that differ in content or mode from what the step was given."""
        files = (name for name, each in tracked.items() if each.kind != FOLDER and name.startswith("repo/"))
        return [name[5:] for name in sorted(files) if not name.startswith("repo/.git/") and not self._same(name)]

    def scan(self) -> Found:
        """Lists everything in the workspace, making folders readable where the step did not leave them so."""
        found: Found = {}
        folders = [""]
        while folders:
            folder = folders.pop()
            with os.scandir(f"{self._root}/{folder}") as entries:
                for entry in entries:
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_IFMT(status.st_mode) in (stat.S_IFDIR, stat.S_IFREG, stat.S_IFLNK):
                        found[folder + entry.name] = status
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(f"{folder}{entry.name}/")
                        if _closed(status):
                            Path(entry.path).chmod(0o700)
        return found

    def written(self, found: Found) -> Found:
        return {name: status for name, status in found.items() if self._stamps.get(name) != _stamp(status)}

    def leaks(self, written: Found, forbidden: Sequence[str]) -> list[str]:
        """The files that hold forbidden text, and then those that cannot be read to rule that out."""
        if not forbidden:
            return []
        texts = [os.fsencode(each) for each in forbidden]
        closed = [name for name in sorted(written) if _closed(written[name])]
        return [name for name in sorted(written.keys() - closed) if self._holds(name, written[name], texts)] + closed

    def pack(self, found: Found, written: Found, layer: Path) -> int:
        """The size of the layer's archive, which appears only when it is whole."""
        gone = self._stamps.keys() - found.keys()
        (layer / REMOVED).write_text(json.dumps(sorted(name for name in gone if gone.isdisjoint(ancestors(name)))))
        names = {*written, *(folder for name in written for folder in ancestors(name))}
        first_names: dict[int, str] = {}
        with (layer / "part").open("wb", buffering=_CHUNK) as file:
            with tarfile.open(fileobj=file, mode="w", format=tarfile.PAX_FORMAT) as tar:
                for name in sorted(names):
                    self._add(tar, name, found[name], first_names)
            size = file.tell()
        (layer / "part").rename(layer / ARCHIVE)
        return size

    def _make(self, path: str, member: Member, sources: dict[str, int], made: dict[Member, str]) -> None:
        if member.kind == FOLDER:
            return Path(path).mkdir(0o700)
        if member.kind == LINK:
            os.symlink(member.target, path)  # noqa: PTH211
            return os.utime(path, ns=(member.mtime_ns,) * 2, follow_symlinks=False)
        if made.setdefault(member, path) != path:
            return os.link(made[member], path)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            done = 0
            while done < member.size:
                if not (
                    sent := os.sendfile(descriptor, sources[member.archive], member.offset + done, member.size - done)
                ):
                    raise OSError("a stored layer is cut short")
                done += sent
            os.fchmod(descriptor, member.mode)
            return os.utime(descriptor, ns=(member.mtime_ns,) * 2)
        finally:
            os.close(descriptor)

    def _same(self, name: str) -> bool:
        before, path = self._members.get(name), self._root / name
        before = before if before and before.kind != FOLDER else None
        try:
            status = path.lstat()
        except OSError:
            return before is None
        if self._stamps.get(name) == _stamp(status):
            return True
        if before is None:
            return stat.S_ISDIR(status.st_mode)
        if before.kind == LINK:
            return stat.S_ISLNK(status.st_mode) and os.readlink(path) == before.target  # noqa: PTH115
        if stat.S_ISREG(status.st_mode) and (status.st_size, status.st_mode & 0o100) == (
            before.size,
            before.mode & 0o100,
        ):
            with suppress(OSError), path.open("rb") as file:
                return all(chunk == file.read(len(chunk)) for chunk in before.chunks())
        return False

    def _holds(self, name: str, status: os.stat_result, texts: Sequence[bytes]) -> bool:
        path = self._root / name
        data = os.fsencode(f"{name}\n{path.readlink() if stat.S_ISLNK(status.st_mode) else ''}")
        with path.open("rb") if stat.S_ISREG(status.st_mode) else Path(os.devnull).open("rb") as file:
            while not any(text in data for text in texts):
                if not (chunk := file.read(_CHUNK)):
                    return False
                data = data[-max(map(len, texts)) :] + chunk
        return True

    def _add(self, tar: tarfile.TarFile, name: str, status: os.stat_result, first_names: dict[int, str]) -> None:
        path, info = self._root / name, tarfile.TarInfo(name)
        info.mode, info.uid, info.gid = stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid
        # To the nanosecond, since build tools compare these times.
        info.pax_headers = {"mtime": "{}.{:09}".format(*divmod(max(0, status.st_mtime_ns), 10**9))}
        if stat.S_ISDIR(status.st_mode):
            info.type = tarfile.DIRTYPE
        elif stat.S_ISLNK(status.st_mode):
            info.type, info.linkname = tarfile.SYMTYPE, os.readlink(path)  # noqa: PTH115
        elif first_names.setdefault(status.st_ino, name) != name:
            info.type, info.linkname = tarfile.LNKTYPE, first_names[status.st_ino]
        else:
            info.size = status.st_size
            if _closed(status):
                path.chmod(0o600)
            with path.open("rb") as file:
                return tar.addfile(info, file)
        return tar.addfile(info)


def _closed(status: os.stat_result) -> bool:
    needed = 0o500 if stat.S_ISDIR(status.st_mode) else 0o400
    return status.st_mode & needed != needed

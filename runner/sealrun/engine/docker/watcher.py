"""Runs inside a job's container, and records with inotify which of the tracked files are opened.

    watcher.py IGNORED TRACKED_FOLDERS LOWER_FOLDERS [OTHER_PATH...]

Its user is not the step's, so the step can neither stop it nor reach its streams. Whatever it cannot watch, it reports
as opened. Each order is a line, and each answer a series of records that ends with `.`; watcher_client.py is the other
end. It starts for every step, so it imports little.
"""

import ctypes
import os
import select
import struct
import sys
import time

WORKSPACE, UPPER = b"/sealrun", b"/.sealrun/upper"
SCRATCH = (b"/tmp", b"/var/tmp", b"/dev/shm", b"/.sealrun/system")
# On a rootless engine, watches count against the user's own allowance.
MOST_WATCHES = 20_000
MOST_LEFTOVERS = 5
ATTRIB, OPEN, MOVED_FROM, MOVED_TO, DELETE, MOVE_SELF = 0x4, 0x20, 0x40, 0x80, 0x200, 0x800
OVERFLOW, ONLY_FOLDER, NO_FOLLOW = 0x4000, 0x1000000, 0x2000000
REPLACED = MOVED_FROM | MOVED_TO | DELETE
FILE, FOLDER, WRITTEN, OTHER, LEFTOVER, INCOMPLETE, END = b"f", b"d", b"w", b"o", b"l", b"!", b"."
HEADER = struct.Struct("iIII")
libc = ctypes.CDLL(None, use_errno=True)


def entries(folder: bytes) -> "list[os.DirEntry[bytes]]":
    try:
        with os.scandir(folder) as found:
            return list(found)
    except (FileNotFoundError, NotADirectoryError):
        return []


class Watcher:
    def __init__(self, tracked: list[bytes], others: list[bytes]) -> None:
        self.events = libc.inotify_init1(os.O_NONBLOCK)
        if self.events < 0:
            raise OSError(ctypes.get_errno(), "no inotify")
        self.others = others
        self.records: set[bytes] = set()
        # By tracked folder, which is empty or ends in a slash: the names in it, and whether each is a folder.
        self.names: dict[bytes, dict[bytes, bool]] = {}
        self.folder_of: dict[int, bytes] = {}
        self.other_of: dict[int, bytes] = {}
        self.since = 0
        folders = [b""]
        for folder in folders:  # grows as it goes
            found = (each for root in tracked for each in entries(root + b"/repo/" + folder))
            names = self.names[folder] = {each.name: each.is_dir(follow_symlinks=False) for each in found}
            if not folder:
                names.pop(b".git", None)
            folders += (folder + name + b"/" for name, is_folder in names.items() if is_folder)
            path = (WORKSPACE + b"/repo/" + folder).rstrip(b"/")
            # Two folders have one watch if an earlier step put a link on the way to one of them.
            if (watch := self.add(path, OPEN | REPLACED | ONLY_FOLDER)) < 0 or watch in self.folder_of:
                self.records.add(FOLDER + folder)
            self.folder_of.setdefault(watch, folder)
        self.begin()

    def add(self, path: bytes, events: int) -> int:
        if len(self.folder_of) + len(self.other_of) >= MOST_WATCHES:
            return -1
        return int(libc.inotify_add_watch(self.events, path, events | NO_FOLLOW))

    def begin(self) -> None:
        """Forgets the other paths that were opened, and watches those that are there now."""
        self.drain()
        self.records = {each for each in self.records if not each.startswith(OTHER)}
        self.since = time.time_ns()
        # A step also sees the overlay's upper folder by itself.
        paths = [(root, each) for root in (WORKSPACE, UPPER) for each in self.others]
        for root, path in paths:  # grows as it goes
            full = root + b"/" + path
            if not (os.path.isfile(full) or os.path.isdir(full)):  # the overlay marks a removed file with a device
                continue
            # A new hard link changes a file's attributes.
            is_folder = os.path.isdir(full) and not os.path.islink(full)
            self.other_of[watch := self.add(full, MOVE_SELF if is_folder else MOVE_SELF | OPEN | ATTRIB)] = path
            if watch < 0:
                self.records.add(OTHER + path)
            elif is_folder:
                paths += ((root, path + b"/" + each.name) for each in entries(full))

    def drain(self) -> None:
        while True:
            try:
                data, at = os.read(self.events, 1 << 20), 0
            except BlockingIOError:
                return
            while at < len(data):
                watch, mask, _, length = HEADER.unpack_from(data, at)
                at += HEADER.size + length
                self.note(watch, mask, data[at - length : at].rstrip(b"\0"))

    def note(self, watch: int, mask: int, name: bytes) -> None:
        if mask & OVERFLOW:
            self.records.add(INCOMPLETE)
        elif watch in self.other_of:
            if mask & (OPEN | ATTRIB | MOVE_SELF):
                self.records.add(OTHER + self.other_of[watch])
        elif (folder := self.folder_of.get(watch)) is not None and name in self.names[folder]:
            if not self.names[folder][name]:
                self.records.add((WRITTEN if mask & REPLACED else FILE) + folder + name)
            elif mask & REPLACED:
                self.records.add(FOLDER + folder + name + b"/")

    def note_copies(self) -> None:
        """The overlay copies a file up when it is written, linked or changed in mode, and that needs no `open`."""
        folders = [b""]
        for folder in folders:  # grows as it goes
            try:
                found = [each for each in entries(UPPER + b"/repo/" + folder) if each.name in self.names[folder]]
            except OSError:
                self.records.add(FOLDER + folder)
                continue
            for each in found:
                if not self.names[folder][each.name]:
                    self.records.add(WRITTEN + folder + each.name)
                elif each.is_dir(follow_symlinks=False):
                    folders.append(folder + each.name + b"/")
                else:
                    self.records.add(FOLDER + folder + each.name + b"/")


def leftovers(ignored: bytes, lowers: list[bytes], since: int) -> list[bytes]:
    """A few of the step's processes and scratch files, and of the workspace's files that changed after `since`."""
    import re

    is_ignored = re.compile(ignored).fullmatch
    found = [b"the process " + each for each in processes()]
    for each in (each for folder in SCRATCH for each in entries(folder)):
        if not (is_ignored(each.path) or (each.is_symlink() and each.path.startswith(SCRATCH[-1]))):
            found.append(each.path)
    folders = [b""]
    for folder in folders:  # grows as it goes
        if len(found) >= MOST_LEFTOVERS:
            break
        try:
            inside = entries(UPPER + folder)
            if not inside and os.lstat(UPPER + folder).st_ctime_ns > since and is_new_folder(folder, lowers):
                found.append(WORKSPACE + folder)
            for each in inside:
                if is_ignored(WORKSPACE + (path := folder + b"/" + each.name)):
                    continue
                if each.is_dir(follow_symlinks=False):
                    folders.append(path)
                elif each.stat(follow_symlinks=False).st_ctime_ns > since:
                    found.append(WORKSPACE + path)
        except OSError:
            found.append(WORKSPACE + folder)
    return found[:MOST_LEFTOVERS]


def is_new_folder(folder: bytes, lowers: list[bytes]) -> bool:
    """Of an empty one in the upper layer. It may only have been copied up to hold a temporary file."""
    below = [root + folder for root in lowers if os.path.isdir(root + folder)]
    return not below or (not entries(WORKSPACE + folder) and any(map(entries, below)))


def processes() -> list[bytes]:
    """The steps' own have a limit on file locks, which command.sh sets as a tag."""
    found = []
    for each in (each for each in entries(b"/proc") if each.name.isdigit()):
        try:
            with open(each.path + b"/limits", "rb") as limits, open(each.path + b"/cmdline", "rb") as command:
                tag, words = limits.read().partition(b"Max file locks")[2].split()[:1], command.read(200)
        except (FileNotFoundError, ProcessLookupError):
            continue
        if words and tag not in ([], [b"unlimited"]):
            found.append(words.partition(b"\0")[0])
    return found


def answer(records: "list[bytes]") -> None:
    sys.stdout.buffer.write(b"".join(each + b"\0" for each in (*records, END)))
    sys.stdout.buffer.flush()


def main() -> None:
    ignored, tracked, lowers, *others = map(os.fsencode, sys.argv[1:])
    watcher = Watcher(tracked.split(), others)
    answer([])
    while True:
        if 0 not in select.select([0, watcher.events], [], [])[0]:
            watcher.drain()
            select.select([0], [], [], 0.02)  # lets events gather
            continue
        order = os.read(0, 100).strip()
        if order == b"begin":
            watcher.begin()
            answer([])
        elif order in (b"look", b"survey"):
            left = leftovers(ignored, lowers.split(), watcher.since) if order == b"survey" else []
            watcher.note_copies()
            watcher.drain()
            answer([*watcher.records, *(LEFTOVER + each for each in left)])
        else:
            return


if __name__ == "__main__":
    main()

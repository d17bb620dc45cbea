"""Files between a job and a container. What Docker would mount is copied, and the copy is kept up to date."""

import os
import posixpath
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

from sealrun.engine.containers import Place, StepContainer
from sealrun.execution.jobs.started.calls import shell
from sealrun.model.containers import STDOUT, DockerError, Mount
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB
from sealrun.model.plan import HOME
from sealrun.model.text import one_line

_THE_JOBS_OWN = (f"{posixpath.dirname(HOME)}/", "/tmp/", "/var/tmp/")
_LONGEST_OUTPUT = 64 * MIB
# Docker makes a folder of a source that is missing.
_KINDS = """for path; do
    [ -e "$path" ] || mkdir -p "$path"
    if [ -d "$path" ]; then kind=d; elif [ -f "$path" ]; then kind=f; else kind=-; fi
    printf '%s%s\\0' $kind "$(realpath "$path")"
done"""
_LIST = """cd "$1" || exit 0
find . -xdev -mindepth 1 -type d -exec stat -c 'd|%n' {} + \
    -o '(' -type f -o -type l ')' -exec stat -c '%a %s %y|%n' {} + || true"""
_PACK = 'cd "$1" && names=$(cat) && printf "%s\\n" "$names" | cpio -o -H newc'
_UNPACK = 'mkdir -p "$1" && cd "$1" && exec cpio -idmu'
# What is there already is another mount, such as /etc/hosts.
_FILL = """cd "$1" && mkdir .sealrun && tar -xf - -C .sealrun && [ ! -L ".sealrun/${1##*/}" ] || exit
for each in ".sealrun/${1##*/}"/* ".sealrun/${1##*/}"/.[!.]*; do
    [ -e "${each##*/}" ] || [ ! -e "$each" -a ! -L "$each" ] || mv "$each" . || exit
done
rm -rf .sealrun"""
_REMOVE = 'cd "$1" && while IFS= read -r name; do rm -rf "$name"; done'
_WRITE = 'mkdir -p "${1%/*}/" && rm -f "$1" && read -r mode && cat > "$1" && chmod "$mode" "$1"'
_READ = 'stat -L -c %a "$1" && exec cat "$1"'
# `cp` knows what Docker's does of folders and of `/.`, so it has the last word.
_CP_FROM = """[ -e "$1" ] || { echo "no such file or directory: $1" >&2; exit 1; }
cd "$(dirname "$1")" && exec tar -cf - "./$(basename "$1")\""""
_CP_TO = """held=$(mktemp -d) && tar -xf - -C "$held" && cp -a "$held/$(basename "$1")" "$2"
status=$?; rm -rf "$held"; exit $status"""


def output_of(place: Place, script: str, *arguments: str, given: Iterable[bytes] = ()) -> bytes:
    return b"".join(_bounded(chunks_of(place, script, *arguments, given=given)))


def chunks_of(place: Place, script: str, *arguments: str, given: Iterable[bytes] = ()) -> Iterable[bytes]:
    """The script must take all that it is `given` before it prints much."""
    said = b""
    with closing(shell(place, script, *arguments)) as program:
        for chunk in filter(None, given):
            program.write(chunk)
        program.write(b"")
        for stream, data in program.output():
            if stream == STDOUT:
                yield data
            else:
                said = (said + data)[-300:]
        if program.exit_code():
            raise SealrunError(f"its files could not be copied: {one_line(said.decode(errors='replace'))}")


def _bounded(chunks: Iterable[bytes]) -> Iterable[bytes]:
    size = 0
    for chunk in chunks:
        if (size := size + len(chunk)) > _LONGEST_OUTPUT:
            raise SealrunError("it mounts a folder with more files than sealrun copies")
        yield chunk


def copy(source: Place, path: str, target: Place, to: str) -> None:
    """As `docker cp` does."""
    try:
        output_of(target, _CP_TO, path, to, given=chunks_of(source, _CP_FROM, path))
    except SealrunError as error:
        raise DockerError(error.cause) if f"no such file or directory: {path}" in error.cause else error from None


def refuse_outside(path: str, given: str) -> None:
    if not f"{path}/".startswith(_THE_JOBS_OWN):
        raise SealrunError(f"it asks for a host mount, {given}, and a container has no access to the host")


def folders_among(job: Place, mounts: Sequence[Mount]) -> list[Mount]:
    """It refuses any whose source is not the job's own."""
    present = [each for each in mounts if each.content is None]
    for each in present:
        refuse_outside(each.source, each.source)
    kinds = os.fsdecode(output_of(job, _KINDS, *(each.source for each in present)) if present else b"").split("\0")
    for each, found in zip(present, kinds, strict=False):
        refuse_outside(found[1:] if found[:1] in ("d", "f") else "", each.source)
    return [each for each, found in zip(present, kinds, strict=False) if found[0] == "d"]


def fill_from_image(container: StepContainer, folder: str) -> None:
    chunks = container.image_files(folder)
    if first := next(chunks, b""):
        output_of(container, _FILL, folder.rstrip("/"), given=chain([first], chunks))


def put_file(job: Place, container: Place, mount: Mount) -> None:
    given = chunks_of(job, _READ, mount.source) if mount.content is None else [b"644\n" + os.fsencode(mount.content)]
    output_of(container, _WRITE, mount.target, given=given)


@dataclass
class _Side:
    place: Place
    folder: str
    # Folders that other mounts cover.
    hidden: tuple[bytes, ...]
    seen: dict[bytes, bytes] = field(default_factory=dict)

    def look(self) -> dict[bytes, bytes]:
        lines = (each.partition(b"|") for each in output_of(self.place, _LIST, self.folder).split(b"\n"))
        found = {name: stamp for stamp, _, name in lines if stamp}
        if not all(name.startswith(b"./") for name in found):
            raise SealrunError(f"{self.folder} holds a file with a line break in its name, which sealrun cannot copy")
        return {name: stamp for name, stamp in found.items() if not (name + b"/").startswith(self.hidden)}

    def send_changes(self, other: "_Side") -> None:
        now = self.look()
        changed = [name for name, stamp in now.items() if self.seen.get(name) != stamp]
        removed = self.seen.keys() - now.keys()
        if removed:
            output_of(other.place, _REMOVE, other.folder, given=[b"\n".join(removed) + b"\n"])
            other.seen = {name: stamp for name, stamp in other.seen.items() if name not in removed}
        if changed:
            packed = chunks_of(self.place, _PACK, self.folder, given=[b"\n".join(changed) + b"\n"])
            output_of(other.place, _UNPACK, other.folder, given=packed)
            arrived = other.look()
            other.seen |= {name: arrived[name] for name in changed if name in arrived}
        self.seen = now


class Copies:
    """The folders that one container mounts."""

    def __init__(self, job: Place, container: Place, mounts: Sequence[Mount], covered: Sequence[str]) -> None:
        self.seconds = 0.0
        self._lock = threading.Lock()
        self._pairs = []
        for each in mounts:
            inside = (path.removeprefix(each.target) for path in covered if path.startswith(f"{each.target}/"))
            hidden = tuple(os.fsencode(f".{path}/") for path in inside)
            self._pairs.append((_Side(job, each.source, hidden), _Side(container, each.target, hidden), each.read_only))

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def send(self) -> None:
        with self._lock:
            started = time.monotonic()
            for ours, theirs, _ in self._pairs:
                ours.send_changes(theirs)
            self.seconds = time.monotonic() - started

    def fetch(self) -> None:
        with self._lock:
            for ours, theirs, read_only in self._pairs:
                if not read_only:
                    theirs.send_changes(ours)

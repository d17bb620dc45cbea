"""The cache of other repositories. Each commit is a repository of its own, which never changes once it is there."""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sealrun.config.folders import cache_folder
from sealrun.config.host import without_credentials
from sealrun.model.ci import Remote
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.keys import digest
from sealrun.model.limits import GIB, Limits
from sealrun.source.remote.access import Access, Route
from sealrun.source.remote.carried import Carried
from sealrun.source.remote.download import COMMIT_ID, Download, is_ref
from sealrun.source.remote.local_copy import local_copy
from sealrun.source.repository import Repository
from sealrun.source.tree import Tree

FRESH_SECONDS = 24 * 3600
MAX_REMOTES = 500
_MAX_UNPACKED = 2 * GIB
_LONGEST_UNUSED = 30 * 24 * 3600


class Remotes:
    """`granted` holds the hosts that may be private, and for which git may use the user's credentials.

    What is `carried` serves only for a repository that cannot be had from its own address or from the cache.
    """

    def __init__(
        self, repository: Repository, granted: Sequence[str], *, offline: bool = False, carried: Carried | None = None
    ) -> None:
        self._offline = offline
        self._carried = carried
        self._repository = repository
        self._access = Access(granted)
        self._known: dict[tuple[str, str], tuple[Remote, Tree] | SealrunError] = {}
        self._locks: dict[tuple[str, str], threading.Lock] = {}

    def fetch(self, address: str, ref: str) -> tuple[Remote, Tree]:
        """`ref` is a tag, a branch or a commit id; empty or `HEAD` is the default branch."""
        key = (address, ref or "HEAD")
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                try:
                    self._known[key] = self._open(*key)
                except InterruptError:
                    raise
                except (SealrunError, OSError) as error:
                    cause, remedy = (error.cause, error.remedy) if isinstance(error, SealrunError) else (str(error), "")
                    named = f"{without_credentials(address)[:200]}@{key[1][:200]}"
                    self._known[key] = SealrunError(f"{named} cannot be fetched: {cause}", remedy)
        found = self._known[key]
        if isinstance(found, SealrunError):
            raise found
        return found

    def archive(self, remote: Remote) -> Iterator[bytes]:
        """Its files and a bare repository, as a tar stream. The commit decides, wherever the ref has moved since."""
        if not COMMIT_ID.fullmatch(remote.commit) or not is_ref(remote.ref):
            raise SealrunError(f"{remote.address[:200]!r} is not pinned to a ref and a commit")
        known = self._known.get((remote.address, remote.ref))
        if not isinstance(known, tuple) or known[0] != remote:
            known = self.fetch(remote.address, remote.commit)
        return local_copy(remote, known[1])

    def _open(self, address: str, ref: str) -> tuple[Remote, Tree]:
        if len(self._known) >= MAX_REMOTES:
            raise SealrunError(f"CI names more than {MAX_REMOTES} other repositories")
        if not is_ref(ref):
            raise SealrunError("that is not the name of a tag, a branch or a commit")
        try:
            commit, folder = self._cached_or_fetched(address, ref)
        except InterruptError:
            raise
        except SealrunError:
            if not (self._carried and (commit := self._carried.commit_of(address, ref) or "")):
                raise
            self._carried.unpack(commit, folder := Path(tempfile.mkdtemp(dir=self._repository.scratch)))
        scratch = Path(tempfile.mkdtemp(dir=self._repository.scratch))
        repository = Repository(folder, scratch, self._repository.cleanup)
        tree = Tree(repository, repository.commit(commit), Limits(snapshot=_MAX_UNPACKED))
        return Remote(address, ref, commit), tree

    def _cached_or_fetched(self, address: str, ref: str) -> tuple[str, Path]:
        """The commit, and its repository."""
        route = self._access.route(address)
        # What was fetched with credentials or through a mirror must not be served to a run that has neither.
        folder = cache_folder("remotes") / digest(route.url, route.granted)
        commit = _cached(folder, ref, float("inf") if self._offline else FRESH_SECONDS)
        if self._offline and not commit:
            raise SealrunError("it is not in the cache", "Run once without --offline.")
        commit = commit or self._renew(route, folder, ref)
        with suppress(OSError):
            os.utime(folder / commit)
        return commit, folder / commit

    def _renew(self, route: Route, folder: Path, ref: str) -> str:
        from filelock import FileLock  # a plan that fetches nothing would pay about 20 ms for it

        with FileLock(cache_folder("locks") / f"remote-{folder.name}"):
            if commit := _cached(folder, ref, FRESH_SECONDS):
                return commit
            try:
                return self._download(route, folder, ref)
            except InterruptError:
                raise
            except SealrunError:
                if commit := _cached(folder, ref, float("inf")):
                    return commit
                raise

    def _download(self, route: Route, folder: Path, ref: str) -> str:
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix="partial-") as temporary:
            aside = Path(temporary, "repository")
            aside.mkdir()
            download = Download(self._access.git(route, aside), route.url)
            oid = download.resolve(ref)
            commit = download.peeled(oid)
            if not (folder / commit).is_dir():
                commit = download.fetch(oid)
            folder.mkdir(exist_ok=True)
            if not (folder / commit).is_dir():
                aside.rename(folder / commit)
            note = Path(temporary, "note")
            note.write_text(commit)
            note.replace(_note(folder, ref))
        return commit


def prune_remotes(unused_for: float | None = None) -> None:
    """Keeps what was used in the last day, since a run may still be reading it."""
    oldest = time.time() - max(FRESH_SECONDS, _LONGEST_UNUSED if unused_for is None else unused_for)
    for commit in cache_folder("remotes").glob("*/*"):
        with suppress(OSError):
            if commit.is_dir() and commit.stat().st_mtime <= oldest:
                shutil.rmtree(commit)


def _note(folder: Path, ref: str) -> Path:
    """The file that records which commit the ref named. Its modification time says when."""
    return folder / f"ref-{digest(ref)}"


def _cached(folder: Path, ref: str, seconds: float) -> str | None:
    if COMMIT_ID.fullmatch(ref) and (folder / ref).is_dir():
        return ref
    try:
        commit, age = _note(folder, ref).read_text(), time.time() - _note(folder, ref).stat().st_mtime
    except OSError:
        return None
    fixed = (len(ref) >= 7 and commit.startswith(ref)) or COMMIT_ID.fullmatch(ref)
    return commit if (fixed or age < seconds) and COMMIT_ID.fullmatch(commit) and (folder / commit).is_dir() else None

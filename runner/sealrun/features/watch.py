"""Runs the checks on the working tree, and again whenever its content changes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import watchfiles

from sealrun.execution.connection import EngineConnection
from sealrun.execution.context import Observer
from sealrun.model.errors import InterruptError, SealrunError, UsageError
from sealrun.model.run import Run
from sealrun.source.repository import open_repository
from sealrun.source.uncommitted import worktree_commit
from sealrun.verify.engines import engine_connection
from sealrun.verify.last_failures import NothingFailedError
from sealrun.verify.main import verify_on
from sealrun.verify.request import Request, check_request

# An editor saves in several steps. These are the milliseconds of quiet that end one save.
_QUIET = 30


def watch(request: Request, display: Callable[[], AbstractContextManager[Observer]]) -> Iterator[Run | SealrunError]:
    """Each run that no save overtook, or what kept it from starting. It ends only by `InterruptError`."""
    check_request(request := replace(request, worktree=True))
    with _saves_in(request.directory) as saves:
        while True:
            with engine_connection(request) as connection:
                saves.begin(connection)
                found: Run | SealrunError
                try:
                    with display() as observer:
                        found = _verify(request, connection, observer)
                except SealrunError as error:  # the next save may mend it
                    found = error
                saves.end()
                is_stopped = isinstance(found, InterruptError) and not saves.is_pending
                if is_stopped or (isinstance(found, Run) and found.interrupted):
                    raise InterruptError
                # The result comes before the engine is cleaned up.
                if not saves.is_pending:
                    yield found
            saves.wait()


def _verify(request: Request, connection: EngineConnection, observer: Observer) -> Run:
    """With --failed, everything runs once nothing fails any more."""
    with suppress(NothingFailedError):
        return verify_on(connection, replace(request), observer)
    return verify_on(connection, replace(request, failed=False), observer)


class _Saves:
    """A save counts only if it changes what a snapshot would hold, so ignored files and idle saves start nothing."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._tree = self._read_tree()
        self._changed = threading.Event()
        self._lock = threading.Lock()
        self._running: EngineConnection | None = None
        self._failure: OSError | None = None

    @property
    def is_pending(self) -> bool:
        return self._changed.is_set()

    def begin(self, connection: EngineConnection) -> None:
        with self._lock:
            self._changed.clear()
            self._running = connection
        self._check()

    def end(self) -> None:
        with self._lock:
            self._running = None

    def wait(self) -> None:
        self._changed.wait()
        self._check()

    def follow(self, stop: threading.Event) -> None:
        is_first = True
        try:
            for changes in watchfiles.watch(
                self._root,
                watch_filter=self._is_content,
                step=_QUIET,
                stop_event=stop,
                rust_timeout=200,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                # The first look also finds what was saved before the watch began.
                if changes or is_first:
                    self._look()
                is_first = False
        except OSError as error:
            self._failure = error
            self._changed.set()

    def _look(self) -> None:
        if (tree := self._read_tree()) != self._tree:
            with self._lock:
                self._tree = tree
                self._changed.set()
                if self._running:
                    self._running.cancel()

    def _is_content(self, _change: watchfiles.Change, path: str) -> bool:
        return ".git" not in Path(path).relative_to(self._root).parts

    def _read_tree(self) -> str | None:
        """None while git cannot read it, as in the middle of a checkout."""
        with suppress(SealrunError, OSError), open_repository(self._root) as repository:
            return worktree_commit(repository).tree
        return None

    def _check(self) -> None:
        if self._failure:
            raise SealrunError(
                f"the working tree cannot be watched: {self._failure}",
                "On Linux, raise fs.inotify.max_user_watches; or set WATCHFILES_FORCE_POLLING=true.",
            )


@contextmanager
def _saves_in(directory: Path) -> Iterator[_Saves]:
    with open_repository(directory) as repository:
        if not (root := repository.work_tree):
            raise UsageError("this repository has no working tree to watch", "Run it in a checkout.")
    saves, stop = _Saves(root.resolve()), threading.Event()
    thread = threading.Thread(target=saves.follow, args=(stop,), daemon=True)
    thread.start()
    try:
        yield saves
    finally:
        stop.set()
        thread.join(1)

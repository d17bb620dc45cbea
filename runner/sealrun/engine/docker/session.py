"""Everything that one run makes on the engine: labelled, and removed when the run ends."""

import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import docker

from sealrun.engine.docker.connection import Api, address_of, engine_faults
from sealrun.engine.docker.entry_index import EntryIndex
from sealrun.engine.docker.owners import OWNER, new_owner
from sealrun.engine.docker.sandbox import with_open_files_up_to
from sealrun.model import interruption
from sealrun.model.errors import EngineError, InterruptError

_CLEANUP_DEADLINE = 20


def in_parallel(action: Callable[[str], object], items: Iterable[str], deadline: float) -> None:
    threads = [threading.Thread(target=action, args=(item,), daemon=True) for item in items]
    for start in range(0, len(threads), 16):
        for thread in threads[start : start + 16]:
            thread.start()
        _join(threads[start : start + 16], deadline)


def _join(threads: Iterable[threading.Thread], deadline: float) -> None:
    """After a signal it does not wait long: the engine finishes a removal that it was asked for."""
    for thread in threads:
        while thread.is_alive() and time.monotonic() < deadline and not interruption.is_past(interruption.CLEANED_UP):
            thread.join(0.05)


class Session:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.owner = new_owner()
        self.cancelled = threading.Event()
        # The kernel settings of every container that has a network of its own with only loopback.
        self.loopback_sysctls: Mapping[str, str] = {}
        # The engine's hard limit on open files, once it is known.
        self.most_open_files: int | None = None
        self._containers: set[str] = set()
        self._unanswered: set[str] = set()
        self._volumes: set[str] = set()
        self._removals: list[threading.Thread] = []
        self._unwanted: list[str] = []
        self.index = EntryIndex(address_of(api))

    @cached_property
    def version(self) -> Mapping[str, Any]:
        return dict(self.api.version())

    @property
    def is_podman(self) -> bool:
        return "Podman" in str(self.version.get("Components"))

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise InterruptError

    @contextmanager
    def operation(self, what: str) -> Iterator[None]:
        """As `engine_faults`, but a fault that follows from cancelling is the interruption."""
        try:
            with engine_faults(what):
                yield
        except EngineError:
            self.check_cancelled()
            raise

    def new_volume(self, options: Mapping[str, str] | None = None) -> dict[str, Any]:
        self.check_cancelled()
        name = f"sealrun-{secrets.token_hex(8)}"
        self._volumes.add(name)
        created: dict[str, Any] = self.api.create_volume(
            name, "local", dict(options or {}), {OWNER: self.owner, "sealrun.made": "1"}
        )
        return created

    def mount(self, volume: str, target: str, *, writable: bool = False, populate: bool = False) -> dict[str, Any]:
        # Mounting a pruned volume makes an empty one of that name. Its labels tell it from the real one.
        options = {"NoCopy": not populate, "Labels": {OWNER: self.owner}}
        return {
            "Type": "volume",
            "Source": volume,
            "Target": target,
            "ReadOnly": not writable,
            "VolumeOptions": options,
        }

    def mount_point(self, volume: str) -> str | None:
        """None if the volume was removed, even if an empty one has taken its name."""
        try:
            found = self.api.inspect_volume(volume)
        except docker.errors.NotFound:
            return None
        return str(found["Mountpoint"]) if "sealrun.made" in (found["Labels"] or {}) else None

    def new_container(self, config: Mapping[str, Any]) -> str:
        """Uses the raw API call, since the SDK's would add the user's proxy settings."""
        self.check_cancelled()
        name = f"sealrun-{secrets.token_hex(8)}"
        self._containers.add(name)
        if self.loopback_sysctls and (host := config["HostConfig"])["NetworkMode"] == "none":
            config = {**config, "HostConfig": {"Sysctls": dict(self.loopback_sysctls), **host}}
        config = with_open_files_up_to(config, self.most_open_files)
        with self._making(name):
            self.api.create_container_from_config({**config, "Labels": {OWNER: self.owner}}, name)
            if self.cancelled.is_set():  # it came too late for the clean-up to find it
                self.remove_container(name)
                raise InterruptError
        return name

    @contextmanager
    def _making(self, name: str) -> Iterator[None]:
        """The engine makes a container even if its client has gone, so closing waits for the answer."""
        self._unanswered.add(name)
        try:
            with interruption.deferred():
                yield
        finally:
            self._unanswered.discard(name)

    def keep(self, volume: str) -> None:
        self._volumes.discard(volume)

    def discard(self, containers: Iterable[str], volumes: Iterable[str] = ()) -> None:
        """Remove these without making the caller wait."""
        thread = threading.Thread(target=self._remove, args=(list(containers), list(volumes)), daemon=True)
        thread.start()
        self._removals.append(thread)

    def stop(self, container: str) -> None:
        """Stops the container in the background. Removing it later is then quick."""

        def kill() -> None:
            with suppress(EngineError), engine_faults("stop a container"):
                self.api.kill(container)

        threading.Thread(target=kill, daemon=True).start()

    def cancel(self) -> None:
        self.cancelled.set()
        self.discard(self._containers.copy())

    @interruption.deferred()
    def close(self) -> None:
        self.cancelled.set()
        deadline = time.monotonic() + _CLEANUP_DEADLINE
        in_parallel(self.remove_container, self._containers.copy(), deadline)
        while self._unanswered and time.monotonic() < deadline and not interruption.is_past(interruption.CLEANED_UP):
            time.sleep(0.02)
        _join(self._removals, deadline)
        in_parallel(self.remove_volume, self._volumes.copy(), deadline)
        unwanted, self._unwanted = self._unwanted, []
        in_parallel(self._order_removal, unwanted, deadline)

    def remove_volume_last(self, name: str) -> None:
        """A large one takes seconds, in which Docker does nothing else with volumes. So the run does not wait."""
        self._unwanted.append(name)

    def _order_removal(self, name: str) -> None:
        with suppress(OSError):  # the engine finishes a removal that it was asked for
            self.api.delete(f"{self.api.base_url}/v{self.api.api_version}/volumes/{name}", timeout=(2, 0.03))

    def remove_container(self, name: str) -> None:
        self._containers.discard(name)
        for _ in range(50):
            with suppress(EngineError), engine_faults("remove a container"):
                try:
                    self.api.remove_container(name, force=True, v=True)
                except docker.errors.APIError as error:
                    if error.status_code == 409:  # it is starting, or already being removed
                        time.sleep(0.1)
                        continue
            return

    def remove_volume(self, name: str) -> bool:
        try:
            with engine_faults("remove a volume"), suppress(docker.errors.NotFound):
                self.api.remove_volume(name)
        except EngineError:
            return False
        self._volumes.discard(name)
        return True

    def _remove(self, containers: list[str], volumes: list[str]) -> None:
        in_parallel(self.remove_container, containers, time.monotonic() + _CLEANUP_DEADLINE)
        for volume in volumes:
            self.remove_volume(volume)

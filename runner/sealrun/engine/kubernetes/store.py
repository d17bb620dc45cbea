"""Layers and cache entries on the volume claim, reached through the run's one pod that mounts all of it."""

import secrets
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from typing import Any

from sealrun.engine.kubernetes.helper import Helper
from sealrun.engine.kubernetes.manifests import CLAIM, FORMAT, OWNER, STORE, Manifests
from sealrun.engine.kubernetes.process import Process
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.toolbox import Toolbox
from sealrun.engine.protocol import CacheEntry, CacheKey, Files, Layer
from sealrun.model.errors import SealrunError, TransientError
from sealrun.model.keys import digest
from sealrun.source.archive import coalesce

_ROOT = f"{CLAIM}/{FORMAT}"


class Store:
    def __init__(self, session: Session, manifests: Manifests, toolbox: Toolbox) -> None:
        self.helper = Helper(session, manifests, STORE, toolbox, _ROOT, [f"{_ROOT}/runs/{session.owner}"])
        self._session = session
        self._turns = threading.Semaphore(8)

    def reserve(self) -> str:
        """A leased, empty folder for a job's layer."""
        layer = secrets.token_hex(12)
        self._call("reserve", layer=layer)
        return layer

    def put(self, archive: Iterable[bytes]) -> Layer:
        layer, size = secrets.token_hex(12), 0
        with self._operation("put", layer=layer) as process:
            for chunk in coalesce(archive):
                self._session.check_cancelled()
                process.write(b"%d\n%b" % (len(chunk), chunk))
                size += len(chunk)
            process.ask(0)
        return Layer((layer,), size)

    def export(self, layer: Layer) -> Iterator[bytes]:
        with self._operation("export", layer=layer.id) as process:
            yield from _chunks(process, [])

    def read(self, layers: Sequence[Layer], patterns: Sequence[str], most: int) -> Files:
        result: list[Any] = []
        parts = [part for layer in layers for part in layer.parts]
        with self._operation("read", layers=parts, patterns=list(patterns), most=most) as process:
            data = b"".join(_chunks(process, result))
        contents, start = {}, 0
        for name, size in result[0]:
            if size is not None:
                contents[name], start = data[start : start + size], start + size
        return Files(contents, tuple(name for name, size in result[0] if size is None))

    def publish(self, layer: Layer, key: CacheKey) -> None:
        name = f"{digest(key.repository, key.key)}.{digest(key.repository, key.family)}.{secrets.token_hex(8)}"
        parts = layer.parts if key.key else layer.parts[:1]
        record = {"key": asdict(key), "parts": parts, "size": layer.size, "changed": layer.changed}
        self._call("publish", name=name, record=record)

    def find(self, repository: str, scopes: Sequence[str], key: str, family: str) -> Layer | None:
        pattern = f"{digest(repository, key)}.*" if key else f"*.{digest(repository, family)}.*"
        record = self._call("find", pattern=pattern, scopes=list(scopes), expiring=bool(key))
        return _entry(record).layer if record else None

    def entries(self) -> list[CacheEntry]:
        return [_entry(record) for record in self._call("entries")]

    def remove(self, entry: CacheEntry) -> bool:
        return bool(self._call("remove", entry=entry.id, layer=entry.layer.id))

    def reap(self) -> None:
        for owner in self._call("reap"):
            self._session.api.delete_jobs(f"{OWNER}={owner}")

    def release(self) -> None:
        """Gives up the run's leases. If this fails, they expire."""
        if self.helper.alive:
            with suppress(SealrunError), self.helper.running("store") as process:
                process.ask(self._request("release", {}))

    def _request(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return {"root": _ROOT, "owner": self._session.owner, "operation": operation, "arguments": arguments}

    @contextmanager
    def _operation(self, operation: str, **arguments: Any) -> Iterator[Process]:
        self._session.check_cancelled()
        try:
            with self._turns, self.helper.running("store") as process:
                process.tell(self._request(operation, arguments))
                yield process
        except TransientError:
            self._session.check_cancelled()
            raise

    def _call(self, operation: str, **arguments: Any) -> Any:
        """Retries, since every operation can be repeated. So losing the store's pod costs no step its work."""
        with suppress(TransientError), self._operation(operation, **arguments) as process:
            return process.answer()["result"]
        time.sleep(1)
        with self._operation(operation, **arguments) as process:
            return process.answer()["result"]


def _chunks(process: Process, result: list[Any]) -> Iterator[bytes]:
    while "chunk" in (answer := process.answer()):
        yield process.read(answer["chunk"])
    result.append(answer["result"])


def _entry(record: dict[str, Any]) -> CacheEntry:
    known = {each.name for each in fields(CacheKey)}  # a newer sealrun on the same claim may have stored more
    key = CacheKey(**{name: value for name, value in record["key"].items() if name in known})
    layer = Layer(tuple(record["parts"]), record["size"], tuple(record["changed"]))
    return CacheEntry(record["id"], key, layer, record["created"])

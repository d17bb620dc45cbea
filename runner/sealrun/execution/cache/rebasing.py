"""Reuses an install's layer on another commit, if that changes no file which the install read."""

from contextlib import suppress
from dataclasses import asdict

from sealrun.engine.protocol import Layer
from sealrun.execution.cache.decoding import decode
from sealrun.execution.cache.fingerprints import Fingerprint
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.layers import LayerCache
from sealrun.source.snapshot import Snapshot

_MOST = 4


def unaffected_key(cache: LayerCache, apart_from_files: str, snapshot: Snapshot) -> str | None:
    """The cache key of a layer that was made in the same way, on files that are still the same."""
    for scope in cache.scope.readable:
        for key, noted in read_note("layers", cache.scope.repository, scope, apart_from_files).items():
            with suppress(ValueError):
                if decode(Fingerprint, noted).holds(snapshot):
                    return key
    return None


def offer(cache: LayerCache, apart_from_files: str, key: str, layer: Layer, snapshot: Snapshot) -> None:
    if layer.reads.everything:
        return
    subject = ("layers", cache.scope.repository, cache.scope.name, apart_from_files)
    others = [each for each in read_note(*subject).items() if each[0] != key]
    write_note(dict([(key, asdict(Fingerprint.of(layer.reads, snapshot))), *others][:_MOST]), *subject)

"""Gives each step of a run its recorder, and keeps the latest responses for `--offline`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from sealrun.config.access import Access
from sealrun.config.atomic import write_atomically
from sealrun.engine.network_policy import HostToken, NetworkPolicy
from sealrun.engine.recording.recorder import Recorder, Responses, by_request
from sealrun.engine.recording.store import SHARE_OF_BUDGET, DownloadStore, scope_folder
from sealrun.evidence.masking import Masker, secret_forms
from sealrun.execution.cache.decoding import decode
from sealrun.execution.downloads.replayed import Replayed
from sealrun.model.downloads import RECORD_VERSION, Download, updated
from sealrun.model.keys import digest
from sealrun.model.plan import Step
from sealrun.source.scope import Scope

_LATEST = "latest"


class Recording:
    def __init__(self, scope: Scope, access: Access, replayed: Replayed | None) -> None:
        self.replayed = replayed
        self._scope = scope
        self._access = access

    @property
    def key(self) -> str:
        """All that changes what a host answers, for the key of whatever holds downloads."""
        return digest(self._access.network_key, self.replayed and self.replayed.id)

    @cached_property
    def store(self) -> DownloadStore:
        from sealrun.config.load import load_user_config  # a fully cached run does without pydantic

        scope, credentials = self._scope, self._access.credentials
        own, *others = (
            scope_folder(scope.repository, name, each) for name in scope.readable for each in (credentials, ())
        )
        others += self.replayed.folders if self.replayed else ()
        return DownloadStore(own, others, int(load_user_config().cache_budget * SHARE_OF_BUDGET))

    def applied(self, policy: NetworkPolicy, step: Step | None) -> NetworkPolicy:
        """The policy under this run's rules. With no step, it is the one that a job's sandbox opens with."""
        access, replayed = self._access, self.replayed
        policy = replace(
            policy,
            downloads_only=access.untrusted,
            as_of=access.as_of,
            offline=access.offline,
            proxies_loopback=bool(replayed and replayed.has_loopback),
        )
        if step is None:
            return policy
        return replace(
            policy,
            tunnels=access.tunnels,
            tokens=tuple(HostToken(each.address, each.value) for each in access.tokens),
            uncompressed=bool(access.secrets),
            replays=replayed is not None,
            recorder=self._recorder(step),
        )

    def keep_latest(self, step: Step, downloads: Sequence[Download]) -> None:
        """Only what the network gave in a plain run, so that an offline run gets what an online one last did."""
        if not downloads or self.replayed or self._access.offline:
            return
        file = self._latest_folder(self.store.own) / digest(step.id)
        # The earlier ones serve a commit that goes back to an older dependency.
        earlier = (each for each in _read(file) if (self.store.own / each.sha256).exists())
        kept = [asdict(each) for each in updated(earlier, downloads)]
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, json.dumps({"version": RECORD_VERSION, "downloads": kept}))

    def _recorder(self, step: Step) -> Recorder:
        secrets, replayed = [each.value for each in self._access.secrets], self.replayed
        records = replayed.records_for(step) if replayed else [self._latest] if self._access.offline else []
        forbidden = sorted({form for each in secrets for form in secret_forms(each)})
        return Recorder(self.store, records, replayed.servers if replayed else None, forbidden, Masker(secrets).text)

    @cached_property
    def _latest(self) -> Responses:
        files = (file for folder in self.store.folders for file in self._latest_folder(folder).glob("[!.]*"))
        found: dict[object, Download] = {}
        for file in sorted(files, key=lambda each: each.stat().st_mtime_ns):
            found |= {each.key: each for each in _read(file) if each.status < 500 and each.status != 429}
        return by_request(list(found.values()))

    def _latest_folder(self, scope: Path) -> Path:
        return scope / f"{_LATEST}-{digest(self._access.as_of)[:12]}"


def _read(file: Path) -> tuple[Download, ...]:
    with suppress(OSError, ValueError, KeyError):
        if (stored := json.loads(file.read_bytes()))["version"] == RECORD_VERSION:
            return decode(tuple[Download, ...], stored["downloads"])
    return ()

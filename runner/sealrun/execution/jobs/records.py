"""Reuses a job that ended cleanly on the same inputs."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_keys import EARLIER, FILES, ResultKey, ResultKeys, recipe_tag
from sealrun.execution.cache.result_store import UNLOCKED_LIFETIME, ResultStore
from sealrun.execution.jobs.graph import JobGraph
from sealrun.execution.jobs.report import JobReport
from sealrun.execution.jobs.support import Upstream
from sealrun.model import amend
from sealrun.model import regex as re
from sealrun.model.ci import NO_TOOLCHAIN, CiJob, Disposition
from sealrun.model.keys import digest, own_code
from sealrun.model.run import Platform, Reused, Status
from sealrun.model.tasks import SKIPPED, SUCCESS

NOT_ON_RECORD = "it has not passed cleanly on these inputs before"
# An image or a repository that was not available may be back soon.
_SECONDS_UNSUPPORTED = 3600
_READS_THE_EVENT = re.compile(r"github\.(?!workspace|token|action)|GITHUB_EVENT", re.IGNORECASE)


@dataclass(frozen=True)
class JobRecord:
    """A cached pass of one CI job."""

    report: JobReport
    run_id: str
    commit: str
    platform: Platform
    expires: float | None = None

    @property
    def files(self) -> dict[str, str]:
        """Each file's name in a run's folder, and its hash."""
        own = {name: sha256 for each in self.report.results for name, sha256 in each.files.items()}
        return own | dict(self.report.artifacts.values())


class JobRecords:
    def __init__(self, keys: ResultKeys, store: ResultStore, *, reading: bool) -> None:
        self._keys = keys
        self._store = store
        self._reading = reading
        self._found: dict[str, JobRecord | None] = {}

    def key(self, graph: JobGraph, job: CiJob, upstream: Upstream) -> ResultKey:
        keys, inputs, whole = self._keys, self._keys.inputs, graph.whole(job)
        steps, access = graph.steps[job.id], inputs.access
        environment = graph.plan.environment(whole) if job.environment else None
        parts = {
            FILES: keys.snapshot_of(whole).key,
            "command": [_definition(job, inputs.snapshot.tree.commit.sha, narrowed=bool(whole.view))],
            "settings": [[asdict(each) | {"warm": None} for each in steps], graph.plan.confirm, inputs.keep_going],
            "image": environment and [asdict(environment), recipe_tag(environment.image)],
            "variables": [dict(access.env), dict(inputs.host.mirrors), access.install_hosts, access.private_hosts],
            "limits": asdict(access.limits),
            "tokens, tunnels or --as-of": access.network_key,
            "log name": [graph.log_names[each.id] for each in steps],
            EARLIER: [asdict(upstream), whole.builds_on and str(keys.of(keys.steps[whole.builds_on]))],
            "the engine or your settings": inputs.engine,
            "sealrun": own_code(),
        }
        reasons = {
            "it has a secret": access.secrets,
            "it has the network": access.online or any(each.network for each in steps),
            "it depends on more than the commit": whole.services or any(each.measure for each in steps),
            "its definition depends on earlier jobs' outputs": job.pending,
        }
        uncacheable_reason = next((why for why, holds in reasons.items() if holds), None)
        return ResultKey({name: digest(part) for name, part in parts.items()}, uncacheable_reason)

    def find(self, key: ResultKey, image_id: Callable[[str], str | None]) -> tuple[JobRecord | None, str | None]:
        """The record to reuse, or else why the job has to run. `image_id` gives an image's present id, by name."""
        name = str(key)
        if not self._reading or key.uncacheable_reason:
            return None, key.uncacheable_reason or "--no-cache was given"
        if self._store.has_failed(name):
            return None, "it has failed before on the same inputs"
        if name not in self._found:
            self._found[name] = self._store.find(name, JobRecord)
        if not (record := self._found[name]):
            return None, NOT_ON_RECORD
        if record.expires and record.expires < time.time():
            return None, "what it downloaded was chosen over a day ago"
        if any(image_id(image) != known for image, known in record.report.images.items()):
            return None, "its image may have changed"
        return record, None

    def last_seen_image(self, name: str) -> str | None:
        """An image that a repository names can move, so only the engine knows what it is now."""
        return read_note("image", self._keys.inputs.engine, name).get("id") if _is_own(name) else None

    def restore(self, key: ResultKey, record: JobRecord, run_dir: Path) -> JobReport | None:
        if not self._store.restore(str(key), record, run_dir):
            return None
        reused = Reused(record.run_id, record.commit)
        results = (amend.restored(each, reused) if each.evidence else each for each in record.report.results)
        return replace(record.report, results=tuple(results))

    def keep(self, key: ResultKey, report: JobReport, run_dir: Path, platform: Platform, *, on_base: bool) -> None:
        """`on_base` says that it started from a project's dependencies."""
        for name, image_id in report.images.items():
            write_note({"id": image_id}, "image", self._keys.inputs.engine, name)
        if key.uncacheable_reason or platform.open_network:
            return None
        if any((each.status is Status.FAILED and each.required) or each.flaky for each in report.results):
            return self._store.mark_failed(str(key))
        rulings = report.rulings.values()
        unsupported = any(
            each.disposition is Disposition.UNSUPPORTED or each.reason == NO_TOOLCHAIN for each in rulings
        )
        # A step that cannot run would be refused again. Any other error may go away, so it is not cached.
        troubled = any(
            each.status is Status.ERROR and not str(each.reason).startswith("not run:") for each in report.results
        )
        if report.ending.result not in (SUCCESS, SKIPPED) or troubled or self._store.has_failed(str(key)):
            return None
        lifetime = _SECONDS_UNSUPPORTED if unsupported else UNLOCKED_LIFETIME * (report.downloaded or on_base)
        expires = time.time() + lifetime if lifetime else None
        commit = self._keys.inputs.snapshot.tree.commit.sha
        return self._store.keep(str(key), JobRecord(report, run_dir.name, commit, platform, expires), run_dir)


def _is_own(image: str) -> bool:
    return image.startswith("sealrun/")


def _definition(job: CiJob, commit: str, *, narrowed: bool) -> dict[str, Any]:
    """A job that sees only some folders, and does not name the commit, is the same on another commit."""
    found = asdict(job)
    if not narrowed:
        return found
    telling = {name for name, value in job.variables.items() if commit[:8] in value or name.startswith("CI_COMMIT_")}
    text = json.dumps([found[name] for name in ("steps", "env", "outputs", "condition")])
    if _READS_THE_EVENT.search(text) or any(name in text for name in telling):
        return found
    return found | {
        "origin": None,
        "contexts": {name: value for name, value in job.contexts.items() if name != "github"},
        "variables": {name: value for name, value in job.variables.items() if name not in telling},
        "files": {name: value for name, value in job.files.items() if commit not in value},
    }

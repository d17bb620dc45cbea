"""Reuses a job that ended cleanly on the same inputs."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_keys import EARLIER, FILES, ResultKeys, recipe_tag, surroundings
from sealrun.execution.cache.result_store import UNLOCKED_LIFETIME, ResultKey, ResultStore
from sealrun.execution.jobs.graph import JobGraph
from sealrun.execution.jobs.report import JobReport, JobTrace
from sealrun.execution.jobs.support import Upstream
from sealrun.execution.jobs.transcripts import Exchange, goes_alike
from sealrun.model import amend
from sealrun.model import regex as re
from sealrun.model.ci import NO_TOOLCHAIN, CiJob, Disposition
from sealrun.model.run import Platform, Reused, Status
from sealrun.model.tasks import SKIPPED, SUCCESS, Ending, Performer
from sealrun.source.tree import Tree

NOT_ON_RECORD = "it has not passed cleanly on these inputs before"
# An image or a repository that was not available may be back soon.
_SECONDS_UNSUPPORTED = 3600
_READS_THE_EVENT = re.compile(r"github\.(?!workspace|token|action)|GITHUB_EVENT", re.IGNORECASE)
Interpret = Callable[[CiJob, Tree, Upstream, Performer], Ending | None]


@dataclass(frozen=True)
class JobRecord:
    """A cached pass of one CI job."""

    report: JobReport
    run_id: str
    commit: str
    platform: Platform
    expires: float | None = None
    # Its name in the store, and how the interpreter went through it.
    name: str = ""
    exchanges: tuple[Exchange, ...] = ()
    ending: Ending = field(default_factory=Ending)

    @property
    def files(self) -> dict[str, str]:
        """Each file's name in a run's folder, and its hash."""
        own = {name: sha256 for each in self.report.results for name, sha256 in each.files.items()}
        return own | dict(self.report.artifacts.values())


class JobRecords:
    def __init__(self, keys: ResultKeys, store: ResultStore, interpret: Interpret, *, reading: bool) -> None:
        self._keys = keys
        self._store = store
        self._interpret = interpret
        self._reading = reading
        self._found: dict[str, tuple[JobRecord | None, str]] = {}

    def key(self, graph: JobGraph, job: CiJob, upstream: Upstream) -> ResultKey:
        keys, inputs, whole = self._keys, self._keys.inputs, graph.whole(job)
        steps, access = graph.steps[job.id], inputs.access
        environment = graph.plan.environment(whole) if job.environment else None
        base, commit = (
            keys.of(keys.steps[whole.builds_on]) if whole.builds_on else None,
            inputs.snapshot.tree.commit.sha,
        )
        parts = {
            FILES: keys.snapshot_of(whole).key,
            "command": [_definition(job, commit, narrowed=bool(whole.view))],
            "settings": [[asdict(each) | {"warm": None} for each in steps], graph.plan.confirm, inputs.keep_going],
            "image": environment and [asdict(environment), recipe_tag(environment.image)],
            **surroundings(inputs),
            "log name": [graph.log_names[each.id] for each in steps],
            EARLIER: [asdict(upstream), base and str(base)],
        }
        reasons = {
            "it has a secret": access.secrets,
            "it has the network": access.online or any(each.network for each in steps),
            "it depends on more than the commit": whole.services or any(each.measure for each in steps),
            "its definition depends on earlier jobs' outputs": job.pending,
        }
        uncacheable_reason = next((why for why, holds in reasons.items() if holds), None)
        # The rest reaches a step through the interpreter, or through files that are watched.
        plain = replace(job, contexts={}, variables={}, origin=None, files=constant_files(job, commit))
        without_files = {"command": asdict(plain), EARLIER: [asdict(upstream), base and base.apart_from_files]}
        return keys.key_of(parts, whole, without_files, uncacheable_reason)

    def find(
        self, key: ResultKey, job: CiJob, upstream: Upstream, image_id: Callable[[str], str | None]
    ) -> tuple[JobRecord | None, str | None]:
        """The record to reuse, or else why the job has to run. `image_id` gives an image's present id, by name."""
        name = str(key)
        if not self._reading or key.uncacheable_reason:
            return None, key.uncacheable_reason or "--no-cache was given"
        if name not in self._found:
            self._found[name] = self._look_up(key, job, upstream)
        record, miss_reason = self._found[name]
        if self._store.has_failed(name) or (record and self._store.has_failed(record.name)):
            return None, "it has failed before on the same inputs"
        if not record:
            return None, miss_reason
        if record.expires and record.expires < time.time():
            return None, "what it downloaded was chosen over a day ago"
        if any(image_id(image) != known for image, known in record.report.images.items()):
            return None, "its image may have changed"
        return record, None

    def _look_up(self, key: ResultKey, job: CiJob, upstream: Upstream) -> tuple[JobRecord | None, str]:
        tree, miss_reason = key.snapshot.tree, NOT_ON_RECORD
        for name in self._store.names_for(key):
            if not (record := self._store.find(name, JobRecord)):
                continue
            interpret = partial(self._interpret, job, tree, upstream)
            if name == str(key) or read_note("alike", str(key)).get("name") == name:
                return record, ""
            if goes_alike(job, record.exchanges, record.ending, interpret):
                # The next run of this commit then needs no interpreter.
                write_note({"name": name}, "alike", str(key))
                return record, ""
            miss_reason = f"its steps differ from those on {record.commit[:12]}, as when one names the commit"
        return None, miss_reason

    def last_seen_image(self, name: str) -> str | None:
        """An image that a repository names can move, so only the engine knows what it is now."""
        return read_note("image", self._keys.inputs.engine, name).get("id") if _is_own(name) else None

    def restore(self, record: JobRecord, run_dir: Path) -> JobReport | None:
        if not self._store.restore(record.name, record.files, run_dir):
            return None
        reused = Reused(record.run_id, record.commit)
        results = (amend.restored(each, reused) if each.evidence else each for each in record.report.results)
        return replace(record.report, results=tuple(results))

    def keep(
        self, key: ResultKey, report: JobReport, trace: JobTrace, run_dir: Path, platform: Platform, *, on_base: bool
    ) -> None:
        """`on_base` says that it started from a project's dependencies."""
        for name, image_id in report.images.items():
            write_note({"id": image_id}, "image", self._keys.inputs.engine, name)
        if key.uncacheable_reason or platform.open_network:
            return None
        if any((each.status is Status.FAILED and each.required) or each.flaky for each in report.results):
            return self._store.mark_failed(key)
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
        expires = min(filter(None, (lifetime and time.time() + lifetime, trace.expires)), default=None)
        commit = self._keys.inputs.snapshot.tree.commit.sha
        record = JobRecord(report, run_dir.name, commit, platform, expires, str(key), trace.exchanges, trace.ending)
        return self._store.keep(key, record, trace.reads, run_dir)


def constant_files(job: CiJob, commit: str) -> dict[str, str]:
    """Those of the files that it is given which do not tell of the commit, as the event's payload does."""
    return {path: text for path, text in job.files.items() if commit not in text}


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
        "files": constant_files(job, commit),
    }

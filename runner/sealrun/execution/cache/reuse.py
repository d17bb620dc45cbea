"""Decides which steps need not run, since they passed cleanly on the same inputs."""

import time
from collections.abc import Callable
from functools import cached_property

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_keys import ResultKeys
from sealrun.execution.cache.result_store import Record, ResultKey, ResultStore
from sealrun.execution.jobs.graph import JobGraph
from sealrun.execution.jobs.records import NOT_ON_RECORD, Interpret, JobRecord, JobRecords
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Platform
from sealrun.source.scope import Scope

ImageId = Callable[[Step], str | None]


def first_id(layer_id: str) -> str:
    """The id that a layer had on the machine where it was made."""
    return str(read_note("first id", layer_id).get("id", layer_id))


def note_first_id(layer_id: str, first: str) -> None:
    write_note({"id": first}, "first id", layer_id)


class Reuse:
    """With `reading` off, as under --no-cache, results are stored and none is reused."""

    def __init__(self, keys: ResultKeys, scope: Scope, interpret: Interpret, *, reading: bool = True) -> None:
        self.keys, access = keys, keys.inputs.access
        self.scope = scope
        self.reading = reading
        self.store = ResultStore(scope, keys.inputs.engine, is_private=bool(access.secrets or access.tokens))
        self.jobs = JobRecords(keys, self.store, interpret, reading=reading)
        # Of the jobs that `job_records` has looked up.
        self.job_keys: dict[str, ResultKey] = {}
        self._running = [step for step in keys.plan.steps if step.can_run and not step.job]
        self._followers: dict[str, list[Step]] = {step.id: [] for step in self._running}
        for step in self._running:
            for source in keys.sources(step):
                self._followers[source.id].append(step)
        self._records: dict[str, tuple[str, Record | None]] = {}
        self._installed: dict[str, str] = {}
        self._unclean: set[str] = set()

    @cached_property
    def fully_cached_platform(self) -> Platform | None:
        """If no step has to run: the platform on which the stored results were made. No engine is then needed."""
        if any(self.miss_reason(step, self.last_seen_image) for step in self._running):
            return None
        records = [*map(self.record, self._running), *(record for record, _ in self.job_records.values())]
        return records[-1].platform if records and all(records) and records[-1] else None

    @cached_property
    def job_records(self) -> dict[str, tuple[JobRecord | None, str | None]]:
        """By job: the record to reuse, or why it has to run. This needs no engine."""
        graph, found = JobGraph(self.keys.plan), dict[str, tuple[JobRecord | None, str | None]]()
        for job in graph.active:
            earlier = (each.id for group in job.awaited for each in graph.groups.get(group, ()))
            if waited := next((name for name in earlier if name in found and not found[name][0]), None):
                found[job.id] = None, f"it waits for {waited}, which has to run"
                continue
            self.job_keys[job.id] = self.jobs.key(graph, job, graph.upstream(job))
            found[job.id] = self.jobs.find(self.job_keys[job.id], job, graph.upstream(job), self.jobs.last_seen_image)
            if record := found[job.id][0]:
                graph.reports[job.id] = record.report
        return found

    def record(self, step: Step) -> Record | None:
        return self.named_record(step)[1]

    def named_record(self, step: Step) -> tuple[str, Record | None]:
        """With its name in the store."""
        if step.id not in self._records:
            key = self.keys.of(step)
            names = self.store.names_for(key) if self.reading and not key.uncacheable_reason else ()
            found = ((name, self.store.find(name, Record)) for name in names)
            self._records[step.id] = next((each for each in found if each[1] and each[1].files), (str(key), None))
        return self._records[step.id]

    def miss_reason(self, step: Step, image_id: ImageId) -> str | None:
        """Why it has to run. A reused step leaves no workspace, so every step that starts from it must be reused."""
        if own := self._own_miss_reason(step, image_id):
            return own
        if step.kind is Kind.DEPS and self.keys.plan.deps_suffice and not self._followers[step.id]:
            return "it was asked for by name"
        for follower in (each for each in self.keys.plan.steps if each.job and each.runs and each.builds_on == step.id):
            if not self.job_records.get(follower.job, (None,))[0]:
                return f"{follower.id} has to run, and starts from it"
        for follower in self._followers[step.id]:
            if follower.environment != step.environment or self._own_miss_reason(follower, image_id):
                return f"{follower.id} has to run, and starts from it"
        return None

    def last_seen_image(self, step: Step) -> str | None:
        """An image that a repository names can move, so only the engine knows what it is now."""
        record = self.record(step)
        if not record or self.keys.plan.environment(step).image.reference:
            return None
        return read_note("image", self.keys.inputs.engine, str(record.result.image)).get("id")

    def saw_image(self, name: str, image_id: str) -> None:
        write_note({"id": image_id}, "image", self.keys.inputs.engine, name)

    def installed(self, step: Step, layer_id: str) -> None:
        self._installed[step.id] = first_id(layer_id)

    def mark_unclean(self, step: Step) -> None:
        """It did not pass cleanly in this run, so nothing that starts from it is kept or reused."""
        self._unclean.add(step.id)

    def is_covered(self, step: Step) -> bool:
        """Whether its key covers all that it started from."""
        return not self.keys.of(step).uncacheable_reason and not any(
            each.id in self._unclean for each in self.keys.sources(step)
        )

    def layer_id(self, install: str) -> str:
        """The layer in which an install chose its versions. Until the install has run, that is the cached one."""
        record = self.record(self.keys.steps[install])
        return self._installed.get(install, record.installed[install] if record else "")

    def _own_miss_reason(self, step: Step, image_id: ImageId) -> str | None:
        key, (name, record) = self.keys.of(step), self.named_record(step)
        if not self.reading or key.uncacheable_reason:
            return key.uncacheable_reason or "--no-cache was given"
        if self.store.has_failed(str(key)) or self.store.has_failed(name):
            return "it has failed before on the same inputs"
        if record is None:
            return NOT_ON_RECORD
        if record.expires and record.expires < time.time():
            return "no lock file fixes its versions, and they were chosen over a day ago"
        if not self.is_covered(step):
            return "a step that it starts from did not pass cleanly"
        if any(layer_id != self.layer_id(install) for install, layer_id in record.installed.items()):
            return "its dependencies were reinstalled"
        if record.result.image_id != image_id(step):
            return "its image may have changed"
        return None

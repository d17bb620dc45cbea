"""Brings reused results into a run, and keeps the run's own clean passes."""

import os
import time
from dataclasses import dataclass, field, replace

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_store import Record
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.context import Context
from sealrun.execution.dependencies import UNLOCKED_LIFETIME
from sealrun.execution.resolution import tracked_lock_files
from sealrun.model.errors import EngineError
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Platform, Result, Reused, Status


@dataclass
class ResultRestorer:
    reuse: Reuse
    context: Context
    platform: Platform
    has_engine: bool = True
    _recalled: set[str] = field(default_factory=set)

    def result(self, step: Step) -> Result | None:
        """None if the step has to run."""
        reuse, context = self.reuse, self.context
        record = None if reuse.miss_reason(step, self._image_id) else reuse.record(step)
        if not record or not reuse.store.restore(str(reuse.keys.of(step)), record, context.run_dir):
            if not self.has_engine or any(each.id in self._recalled for each in reuse.keys.sources(step)):
                raise EngineError("its earlier result was withdrawn from the cache during the run", "Run it again.")
            return None
        self._recalled.add(step.id)
        if step.kind is Kind.DEPS:
            written = {path: os.fsencode(text) for path, text in record.lock_files.items()}
            context.resolved[step.id] = self._tracked_lock_files(step) | written
        return replace(
            record.result,
            required=step.required,
            origin=step.origin,
            cached=True,
            reused=Reused(record.run_id, record.commit),
            started=None,
            hosts=(),
            phases=tuple(replace(phase, cached=True) for phase in record.result.phases),
        )

    def keep(self, step: Step, result: Result) -> None:
        """For every step that was not reused, before any that starts from it."""
        reuse, context = self.reuse, self.context
        key, covered = str(reuse.keys.of(step)), reuse.is_covered(step) and not self.platform.open_network
        if result.image and result.image_id:
            reuse.saw_image(result.image, result.image_id)
        if covered and step.kind is not Kind.DEPS and (result.status is Status.FAILED or result.flaky):
            reuse.store.mark_failed(key)
        if not covered or result.status is not Status.PASSED or result.flaky or reuse.store.has_failed(key):
            return reuse.doubt(step)
        installs = [each.id for each in (step, *reuse.keys.sources(step)) if each.kind is Kind.DEPS]
        commit = context.snapshot.tree.commit.sha
        record = Record(
            result, context.run_dir.name, commit, self.platform, {name: reuse.identity(name) for name in installs}
        )
        if result.hosts:
            record = replace(record, expires=time.time() + UNLOCKED_LIFETIME)
        if step.kind is Kind.DEPS:
            tracked, files = self._tracked_lock_files(step), context.resolved.get(step.id, {})
            written = {path: os.fsdecode(data) for path, data in files.items() if path not in tracked}
            record = replace(record, lock_files=written, expires=self._expiry(step))
        return reuse.store.keep(key, record, context.run_dir)

    def _image_id(self, step: Step) -> str | None:
        if not self.has_engine:
            return self.reuse.last_seen_image(step)
        image, record = self.context.image(step, self.reuse.keys.plan.environment(step)), self.reuse.record(step)
        # It may have gone on to a fuller image.
        return self.reuse.last_seen_image(step) if record and record.result.image != image.name else image.id

    def _tracked_lock_files(self, step: Step) -> dict[str, bytes]:
        return tracked_lock_files(self.context, step, self.reuse.keys.plan.environment(step))

    def _expiry(self, step: Step) -> float | None:
        install = self.reuse.keys.plan.environment(step).install
        if install and install.locked:
            return None
        subject = ("installed", self.reuse.identity(step.id))
        if not (note := read_note(*subject)):
            write_note(note := {"at": time.time()}, *subject)
        return float(note["at"]) + UNLOCKED_LIFETIME

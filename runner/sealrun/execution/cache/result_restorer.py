"""Brings reused results into a run, and keeps the run's own clean passes."""

import os
import time
from dataclasses import dataclass, field, replace

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_store import UNLOCKED_LIFETIME, Record, ResultKey
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.context import Context
from sealrun.execution.jobs.report import JobReport, JobTrace
from sealrun.execution.jobs.support import Upstream
from sealrun.execution.resolution import tracked_lock_files
from sealrun.model import amend
from sealrun.model.ci import CiJob
from sealrun.model.errors import EngineError
from sealrun.model.plan import Environment, Kind, Step
from sealrun.model.reads import UNRECORDED
from sealrun.model.run import Platform, Result, Reused, Status


@dataclass
class ResultRestorer:
    """Brings cached results into a run, and stores its new passes."""

    reuse: Reuse
    context: Context
    platform: Platform
    # Every result was found before the run, so the engine is not asked about images, and nothing may run.
    fully_cached: bool = False
    _restored: set[str] = field(default_factory=set)

    def result(self, step: Step) -> Result | None:
        """None if the step has to run."""
        reuse, context = self.reuse, self.context
        record = None if reuse.miss_reason(step, self._image_id) else reuse.record(step)
        if not record or not reuse.store.restore(reuse.named_record(step)[0], record.files, context.run_dir):
            # A restored step left no workspace for this one to start from.
            if self.fully_cached or any(each.id in self._restored for each in reuse.keys.sources(step)):
                raise _withdrawn()
            return None
        self._restored.add(step.id)
        if step.kind is Kind.DEPS:
            written = {path: os.fsencode(text) for path, text in record.lock_files.items()}
            context.resolved[step.id] = self._tracked_lock_files(step) | written
        return amend.restored(record.result, Reused(record.run_id, record.commit), step)

    def keep(self, step: Step, result: Result) -> None:
        """For every step that was not reused, before any that starts from it."""
        reuse, context = self.reuse, self.context
        key, covered = reuse.keys.of(step), reuse.is_covered(step) and not self.platform.open_network
        if result.image and result.image_id:
            reuse.saw_image(result.image, result.image_id)
        if covered and step.kind is not Kind.DEPS and (result.status is Status.FAILED or result.flaky):
            reuse.store.mark_failed(key)
        if not covered or result.status is not Status.PASSED or result.flaky or reuse.store.has_failed(str(key)):
            return reuse.mark_unclean(step)
        installs = [each.id for each in (step, *reuse.keys.sources(step)) if each.kind is Kind.DEPS]
        commit = context.snapshot.tree.commit.sha
        record = Record(
            result, context.run_dir.name, commit, self.platform, {name: reuse.layer_id(name) for name in installs}
        )
        if result.hosts:
            record = replace(record, expires=time.time() + UNLOCKED_LIFETIME)
        if step.kind is Kind.DEPS:
            tracked, files = self._tracked_lock_files(step), context.resolved.get(step.id, {})
            written = {path: os.fsdecode(data) for path, data in files.items() if path not in tracked}
            record = replace(record, lock_files=written, expires=self._expiry(step))
        return reuse.store.keep(key, record, context.reads.get(step.id, UNRECORDED), context.run_dir)

    def job(
        self, key: ResultKey, job: CiJob, upstream: Upstream, whole: Step, environment: Environment
    ) -> JobReport | None:
        """None if the job has to run."""
        records = self.reuse.jobs

        def image_id(name: str) -> str | None:
            # The engine is asked only about an image that the job itself names, whose tag can move.
            if name == environment.image.reference and not self.fully_cached:
                return self.context.image(whole, environment).id
            return records.last_seen_image(name)

        record, _ = records.find(key, job, upstream, image_id)
        report = records.restore(record, self.context.run_dir) if record else None
        if report is None and self.fully_cached:
            raise _withdrawn()
        return report

    def keep_job(self, key: ResultKey, report: JobReport, trace: JobTrace, *, on_base: bool) -> None:
        self.reuse.jobs.keep(key, report, trace, self.context.run_dir, self.platform, on_base=on_base)

    def _image_id(self, step: Step) -> str | None:
        if self.fully_cached:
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
        subject = ("installed", self.reuse.layer_id(step.id))
        if not (note := read_note(*subject)):
            write_note(note := {"at": time.time()}, *subject)
        return float(note["at"]) + UNLOCKED_LIFETIME


def _withdrawn() -> EngineError:
    return EngineError("its earlier result was removed from the cache during the run", "Run it again.")

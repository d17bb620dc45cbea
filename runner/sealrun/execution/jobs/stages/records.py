"""The stages that have passed, in the result store."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile

from sealrun.engine.protocol import Image
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_keys import FILES, ResultKeys, surroundings
from sealrun.execution.cache.result_store import UNLOCKED_LIFETIME, ResultKey, ResultStore
from sealrun.execution.context import Context
from sealrun.execution.jobs.inputs import JobInputs
from sealrun.execution.jobs.records import constant_files
from sealrun.execution.jobs.stages.cut import Cut
from sealrun.execution.jobs.transcripts import Exchange, identity_names
from sealrun.execution.result_parts import CommandOutput, ResultParts
from sealrun.model import regex as re
from sealrun.model.downloads import Download
from sealrun.model.errors import EngineError
from sealrun.model.keys import digest
from sealrun.model.plan import Step
from sealrun.model.reads import Reads
from sealrun.model.reported_tests import CaseFile, MissingReport
from sealrun.model.run import Contact, Evidence, Reused
from sealrun.model.tasks import positioned


@dataclass(frozen=True)
class Turn:
    """One task of a stage, or one call of hashFiles(). Only a check has a log."""

    exchange: Exchange
    log: Evidence | None = None
    output: CommandOutput = field(default_factory=CommandOutput)
    notes: tuple[str, ...] = ()
    test_report: CaseFile | None = None
    missing_report: MissingReport | None = None

    @classmethod
    def of(cls, exchange: Exchange, parts: ResultParts) -> "Turn":
        hosts = tuple(Contact(each.host, each.port, each.outcome) for each in parts.output.hosts)
        output = replace(parts.output, downloads=(), hosts=tuple(each for each in hosts if each.outcome == "tunnelled"))
        return cls(exchange, parts.evidence, output, tuple(parts.notes), parts.test_report, parts.missing_report)

    @property
    def files(self) -> dict[str, str]:
        own = {self.log.log: self.log.sha256} if self.log else {}
        return own | ({self.test_report.file: self.test_report.sha256} if self.test_report else {})


@dataclass(frozen=True)
class Stage:
    turns: tuple[Turn, ...]
    run_id: str
    commit: str
    made: float
    expires: float | None = None
    # By position, for a stage after the set-up: what it downloaded.
    downloads: Mapping[str, tuple[Download, ...]] = field(default_factory=dict)
    # For a set-up: the cache key of its layer, and the question of the preparation that it ends with.
    layer: str = ""
    prepared: str = ""
    # If it depends on the commit: a hash of all else that its steps could learn of the run.
    run: str = ""

    @property
    def files(self) -> dict[str, str]:
        return {name: sha256 for each in self.turns for name, sha256 in each.files.items()}


@dataclass(frozen=True)
class Found:
    name: str
    stage: Stage
    reads: Reads


class StageRecords:
    def __init__(self, context: Context, inputs: JobInputs, keys: ResultKeys, store: ResultStore) -> None:
        self._context, self._inputs, self._keys, self._store = context, inputs, keys, store
        job = inputs.job
        self._run = digest(dict(job.variables), dict(job.files), job.origin and asdict(job.origin))

    def set_up_key(self, cut: Cut, image: Image) -> ResultKey:
        """It does not name the job, so that other cells and jobs share the set-up."""
        inputs, job = self._inputs, self._inputs.job
        commit, environment = self._context.snapshot.tree.commit.sha, inputs.environment
        parts = {
            **surroundings(self._keys.inputs),
            "steps": [[_settings(each) for each in cut.before], cut.after[0].prepare],
            "job": [job.system, constant_files(job, commit), [asdict(each) for each in job.remotes]],
            "origin": job.origin and [job.origin.address, job.origin.depth],
            "image": [image.id, dict(environment.env), environment.path],
            "artifacts": [{name: sha256 for name, (_, sha256) in each.items()} for each in inputs.upstream.artifacts],
            "view": inputs.whole.view and asdict(inputs.whole.view),
        }
        return self._key(parts)

    def set_up_variant(self, cut: Cut) -> str:
        """Tells most jobs apart that have the same key, but will not ask for the same tasks."""
        job = self._inputs.job
        earlier = takewhile(lambda each: each[0] != cut.after[0].position, positioned(job.steps))
        templates = repr([job.env, [(each.env, each.inputs) for _, each in earlier]])
        axes = [job.matrix.get(name) for name in re.findall(r"matrix\.([\w-]+)", templates)]
        variables = {name: job.variables[name] for name in job.variables.keys() - identity_names(job)}
        return digest(templates, axes, variables)

    def later_key(self, set_up: str, steps: Sequence[Step], question: str, *, apart: bool) -> ResultKey:
        """Of a check that runs `apart`, or else of the rest of the job. `set_up` is the id of its layer."""
        settings = [[_settings(each), each.id, self._context.log_name(each)] for each in steps]
        return self._key({**surroundings(self._keys.inputs), "steps": settings, "start": [set_up, question, apart]})

    def find(self, key: ResultKey) -> Iterator[Found]:
        for about in () if self._store.has_failed(str(key)) else self._store.candidates(key):
            holds = about.fingerprint.holds(key.snapshot) and not self._store.has_failed(about.name)
            stage = self._store.find(about.name, Stage) if holds else None
            if not stage or stage.run not in ("", self._run) or (stage.expires or time.time() + 1) < time.time():
                continue
            if stage.layer or stage.made > last_failure(self._context, self._inputs):
                yield Found(about.name, stage, about.fingerprint.reads)

    def stage(self, turns: Sequence[Turn], reads: Reads, *, downloaded: bool) -> Stage:
        context, now = self._context, time.time()
        expires, run = now + UNLOCKED_LIFETIME if downloaded else None, self._run if reads.everything else ""
        return Stage(tuple(turns), context.run_dir.name, context.snapshot.tree.commit.sha, now, expires, run=run)

    def keep(self, key: ResultKey, stage: Stage, reads: Reads) -> None:
        if not self._store.has_failed(str(key)):
            # Jobs with the same commands may differ in their variables.
            own = digest([each.exchange.question for each in stage.turns], stage.prepared, stage.run)
            self._store.keep(replace(key, parts={**key.parts, "questions": own}), stage, reads, self._context.run_dir)

    def mark_failed(self, key: ResultKey) -> None:
        self._store.mark_failed(key)

    def restore(self, found: Found, turn: Turn, step: Step, image: Image) -> ResultParts:
        """A set-up's log gets the name of this job's step."""
        context, reused = self._context, Reused(found.stage.run_id, found.stage.commit)
        parts = ResultParts(step, output=replace(turn.output, cached=True), notes=list(turn.notes), image=image)
        parts.test_report, parts.missing_report, parts.reused = turn.test_report, turn.missing_report, reused
        parts.evidence = turn.log and replace(turn.log, log=context.log_name(step))
        if not self._store.restore(found.name, replace(turn, log=parts.evidence).files, context.run_dir):
            raise EngineError("its earlier result was removed from the cache during the run", "Run it again.")
        return parts

    def _key(self, parts: Mapping[str, object]) -> ResultKey:
        whole = self._inputs.whole
        return self._keys.key_of({**parts, FILES: self._keys.snapshot_of(whole).key}, whole, {})


def _settings(step: Step) -> object:
    """What a plan adds to a step's task."""
    own = (step.command, step.prepare, step.kinds, step.reach, step.installs, step.timeout, step.reporters)
    return [*own, dict(step.env), dict(step.default_env), step.warm and asdict(step.warm)]


def note_failure(context: Context, inputs: JobInputs) -> None:
    """Of a job that ran whole, as under --no-cache. Any of its stages on record may be what now fails."""
    write_note({"at": time.time()}, "failed whole", context.scope.repository, context.scope.name, inputs.job.id)


def last_failure(context: Context, inputs: JobInputs) -> float:
    scope = context.scope
    notes = (read_note("failed whole", scope.repository, name, inputs.job.id) for name in scope.readable)
    return max(float(each.get("at", 0)) for each in notes)

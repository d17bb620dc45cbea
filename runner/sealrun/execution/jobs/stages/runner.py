"""Gives each task of a job to the stage that it belongs to, or answers it from that stage's record."""

from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from sealrun.engine.protocol import Layer
from sealrun.execution.checks import network_for
from sealrun.execution.context import Context
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.execution.jobs.freezing import SetUp
from sealrun.execution.jobs.inputs import JobInputs, NoGateError, RestartError
from sealrun.execution.jobs.launching import lasting_preparation, preparation_question
from sealrun.execution.jobs.sandbox import Start
from sealrun.execution.jobs.stages.cut import LEAVES_FILES, NEEDS_GATE, STAYS_WHOLE, Cut, Habits
from sealrun.execution.jobs.stages.later import LaterStage
from sealrun.execution.jobs.stages.records import Found, StageRecords, Turn
from sealrun.execution.jobs.stages.rehearsal import Interpret, Rehearsal
from sealrun.execution.jobs.task_runner import Ended, TaskRunner
from sealrun.execution.jobs.transcripts import Exchange, question_of
from sealrun.execution.result_parts import ResultParts
from sealrun.model.errors import EngineError
from sealrun.model.keys import digest
from sealrun.model.plan import Step
from sealrun.model.reads import NOTHING, Reads
from sealrun.model.run import Status
from sealrun.model.tasks import Done, Task


class StagedRunner:
    """A `Runner`. With `whole_rest`, the rest of the job always runs, since its workspace is wanted."""

    def __init__(
        self, habits: Habits, cut: Cut, records: StageRecords, interpret: Interpret, *, whole_rest: bool
    ) -> None:
        self._context: Context = habits.context
        self._inputs: JobInputs = habits.inputs
        self._habits, self._cut, self._records, self._interpret = habits, cut, records, interpret
        self._whole_rest = whole_rest
        self._image = self._context.image(self._inputs.whole, self._inputs.environment)
        self._set_up_key = records.set_up_key(cut, self._image)
        self._set_up_lock = ExitStack()
        self._has_begun = self._is_past_set_up = False
        self._set_up: SetUp | None = None
        self._set_up_turns: Sequence[Turn] = ()
        self._prepared = ""
        self._clones: list[tuple[Task, Step]] = []
        # The stage under way: its runner and what it has been asked, or else its record's remaining turns.
        self.current = TaskRunner(self._context, self._inputs, Start(cut.before, "set-up"))
        self._stage: LaterStage | None = None
        self._turns: list[Turn] | None = []
        self._reciting: deque[tuple[Found, Turn]] = deque()
        self._later: deque[LaterStage] = deque()
        # Of the stages that are over.
        self._reads: Reads = NOTHING
        self._downloads = LayerRecord()
        self._expiries: list[float | None] = []

    @property
    def is_staged(self) -> bool:
        return self._set_up is not None

    def run(self, task: Task, step: Step) -> tuple[ResultParts, Done]:
        try:
            self._begin()
            if not self._is_past_set_up and self._cut.ends_at(task):
                self._end_set_up(task, step)
            self._clones += [(task, step)] * (task.only_clones and not self._is_past_set_up)
            if self._later and not self._reciting and (first := self._next_stage(task)):
                return first
            if self._reciting:
                found, turn = self._recite(question_of(self._inputs.job, task))
                return self._records.restore(found, turn, step, self._image), turn.exchange.answer_to(task)
            return self._noted(task, *self.current.run(task, step))
        except NoGateError:
            self._habits.learn(NEEDS_GATE, (self._stage.steps if self._stage else self._cut.after)[0])
            raise RestartError(replace(self._inputs, needs_gate=True), f"{step.id} needed the network proxy") from None
        except BaseException:
            self._go_on_here()
            raise

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        self._begin()
        if self._reciting:
            return self._recite(digest(patterns))[1].exchange.hashed
        hashed = self.current.hash_files(patterns)
        if self._turns is not None:
            self._turns.append(Turn(Exchange(digest(patterns), hashed=hashed)))
        return hashed

    def end(self, *, keep: bool, succeeded: bool) -> Ended:
        self._drop_later()
        ended = self.current.end(keep=keep, succeeded=succeeded)
        if self._stage and self._stage.runner and self._turns and self.current.is_plain:
            self._keep(self._stage, self._turns, ended)
        expires = min(filter(None, self._expiries), default=None)
        images = {self._image.name: self._image.id, **ended.images}
        record = self._downloads.followed_by(ended.record)
        return replace(ended, reads=self._reads | ended.reads, record=record, images=images, expires=expires)

    def close(self) -> None:
        self._set_up_lock.close()
        self._drop_later()
        self.current.close()
        if self._stage:
            self._stage.close()

    def _begin(self) -> None:
        """Another job with the same set-up may be making it, and is then waited for."""
        if self._has_begun:
            return
        self._has_begun, context, variant = True, self._context, self._records.set_up_variant(self._cut)
        self._set_up_lock.enter_context(context.lock(self._set_up_key.apart_from_files + variant))
        for found in self._records.find(self._set_up_key):
            rehearsal = Rehearsal(self._habits, self._cut, found.stage.turns)
            if not rehearsal.fits(self._interpret) or found.stage.prepared != self._preparation(*rehearsal.starts[0]):
                continue
            layer = context.cache.find(key=found.stage.layer)
            if layer and (record := context.layer_records.of(layer)):
                self._reciting.extend((found, each) for each in found.stage.turns)
                self._take_set_up(SetUp(replace(layer, reads=found.reads), record), found.stage.turns)
                self._expiries.append(found.stage.expires)
                return

    def _recite(self, question: str) -> tuple[Found, Turn]:
        found, turn = self._reciting.popleft()
        if turn.exchange.question != question:
            raise EngineError("its job did not go as its cached stages had", "Run it again with --no-cache.")
        return found, turn

    def _preparation(self, task: Task, step: Step) -> str:
        lasting = lasting_preparation(self._context.snapshot_for(step).tree, task, step)
        return preparation_question(self._inputs.job, task, lasting) if step.prepare else ""

    def _take_set_up(self, set_up: SetUp, turns: Sequence[Turn]) -> None:
        self._set_up, self._set_up_turns = set_up, turns
        self._reads, self._downloads, self._turns = set_up.layer.reads, set_up.record, None
        self._set_up_lock.close()

    def _end_set_up(self, task: Task, step: Step) -> None:
        self._is_past_set_up, self._prepared = True, preparation_question(self._inputs.job, task, step)
        if not self._set_up:
            self._freeze(task, step)
        if self._set_up:
            self.current = self._runner_for(self._cut.steps_from(step))
            self._foresee(self._set_up.layer)

    def _freeze(self, task: Task, step: Step) -> None:
        runner, turns = self.current, self._turns
        is_clean = runner.prepare(task, step) and turns is not None
        rehearsal = Rehearsal(self._habits, self._cut, turns or ())
        if is_clean and turns is not None and rehearsal.fits(self._interpret):
            name = digest("set-up", str(self._set_up_key), self._context.run_dir.name, self._inputs.job.id)
            if set_up := runner.freeze(name, step, only_if_portable=len(rehearsal.starts) == 1):
                reads, downloaded = set_up.layer.reads, runner.downloaded or bool(set_up.record.downloads)
                stage = self._records.stage(turns, reads, downloaded=downloaded)
                self._records.keep(
                    self._set_up_key, replace(stage, layer=name, prepared=self._preparation(task, step)), reads
                )
                self._expiries.append(stage.expires)
                return self._take_set_up(set_up, turns)
            self._habits.learn(STAYS_WHOLE, self._cut.after[0])
        runner.serve_the_whole_job()
        return self._go_on_here()

    def _foresee(self, set_up: Layer) -> None:
        rehearsal = Rehearsal(self._habits, self._cut, self._set_up_turns)
        rehearsal.fits(self._interpret)
        for number, (task, step) in enumerate(rehearsal.starts):
            apart, question = number + 1 < len(rehearsal.starts), question_of(self._inputs.job, task)
            steps = (step,) if apart else self._cut.steps_from(step)
            key = self._records.later_key(set_up.id, steps, question, apart=apart)
            found = (each for each in self._records.find(key) if apart or self._ends_with(each, number))
            self._later.append(LaterStage(task, question, steps, apart, key, next(found, None)))

    def _ends_with(self, found: Found, apart: int) -> bool:
        rehearsal = Rehearsal(self._habits, self._cut, self._set_up_turns, found.stage.turns, apart)
        return not self._whole_rest and rehearsal.fits(self._interpret)

    def _next_stage(self, task: Task) -> tuple[ResultParts, Done] | None:
        """None if the task is answered from a record, or is not the one that was foreseen."""
        if self._later[0].question != question_of(self._inputs.job, task):
            self._go_on_here()
            return None
        self._stage = stage = self._later.popleft()
        if found := stage.found:
            self._reciting.extend((found, each) for each in found.stage.turns)
            self._reads |= found.reads
            self._downloads = self._downloads.followed_by(LayerRecord(found.stage.downloads).as_inherited())
            self._expiries.append(found.stage.expires)
            return None
        self._start_stages(stage)
        assert stage.runner
        self.current, self._turns = stage.runner, []
        parts, done = self._noted(task, *stage.first_result())
        if not stage.apart:
            return parts, done
        if not (self._turns and done == Done() and self.current.left_nothing()):
            if self._turns:
                self._habits.learn(LEAVES_FILES, stage.steps[0])
            self._go_on_here()
            return parts, done
        ended = self.current.end(keep=False, succeeded=True)
        self._keep(stage, self._turns, ended)
        self._reads, self._downloads = self._reads | ended.reads, self._downloads.followed_by(ended.record)
        stage.close()
        self._stage, self._turns, self.current = None, None, self._runner_for(self._later[0].steps)
        return parts, done

    def _start_stages(self, first: LaterStage) -> None:
        """The later ones start only if a place is free now. Waiting for one while holding another could deadlock."""
        context, whole = self._context, self._inputs.whole.id
        for stage in (each for each in (first, *self._later) if not (each.found or each.runner)):
            priority, memory = context.priorities.get(whole, 0), context.memory.get(stage.steps[0].id, 0)
            if stage is first:
                stage.slot.enter_context(context.slots.turn(priority, memory))
            elif not stage.slot.enter_context(context.slots.spare_turn(memory)):
                return
            stage.start(self._runner_for(stage.steps, has_slot=True))

    def _runner_for(self, steps: Sequence[Step], *, has_slot: bool = False) -> TaskRunner:
        context, inputs, own = self._context, self._inputs, self._cut.after[0].prepare
        online = any(network_for(context, each, inputs.environment) or each.prepare not in ("", own) for each in steps)
        gated = online or inputs.needs_gate or bool(inputs.needs_registries) or self._habits.has(NEEDS_GATE, steps[0])
        start = Start(steps, set_up=self._set_up, clones=self._clones, gated=gated, has_slot=has_slot)
        return TaskRunner(context, inputs, start, prepared={self._prepared})

    def _noted(self, task: Task, parts: ResultParts, done: Done) -> tuple[ResultParts, Done]:
        status = parts.decision.status
        if status is Status.FAILED and self._stage:
            self._records.mark_failed(self._stage.key)
        # Its list of tests has the name of this job's step, and a set-up may serve others.
        if status is not Status.PASSED or (parts.test_report and not self._is_past_set_up):
            self._turns = None
        elif self._turns is not None:
            exchange = Exchange(question_of(self._inputs.job, task), done)
            has_result = task.is_check or task.place.position in self._inputs.steps
            self._turns.append(Turn.of(exchange, parts) if has_result else Turn(exchange))
        return parts, done

    def _keep(self, stage: LaterStage, turns: Sequence[Turn], ended: Ended) -> None:
        downloaded = ended.downloaded or bool(ended.record.downloads)
        kept = replace(self._records.stage(turns, ended.reads, downloaded=downloaded), downloads=ended.record.steps)
        self._records.keep(stage.key, kept, ended.reads)
        self._expiries.append(kept.expires)

    def _go_on_here(self) -> None:
        """All later tasks run in the present sandbox, and no record is made of them."""
        self._is_past_set_up, self._turns = True, None
        self._reciting.clear()
        self._set_up_lock.close()
        self._drop_later()

    def _drop_later(self) -> None:
        while self._later:
            self._later.pop().close()

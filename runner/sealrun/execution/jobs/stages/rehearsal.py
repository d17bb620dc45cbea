"""Goes through a job with recorded answers and no sandbox, to learn which tasks will follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sealrun.execution.jobs.inputs import Runner
from sealrun.execution.jobs.stages.cut import Cut, Habits, may_run_apart
from sealrun.execution.jobs.stages.records import Turn
from sealrun.execution.jobs.transcripts import DepartureError, question_of
from sealrun.execution.result_parts import ResultParts
from sealrun.model.keys import digest
from sealrun.model.plan import Step
from sealrun.model.tasks import Done, Task

# Interprets the job, with this runner for its tasks.
Interpret = Callable[[Runner], object]


@dataclass
class Rehearsal:
    """A `Runner`. It answers as `set_up` did, passes each check that may run apart, and answers as `rest` did."""

    habits: Habits
    cut: Cut
    set_up: Sequence[Turn]
    rest: Sequence[Turn] = ()
    # How many checks come before `rest`.
    apart: int | None = None
    # The first task of each stage after the set-up.
    starts: list[tuple[Task, Step]] = field(default_factory=list)
    _asked: int = 0

    def fits(self, interpret: Interpret) -> bool:
        """With `rest`, whether the job ends with that. Otherwise, whether it gets past its set-up."""
        try:
            interpret(self)
        except DepartureError:
            return not self.rest and bool(self.starts)
        return self._asked == len(self.set_up) + len(self.rest) and bool(self.starts)

    def run(self, task: Task, step: Step) -> tuple[ResultParts, Done]:
        if self._asked == len(self.set_up) and len(self.starts) != self.apart:
            if not self.cut.ends_at(task) or not self._may_follow():
                raise DepartureError
            self.starts.append((task, step))
            return ResultParts(step), Done()
        self.starts += [(task, step)] * (self._asked == len(self.set_up))
        return ResultParts(step), self._next(question_of(self.habits.inputs.job, task)).exchange.answer_to(task)

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        return self._next(digest(patterns)).exchange.hashed

    def _may_follow(self) -> bool:
        if not self.starts:
            return True
        task, step = self.starts[-1]
        return may_run_apart(self.habits, step) and not (task.runtime or task.container)

    def _next(self, question: str) -> Turn:
        turns = [*self.set_up, *(self.rest if self.starts else ())]
        if self._asked >= len(turns) or turns[self._asked].exchange.question != question:
            raise DepartureError
        self._asked += 1
        return turns[self._asked - 1]

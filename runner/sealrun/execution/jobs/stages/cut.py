"""Where a job's set-up ends, and which checks after it may run apart."""

import time
from dataclasses import dataclass

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_store import UNLOCKED_LIFETIME
from sealrun.execution.context import Context
from sealrun.execution.jobs.inputs import JobInputs
from sealrun.model.plan import Kind, Step
from sealrun.model.tasks import Task

# A step of only these kinds is expected to leave nothing that a later one needs.
READ_ONLY = {Kind.TYPES, Kind.LINT, Kind.FORMAT, Kind.TESTS}
_SETTING_UP = {Kind.DEPS, Kind.CUSTOM}
LEAVES_FILES, NEEDS_GATE, STAYS_WHOLE = "leaves files", "needs the gate", "stays whole"


@dataclass(frozen=True)
class Habits:
    """What a job's steps did last time. Knowing that only saves a wasted start."""

    context: Context
    inputs: JobInputs

    def has(self, habit: str, step: Step) -> bool:
        return bool(time.time() - read_note(*self._subject(habit, step)).get("at", 0) < UNLOCKED_LIFETIME)

    def learn(self, habit: str, step: Step) -> None:
        write_note({"at": time.time()}, *self._subject(habit, step))

    def _subject(self, habit: str, step: Step) -> tuple[str, ...]:
        return habit, self.context.scope.repository, self.inputs.job.group, step.position, str(step.command)


@dataclass(frozen=True)
class Cut:
    # The job's checks that run, in order: those of its set-up, and the others.
    before: tuple[Step, ...]
    after: tuple[Step, ...]

    @classmethod
    def of(cls, habits: Habits) -> "Cut | None":
        """None if stages would gain nothing."""
        steps = [each for each in habits.inputs.steps.values() if each.runs and not each.part_of]
        count = 0
        for number, step in enumerate(steps):
            kinds = {step.kind, *step.kinds}
            if step.prepare:
                count = number
            elif Kind.DEPS in kinds and kinds <= _SETTING_UP:
                count = number + 1
            if step.prepare or not kinds <= _SETTING_UP:
                break
        before, after = tuple(steps[:count]), tuple(steps[count:])
        if not after or not all(each.can_run for each in steps) or any(each.artifacts for each in before):
            return None
        # A known check is worth it even with no install: it is spared the actions, and often the network proxy.
        gains = before or after[0].prepare or not {after[0].kind, *after[0].kinds} <= _SETTING_UP
        return cls(before, after) if gains and not habits.has(STAYS_WHOLE, after[0]) else None

    def ends_at(self, task: Task) -> bool:
        return task.is_check and all(task.place.position != each.position for each in self.before)

    def steps_from(self, step: Step) -> tuple[Step, ...]:
        positions = [each.position for each in self.after]
        return step, *self.after[positions.index(step.position) + 1 if step.position in positions else 0 :]


def may_run_apart(habits: Habits, step: Step) -> bool:
    kinds = {step.kind, *step.kinds} - {Kind.CUSTOM}
    return bool(kinds) and kinds <= READ_ONLY and not step.artifacts and not habits.has(LEAVES_FILES, step)

"""A stage after the set-up: a check that runs apart, or the rest of the job."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from sealrun.execution.cache.result_store import ResultKey
from sealrun.execution.jobs.stages.records import Found
from sealrun.execution.jobs.task_runner import TaskRunner
from sealrun.execution.result_parts import ResultParts
from sealrun.model.plan import Step
from sealrun.model.tasks import Done, Task


@dataclass
class LaterStage:
    # Its first task, as the rehearsal foresaw it.
    task: Task
    question: str
    # Its checks. One that runs apart has only one.
    steps: Sequence[Step]
    apart: bool
    key: ResultKey
    # The record that stands in for it, or else the runner that it has been given.
    found: Found | None = None
    runner: TaskRunner | None = None
    # Holds its place among the sandboxes that run at once.
    slot: ExitStack = field(default_factory=ExitStack)
    _first: Future[tuple[ResultParts, Done]] | None = None

    def start(self, runner: TaskRunner) -> None:
        self.runner, beside = runner, ThreadPoolExecutor(1)
        self._first = beside.submit(runner.run, self.task, self.steps[0])
        beside.shutdown(wait=False)

    def first_result(self) -> tuple[ResultParts, Done]:
        assert self._first
        first, self._first = self._first, None
        return first.result()

    def close(self) -> None:
        """If nobody has taken its first result, that was not to be: it is stopped, and its evidence removed."""
        if self.runner:
            self.runner.close()
        if self.runner and self._first:
            context, left = self.runner.context, []
            with suppress(Exception):
                report = self.first_result()[0].test_report
                left = [report.file] if report else []
            for name in (context.log_name(self.steps[0]), *left):
                (context.run_dir / name).unlink(missing_ok=True)
            context.forget_log(self.steps[0])
        self.slot.close()

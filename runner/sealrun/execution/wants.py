"""What the shims wrote down during a step: what its machine lacked, and what bears on its verdict."""

from dataclasses import dataclass
from pathlib import Path

from sealrun.evidence.logs import log_end
from sealrun.execution.result_parts import CommandOutput, Decision
from sealrun.model.plan import Step
from sealrun.model.run import Status
from sealrun.model.text import one_line
from sealrun.source.repository import Repository
from sealrun.tools.privileges import lacked_root, speaks_of_root

_NOTES = ("history", "failed-diff", "as-root", "failed-as-root", "tests-as-root", "asked-who")


@dataclass(frozen=True)
class Wants:
    # The lines for `CiSupport.widened`.
    image: str = ""
    history: bool = False
    # The last comparison of a script's, if it failed.
    failed_diff: str = ""
    # Commands under sudo. The last that ran the project's code, the last of those that failed, the last that ran
    # tests, and the last that asked who the user is.
    as_root: str = ""
    failed_as_root: str = ""
    tests_as_root: str = ""
    asked_who: str = ""

    @property
    def lacked(self) -> bool:
        """Whatever its exit status, the step did not do all its work."""
        return bool(self.image or self.failed_as_root)


def read_wants(text: str) -> Wants:
    lines = [line.partition(" ") for line in text.split("\n") if line.strip()]
    notes = {word: rest for word, _, rest in lines if word in _NOTES}
    image = "\n".join(f"{word} {rest}" for word, _, rest in lines if word not in _NOTES)
    return Wants(image, "history" in notes, *(one_line(notes.get(name, ""), 150) for name in _NOTES[1:]))


def unless_unearned(
    decision: Decision, output: CommandOutput, wants: Wants, log: Path, step: Step, repository: Repository
) -> Decision:
    """Turns the decision into an error if the step skipped work that CI would do, or lacked something that CI has."""
    if decision.status not in (Status.PASSED, Status.FAILED):
        return decision
    if decision.status is Status.PASSED and wants.failed_diff and not (step.expects_git_to_fail or output.tests):
        reason = f"`{wants.failed_diff}` failed, so the step may have checked nothing"
        return Decision(Status.ERROR, reason, "Fetch the base first, or waive the step.")
    # A program that captures git's output leaves no trace of the missing commit in the log.
    lacks_history = wants.failed_diff and (repository.shallow_commits or repository.is_partial)
    if decision.status is Status.FAILED and lacks_history and not (step.expects_git_to_fail or output.tests):
        reason = f"`{wants.failed_diff}` failed, and your clone lacks part of the history"
        hint = "Use a full clone, or run `git fetch --unshallow`."
        return Decision(Status.ERROR, reason, hint)
    if command := _needing_root(decision, output, wants, log):
        reason = f"`{command}` may need root, and no step runs as root"
        return Decision(Status.ERROR, reason, "Run it without sudo, or waive the step.")
    return decision


def _needing_root(decision: Decision, output: CommandOutput, wants: Wants, log: Path) -> str:
    if decision.status is Status.FAILED:
        # Only a failed test or a finding shows that a failure under sudo is the project's.
        own = output.has_failed_tests or output.has_errors
        doubted = wants.failed_as_root and (not own or speaks_of_root(log_end(log)))
        return wants.failed_as_root if doubted else wants.asked_who
    if wants.tests_as_root and output.tests and output.tests.skipped:
        return wants.tests_as_root
    return wants.failed_as_root or (wants.as_root if wants.as_root and lacked_root(log_end(log)) else "")

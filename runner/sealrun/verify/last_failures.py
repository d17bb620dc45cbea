"""What is still failing, going by this machine's latest runs of a repository."""

from collections.abc import Iterator
from contextlib import suppress

from sealrun.evidence import store
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.run import Result, Run, Status, Verdict

_MOST_RUNS = 50


class NothingFailedError(UsageError):
    pass


def last_failures(repository: str) -> dict[str, tuple[str, ...]]:
    """By check: its failed tests, or none if it has to run whole. A partial run speaks only for what it ran."""
    failing: dict[str, tuple[str, ...]] = {}
    for run in reversed(runs := list(_back_to_a_whole_run(repository))):
        for check in (
            each for each in run.checks if each.status in (Status.PASSED, Status.FAILED) and not each.part_of
        ):
            if (left := _still_failing(failing.get(check.id), check, run.selected_tests.get(check.id))) is None:
                failing.pop(check.id, None)
            else:
                failing[check.id] = left
    if not failing:
        raise NothingFailedError("nothing failed last time" if runs else "there is no run yet", "Leave --failed out.")
    return failing


def _still_failing(
    before: tuple[str, ...] | None, check: Result, selected: tuple[str, ...] | None
) -> tuple[str, ...] | None:
    """None if nothing is."""
    is_named = bool(check.tests and 0 < check.tests.failed <= len(check.failed_tests))
    if selected is None:
        return None if check.status is Status.PASSED else check.failed_tests if is_named else ()
    if before == ():
        return ()
    # Where the log names no test, as when the code does not compile, all that were tried count as failed.
    failed = () if check.status is Status.PASSED else check.failed_tests if is_named else selected
    return tuple(dict.fromkeys([*(each for each in before or () if each not in selected), *failed])) or None


def _back_to_a_whole_run(repository: str) -> Iterator[Run]:
    """The latest first. A stranger's change, a replay and a trial of sealrun's own are not the user's work."""
    for folder in store.folders_of(repository)[:_MOST_RUNS]:
        with suppress(SealrunError):
            run = store.load_run(folder)
            if run.untrusted or run.trial:
                continue
            yield run
            if not run.partial and run.verdict is not Verdict.INCOMPLETE:
                return

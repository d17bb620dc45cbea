"""Runs the culprit and its parents again, so that a flaky test does not get a commit blamed."""

from functools import partial

from sealrun.features.bisect.suspects import Suspects
from sealrun.features.bisect.target import Target
from sealrun.features.bisect.trial_runner import TrialRunner
from sealrun.model.bisection import Outcome, Trial

_MOST_PARENTS = 8


def default_repeats(target: Target) -> int:
    """A test that fails at random gets through n repeats on each side at most once in 4^n times."""
    return 5 if target.failure.seconds < 1 else 3


def confirm(runner: TrialRunner, target: Target, suspects: Suspects, times: int) -> str | None:
    """Why the result cannot be trusted, if it cannot."""
    again = partial(runner.try_commit, target, purpose="confirm", times=times)
    good = [trial.commit for trial in runner.steps if trial.outcome is Outcome.GOOD]
    commits = [suspects.bad, *suspects.boundary[:_MOST_PARENTS]]
    culprit, *parents = runner.in_parallel([partial(again, sha) for sha in commits])
    if culprit.outcome is not Outcome.BAD:
        return _doubt(culprit, "failed")
    for parent in parents:
        # A skipped parent counts as good through a good descendant on another branch, so confirm that one.
        if parent.outcome is Outcome.SKIP and parent.commit not in good:
            git = runner.repository.git
            later = [sha for sha in good if git.ask("merge-base", "--is-ancestor", parent.commit, sha) is not None]
            parent = again(later[-1]) if later else parent
        if parent.outcome is not Outcome.GOOD:
            return _doubt(parent, "counted as good")
    return None


def _doubt(trial: Trial, before: str) -> str:
    sha = trial.commit[:12]
    if trial.outcome is Outcome.SKIP:
        return f"{sha} {before}, and could not be confirmed: {trial.reason}"
    if trial.outcome is Outcome.FLAKY:
        return f"the check is flaky: at {sha} {trial.reason}"
    now = "passes" if trial.outcome is Outcome.GOOD else "fails"
    return f"the check may be flaky: {sha} {before}, and now {now}"

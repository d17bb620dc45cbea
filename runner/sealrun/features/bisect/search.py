"""A bisection from start to end."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sealrun.config.folders import state_folder
from sealrun.evidence import store
from sealrun.evidence.logs import read_log
from sealrun.execution.context import Observer
from sealrun.features.bisect.confirmation import confirm, default_repeats
from sealrun.features.bisect.ends import DeadEndError, check_ends, find_target
from sealrun.features.bisect.hunks import nearest_hunks
from sealrun.features.bisect.plans import OWN_CHECK_ID, plan_commit
from sealrun.features.bisect.revert import try_revert
from sealrun.features.bisect.suspects import Suspects
from sealrun.features.bisect.target import Target
from sealrun.features.bisect.trial_runner import TrialRunner
from sealrun.features.shared.trials import Trials
from sealrun.model.bisection import Bisection, CommitFacts, Ending, Hunk, Outcome
from sealrun.model.errors import UsageError
from sealrun.model.text import to_json
from sealrun.reports.bisection import bisection_markdown
from sealrun.source.repository import Repository, open_repository
from sealrun.source.tree import Tree
from sealrun.verify.engines import engine_connection
from sealrun.verify.request import Planned, Request

_MOST_JOBS = 4
_MOST_FROM_RECORDS = 12


@dataclass(frozen=True)
class BisectOptions:
    """The bad commit is the request's revision, and the check is its `only` or this `test`."""

    good: Sequence[str] = ()
    test: str | None = None
    jobs: int | None = None
    repeats: int | None = None


def bisect(request: Request, options: BisectOptions, observer: Observer) -> Bisection:
    started = time.monotonic()
    _check_usage(request, options)
    request = replace(request, only=(OWN_CHECK_ID,)) if options.test else request
    with open_repository(request.directory) as repository:
        bad = repository.commit(request.revision or "HEAD")
        good = _good_commits(repository, options.good, bad.sha)
        planned = plan_commit(repository, request, bad, options.test)
        with engine_connection(request) as connection:
            trials = Trials(repository, connection, request, observer)
            folder = store.new_run_folder(request.out or state_folder() / "bisections")
            (folder / "logs").rename(folder / "runs")
            jobs = options.jobs or max(1, min(trials.platform.cpus, _MOST_JOBS))
            runner = TrialRunner(trials, replace(request, out=folder / "runs"), options.test, jobs, observer)
            result = _trace(
                runner, planned, good, options, Bisection(folder.name, str(folder), Ending.NOT_FOUND, "", bad.sha)
            )
    seconds = round(time.monotonic() - started, 2)
    result = replace(result, steps=tuple(runner.steps), notes=tuple(runner.notes), seconds=seconds)
    (folder / "bisect.md").write_text(bisection_markdown(result), encoding="utf-8")
    (folder / "bisect.json").write_text(to_json(asdict(result)))
    return result


def _check_usage(request: Request, options: BisectOptions) -> None:
    if options.test is not None and request.only:
        raise UsageError("--only and --test cannot be combined", "Pass one.")
    if options.test is not None and (not options.test.strip() or "\0" in options.test):
        raise UsageError("--test names no command", "Pass one that exits 0 on a good commit.")
    if request.source != "commit" or request.untrusted or request.pull_request or request.base or request.ci_job:
        raise UsageError(
            "bisect works only on trusted commits, with their own checks", "Name the failing commit with --bad."
        )


def _good_commits(repository: Repository, names: Sequence[str], bad: str) -> list[str]:
    commits = {repository.commit(name).sha: name for name in names}
    for sha, name in commits.items():
        if sha == bad:
            raise UsageError(f"`{name}` is both the good and the bad commit", "Pass --good an earlier one.")
        if (base := repository.git.ask("merge-base", sha, bad)) == bad:
            raise UsageError(f"the good commit `{name}` comes after the bad one", "Swap --good and --bad.")
        if base is None:
            shallow = "Run `git fetch --unshallow`." if repository.shallow_commits else "Pass --good an ancestor."
            raise UsageError(f"`{name}` shares no history with the bad commit", shallow)
    return list(commits)


def _trace(
    runner: TrialRunner, planned: Planned, given: Sequence[str], options: BisectOptions, result: Bisection
) -> Bisection:
    try:
        target = find_target(runner, planned)
        result = replace(result, check=target.step.id, tests=target.test_names)
        target, good = check_ends(runner, target, given)
    except DeadEndError as error:
        return replace(result, reason=str(error))
    result = replace(result, good=tuple(good), tests=target.test_names)
    suspects = Suspects.between(runner.repository, good, result.bad)
    _narrow_down(runner, target, suspects)
    culprit, alone = _facts(runner.repository, suspects.bad), len(suspects.parents) == 1
    tasks: list[Any] = [partial(confirm, runner, target, suspects, options.repeats or default_repeats(target))]
    if alone and culprit.parents:
        tasks.append(partial(try_revert, runner, target, planned, culprit.sha, culprit.parents[0]))
    doubt, *reverted = runner.in_parallel(tasks)
    if doubt:
        return replace(result, verdict=Ending.INCONCLUSIVE, reason=doubt)
    if not alone:
        commits = tuple(_facts(runner.repository, sha) for sha in suspects.parents)
        reason = f"the first bad commit is one of {len(commits)}; all but the newest could not be tested"
        return replace(result, verdict=Ending.RANGE, reason=reason, range=commits)
    reason = f"{culprit.sha[:12]} is the first commit at which {target.step.id} fails"
    result = replace(result, verdict=Ending.FOUND, reason=reason, first_bad=culprit.sha, commit=culprit)
    for revert, patch in reverted:
        file = Path(result.folder, "revert.patch")
        file.write_bytes(patch)
        hunks = _hunks(runner, planned, culprit)
        result = replace(result, revert=replace(revert, patch=str(file)), hunks=tuple(hunks))
    return result


def _narrow_down(runner: TrialRunner, target: Target, suspects: Suspects) -> None:
    """Starts from the results of the search for a good commit, and from earlier runs on record."""
    suspects.learn({each.commit: each.outcome for each in runner.steps if each.purpose == "good_end"})
    for _ in range(_MOST_FROM_RECORDS):
        asked = {each.commit for each in runner.steps}
        known = [sha for sha in suspects.parents if sha in runner.records and sha not in asked]
        if not known or not (trial := runner.from_records(target, known[len(known) // 2])):
            break
        suspects.learn({trial.commit: trial.outcome})
    while chosen := suspects.choose(runner.jobs):
        suspects.learn({each.commit: each.outcome for each in runner.try_commits(target, chosen, "search")})


def _facts(repository: Repository, sha: str) -> CommitFacts:
    listed = repository.git.run("rev-list", "-1", "--encoding=UTF-8", "--format=%P%n%an <%ae>%n%aI%n%s%n%B", sha, "--")
    _, parents, author, date, subject, message = listed.decode(errors="replace").split("\n", 5)
    return CommitFacts(sha, author, date, subject, message.strip()[:4000], tuple(parents.split()))


def _hunks(runner: TrialRunner, planned: Planned, culprit: CommitFacts) -> list[Hunk]:
    repository = runner.repository
    trial = next(each for each in reversed(runner.steps) if each.commit == culprit.sha and each.outcome is Outcome.BAD)
    assert trial.run_dir and trial.log
    failure = next(each for each in store.load_run(Path(trial.run_dir)).checks if each.troubled)
    tree = Tree(repository, repository.commit(culprit.sha), planned.access.limits)
    return nearest_hunks(repository, culprit.parents[0], tree, failure.findings, read_log(Path(trial.log)))

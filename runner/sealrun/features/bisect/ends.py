"""Checks both ends of a bisection: finds what fails at the bad commit, and a commit at which that passes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from sealrun.features.bisect.plans import only, plan_target
from sealrun.features.bisect.target import Target
from sealrun.features.bisect.trial_runner import TrialRunner, trial_of
from sealrun.model import derive
from sealrun.model.bisection import Outcome, Trial
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.plan import Kind
from sealrun.model.run import Result, Run, Status
from sealrun.model.text import listing
from sealrun.planning.narrowing import narrow, picks_of
from sealrun.source.repository import Repository
from sealrun.verify.request import Planned

_FIRST = (Kind.DEPS, Kind.BUILD, Kind.TESTS)


class DeadEndError(Exception):
    """There is nothing to search. The text says why."""


def find_target(runner: TrialRunner, planned: Planned) -> Target:
    """The failure to trace. One in the install, the build or the tests comes before any other."""
    named = runner.request.only
    steps = [step for step in planned.plan.steps if step.can_run and (step.required or named)]
    # Steps that the named checks only depend on are not traced.
    needed = {name for step in steps for name in (step.builds_on, step.environment) if name != step.id}
    needed |= {step.id for step in steps for later in steps if step.job and step.sets_up(later)}
    steps = [step for step in steps if not named or step.id not in needed or {step.id, step.kind} & set(named)]
    if not steps:
        raise UsageError("the bad commit has no such check", "`sealrun plan` lists its checks; or pass --test CMD.")
    steps.sort(key=lambda step: (_FIRST.index(step.kind) if step.kind in _FIRST else len(_FIRST), bool(step.id.cell)))
    known = (
        [] if runner.request.no_cache else [runner.records.result(planned, each.id, [each.command]) for each in steps]
    )
    ran: list[tuple[Run, Result]] = [each for each in known if each and each[1].status is Status.FAILED]
    if not (reused := bool(ran)):
        run = runner.run(only(planned, steps[0]) if runner.test else planned, runner.request)
        if runner.test and any(each.kind is Kind.BUILD and each.status is Status.FAILED for each in run.checks):
            runner.note("The bad commit does not build, so the command runs with no build before it.")
            steps = [derive.unbuilt(steps[0])]
            run = runner.run(only(planned, steps[0]), runner.request)
        ran = [(run, each) for step in steps for each in run.checks if each.id == step.id]
    failures = [each for each in ran if each[1].status is Status.FAILED]
    if not failures:
        raise DeadEndError(_no_failure(runner, ran))
    run, failure = failures[0]
    step = next(each for each in steps if each.id == failure.id)
    tests = () if runner.test else tuple(picks_of(failure.failed_tests, planned.tree, step.directory))
    target = Target(step, planned.tree, failure, tests, narrowed=bool(narrow(step, planned.tree, tests)))
    target = replace(target, unbuilt=bool(runner.test) and not step.builds_on)
    classification = target.classify(failure, planned.tree, narrowed=False)
    trial = trial_of(run, failure, "bad_end", *classification, reused=reused)
    if runner.add(replace(trial, seconds=0.0 if reused else failure.seconds)).outcome is not Outcome.BAD:
        raise DeadEndError(f"the bad commit cannot be tested: {trial.reason}")
    if others := [result.id for _, result in failures[1:]]:
        runner.note(f"Bisecting {step.id}. These fail too; to bisect one of them, pass --only: {listing(others)}.")
    return target


def _no_failure(runner: TrialRunner, ran: Sequence[tuple[Run, Result]]) -> str:
    run, result = next((each for each in ran if each[1].status is not Status.PASSED), ran[0])
    if result.status is Status.PASSED:
        runner.add(trial_of(run, result, "bad_end", Outcome.GOOD, "passed", reused=False))
        return "the bad commit does not fail; name one that does with --bad"
    trial = runner.add(trial_of(run, result, "bad_end", Outcome.SKIP, f"{result.id}: {result.reason}", reused=False))
    broken = next((each.id for each in run.checks if each.status is Status.FAILED), None)
    return f"the bad commit cannot be tested: {trial.reason}" + (
        f"; to bisect that, pass --only {broken}" if broken else ""
    )


def check_ends(runner: TrialRunner, target: Target, given: Sequence[str]) -> tuple[Target, list[str]]:
    """The target, without the tests that fail at the good commits too; and those commits."""
    bad = target.tree.commit.sha
    # The tests must also fail by themselves. The good end is tried meanwhile, in the hope that they do.
    alone = [partial(runner.try_commit, target, bad, "bad_end")] if target.narrowed else []
    tried = runner.in_parallel([*alone, *(partial(runner.try_commit, target, sha, "good_end") for sha in given)])
    if alone and ((first := tried.pop(0)).outcome is not Outcome.BAD or first.command == target.step.command):
        runner.note("The failing tests do not fail by themselves, so the whole check runs.")
        target = replace(target, narrowed=False)
        tried = runner.try_commits(target, given, "good_end")
    if not given:
        good = [_search_for_good(runner, target)]
    else:
        target = _without_old_failures(runner, target, tried)
        good = [*given, *_merge_bases(runner, target, given)]
    return _with_facts_of_good(runner, target, good), good


def _without_old_failures(runner: TrialRunner, target: Target, tried: Sequence[Trial]) -> Target:
    for trial in tried:
        if trial.outcome is Outcome.SKIP:
            runner.note(f"The good commit {trial.commit[:12]} cannot be tested, so it is assumed to be good.")
        elif trial.outcome is Outcome.BAD:
            old = target.failing(trial.failed_tests, target.tree)
            rest = replace(target, tests=tuple(each for each in target.tests if each not in old))
            if (
                not (old and rest.tests)
                or runner.try_commit(rest, trial.commit, "good_end").outcome is not Outcome.GOOD
            ):
                raise DeadEndError(f"the good commit {trial.commit[:12]} fails too; name an earlier one, or none")
            runner.note(f"These already fail at the good commit, and are left out: {listing(list(map(str, old)))}.")
            target = rest
    return target


def _merge_bases(runner: TrialRunner, target: Target, good: Sequence[str]) -> list[str]:
    """A good commit on another branch clears the shared history only if the merge base is good too."""
    listed = runner.repository.git.ask("merge-base", "--all", target.tree.commit.sha, *good) or ""
    tried = runner.try_commits(target, [sha for sha in listed.split() if sha not in good], "merge_base")
    for trial in tried:
        if trial.outcome is Outcome.BAD:
            raise DeadEndError(
                f"the merge base {trial.commit[:12]} fails too, so the good commit's branch fixed it; "
                "name a good commit before that one"
            )
        if trial.outcome is Outcome.SKIP:
            runner.note(f"The merge base {trial.commit[:12]} cannot be tested; the first bad commit may be before it.")
    return [trial.commit for trial in tried if trial.outcome is Outcome.GOOD]


def _with_facts_of_good(runner: TrialRunner, target: Target, good: Sequence[str]) -> Target:
    request = replace(runner.request, only=(target.step.kind,))
    try:
        planned, step = plan_target(runner.repository, request, runner.repository.commit(good[-1]), runner.test, target)
    except SealrunError:
        return target
    return replace(target, good_has_check=step is not None, good_has_tests=bool(target.tests_in(planned.tree)))


def _search_for_good(runner: TrialRunner, target: Target) -> str:
    repository, bad = runner.repository, target.tree.commit.sha
    ancestors = {sha: at for at, sha in enumerate(repository.git.text("rev-list", "--topo-order", bad, "--").split())}
    recorded = [sha for sha in runner.records.passed(target.step.id) if ancestors.get(sha)]
    tagged = sorted({sha for sha in _tagged(repository, bad) if ancestors.get(sha)}, key=ancestors.__getitem__)
    seen = {bad}
    for sha in [*recorded[:1], *_doubling(tagged[:4])]:
        if sha not in seen:
            seen.add(sha)
            outcome = runner.try_commit(target, sha, "good_end").outcome
            if outcome is Outcome.GOOD:
                return sha
            bad = sha if outcome is Outcome.BAD else bad
    line = repository.git.text("rev-list", "--first-parent", bad, "--").split()
    pending = (sha for sha in _doubling(line[1:]) if sha not in seen)
    while batch := list(islice(pending, runner.jobs)):
        for trial in runner.try_commits(target, batch, "good_end"):
            if trial.outcome is Outcome.GOOD:
                return trial.commit
    if late := _good_after_skipped(runner, target, line):
        return late
    if line[-1] in repository.shallow_commits:
        raise DeadEndError("no commit tried in this shallow clone is good; run `git fetch --unshallow`")
    raise DeadEndError("no commit tried is good, back to the first one; if you know one, pass --good")


def _good_after_skipped(runner: TrialRunner, target: Target, line: Sequence[str]) -> str | None:
    """Looks between the oldest bad commit and the skipped ones before it, where doubling may have missed good ones."""
    while True:
        outcomes = {trial.commit: trial.outcome for trial in runner.steps}
        start = max((at for at, sha in enumerate(line) if outcomes.get(sha) is Outcome.BAD), default=0)
        end = next((at for at in range(start + 1, len(line)) if line[at] in outcomes), start)
        if end - start < 2:
            return None
        if runner.try_commit(target, sha := line[(start + end) // 2], "good_end").outcome is Outcome.GOOD:
            return sha


def _tagged(repository: Repository, sha: str) -> list[str]:
    form = "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"
    return repository.git.text("for-each-ref", f"--merged={sha}", form, "refs/tags").split()


def _doubling(commits: Sequence[str]) -> Iterator[str]:
    """The first, second, fourth and so on, and the last."""
    distance = 1
    while distance < len(commits):
        yield commits[distance - 1]
        distance *= 2
    yield from commits[-1:]

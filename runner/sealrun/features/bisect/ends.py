"""Checks both ends: what fails at the bad commit, and where it did not yet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from sealrun.features.bisect.plans import only, plan_target
from sealrun.features.bisect.target import Target, picks_of
from sealrun.features.bisect.trial_runner import TrialRunner, trial_of
from sealrun.features.shared.narrowing import narrow
from sealrun.model.bisection import Outcome, Trial
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.plan import Kind
from sealrun.model.run import Result, Run, Status
from sealrun.model.text import listing
from sealrun.source.repository import Repository
from sealrun.verify.request import Planned

_FIRST = (Kind.DEPS, Kind.BUILD, Kind.TESTS)


class DeadEndError(Exception):
    """There is nothing to search. The text says why."""


def find_target(bench: TrialRunner, planned: Planned) -> Target:
    """The bad commit's first failure: of the install, the build or the tests before any other."""
    named = bench.request.only
    steps = [step for step in planned.plan.steps if step.can_run and (step.required or named)]
    # What the named checks only build on is not what was asked about.
    needed = {name for step in steps for name in (step.builds_on, step.environment) if name != step.id}
    needed |= {step.id for step in steps for later in steps if step.job and step.sets_up(later)}
    steps = [step for step in steps if not named or step.id not in needed or {step.id, step.kind} & set(named)]
    if not steps:
        raise UsageError("the bad commit has no such check", "`sealrun plan` lists its checks; or pass --test CMD.")
    steps.sort(key=lambda step: (_FIRST.index(step.kind) if step.kind in _FIRST else len(_FIRST), bool(step.id.cell)))
    known = [] if bench.request.no_cache else [bench.records.result(planned, each.id, [each.command]) for each in steps]
    ran: list[tuple[Run, Result]] = [each for each in known if each and each[1].status is Status.FAILED]
    if not (reused := bool(ran)):
        run = bench.run(only(planned, steps[0]) if bench.test else planned, bench.request)
        if bench.test and any(each.kind is Kind.BUILD and each.status is Status.FAILED for each in run.checks):
            bench.note("The bad commit does not build, so the command runs with no build before it.")
            steps = [replace(steps[0], builds_on=None, needs=())]
            run = bench.run(only(planned, steps[0]), bench.request)
        ran = [(run, each) for step in steps for each in run.checks if each.id == step.id]
    failures = [each for each in ran if each[1].status is Status.FAILED]
    if not failures:
        raise DeadEndError(_no_failure(bench, ran))
    run, failure = failures[0]
    step = next(each for each in steps if each.id == failure.id)
    tests = () if bench.test else tuple(picks_of(failure.failed_tests, planned.tree, step.directory))
    target = Target(step, planned.tree, failure, tests, narrowed=bool(narrow(step, planned.tree, tests)))
    target = replace(target, unbuilt=bool(bench.test) and not step.builds_on)
    judgement = target.judge(failure, planned.tree, narrowed=False)
    trial = trial_of(run, failure, "bad_end", *judgement, reused=reused)
    if bench.add(replace(trial, seconds=0.0 if reused else failure.seconds)).outcome is not Outcome.BAD:
        raise DeadEndError(f"the bad commit cannot be judged: {trial.reason}")
    if others := [result.id for _, result in failures[1:]]:
        bench.note(f"Tracing {step.id}. These fail too, and --only chooses one: {listing(others)}.")
    return target


def _no_failure(bench: TrialRunner, ran: Sequence[tuple[Run, Result]]) -> str:
    run, result = next((each for each in ran if each[1].status is not Status.PASSED), ran[0])
    if result.status is Status.PASSED:
        bench.add(trial_of(run, result, "bad_end", Outcome.GOOD, "passed", reused=False))
        return "the bad commit does not fail; name one that does with --bad"
    trial = bench.add(trial_of(run, result, "bad_end", Outcome.SKIP, f"{result.id}: {result.reason}", reused=False))
    broken = next((each.id for each in run.checks if each.status is Status.FAILED), None)
    return f"the bad commit cannot be judged: {trial.reason}" + (
        f"; to trace that, pass --only {broken}" if broken else ""
    )


def check_ends(bench: TrialRunner, target: Target, given: Sequence[str]) -> tuple[Target, list[str]]:
    """The good commits, and the target as it fits them."""
    bad = target.tree.commit.sha
    # The tests must also fail by themselves. The good end is tried meanwhile, in the hope that they do.
    alone = [partial(bench.judge, target, bad, "bad_end")] if target.narrowed else []
    tried = bench.together([*alone, *(partial(bench.judge, target, sha, "good_end") for sha in given)])
    if alone and ((first := tried.pop(0)).outcome is not Outcome.BAD or first.command == target.step.command):
        bench.note("The failing tests do not fail by themselves, so the whole check runs.")
        target = replace(target, narrowed=False)
        tried = bench.judge_all(target, given, "good_end")
    if not given:
        good = [_search_for_good(bench, target)]
    else:
        target = _less_old_failures(bench, target, tried)
        good = [*given, *_merge_bases(bench, target, given)]
    return _with_what_good_has(bench, target, good), good


def _less_old_failures(bench: TrialRunner, target: Target, tried: Sequence[Trial]) -> Target:
    for trial in tried:
        if trial.outcome is Outcome.SKIP:
            bench.note(f"The good commit {trial.commit[:12]} cannot be judged, and is taken on your word.")
        elif trial.outcome is Outcome.BAD:
            old = target.failing(trial.failed_tests, target.tree)
            rest = replace(target, tests=tuple(each for each in target.tests if each not in old))
            if not (old and rest.tests) or bench.judge(rest, trial.commit, "good_end").outcome is not Outcome.GOOD:
                raise DeadEndError(f"the good commit {trial.commit[:12]} fails too; name an earlier one, or none")
            bench.note(f"These already fail at the good commit, and are left out: {listing(list(map(str, old)))}.")
            target = rest
    return target


def _merge_bases(bench: TrialRunner, target: Target, good: Sequence[str]) -> list[str]:
    """A good commit on another branch vouches for the history that it shares only if the fork is good too."""
    listed = bench.repository.git.ask("merge-base", "--all", target.tree.commit.sha, *good) or ""
    tried = bench.judge_all(target, [sha for sha in listed.split() if sha not in good], "merge_base")
    for trial in tried:
        if trial.outcome is Outcome.BAD:
            raise DeadEndError(
                f"the merge base {trial.commit[:12]} fails too, so the good commit's branch mended it; "
                "name a good commit before that one"
            )
        if trial.outcome is Outcome.SKIP:
            bench.note(f"The merge base {trial.commit[:12]} cannot be judged; the first bad commit may be before it.")
    return [trial.commit for trial in tried if trial.outcome is Outcome.GOOD]


def _with_what_good_has(bench: TrialRunner, target: Target, good: Sequence[str]) -> Target:
    request = replace(bench.request, only=(target.step.kind,))
    try:
        planned, step = plan_target(bench.repository, request, bench.repository.commit(good[-1]), bench.test, target)
    except SealrunError:
        return target
    return replace(target, good_has_check=step is not None, good_has_tests=bool(target.tests_in(planned.tree)))


def _search_for_good(bench: TrialRunner, target: Target) -> str:
    repository, bad = bench.repository, target.tree.commit.sha
    ancestors = {sha: at for at, sha in enumerate(repository.git.text("rev-list", "--topo-order", bad, "--").split())}
    recorded = [sha for sha in bench.records.passed(target.step.id) if ancestors.get(sha)]
    tagged = sorted({sha for sha in _tagged(repository, bad) if ancestors.get(sha)}, key=ancestors.__getitem__)
    seen = {bad}
    for sha in [*recorded[:1], *_doubling(tagged[:4])]:
        if sha not in seen:
            seen.add(sha)
            outcome = bench.judge(target, sha, "good_end").outcome
            if outcome is Outcome.GOOD:
                return sha
            bad = sha if outcome is Outcome.BAD else bad
    line = repository.git.text("rev-list", "--first-parent", bad, "--").split()
    pending = (sha for sha in _doubling(line[1:]) if sha not in seen)
    while batch := list(islice(pending, bench.jobs)):
        for trial in bench.judge_all(target, batch, "good_end"):
            if trial.outcome is Outcome.GOOD:
                return trial.commit
    if late := _good_after_unjudged(bench, target, line):
        return late
    if line[-1] in repository.shallow_commits:
        raise DeadEndError("no commit tried in this shallow clone is good; run `git fetch --unshallow`")
    raise DeadEndError("no commit tried is good, back to the first one; if you know one, pass --good")


def _good_after_unjudged(bench: TrialRunner, target: Target, line: Sequence[str]) -> str | None:
    """A history often starts with commits that cannot be judged, and a long step may have leapt the good ones."""
    while True:
        outcomes = {trial.commit: trial.outcome for trial in bench.steps}
        start = max((at for at, sha in enumerate(line) if outcomes.get(sha) is Outcome.BAD), default=0)
        end = next((at for at in range(start + 1, len(line)) if line[at] in outcomes), start)
        if end - start < 2:
            return None
        if bench.judge(target, sha := line[(start + end) // 2], "good_end").outcome is Outcome.GOOD:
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

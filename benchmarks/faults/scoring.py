"""The benchmark's table, and its targets."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.faults.running import FaultResult, RepositoryResult

LEAST_FAULTS = 80
LEAST_CAUGHT_PERCENT = 90
OUTCOMES = ("fail", "incomplete", "pass", "masked", "error")


def _row(name: str, cells: Sequence[object], last: str = "") -> str:
    return f"{name:<20}{''.join(f'{cell:>11}' for cell in cells)}  {last}".rstrip()


def _counts(faults: Sequence[FaultResult]) -> list[int]:
    outcomes = Counter(planted.outcome for planted in faults)
    return [len(faults), *(outcomes[outcome] for outcome in OUTCOMES), sum(planted.at_step for planted in faults)]


def _all(results: Sequence[RepositoryResult]) -> list[FaultResult]:
    return [planted for result in results for planted in result.faults]


def _runnable(results: Sequence[RepositoryResult]) -> tuple[int, int]:
    """Of the faults whose whole job ran by hand: how many were caught, and how many there are."""
    faults = [planted for planted in _all(results) if not planted.fault.waits_for]
    return sum(planted.outcome == "fail" for planted in faults), len(faults)


def report(results: Sequence[RepositoryResult]) -> Iterator[str]:
    heads = ("faults", *OUTCOMES, "same step")
    yield _row("repository", heads, "clean commit")
    for result in results:
        yield _row(result.records.folder.name, _counts(result.faults), result.clean.verdict)
    yield _row("all", _counts(_all(results)))
    kinds = defaultdict(list)
    for planted in _all(results):
        kinds[planted.fault.kind].append(planted)
    yield "\n" + _row("kind", heads)
    yield from (_row(kind, _counts(faults)) for kind, faults in sorted(kinds.items()))
    yield ""
    for result in results:
        name = result.records.folder.name
        if result.clean.verdict != "pass":
            yield f"{name}, clean: {result.clean.verdict}: {_reasons(result.clean.reasons)}"
        for planted in result.faults:
            if planted.outcome != "fail":
                yield f"{name}, {planted.fault.kind}: {planted.outcome}: {_reasons(planted.answer.reasons)}"
    caught, runnable = _runnable(results)
    yield f"Caught {caught} of the {runnable} faults whose whole job ran by hand."
    if others := len(_all(results)) - runnable:
        yield f"The jobs of {others} more wait for another repository's workflow; they must only not pass."


def _reasons(reasons: Sequence[str]) -> str:
    return "; ".join(reasons)[:300].replace("\n", " ")


def missed_targets(results: Sequence[RepositoryResult], whole_corpus: bool) -> Iterator[str]:
    faults = _all(results)
    if whole_corpus and len(faults) < LEAST_FAULTS:
        yield f"there are {len(faults)} faults, and at least {LEAST_FAULTS} are needed"
    for outcome, text in (("pass", "passed"), ("error", "got no verdict")):
        if count := sum(planted.outcome == outcome for planted in faults):
            yield f"{count} of the faults {text}"
    caught, runnable = _runnable(results)
    if caught * 100 < runnable * LEAST_CAUGHT_PERCENT:
        yield f"{caught} of {runnable} is less than {LEAST_CAUGHT_PERCENT}%"
    for result in results:
        yield from _unearned_failures(result)


def _unearned_failures(result: RepositoryResult) -> Iterator[str]:
    """A repository with no CI has no steps to compare with, so its clean verdict is only listed."""
    name, clean = result.records.folder.name, result.clean
    if clean.verdict == "error":
        yield f"{name}: the clean commit got no verdict"
    if clean.verdict != "fail" or not clean.has_ci:
        return
    tried = [entry for entry in result.records.facts["clean"] if "exit_code" in entry]
    for check, steps in (clean.failed or {"a workflow": []}).items():
        codes = [entry["exit_code"] for entry in tried if entry["step"] in steps]
        if not any(codes):
            by_hand = "passes by hand" if codes else "was not run by hand; run `plant` again, which tries it"
            yield f"{name}: the clean commit fails in {check}, which {by_hand}"

"""The benchmark's table, and its targets."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.faults.judging import Judged, Judgement

LEAST_FAULTS = 80
LEAST_CAUGHT_PERCENT = 90
OUTCOMES = ("fail", "incomplete", "pass", "masked", "error")


def _row(name: str, cells: Sequence[object], last: str = "") -> str:
    return f"{name:<20}{''.join(f'{cell:>11}' for cell in cells)}  {last}".rstrip()


def _counts(faults: Sequence[Judged]) -> list[int]:
    outcomes = Counter(judged.outcome for judged in faults)
    return [len(faults), *(outcomes[outcome] for outcome in OUTCOMES), sum(judged.at_step for judged in faults)]


def _all(judgements: Sequence[Judgement]) -> list[Judged]:
    return [judged for judgement in judgements for judged in judgement.faults]


def _runnable(judgements: Sequence[Judgement]) -> tuple[int, int]:
    """Of the faults whose whole job ran by hand: how many were caught, and how many there are."""
    faults = [judged for judged in _all(judgements) if not judged.fault.waits_for]
    return sum(judged.outcome == "fail" for judged in faults), len(faults)


def report(judgements: Sequence[Judgement]) -> Iterator[str]:
    heads = ("faults", *OUTCOMES, "same step")
    yield _row("repository", heads, "clean commit")
    for judgement in judgements:
        yield _row(judgement.records.folder.name, _counts(judgement.faults), judgement.clean.verdict)
    yield _row("all", _counts(_all(judgements)))
    kinds = defaultdict(list)
    for judged in _all(judgements):
        kinds[judged.fault.kind].append(judged)
    yield "\n" + _row("kind", heads)
    yield from (_row(kind, _counts(faults)) for kind, faults in sorted(kinds.items()))
    yield ""
    for judgement in judgements:
        name = judgement.records.folder.name
        if judgement.clean.verdict != "pass":
            yield f"{name}, clean: {judgement.clean.verdict}: {_reasons(judgement.clean.reasons)}"
        for judged in judgement.faults:
            if judged.outcome != "fail":
                yield f"{name}, {judged.fault.kind}: {judged.outcome}: {_reasons(judged.answer.reasons)}"
    caught, runnable = _runnable(judgements)
    yield f"Caught {caught} of the {runnable} faults whose whole job ran by hand."
    if others := len(_all(judgements)) - runnable:
        yield f"The jobs of {others} more wait for another repository's workflow; they must only not pass."


def _reasons(reasons: Sequence[str]) -> str:
    return "; ".join(reasons)[:300].replace("\n", " ")


def missed_targets(judgements: Sequence[Judgement], whole_corpus: bool) -> Iterator[str]:
    faults = _all(judgements)
    if whole_corpus and len(faults) < LEAST_FAULTS:
        yield f"there are {len(faults)} faults, and at least {LEAST_FAULTS} are needed"
    for outcome, text in (("pass", "passed"), ("error", "got no verdict")):
        if count := sum(judged.outcome == outcome for judged in faults):
            yield f"{count} of the faults {text}"
    caught, runnable = _runnable(judgements)
    if caught * 100 < runnable * LEAST_CAUGHT_PERCENT:
        yield f"{caught} of {runnable} is less than {LEAST_CAUGHT_PERCENT}%"
    for judgement in judgements:
        yield from _unearned_failures(judgement)


def _unearned_failures(judgement: Judgement) -> Iterator[str]:
    """A repository with no CI has no steps to compare with, so its clean verdict is only listed."""
    name, clean = judgement.records.folder.name, judgement.clean
    if clean.verdict == "error":
        yield f"{name}: the clean commit got no verdict"
    if clean.verdict != "fail" or not clean.has_ci:
        return
    tried = [entry for entry in judgement.records.facts["clean"] if "exit_code" in entry]
    for check, steps in (clean.failed or {"a workflow": []}).items():
        codes = [entry["exit_code"] for entry in tried if entry["step"] in steps]
        if not any(codes):
            by_hand = "passes by hand" if codes else "was not run by hand; run `plant` again, which tries it"
            yield f"{name}: the clean commit fails in {check}, which {by_hand}"

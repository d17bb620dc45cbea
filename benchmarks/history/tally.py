"""The lines that the benchmark prints."""

from collections import Counter
from collections.abc import Iterator, Sequence

from benchmarks.history.commits import SHAPES, Answer

_OUTCOMES = ("pass", "approval", "fail", "incomplete", "error")


def tally(answers: Sequence[Answer]) -> Iterator[str]:
    for each in answers:
        if each.outcome != "pass":
            why = [f"{concern} ({len(names)}): {names[0]}" for concern, names in each.concerns.items()]
            said = "; ".join(why if each.outcome == "approval" else each.reasons[:1])
            yield f"{each.repository} {each.commit[:7]} {each.outcome}, {each.shape}: {' '.join(said.split())[:200]}"
    yield ""
    yield _row("", ("commits", *_OUTCOMES))
    groups = {name: [each for each in answers if name in (each.repository, each.shape)] for name in _names(answers)}
    for name, group in {**groups, "all": answers}.items():
        counts = Counter(each.outcome for each in group)
        yield _row(name, (len(group), *(counts[outcome] for outcome in _OUTCOMES)))


def _names(answers: Sequence[Answer]) -> list[str]:
    return [*dict.fromkeys(each.repository for each in answers), *SHAPES]


def _row(name: str, cells: Sequence[object]) -> str:
    return f"{name:<24}" + "".join(f"{cell!s:>12}" for cell in cells)

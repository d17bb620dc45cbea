"""Grows the input of each reader, and reports those that fall behind it or break."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from random import Random

from benchmarks.linear.counting import calls, excess_calls
from benchmarks.linear.growth import Meter, Work, excess
from benchmarks.linear.pumps import Pump
from benchmarks.linear.readers import TextReader
from benchmarks.linear.samples import Growth, Sample
from benchmarks.linear.targets import REFUSALS, TARGETS, Workspace

# For any text: long words, blank space, quotes, escapes and nesting.
_COMMON = [
    *(Pump("", piece, "!") for piece in ("a", " ", "\n", "a ", "a@N@\n", "a/", "a.", "1", "\\", "'", "é", "\x1b[")),
    *(Pump("", piece, "", "a", closing) for piece, closing in ("()", "[]", "{}", ("${", "}"), ("${{ ", " }}"))),
]
_EFFECTS = ("subprocess.", "socket.", "os.system", "os.exec", "os.mkdir", "os.remove", "os.rename", "shutil.")
_salt = count()
_guarding: list[bool] = []


def fuzz_sample(workspace: Workspace, target: str, growth: Growth, meter: Meter | None = None) -> str | None:
    """With no meter, calls are counted."""

    def workload(size: int) -> Work:
        return partial(_refusable, TARGETS[target](workspace, growth.files(_salted(size) if meter else size)))

    try:
        return excess(workload, meter) if meter else excess_calls(workload, growth.unit)
    except Exception as error:
        place = [each for each in traceback.extract_tb(error.__traceback__) if "/runner/" in each.filename][-1:]
        return f"{error!r:.100} in " + "".join(f"{Path(each.filename).name}:{each.lineno}" for each in place)


def pumps_for(own: Iterable[Pump], random: Random, most: int) -> list[Pump]:
    """`own` are those that come from the patterns of the reader's module."""
    own = list(own)
    return random.sample(_COMMON, min(most, len(_COMMON))) + random.sample(own, min(most, len(own)))


def fuzz_text(reader: TextReader, pump: Pump, meter: Meter | None = None) -> str | None:
    """It may raise anything, since it is given texts that its callers would not give it. It may have no effect."""

    def workload(size: int) -> Work:
        work = reader.work(pump.text(_salted(size) if meter else size))

        def guarded() -> None:
            with _without_effects(), suppress(Exception):
                work()

        return guarded

    return excess(workload, meter) if meter else excess_calls(workload, len(pump.piece))


def reached(workspace: Workspace, samples: Iterable[Sample]) -> set[tuple[str, str]]:
    """The modules and names of the functions that the samples lead to. None of them may be refused."""
    works = (TARGETS[target](workspace, sample.files()) for sample in samples for target in sample.targets)
    return {(path, name) for work in works for path, _, name in calls(work)}


def _salted(size: int) -> int:
    """No input is timed twice, since readers remember what they have parsed."""
    return size + next(_salt) % 7 * size // 200


def _refusable(work: Work) -> None:
    with suppress(*REFUSALS):
        work()


@cache
def _install_guard() -> None:
    def refuse(event: str, arguments: tuple[object, ...]) -> None:
        writes = event == "open" and isinstance(arguments[1], str) and arguments[1].strip("rbt")
        if _guarding and (writes or event.startswith(_EFFECTS)):
            raise PermissionError(event)

    sys.addaudithook(refuse)


@contextmanager
def _without_effects() -> Iterator[None]:
    _install_guard()
    _guarding.append(True)
    try:
        yield
    finally:
        _guarding.pop()

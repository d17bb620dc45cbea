"""python -m benchmarks.linear [PART...] [--seed N] [--tries N] [--only TEXT]"""

import argparse
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import sealrun
from benchmarks.linear.discovery import find_patterns
from benchmarks.linear.fuzzing import fuzz_sample, fuzz_text, pumps_for, reached
from benchmarks.linear.growth import TIME
from benchmarks.linear.patterns import fuzz_pattern
from benchmarks.linear.pumps import Pump, Sampler
from benchmarks.linear.readers import fetching_functions, text_readers
from benchmarks.linear.samples import read_samples
from benchmarks.linear.targets import open_workspace

_PACKAGE = Path(sealrun.__file__).parent
# What was tried, on what input, and the problem if there was one.
Tried = Iterator[tuple[str, str, str | None]]


def patterns(given: argparse.Namespace) -> Tried:
    for use, where in find_patterns(_PACKAGE).items():
        if given.only in where:
            problem = fuzz_pattern(use, given.seed, 5 * given.tries, short_limit=0.003)
            yield f"{where} {use.method} {use.pattern!r:.60}", "", problem


def functions(given: argparse.Namespace) -> Tried:
    random, own = Random(given.seed), defaultdict[str, list[Pump]](list)
    for use, where in find_patterns(_PACKAGE).items():
        own[where.partition(":")[0]] += Sampler(use.pattern, use.flags, random).pumps(3)
    for reader in text_readers(_PACKAGE):
        for pump in pumps_for(own[reader.path], random, given.tries) if given.only in str(reader) else ():
            yield str(reader), str(pump), fuzz_text(reader, pump, TIME)


def samples(given: argparse.Namespace) -> Tried:
    chosen = [each for each in read_samples() if given.only in each.name]
    with open_workspace() as workspace:
        seen = reached(workspace, chosen)
        for sample in chosen:
            random = Random(f"{given.seed} {sample.name}")
            marked = sample.marked() * given.marks
            growths = [*marked, *islice(sample.at_random(random), given.tries)]
            tries = [(target, growth, None) for target in sample.targets for growth in marked[-1:]]
            tries += [(random.choice(sample.targets), growth, TIME) for growth in growths]
            for target, growth, meter in tries:
                yield f"{sample.name} {target}", growth.description, fuzz_sample(workspace, target, growth, meter)
    if not given.only:
        fetching = {(path, name) for path, names in fetching_functions(_PACKAGE).items() for name in names}
        print(f"the samples reach {len(fetching & seen)} of the {len(fetching)} functions that read a file or a log")


def main() -> int:
    parts = {each.__name__: each for each in (patterns, functions, samples)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.linear", description=sys.modules[__package__].__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tries", type=int, default=8, help="random inputs for each reader and sample")
    parser.add_argument("--no-marks", dest="marks", action="store_false", help="only the random growths of samples")
    parser.add_argument("--only", default="", metavar="TEXT", help="those whose path or name holds it")
    given = parser.parse_args()
    if unknown := set(given.parts) - parts.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore", FutureWarning)  # of odd patterns
    found = 0
    for part in given.parts or parts:
        subjects, tries, before = set(), 0, found
        for subject, growth, problem in parts[part](given):
            subjects.add(subject)
            tries += 1
            if problem:
                found += 1
                print(f"{subject}: {growth}: {problem}", flush=True)
        print(f"{part}: {len(subjects)} in {tries} tries, {found - before} worse than linear or broken", flush=True)
    print(f"{time.process_time():.0f} s of processor time")
    return bool(found)


sys.exit(main())

"""python -m benchmarks.linear [--seed N] [--only TEXT]"""

import argparse
import sys
import time
from pathlib import Path

import runner
from benchmarks.linear.discovery import find_patterns
from benchmarks.linear.patterns import backtracks, fuzz_pattern


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.linear", description=sys.modules[__package__].__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pumps", type=int, default=200, help="how many inputs to derive for each pattern and reader")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="patterns whose path, or readers whose name, holds it"
    )
    given = parser.parse_args()
    uses = {use: where for use, where in find_patterns(Path(runner.__file__).parent).items() if given.only in where}
    found = 0
    for use, where in uses.items():
        if problem := fuzz_pattern(use, given.seed, given.pumps, short_limit=0.003):
            found += 1
            print(f"{where}: {use.pattern!r:.60}: {problem}", flush=True)
    on_re = sum(map(backtracks, uses))
    print(f"{len(uses)} uses of patterns, {on_re} of them on re")
    print(f"{found} worse than linear; {time.process_time():.0f} s of processor time")
    return bool(found)


sys.exit(main())

"""python -m benchmarks.signals [PHASE...]"""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.signals.phases import PHASES
from benchmarks.signals.trial import Trial

_LIMIT = 5


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.signals", description=sys.modules[__package__].__doc__)
    parser.add_argument("phases", nargs="*", metavar="PHASE", help=", ".join(PHASES))
    names = parser.parse_args().phases or list(PHASES)
    if unknown := set(names) - PHASES.keys():
        parser.error(f"no such phase: {', '.join(sorted(unknown))}")
    wrong = 0
    for name in names:
        for number in (signal.SIGINT, signal.SIGTERM):
            with tempfile.TemporaryDirectory() as folder, PHASES[name](trial := Trial(Path(folder))):
                end = trial.interrupt(number, whole_group=number is signal.SIGINT)
            wrong += bool(end.left or end.exit_code != 130 or end.seconds > _LIMIT)
            left = ", ".join(end.left) or "nothing"
            print(f"{name:<20}{number.name:<9}{end.seconds:.2f} s  exit {end.exit_code}  left: {left}", flush=True)
    return bool(wrong)


sys.exit(main())

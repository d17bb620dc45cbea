"""python -m benchmarks.oracles NAME PATH"""

import importlib
import pkgutil
import sys
from pathlib import Path

names = sorted(each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.name != "__main__")
if len(sys.argv) < 2 or sys.argv[1] not in names:
    sys.exit(f"Usage: python -m benchmarks.oracles {{{','.join(names)}}} PATH")
sys.exit(importlib.import_module(f"benchmarks.oracles.{sys.argv[1]}").main(sys.argv[2:]))

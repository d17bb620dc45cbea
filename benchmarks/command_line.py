"""What the commands of the corpus and the faults benchmarks share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from benchmarks.faults.checkout import BenchmarkError


def run_command(parser: ArgumentParser, run: Callable[[Namespace, list[str]], int], arguments: list[str]) -> int:
    """Calls `run` with the parsed options and the arguments after `--`, and gives the exit status."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        return run(parser.parse_args(arguments[:end]), arguments[end + 1 :])
    except BenchmarkError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted; the same command carries on from here", file=sys.stderr)
        return 130

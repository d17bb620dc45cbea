"""Runs a repository's last commits, each as an untrusted change to its parent, and counts those that need approval."""

import argparse
import json
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks.command_line import run_command
from benchmarks.faults.checkout import BenchmarkError, git
from benchmarks.faults.records import save
from benchmarks.faults.running import INTERRUPTED
from benchmarks.history.commits import Answer, read_report, shape_of
from benchmarks.history.tally import tally


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.history",
        description=__doc__,
        epilog="What follows -- goes to sealrun. Exits 1 if a commit that only adds tests needs approval.",
    )
    parser.add_argument("checkouts", metavar="CHECKOUT", type=Path, nargs="*", help="with none, it only counts")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="a second run carries on from it")
    parser.add_argument("--commits", metavar="N", type=int, default=20, help="how many, along the first parents")
    parser.add_argument("--only-tests", action="store_true", help="take the last N that only add tests")
    parser.add_argument("--sealrun", metavar="PROGRAM", default=str(Path(sys.executable).with_name("sealrun")))
    return parser


def _commits(checkout: Path, count: int, *, only_tests: bool) -> list[str]:
    """Oldest first, as they arrived."""
    commits = git(checkout, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split()
    chosen: list[str] = []
    for commit in commits:
        if len(chosen) < count and (not only_tests or shape_of(checkout, commit) == "only adds tests"):
            chosen.append(commit)
    return chosen[::-1]


def _answer(program: str, checkout: Path, commit: str, arguments: list[str]) -> Answer:
    command = [program, "-C", str(checkout), "run", commit, "--untrusted", "--base", f"{commit}^", "--json", *arguments]
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode in INTERRUPTED:
        raise KeyboardInterrupt
    facts = checkout.name, commit, shape_of(checkout, commit), round(time.monotonic() - started, 1)
    try:
        return Answer(*facts, *read_report(json.loads(done.stdout)))
    except (ValueError, KeyError):
        return Answer(*facts, "error", [f"exit {done.returncode}: {(done.stderr or done.stdout).strip()[-500:]}"])


def _run(given: argparse.Namespace, arguments: list[str]) -> int:
    for checkout in (each.resolve() for each in given.checkouts):
        files = {
            commit: given.out / checkout.name / f"{commit}.json"
            for commit in _commits(checkout, given.commits, only_tests=given.only_tests)
        }
        for number, commit in enumerate(each for each, file in files.items() if not file.exists()):
            if not number:
                # As a push to the default branch would, this fills the caches that untrusted runs may only read.
                trusted = [given.sealrun, "-C", str(checkout), "run", f"{commit}^", *arguments]
                subprocess.run(trusted, capture_output=True, stdin=subprocess.DEVNULL)
            answer = _answer(given.sealrun, checkout, commit, arguments)
            save(files[commit], asdict(answer))
            print(f"{checkout.name} {commit[:7]}: {answer.outcome} in {answer.seconds} s", file=sys.stderr)
    answers = [Answer(**json.loads(file.read_text())) for file in sorted(given.out.glob("*/*.json"))]
    if not answers:
        raise BenchmarkError(f"{given.out} holds no answer; name a checkout that has some history")
    print(*tally(answers), sep="\n")
    return int(any(each.shape == "only adds tests" and each.outcome == "approval" for each in answers))


def main(arguments: list[str]) -> int:
    return run_command(_parser(), _run, arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Runs sealrun on the clean commit of each repository of the corpus, and counts the verdicts."""

import argparse
import sys
from pathlib import Path

from benchmarks.command_line import run_command
from benchmarks.corpus.listing import LIST, Entry, read_list
from benchmarks.corpus.tally import tally
from benchmarks.faults.checkout import BenchmarkError, Checkout
from benchmarks.faults.records import Records
from benchmarks.faults.running import FaultRunner


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.corpus",
        description=__doc__,
        epilog="What follows -- goes to sealrun. Exits 1 if a chosen repository has no checkout or got no verdict.",
    )
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="holds a checkout of each OWNER/NAME, as NAME")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="a second run carries on from it")
    parser.add_argument("--list", metavar="FILE", type=Path, default=LIST, help="another list of repositories")
    parser.add_argument("--only", metavar="NAME", action="append", default=[], help="only this repository")
    parser.add_argument("--redo", choices=["all", "misses"], default="", help="do not keep these earlier answers")
    return parser


def _chosen(given: argparse.Namespace) -> list[Entry]:
    entries = {entry.name: entry for entry in read_list(given.list)}
    if unknown := [name for name in given.only if name not in entries]:
        raise BenchmarkError(f"{given.list} lists no repository named {', '.join(unknown)}")
    return [entries[name] for name in dict.fromkeys(given.only or entries)]


def _records(entry: Entry, folder: Path, out: Path) -> Records:
    checkout = Checkout(folder / entry.name)
    if checkout.commit != entry.commit:
        raise BenchmarkError(f"{checkout.path} is at another commit; run `git reset --hard {entry.commit}` there")
    records = Records(out / entry.name)
    if records.faults():
        raise BenchmarkError(f"{out} holds planted faults; choose another --out")
    records.begin(checkout)
    return records


def _run(given: argparse.Namespace, arguments: list[str]) -> int:
    entries = _chosen(given)
    present = [entry for entry in entries if (given.folder / entry.name / ".git").exists()]
    if not present:
        raise BenchmarkError(f"{given.folder} holds no checkout of a chosen repository; clone them into it")
    # Every checkout is looked at before the first run, which may take minutes.
    runners = {entry: FaultRunner(_records(entry, given.folder, given.out), arguments, given.redo) for entry in present}
    answers = {entry: runner.run().clean for entry, runner in runners.items()}
    print(*tally(entries, answers), sep="\n")
    return 1 if present != entries or any(answer.verdict == "error" for answer in answers.values()) else 0


def main(arguments: list[str]) -> int:
    return run_command(_parser(), _run, arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Plants faults that a corpus's CI rejects, and counts how many of them sealrun rejects too."""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.command_line import run_command
from benchmarks.faults.checkout import BenchmarkError, Checkout
from benchmarks.faults.machine import Settings
from benchmarks.faults.planting import Planting
from benchmarks.faults.records import Records
from benchmarks.faults.running import FaultRunner
from benchmarks.faults.scoring import missed_targets, report
from benchmarks.faults.toolchains import Store


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    plant = commands.add_parser("plant", help="plant faults, and confirm each by running its CI step by hand")
    plant.add_argument("folder", metavar="FOLDER", type=Path, help="holds a checkout of each repository")
    plant.add_argument("--out", metavar="DIR", type=Path, required=True, help="a second run carries on from it")
    plant.add_argument("--kind", action="append", default=[], help="only this kind of fault")
    plant.add_argument("--every-step", action="store_true", help="also run the clean steps that no fault needs")
    plant.add_argument("--image", help="where steps run; the default is sealrun's Ruby image, or else its base image")
    plant.add_argument("--mount", metavar="PATH", type=Path, action="append", default=[], help="such as git mirrors")
    plant.add_argument("--host", action="append", default=[], help="let only these host names resolve")
    plant.add_argument("--timeout", metavar="SECONDS", type=int, default=300, help="for each step")
    judge = commands.add_parser("judge", help="run sealrun on every fault", epilog="What follows -- goes to sealrun.")
    judge.add_argument("folder", metavar="DIR", type=Path, help="what `plant` wrote; a second run carries on from it")
    judge.add_argument("--jobs", metavar="N", type=int, default=1, help="repositories at a time")
    judge.add_argument("--redo", choices=["all", "misses"], default="", help="do not keep these earlier answers")
    for command in (plant, judge):
        command.add_argument("--only", metavar="NAME", action="append", default=[], help="only this repository")
        command.add_argument("--skip", metavar="NAME", action="append", default=[], help="not this repository")
    return parser


def _image() -> str:
    for name in ("sealrun/ruby", "sealrun/base"):
        listed = subprocess.run(["docker", "images", "--quiet", name], capture_output=True, text=True)
        if listed.stdout:
            return listed.stdout.split()[0]
    raise BenchmarkError("sealrun's images are not built; run sealrun once, or give --image")


def _chosen(given: argparse.Namespace, marker: str, what: str) -> list[Path]:
    """The subfolders that hold `marker`, or those of them that --only and --skip choose."""
    names = [path.parent.name for path in sorted(given.folder.glob(f"*/{marker}"))]
    if unknown := [name for name in given.only + given.skip if name not in names]:
        raise BenchmarkError(f"{given.folder} holds no {what} named {', '.join(unknown)}")
    if not names:
        raise BenchmarkError(f"{given.folder} holds no {what}")
    return [given.folder / name for name in dict.fromkeys(given.only or names) if name not in given.skip]


def _plant(given: argparse.Namespace) -> int:
    paths = _chosen(given, ".git", "checkout")
    work = given.out.resolve() / ".work"
    settings = Settings(given.image or _image(), work, given.mount, given.host, given.timeout)
    store = Store(work / "tools")
    for path in paths:
        records = Records(given.out / path.name)
        Planting(Checkout(path), records, settings, store, given.kind, given.every_step).run()
        print(f"{path.name}: {len(records.faults())} faults", flush=True)
    return 0


def _judge(given: argparse.Namespace, arguments: list[str]) -> int:
    folders = _chosen(given, "repository.json", "output of `plant`")
    runners = [FaultRunner(Records(folder), arguments, given.redo) for folder in folders]
    with ThreadPoolExecutor(max(given.jobs, 1)) as pool:
        results = list(pool.map(FaultRunner.run, runners))
    missed = [f"Missed: {target}" for target in missed_targets(results, whole_corpus=not given.only)]
    print(*report(results), *missed, sep="\n")
    return 1 if missed else 0


def _run(given: argparse.Namespace, arguments: list[str]) -> int:
    return _plant(given) if given.command == "plant" else _judge(given, arguments)


def main(arguments: list[str]) -> int:
    return run_command(_parser(), _run, arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

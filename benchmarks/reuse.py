"""Runs a repository's last commits in order, with every cache and with none, and compares the results."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.command_line import run_command
from benchmarks.faults.checkout import git


@dataclass(frozen=True)
class Ran:
    seconds: float
    report: dict[str, Any]

    @property
    def checks(self) -> list[dict[str, Any]]:
        return [each for each in self.report.get("checks", ()) if each["evidence"] and not each["part_of"]]

    @property
    def outcome(self) -> object:
        checks = {each["id"]: (each["status"], each["tests"]) for each in self.report.get("checks", ())}
        return self.report.get("verdict") or self.report["exit_code"], checks


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.reuse",
        description=__doc__,
        epilog="What follows -- goes to sealrun. Exits 1 if any result differs.",
    )
    parser.add_argument("checkouts", metavar="CHECKOUT", type=Path, nargs="+")
    parser.add_argument("--commits", metavar="N", type=int, default=30, help="how many, along the first parents")
    return parser


def _run_on(clone: Path, commit: str, *arguments: str) -> Ran:
    git(clone, "reset", "-q", "--hard", commit)
    started, command = (
        time.monotonic(),
        [sys.executable, "-m", "sealrun", "-C", str(clone), "run", "--json", *arguments],
    )
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    return Ran(time.monotonic() - started, json.loads(done.stdout))


def _compare(checkout: Path, count: int, arguments: list[str]) -> bool:
    """Two clones share no cache. The first commit only fills the caches."""
    first, *commits = git(
        checkout, "rev-list", "--first-parent", f"--max-count={count + 1}", "--reverse", "HEAD"
    ).split()
    with tempfile.TemporaryDirectory(prefix="sealrun-") as folder:
        cached, fresh = Path(folder, "cached"), Path(folder, "fresh")
        for clone in (cached, fresh):
            git(checkout, "clone", "-q", ".", str(clone))
            git(clone, "remote", "remove", "origin")
        _run_on(cached, first, *arguments)
        pairs = [
            (_run_on(cached, each, *arguments), _run_on(fresh, each, "--no-cache", *arguments)) for each in commits
        ]
    differing = [commit for commit, (one, other) in zip(commits, pairs, strict=True) if one.outcome != other.outcome]
    for commit, (one, other) in zip(commits, pairs, strict=True):
        if commit in differing:
            print(f"{checkout.name} {commit[:12]} differs:\n  {one.outcome}\n  {other.outcome}", file=sys.stderr)
    checks = [each for one, _ in pairs for each in one.checks if each["kind"] != "deps"]
    verdicts = [str(one.report.get("verdict", "none")) for one, _ in pairs]
    tally = ", ".join(f"{verdicts.count(each)} {each}" for each in sorted(set(verdicts)))
    reused, (with_caches, without) = sum(bool(each["reused"]) for each in checks), zip(*pairs, strict=True)
    seconds = (f"{sum(each.seconds for each in runs):.0f}" for runs in (with_caches, without))
    print("", checkout.name, tally, len(differing), f"{reused} of {len(checks)}", *seconds, "", sep=" | ", flush=True)
    return not differing


def _run(given: argparse.Namespace, arguments: list[str]) -> int:
    print("| Repository | Verdicts | Differ | Checks reused | Seconds | With `--no-cache` |\n|---|---|---|---|---|---|")
    agreed = [_compare(each.resolve(), given.commits, arguments) for each in given.checkouts]
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(run_command(_parser(), _run, sys.argv[1:]))

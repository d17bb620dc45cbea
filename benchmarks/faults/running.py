"""Runs sealrun on a repository's clean commit and on each of its faults."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.faults.checkout import Checkout, git
from benchmarks.faults.records import Fault, Records, save

INTERRUPTED = (130, -signal.SIGINT)
IDENTITY = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "commit.gpgsign=false")


@dataclass(frozen=True)
class Answer:
    """What one run of sealrun said."""

    verdict: str  # or `error`, if it gave none
    arguments: list[str] = field(default_factory=list)
    # The required checks that failed, each with its CI steps as file:line.
    failed: dict[str, list[str]] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    has_ci: bool = True
    seconds: float = 0.0
    run_dir: str = ""


@dataclass(frozen=True)
class FaultResult:
    fault: Fault
    answer: Answer
    clean: Answer

    @property
    def new_failures(self) -> dict[str, list[str]]:
        return {check: steps for check, steps in self.answer.failed.items() if check not in self.clean.failed}

    @property
    def outcome(self) -> str:
        """The verdict, except that a `fail` is `masked` if the clean commit fails in the same checks."""
        if self.answer.verdict != "fail":
            return self.answer.verdict
        if self.clean.verdict == "error":
            return "error"
        return "fail" if self.new_failures or self.clean.verdict != "fail" else "masked"

    @property
    def at_step(self) -> bool:
        """Whether sealrun's failure is in the very step that failed by hand."""
        return self.outcome == "fail" and any(self.fault.step in steps for steps in self.new_failures.values())


@dataclass(frozen=True)
class RepositoryResult:
    records: Records
    clean: Answer
    faults: list[FaultResult]


def read_report(report: dict[str, Any], arguments: Sequence[str], seconds: float) -> Answer:
    entries = report.get("ci", [])
    failed = {
        check["id"]: sorted({entry["source"] for entry in entries if entry.get("check") == check["id"]})
        for check in report["checks"]
        if check["status"] == "failed" and check["required"]
    }
    reasons = report.get("reasons", [])
    return Answer(report["verdict"], list(arguments), failed, reasons, bool(entries), seconds, report["run_dir"])


class FaultRunner:
    """`redo` is `all`, `misses`, or empty to keep every earlier answer."""

    def __init__(self, records: Records, arguments: Sequence[str], redo: str = "") -> None:
        self.records = records
        self.arguments = list(arguments)
        self.redo = redo
        # One path for every run, since sealrun keeps its caches by repository.
        self.clone = records.folder.resolve() / "clone" / records.folder.name

    def run(self) -> RepositoryResult:
        self._make_clone()
        chosen = any(argument.startswith("--matrix") for argument in self.arguments)
        one_cell = self.arguments if chosen else ["--matrix", "one", *self.arguments]
        clean = self._answer("clean", self.arguments, "pass")
        faults = self.records.faults()
        clean_cell = clean if chosen or not faults else self._answer("clean-one", one_cell, "pass")
        results = []
        for fault in faults:
            arguments, baseline = (self.arguments, clean) if fault.needs_cell else (one_cell, clean_cell)
            answer = self._answer(fault.kind, arguments, "fail", self.records.patch(fault.kind))
            results.append(FaultResult(fault, answer, baseline))
        return RepositoryResult(self.records, clean, results)

    def _make_clone(self) -> None:
        if not self.clone.exists():
            source = Checkout(Path(self.records.facts["path"]))
            self.clone.parent.mkdir(exist_ok=True)
            git(self.clone.parent, "clone", "--quiet", str(source.path), self.clone.name)
            git(self.clone, "remote", "set-url", "origin", source.origin or str(source.path))

    def _answer(self, name: str, arguments: list[str], hoped: str, patch: Path | None = None) -> Answer:
        file = self.records.answer(name)
        if file.exists() and self.redo != "all":
            answer = Answer(**json.loads(file.read_text()))
            stands = answer.verdict == hoped if self.redo == "misses" else answer.verdict != "error"
            if stands and answer.arguments == arguments:
                return answer
        git(self.clone, "reset", "--quiet", "--hard", self.records.facts["commit"])
        if patch:
            git(self.clone, "apply", "--index", str(patch.resolve()))
            git(self.clone, *IDENTITY, "commit", "--quiet", "--message", "Plant a fault")
        answer = self._sealrun(arguments)
        save(file, asdict(answer))
        print(f"{self.records.folder.name} {name}: {answer.verdict} in {answer.seconds} s", file=sys.stderr, flush=True)
        return answer

    def _sealrun(self, arguments: list[str]) -> Answer:
        program = Path(sys.executable).with_name("sealrun")
        command = [str(program) if program.exists() else "sealrun", "-C", str(self.clone), "run", "--json", *arguments]
        started = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode in INTERRUPTED:
            # The verdict of a run that was cut short must not be kept.
            raise KeyboardInterrupt
        seconds = round(time.monotonic() - started, 1)
        try:
            return read_report(json.loads(done.stdout), arguments, seconds)
        except (ValueError, KeyError):
            reason = f"exit {done.returncode}: {(done.stderr or done.stdout).strip()[-500:]}"
            return Answer("error", arguments, reasons=[reason], seconds=seconds)

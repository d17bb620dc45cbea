"""The files that `plant` writes in a repository's folder, which `judge` and a later `plant` read."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmarks.faults.checkout import BenchmarkError, Checkout


@dataclass(frozen=True)
class Fault:
    repository: str
    kind: str
    job: str
    step: str  # file:line
    command: str
    cell: dict[str, str]
    needs_cell: bool  # other cells of the matrix would not show it
    clean_exit_code: int
    fault_exit_code: int
    seconds: float
    output: str  # the end of what the step printed
    # The job waits for another repository's workflow, which was not run by hand.
    waits_for: str = ""


def save(path: Path, value: object) -> None:
    """An interrupted run leaves the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(value, indent=2) + "\n")
    partial.replace(path)


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        file = folder / "repository.json"
        self.facts: dict[str, Any] = json.loads(file.read_text()) if file.exists() else {}

    def begin(self, checkout: Checkout) -> None:
        if self.facts.get("commit", checkout.commit) != checkout.commit:
            raise BenchmarkError(
                f"{self.folder} holds the faults of another commit; remove it, or choose another --out"
            )
        self.facts = (
            {"finished": [], "clean": []} | self.facts | {"path": str(checkout.path), "commit": checkout.commit}
        )
        self._save()

    def note_clean(self, job: str, cell: dict[str, str], step: str, command: str, **result: object) -> None:
        key = {"job": job, "cell": cell, "step": step, "command": command}
        others = [entry for entry in self.facts["clean"] if any(entry[name] != key[name] for name in key)]
        self.facts["clean"] = [*others, key | result]
        self._save()

    def finish(self, name: str) -> None:
        self.facts["finished"].append(name)
        self._save()

    def answer(self, name: str) -> Path:
        """Where `judge` keeps what sealrun said."""
        return self.folder / "answers" / f"{name}.json"

    def clean_failures(self) -> set[str]:
        """The steps in which sealrun failed the clean commit, as file:line."""
        file = self.answer("clean")
        failed = json.loads(file.read_text())["failed"] if file.exists() else {}
        return {step for steps in failed.values() for step in steps}

    def faults(self) -> list[Fault]:
        return [Fault(**json.loads(file.read_text())) for file in sorted(self.folder.glob("faults/*.json"))]

    def patch(self, kind: str) -> Path:
        return self.folder / "faults" / f"{kind}.patch"

    def add(self, fault: Fault, patch: str) -> None:
        file = self.patch(fault.kind)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(patch.encode())
        save(file.with_suffix(".json"), asdict(fault))

    def _save(self) -> None:
        save(self.folder / "repository.json", self.facts)

"""Finds the runs to merge, and keeps those that are intact shards of one plan."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sealrun.evidence.seal import MANIFEST, REPORT
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.run import Run, Verdict
from sealrun.model.shards import MOST_SHARDS, Shard
from sealrun.model.text import listing
from sealrun.source.repository import open_repository
from sealrun.verify.evidence import check_evidence, find_folder


@dataclass(frozen=True)
class ShardRun:
    run: Run
    shard: Shard


@dataclass
class Gathered:
    # By index.
    parts: list[ShardRun] = field(default_factory=list)
    # Each makes the merged run incomplete.
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def gather(names: Sequence[str], directory: Path, commit: str | None, key: Path | None) -> Gathered:
    gathered = Gathered()
    if commit and not (len(commit) in (40, 64) and commit.isalnum()):
        with open_repository(directory) as repository:
            commit = repository.commit(commit).sha
    found: dict[str, ShardRun] = {}
    for name, searched in (each for given in names for each in _runs_in(given)):
        if not Path(name).exists() and find_folder(name, directory) is None:
            gathered.doubts.append(f"there is no run {name}")
            continue
        run, problems = _opened(name, directory, commit, key)
        if problems or run is None:
            gathered.doubts.append(f"{name} was left out: {listing(problems, 3)}")
        elif run.shard and 1 <= run.shard.index <= run.shard.count <= MOST_SHARDS:
            found[run.run_id] = ShardRun(run, run.shard)
        elif not (searched and run.merged):
            gathered.doubts.append(f"{name} was left out: it was not run with --shard")
    if not found:
        error = (
            SealrunError
            if any(" was left out: " in each and "--shard" not in each for each in gathered.doubts)
            else UsageError
        )
        raise error(
            f"there is no shard to merge: {listing(gathered.doubts or ['the folder holds no run'], 3)}",
            "Pass the folders or bundles that `sealrun run --shard I/N` made.",
        )
    _choose(list(found.values()), gathered)
    return gathered


def _runs_in(name: str) -> Iterator[tuple[str, bool]]:
    """The run that a name gives, or each run and bundle below a folder, which were searched for."""
    if not Path(name).is_dir():
        yield name, False
    for parent, folders, files in os.walk(name):
        folders.sort()
        if MANIFEST in files or REPORT in files:
            folders.clear()
            yield parent, parent != name
        else:
            yield from ((str(Path(parent, each)), True) for each in sorted(files) if each.endswith(".sealrun"))


def _opened(name: str, directory: Path, commit: str | None, key: Path | None) -> tuple[Run | None, list[str]]:
    try:
        return check_evidence(name, directory, commit, key)
    except UsageError:
        raise
    except SealrunError as error:
        return None, [error.cause]


def _choose(parts: list[ShardRun], gathered: Gathered) -> None:
    """The plan that most shards are of, and the latest attempt at each of its shards."""

    def identity(part: ShardRun) -> tuple[object, ...]:
        return part.run.commit, part.run.tree, part.shard.count, part.shard.plan

    wanted = Counter(
        each for each, _ in dict.fromkeys((identity(part), part.shard.index) for part in parts)
    ).most_common(1)[0][0]
    model = next(part for part in parts if identity(part) == wanted)
    by_index: dict[int, ShardRun] = {}
    # Of two that began in the same second, the one that did not pass counts.
    for part in sorted(parts, key=lambda each: (each.run.started_at, each.run.verdict is not Verdict.PASS)):
        if identity(part) != wanted:
            gathered.doubts.append(f"shard {part.shard} (run {part.run.run_id}) {_difference(part, model)}")
            continue
        if earlier := by_index.get(part.shard.index):
            gathered.notes.append(
                f"Shard {part.shard} was run again. The latest attempt counts; "
                f"run {earlier.run.run_id} gave {earlier.run.verdict}."
            )
        by_index[part.shard.index] = part
    count = model.shard.count
    gathered.doubts[:0] = [
        f"shard {index}/{count} is missing" for index in range(1, count + 1) if index not in by_index
    ]
    gathered.parts = [by_index[index] for index in sorted(by_index)]


def _difference(part: ShardRun, model: ShardRun) -> str:
    if (part.run.commit, part.run.tree) != (model.run.commit, model.run.tree):
        return f"is for another commit: {part.run.commit[:12]}, not {model.run.commit[:12]}"
    if part.shard.count != model.shard.count:
        return f"belongs to another plan: one split in {part.shard.count}, not in {model.shard.count}"
    if part.run.base != model.run.base:
        return "belongs to another plan: its base differs, so give every shard the same commit as --base"
    if part.run.environment.sealrun != model.run.environment.sealrun:
        return f"belongs to another plan: it ran on sealrun {part.run.environment.sealrun}"
    return "belongs to another plan: give every shard the same flags"

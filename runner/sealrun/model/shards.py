"""A plan that is split across machines, and the runs that are joined again."""

from dataclasses import dataclass

from sealrun.model import regex as re
from sealrun.model.errors import UsageError

MOST_SHARDS = 1000


@dataclass(frozen=True)
class Shard:
    """One machine's share of a plan."""

    index: int
    count: int
    # A hash of the whole plan and of how it is run. Only shards that agree on it are merged.
    plan: str
    # The checks that other shards run.
    elsewhere: tuple[str, ...] = ()
    # What the merged run's verdict needs: flags narrowed the whole plan, and what the snapshot lacks.
    narrowed: bool = False
    missing: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


@dataclass(frozen=True)
class MergedShard:
    """One part of a merged run. Its own sealed run is kept whole in `folder`."""

    index: int
    count: int
    run_id: str
    verdict: str
    seconds: float
    folder: str
    checks: tuple[str, ...]


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not match:
        raise UsageError(f"--shard {text} does not name a shard", "Write it as 2/4, for the second of four.")
    index, count = int(match[1]), int(match[2])
    if not 1 <= count <= MOST_SHARDS:
        raise UsageError(f"--shard {text}: there can be 1 to {MOST_SHARDS} shards")
    if not 1 <= index <= count:
        raise UsageError(f"--shard {text}: there is no shard {index}", f"Count from 1 to {count}.")
    return index, count

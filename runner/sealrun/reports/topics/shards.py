"""The shard that a run is, or those that it was merged from."""

from collections.abc import Iterator

from sealrun.model.run import Run
from sealrun.model.shards import MOST_SHARDS
from sealrun.model.text import listing
from sealrun.reports.sections import Section

RANK = 60


def sections(run: Run) -> Iterator[Section]:
    if run.shard:
        note = f"This is shard {run.shard}. `sealrun evidence merge` joins the shards into the commit's verdict."
        yield Section("Shards", notes=(note,))
    if run.merged:
        by_index = {each.index: each for each in run.merged}
        count = run.merged[0].count
        rows = [
            (f"{each.index}/{count}", each.verdict, f"{each.seconds:.1f} s", each.run_id, listing(each.checks, 6))
            for each in run.merged
        ]
        absent = [f"{index}/{count}" for index in range(1, min(count, MOST_SHARDS) + 1) if index not in by_index]
        steps = (f"Run shard {listing(absent)} on this commit with the same flags, and merge again.",) if absent else ()
        table = (*((each, "missing", "", "", "") for each in absent), *rows)
        yield Section("Shards", ("Shard", "Verdict", "Time", "Run", "Checks"), table, next_steps=steps)

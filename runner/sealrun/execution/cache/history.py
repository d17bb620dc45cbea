"""What each of a repository's steps last took and saw: to start the longest first, and to explain a miss."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from graphlib import TopologicalSorter

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.result_keys import ResultKeys
from sealrun.model.plan import Plan
from sealrun.model.run import Result, Status
from sealrun.source.scope import Scope

_MOST_STEPS = 5000
_LATER = 1e9


@dataclass(frozen=True)
class LastTime:
    """A step's most recent run."""

    seconds: float = 0.0
    memory: int = 0
    commit: str = ""
    scope: str = ""
    status: str = ""
    key_parts: Mapping[str, str] = field(default_factory=dict)


def read_history(repository: str) -> dict[str, LastTime]:
    try:
        return {name: LastTime(**each) for name, each in read_note("history", repository).items()}
    except TypeError:
        return {}


def add_to_history(scope: Scope, keys: ResultKeys, results: Sequence[Result], memory: Mapping[str, int]) -> None:
    ran = [each for each in results if each.status in (Status.PASSED, Status.FAILED) and not each.reused]
    ran = [each for each in ran if not each.part_of]
    if not ran:
        return
    history, commit = read_history(scope.repository), keys.inputs.snapshot.tree.commit.sha
    for each in ran:
        history.pop(each.id, None)
        parts = {} if each.job or each.id not in keys.steps else keys.of(keys.steps[each.id]).parts
        history[each.id] = LastTime(each.seconds, memory.get(each.id, 0), commit, scope.name, each.status, parts)
    write_note({name: asdict(each) for name, each in [*history.items()][-_MOST_STEPS:]}, "history", scope.repository)


def priorities(plan: Plan, history: Mapping[str, LastTime]) -> dict[str, float]:
    """For each step, the seconds from its start to the end of the longest chain that waits for it."""
    waiting: dict[str, list[str]] = {step.id: [] for step in plan.steps}
    for step in plan.steps:
        earlier = {*step.needs, step.builds_on or "", step.environment if step.uses_dependencies else ""}
        for other in (earlier - {step.id}) & waiting.keys():
            waiting[other].append(step.id)
    # A step that never ran may well be the longest.
    unknown = max((each.seconds for each in history.values()), default=1.0)
    own: dict[str, float] = {
        step.id: step.runs * (history[step.id].seconds if step.id in history else unknown) for step in plan.steps
    }
    found: dict[str, float] = {}
    for name in TopologicalSorter(waiting).static_order():
        found[name] = own[name] + max((found[other] for other in waiting[name]), default=0)
    # A job starts as a whole, and the cells that have the plain ids come first.
    first_cells = {step.job for step in plan.steps if not step.id.cell}
    jobs: dict[str, float] = {}
    for step in plan.steps:
        jobs[step.job] = jobs.get(step.job, 0 if step.job in first_cells else -_LATER) + own[step.id]
    return found | {step.id: jobs[step.job] for step in plan.steps if step.job}

"""`ci.waive`: the jobs and steps that the configuration says need not run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from sealrun.model.ci import CiJob, Disposition, JobStep, Ruling
from sealrun.model.tasks import positioned
from sealrun.planning.unchecked import is_manifest_waiver

_LONGEST_NAME = 60


class Waivers:
    def __init__(self, reasons: Mapping[str, str]) -> None:
        # A workflow may be named by its path too.
        self._reasons = {name.removeprefix(".github/workflows/"): reason for name, reason in reasons.items()}
        self.unused = {name for name in self._reasons if not is_manifest_waiver(name)}

    def apply(self, job: CiJob) -> CiJob:
        if not self._reasons:
            return job
        # Waiving a job that calls a workflow also waives that workflow's jobs.
        parts = job.group.split("/")
        names = [job.id, *("/".join(parts[:end]) for end in range(1, len(parts) + 1))]
        ruling = self._ruling(names)
        runs_here = not job.ruling or job.ruling.disposition is Disposition.UNSUPPORTED
        if ruling and runs_here:
            return replace(job, ruling=ruling, pending=False)
        return replace(job, steps=self._steps(job.group, job.steps, ""))

    def _steps(self, group: str, steps: Sequence[JobStep], inside: str) -> tuple[JobStep, ...]:
        waived = []
        for number, step in enumerate(steps, 1):
            position = f"{inside}{number}"
            if ruling := self._ruling([f"{group}:{name}" for name in (*_names(step), position)]):
                step = replace(step, ruling=ruling)
            elif step.action and step.action.steps:
                inner = self._steps(group, step.action.steps, f"{position}.")
                step = replace(step, action=replace(step.action, steps=inner))
            waived.append(step)
        return tuple(waived)

    def _ruling(self, names: Sequence[str]) -> Ruling | None:
        found = [name for name in names if name in self._reasons]
        self.unused.difference_update(found)
        return Ruling(Disposition.WAIVED, self._reasons[found[0]]) if found else None


def waiver_for(job: CiJob, position: str) -> str:
    """The key that waives this step and no other."""
    steps, uses = _index(_Same(job))
    if position not in steps:
        return job.id
    fitting = (
        name
        for name in _names(steps[position])
        if uses[name] == 1 and len(name) <= _LONGEST_NAME and name.isprintable() and "${{" not in name
    )
    return f"{job.group}:{next(fitting, position)}"


@dataclass(frozen=True)
class _Same:
    """Makes a job hashable by identity, for the cache below."""

    job: CiJob

    def __hash__(self) -> int:
        return id(self.job)


@lru_cache(maxsize=4)
def _index(key: _Same) -> tuple[dict[str, JobStep], Counter[str]]:
    """The steps by position, and how many of them each name fits."""
    steps = dict(positioned(key.job.steps))
    return steps, Counter(name for step in steps.values() for name in set(_names(step)))


def _names(step: JobStep) -> list[str]:
    return [name for name in (step.id, step.name, step.uses.partition("@")[0], step.uses) if name]

"""Keeps the tests that each check of a trusted tree runs, so that changes to that tree need not run it again."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sealrun.config.access import Access
from sealrun.evidence.cases import read_cases
from sealrun.execution.cache.decoding import decode
from sealrun.execution.cache.list_store import ListStore
from sealrun.model.keys import digest
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Result, Run, Status
from sealrun.model.tasks import positioned
from sealrun.model.version import VERSION
from sealrun.verify.request import Planned, Request
from sealrun.verify.untrusted.cases import ran, unstable_ids
from sealrun.verify.untrusted.checks import Checks, stands_for
from sealrun.verify.untrusted.expected import Check, Listing, to_text

_FORMAT = 1
_EVENT_NAMES = ("GITHUB_EVENT_NAME", "CI_PIPELINE_SOURCE")


@dataclass(frozen=True)
class Entry:
    """One step's list. A step of a computed matrix has one for each cell."""

    checks: tuple[Check, ...]
    # It ran as a change does: with no secret, and behind the same network proxy.
    as_untrusted: bool = False
    runs: int = 1

    @property
    def statuses(self) -> set[Status]:
        return {each.listing.status for each in self.checks if each.listing}


class Lists:
    """The stored lists for the steps of one plan of one tree."""

    def __init__(self, store: ListStore, plan: Plan, access: Access, request: Request) -> None:
        self.checks = Checks(plan)
        self._store = store
        self._shared = [_FORMAT, VERSION, dict(access.env)]
        self._cells = [request.cells, dict(request.matrix)]
        self._by_job: dict[str, list[Step]] = {}
        for step in plan.steps:
            self._by_job.setdefault(step.job, []).append(step)

    def key(self, step: Step) -> str:
        """All that decides which tests it runs, beside the tree. The commit, its branch and its id are left out."""
        plan, job = self.checks.plan, self.checks.jobs.get(step.job)
        environment = plan.environment(step)
        own = [step.project, step.command, step.directory, dict(step.env), step.launcher, step.network]
        setting = [
            asdict(environment.image),
            dict(environment.env),
            environment.install and environment.install.whole,
            [asdict(each) for each in step.services],
            step.view and asdict(step.view),
        ]
        if not job:
            return digest(self._shared, own, setting, step.builds_on and plan.by_id[step.builds_on].command)
        earlier = [(each.position, each.command) for each in self._by_job[job.id] if each.runs and each.sets_up(step)]
        variables = [dict(each) for each in (*job.env, *(one.env for _, one in positioned(job.steps)))]
        # A push and a pull request share a list, unless the job sets a variable by the event.
        event = [*map(job.variables.get, _EVENT_NAMES)] if "event_name" in str(variables).lower() else None
        place = [job.id, step.position, earlier, job.contexts.get("vars"), event, job.pending and self._cells]
        return digest(self._shared, own, setting, place)

    def find(self, step: Step) -> Entry | None:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            stored = json.loads(self._store.read(self.key(step)) or b"")
            return decode(Entry, stored["entry"]) if stored["version"] == _FORMAT else None
        return None

    def keep(self, step: Step, entry: Entry) -> None:
        if Status.ERROR not in entry.statuses:
            self._store.write(self.key(step), to_text({"version": _FORMAT, "entry": entry}).encode())

    def entries(self, steps: Sequence[Step], final: Plan, results: Sequence[Result], folder: Path) -> list[Entry]:
        """For each of these steps: what a run of the plan, which ended up as `final`, shows of it."""
        after, by_id = Checks(final), {str(each.id): each for each in results}
        computed = any(map(self.checks.is_placeholder, steps))
        made = [after.of(each) for each in after.required()] if computed else []
        found = []
        for step in steps:
            own = self.checks.of(step)
            checks = stands_for(own, made) if self.checks.is_placeholder(step) else [own]
            found.append(Entry(tuple(replace(each, listing=_listing(by_id[each.id], folder)) for each in checks)))
        return found


def keep_lists(planned: Planned, request: Request, final: Plan, run: Run) -> None:
    """After a trusted run. A list from a failure, which may have stopped early, gives way to one from a pass."""
    if planned.tree.missing:
        return
    results, folder = run.checks, Path(run.run_dir)
    store = ListStore(planned.repository.location, planned.tree.commit.tree)
    lists = Lists(store, planned.plan, planned.access, request)
    telling = {each.id for each in results if each.tests or each.test_report}
    steps = [
        step
        for step in planned.plan.steps
        if step.can_run and (step.id in telling or not {step.kind, *step.kinds}.isdisjoint((Kind.TESTS, Kind.CUSTOM)))
        if (known := lists.find(step)) is None or Status.FAILED in known.statuses
    ]
    for step, entry in zip(steps, lists.entries(steps, final, results, folder), strict=True):
        ended = entry.checks and entry.statuses <= {Status.PASSED, Status.FAILED}
        if ended and (Status.FAILED not in entry.statuses or lists.find(step) is None):
            lists.keep(step, entry)


def after_second_run(first: Entry, second: Entry) -> Entry:
    """The second run tells which tests run, unless it went worse. The two together tell which ids are unstable."""
    if Status.ERROR in second.statuses:
        return first
    before = {(each.job, each.position, each.cell): each for each in first.checks}

    def joined(check: Check) -> Check:
        earlier = before.get((check.job, check.position, check.cell))
        old, new = earlier and earlier.listing, check.listing
        if not (old and new):
            return check
        if new.status is not Status.PASSED and old.status in (Status.PASSED, Status.FAILED):
            old, new = (old, new) if _size(new) >= _size(old) else (new, old)
        return replace(check, listing=replace(new, unstable=unstable_ids(old.cases or (), new.cases or ())))

    return Entry(tuple(map(joined, second.checks)), as_untrusted=True, runs=first.runs + 1)


def _size(listing: Listing) -> int:
    return len(ran(listing.cases or ())) or (listing.counts.passed + listing.counts.failed if listing.counts else 0)


def _listing(result: Result, folder: Path) -> Listing:
    cases = tuple(read_cases(folder, result.test_report)) if result.test_report else None
    reason = result.missing_report.problem if result.missing_report else result.reason or ""
    if result.missing_report or reason.startswith("no test ran"):
        return Listing(Status.PASSED, reason, cases, result.tests, lacks_report=bool(result.missing_report))
    if result.status in (Status.PASSED, Status.FAILED):
        return Listing(result.status, reason, cases, result.tests)
    return Listing(Status.SKIPPED if result.status is Status.SKIPPED else Status.ERROR, reason)

"""The checks and tests of the commit from which a change forked: from stored lists, or else by running it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from sealrun.execution.cache.list_store import ListStore
from sealrun.execution.context import Context
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Result, Status
from sealrun.model.step_id import StepId
from sealrun.planning.planner import Planner
from sealrun.planning.selection import select
from sealrun.planning.steering import neutral_events, required_ci_checks
from sealrun.verify.base_run import run_on_base
from sealrun.verify.execution import Execution
from sealrun.verify.request import Change
from sealrun.verify.untrusted.checks import Checks, kinds_of, stands_for
from sealrun.verify.untrusted.expected import Check, Listing
from sealrun.verify.untrusted.lists import Entry, Lists, after_second_run
from sealrun.verify.untrusted.pairing import Pair

_SOUNDS_LIKE_TESTS = re.compile(r"test|spec\b|\bunit|phpunit|\bcheck\b|verify|e2e|\bci\b", re.IGNORECASE)


class Fork:
    """`final` is the change's plan, as it ended up. Without `reuse`, no stored list is read."""

    def __init__(self, change: Change, execution: Execution, context: Context, final: Plan, *, reuse: bool) -> None:
        self._change, self._execution, self._final = change, execution, final
        self._context = context
        self._tree, request = change.fork, execution.request
        self._planner, plan = _planned(change, final)
        plan = _without(plan, request.skip)
        self._store = ListStore(self._tree.repository.location, self._tree.commit.tree)
        self._lists = Lists(self._store, plan, context.access, request)
        self._steps = {str(each.id): each for each in self._lists.checks.required()}
        self._entries = self._stored() if reuse else {}
        # By check of `checks`: the step that it came from.
        self._origins: dict[str, Step] = {}
        self.interrupted = False
        # What has run, for telling new failures from existing ones.
        self.results: dict[str, Result] = {}

    def checks(self) -> tuple[Check, ...]:
        """The base's required checks, with the lists that are known so far."""
        described, found = self._lists.checks, list[Check]()
        for name, step in self._steps.items():
            own, entry = described.of(step), self._entries.get(name)
            if described.is_placeholder(step):
                cells = {(each.job, each.position, each.cell): each for each in stands_for(own, self._twins)}
                cells |= {(each.job, each.position, each.cell): each for each in entry.checks} if entry else {}
                made = list(cells.values()) or (stands_for(own, self._own) if not entry else [])
            else:
                made = [replace(own, listing=entry.checks[0].listing) if entry else own]
            self._origins |= {each.id: step for each in made}
            found += made
        return tuple(found)

    def list_missing(self, paired: Sequence[Pair]) -> bool:
        """Runs the checks that may have tests and have no list. Returns whether there were any."""
        has_suite = any(Kind.TESTS in kinds_of(each) for each in self._steps.values())
        unlisted = (each for each in paired if each.is_in_run and self._origins[each.base.id].id not in self._entries)
        wanted = [self._origins[each.base.id] for each in unlisted if _may_have_tests(each, has_suite=has_suite)]
        return self._run(wanted)

    def confirm(self, doubted: dict[str, bool]) -> bool:
        """Runs again the checks whose list may be at fault: it came from other conditions, or its ids may be random."""
        steps = ((self._origins[name], unstable) for name, unstable in doubted.items())
        entries = ((step, self._entries[step.id], unstable) for step, unstable in steps if step.id in self._entries)
        return self._run(
            [step for step, each, unstable in entries if each.runs < 2 and (unstable or not each.as_untrusted)]
        )

    def _stored(self) -> dict[str, Entry]:
        return {name: entry for name, step in self._steps.items() if (entry := self._lists.find(step))}

    @cached_property
    def _twins(self) -> list[Check]:
        """A twin has the fork's cells only if the base has not moved on."""
        checks = Checks(self._final)
        return [checks.of(each) for each in checks.required() if each.base_settings and self._change.fork_is_base]

    @cached_property
    def _own(self) -> list[Check]:
        checks = Checks(self._final)
        return [checks.of(each) for each in checks.required() if not each.base_settings]

    def _run(self, wanted: Sequence[Step]) -> bool:
        if not (steps := list({each.id: each for each in wanted}.values())) or self.interrupted:
            return False
        self._context.observer.progress("", "listing the base's tests")
        try:
            self._execution.connect()
            planner, plan = self._unfiltered(steps)
            executed = run_on_base(self._context, planner, self._tree, plan, [each.id for each in steps])
            entries = self._lists.entries(steps, executed.plan, executed.results, self._context.run_dir)
        except SealrunError as error:
            listing = Listing(Status.ERROR, error.cause)
            entries = [Entry((replace(self._lists.checks.of(each), listing=listing),)) for each in steps]
        else:
            self.interrupted = executed.interrupted
            self.results = {each.id: each for each in executed.results if each.status in (Status.PASSED, Status.FAILED)}
        for step, entry in zip(steps, entries, strict=True) if not self.interrupted else ():
            first = self._entries.get(step.id)
            self._entries[step.id] = after_second_run(first, entry) if first else replace(entry, as_untrusted=True)
            if not self._tree.missing:
                self._lists.keep(step, self._entries[step.id])
        return True

    def _unfiltered(self, steps: Sequence[Step]) -> tuple[Planner, Plan]:
        """A list serves other changes too, so the paths that this one touches must not decide what runs."""
        plan, event = self._lists.checks.plan, self._planner.ci_options.event
        if not (event and plan.jobs):
            return self._planner, plan
        planner = self._planner.with_ci_options(event=replace(event, changed=None))
        request = self._execution.request
        other = _without(planner.plan_or_empty(self._tree), request.skip)
        lists = Lists(self._store, other, self._context.access, request)
        same = all(
            (own := other.by_id.get(each.id)) and own.runs and lists.key(own) == self._lists.key(each) for each in steps
        )
        return (planner, other) if same else (self._planner, plan)


def _planned(change: Change, final: Plan) -> tuple[Planner, Plan]:
    """With a neutral message, author and branch, which the change could otherwise use to turn checks off."""
    planner, tree = change.planner, change.fork
    assert planner.ci_options.event
    event = replace(planner.ci_options.event, commit=tree.commit.sha)
    *own_branch, plain = (planner.with_ci_options(event=each) for each in neutral_events(event))
    plan = plain.plan_or_empty(tree)
    groups = {job.group for job in final.jobs if not (job.ruling or job.base_settings)}
    # The branch's name may also start a workflow.
    if own_branch and groups - {job.group for job in plan.jobs if not job.ruling}:
        other = own_branch[0].plan_or_empty(tree)
        if required_ci_checks(other) > required_ci_checks(plan):
            return own_branch[0], other
    return plain, plan


def _without(plan: Plan, skip: Collection[str]) -> Plan:
    known = [each for each in skip if each in plan.by_id or not StepId.is_id(each)]
    return select(plan, (), known) if known else plan


def _may_have_tests(pair: Pair, *, has_suite: bool) -> bool:
    """A script that sealrun cannot read may be a suite, and one that is silent here may not be so on the base."""
    results = [*pair.own, *filter(None, [pair.twin])]
    if Kind.TESTS in pair.base.kinds or any(each.tests or each.test_report or each.missing_report for each in results):
        return True
    return Kind.CUSTOM in pair.base.kinds and bool(not has_suite or _SOUNDS_LIKE_TESTS.search(pair.base.command))

"""Narrows a plan to single tests, for `--test` and `--failed`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sealrun.model import derive
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.text import listing, one_line
from sealrun.planning.narrowing import is_declared, narrow, pick_named, picks_of
from sealrun.planning.selection import select
from sealrun.source.tree import Tree

# By check: the tests to run. With none, the whole check runs.
Chosen = Mapping[str, tuple[str, ...]]


def with_named_tests(plan: Plan, tree: Tree, names: Sequence[str]) -> tuple[Plan, Chosen]:
    """Each test runs in the suites whose sources have it. One whose name is computed runs in all that can select it."""
    suites = [each for each in plan.steps if each.can_run and Kind.TESTS in (each.kind, *each.kinds)]
    suites = list({(whole := plan.by_id[each.part_of or each.id]).id: whole for each in suites}.values())
    chosen: dict[str, tuple[str, ...]] = {}
    for name in dict.fromkeys(names):
        picks = {each.id: pick_named(name, tree, each.directory) for each in suites}
        able = [each for each in suites if narrow(each, tree, [picks[each.id]])]
        found = [each for each in able if is_declared(picks[each.id], tree, each.directory)]
        found = found or [each for each in able if not (file := picks[each.id].file) or file in tree]
        if not found:
            raise _unselectable(name, suites, is_missing=bool(able))
        chosen |= {each.id: (*chosen.get(each.id, ()), name) for each in found}
    narrowed = {
        each.id: narrow(each, tree, [pick_named(name, tree, each.directory) for name in chosen[each.id]])
        for each in suites
        if each.id in chosen
    }
    return _running_only(plan, narrowed, chosen)


def with_failures(plan: Plan, tree: Tree, failures: Chosen) -> tuple[Plan, Chosen]:
    """A check whose tests cannot be selected, or that is no suite, runs whole."""
    steps = {name: plan.by_id[name] for name in failures if name in plan.by_id and plan.by_id[name].can_run}
    if not steps:
        raise UsageError(
            f"what failed last time is not among these checks: {listing(list(failures))}",
            "Pass the same --matrix or --ci-job as then, and no --only or --skip that leaves it out.",
        )
    narrowed = {
        name: narrow(step, tree, [*picks_of(failures[name], tree, step.directory)]) for name, step in steps.items()
    }
    gone = [name for name in failures if name not in steps]
    notes = [f"These failed last time too, and are not among these checks: {listing(gone)}."] if gone else []
    return _running_only(replace(plan, notes=(*plan.notes, *notes)), narrowed, {name: failures[name] for name in steps})


def _running_only(plan: Plan, narrowed: Mapping[str, Step | None], chosen: Chosen) -> tuple[Plan, Chosen]:
    whole = [name for name, step in narrowed.items() if chosen[name] and not step]
    notes = [f"sealrun cannot select those tests in the command of {listing(whole)}, so all of them ran."] * bool(whole)
    # A linter in the same step no longer runs.
    parts = {each.id for each in plan.steps if narrowed.get(each.part_of or "") and each.kind is not Kind.TESTS}
    steps = (
        derive.skipped(each, "not chosen") if each.id in parts else narrowed.get(each.id) or each for each in plan.steps
    )
    plan = replace(plan, steps=tuple(steps), notes=(*plan.notes, *notes))
    return select(plan, list(chosen), ()), {name: tests for name, tests in chosen.items() if narrowed[name]}


def _unselectable(name: str, suites: Sequence[Step], *, is_missing: bool) -> UsageError:
    named = one_line(name, 200)
    if not suites:
        return UsageError("there is no test check to run a test in", "`sealrun plan` lists the checks.")
    if is_missing:
        return UsageError(
            f"the snapshot has no file for the test `{named}`",
            "Give its path from the repository's root. For a file that is not committed, pass --worktree.",
        )
    return UsageError(
        f"sealrun cannot select `{named}` in the command of {listing([each.id for each in suites])}",
        f"Check its name. If that is right, run it yourself with `sealrun shell {suites[0].id} --worktree -- COMMAND`.",
    )

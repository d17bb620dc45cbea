"""The stage after the verdict on an untrusted change's own checks: what the change does to the base's."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sealrun.execution.context import Context
from sealrun.model.approval import Concern, ReviewItem
from sealrun.model.errors import SealrunError
from sealrun.model.run import Result, Status, Verdict
from sealrun.planning.review import ChangeReview
from sealrun.verify.base_run import LOGS
from sealrun.verify.execution import Execution
from sealrun.verify.request import Change, Planned
from sealrun.verify.untrusted.approval import Terms, conclude
from sealrun.verify.untrusted.expected import Expected, save_expected
from sealrun.verify.untrusted.fork import Fork
from sealrun.verify.untrusted.judgement import Judgement, judge
from sealrun.verify.untrusted.pairing import pairs
from sealrun.verify.verdict import Decision


def hold_against_base(
    decision: Decision, execution: Execution, context: Context, rerun: Sequence[str], *, reuse: bool
) -> tuple[Decision, Mapping[str, Result]]:
    """Also returns the results of the base's checks that it ran, for those that fail in the change."""
    planned, request = execution.planned, execution.request
    change = planned.change
    assert change
    review, is_base = ChangeReview(change.fork, planned.tree), change.fork.commit.tree == planned.tree.commit.tree
    expected = Expected(change.head, narrowed=bool(request.only or request.quick))
    items, on_base = [*_configuration(change, review), *review.replaced_packages()], dict[str, Result]()

    def judged(expected: Expected) -> Judgement:
        return judge(expected, decision.plan, decision.checks, context.run_dir, review.is_moved)

    with tempfile.TemporaryDirectory(prefix="sealrun-") as scratch:
        try:
            # The base's logs stay out of the evidence, since they may show secrets that only the base has.
            apart = replace(context, run_dir=Path(scratch))
            fork = None if is_base else Fork(change, execution, apart, decision.plan, reuse=reuse)
        except SealrunError as error:
            reason = f"could not be planned, so its checks and tests are not known: {error.cause}"
            fork, items = None, [*items, ReviewItem(Concern.UNACCOUNTED, "the base", reason, needs_approval=True)]
        # No list can help a change that has failed.
        may_run = decision.verdict is not Verdict.FAIL and not decision.interrupted
        if fork:
            expected = replace(expected, checks=fork.checks())
            if may_run and fork.list_missing(pairs(expected, decision.plan, decision.checks)):
                expected = replace(expected, checks=fork.checks())
        found = judged(expected)
        if fork and may_run and fork.confirm(found.doubted):
            found = judged(expected := replace(expected, checks=fork.checks()))
        if fork and change.fork_is_base:
            on_base = _kept(fork.results, decision.checks, Path(scratch), context.run_dir)
    listed = _described(found, review, planned)
    suppressions = review.suppressions(besides=listed)
    items += (replace(each, needs_approval=each.kind in change.guarded) for each in suppressions)
    items += review.edited(besides=listed)
    expected = replace(expected, moves=tuple(found.moves), items=tuple(items))
    save_expected(context.run_dir, expected)
    decision = replace(decision, interrupted=decision.interrupted or bool(fork and fork.interrupted))
    terms = Terms(expected, change.approval, rerun, planned.tree.missing, planned.shard)
    return conclude(decision, found, [*listed, *items], terms), on_base


def _configuration(change: Change, review: ChangeReview) -> list[ReviewItem]:
    return [replace(item, diff=review.file_diff(item.path))] if (item := change.configuration) else []


def _described(found: Judgement, review: ChangeReview, planned: Planned) -> list[ReviewItem]:
    """Each item with its place and its diff. A check gets that of where it fails, and of what configures it."""
    settings = [each.path for each in planned.config_changes if each.category != "test"]
    first_settings = list(dict.fromkeys(settings))[:2]

    def with_diff(item: ReviewItem) -> ReviewItem:
        paths = dict.fromkeys([item.path, *first_settings])
        return replace(item, diff="\n".join(filter(None, map(review.file_diff, paths))))

    # The diffs go to the first items, so those that need approval come first.
    ranked = sorted(found.items.values(), key=lambda each: not each[0].needs_approval)
    tests = review.described(((item, case) for item, case in ranked if case), settings)
    checks = (item for item, case in ranked if not case)
    return [*tests, *(item if item.concern is Concern.UNACCOUNTED else with_diff(item) for item in checks)]


def _kept(on_base: Mapping[str, Result], own: Sequence[Result], scratch: Path, folder: Path) -> dict[str, Result]:
    """Their logs join the evidence."""
    kept = {str(each.id): on_base[each.id] for each in own if each.status is Status.FAILED and each.id in on_base}
    for log in (each.evidence.log for each in kept.values() if each.evidence):
        (folder / LOGS).mkdir(exist_ok=True)
        shutil.copyfile(scratch / log, folder / log)
    return kept

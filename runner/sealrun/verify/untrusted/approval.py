"""The verdict on an untrusted change: its own checks come first, and then what needs approval."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sealrun.model import amend
from sealrun.model.approval import Approval, Concern, ReviewItem
from sealrun.model.run import Result, Status, Verdict
from sealrun.model.shards import Shard
from sealrun.model.text import listing, one_line
from sealrun.verify.untrusted.expected import Expected
from sealrun.verify.untrusted.judgement import Judgement, judge
from sealrun.verify.verdict import Decision, decide, decide_shard

NEEDS_APPROVAL = "needs approval"
_APPROVAL_FLAGS = ("--approve", "--approved-by")
_APPROVED = "A reviewer approved this."


@dataclass(frozen=True)
class Terms:
    """What decides the verdict, beside the results."""

    expected: Expected
    approval: Approval | None
    # The command line that repeats the run.
    rerun: Sequence[str]
    missing: Sequence[str] = ()
    shard: Shard | None = None


def conclude(decision: Decision, found: Judgement, items: Sequence[ReviewItem], terms: Terms) -> Decision:
    """A twin counts only through the items, and an approval accepts nothing but those."""
    plan, approved = decision.plan, terms.approval is not None

    def is_twin(result: Result) -> bool:
        return plan.by_id[result.part_of or result.id].base_settings

    own = [
        amend.with_status(each, Status.PASSED, each.reason) if each.id in found.unreported else each
        for each in decision.checks
        if not is_twin(each) or each.status is Status.FAILED
    ]
    if terms.shard:
        verdict, reasons = decide_shard(own, plan, terms.shard, interrupted=decision.interrupted)
    else:
        verdict, reasons = decide(
            own, terms.missing, interrupted=decision.interrupted, deps_suffice=plan.deps_suffice, untrusted=True
        )
    notes = decision.notes
    waiting = [] if approved or decision.interrupted else [each for each in items if each.needs_approval]
    configures = [each for each in waiting if each.concern is Concern.CONFIGURATION]
    if verdict is Verdict.FAIL and configures:
        notes = (*notes, f"The base's configuration decided this run. To use the change's own, {_remedy(terms)}")
    elif waiting and verdict is not Verdict.FAIL:
        # It comes first only if an approval may be all that is missing.
        reasons.insert(0 if configures else len(reasons), _reason(waiting, terms))
        verdict = Verdict.INCOMPLETE

    def settled(result: Result) -> Result:
        name = result.part_of or result.id
        unpassed = result.required and result.status in (Status.ERROR, Status.BLOCKED)
        accepted = verdict is Verdict.PASS and approved and (is_twin(result) or name in found.unreported)
        why = found.excused.get(name) or (_APPROVED if accepted else "")
        return amend.set_aside(result, why) if unpassed and why else result

    return replace(
        decision,
        checks=tuple(map(settled, decision.checks)),
        verdict=verdict,
        reasons=tuple(reasons),
        notes=notes,
        for_review=tuple(items),
        approval=terms.approval,
    )


def conclude_again(decision: Decision, folder: Path, terms: Terms, earlier: Sequence[ReviewItem]) -> Decision:
    """For a replay or a merge, which may lack the base's source. Places and diffs come from the `earlier` items."""
    decision = replace(decision, checks=tuple(map(amend.as_it_ran, decision.checks)))
    moves = set(terms.expected.moves)
    found = judge(terms.expected, decision.plan, decision.checks, folder, lambda old, new: (old.id, new.id) in moves)
    known = {(each.concern, each.name): each for each in earlier}
    items = [
        replace(item, path=before.path, line=before.line, diff=before.diff) if (before := known.get(key)) else item
        for key, (item, _) in found.items.items()
    ]
    return conclude(decision, found, [*items, *terms.expected.items], terms)


def _reason(items: Sequence[ReviewItem], terms: Terms) -> str:
    order = list(Concern)
    ranked = sorted(items, key=lambda each: order.index(each.concern))
    named = [f"{one_line(each.name, 200)} {each.reason}" for each in ranked]
    return f"{NEEDS_APPROVAL}: {listing(named)}. To accept that, {_remedy(terms)}"


def _remedy(terms: Terms) -> str:
    if not terms.expected.head:
        return "commit the change, and pass --approve with that commit"
    values = {at + 1 for at, word in enumerate(terms.rerun) if word in _APPROVAL_FLAGS}
    words = [word for at, word in enumerate(terms.rerun) if word not in _APPROVAL_FLAGS and at not in values]
    return f"run: {shlex.join([*words, '--approve', terms.expected.head])}"

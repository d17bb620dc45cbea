"""Tells a change's own failures from those that its base already has, by running the failed checks there."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cache

from sealrun.checks.security.scrub import Scrubber, places_in, secret_at
from sealrun.execution.context import Context
from sealrun.model import amend
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Kind
from sealrun.model.run import Finding, Result, Run, Status
from sealrun.model.security import DEPENDENCIES, SECRETS, SecretPlace
from sealrun.model.step_id import StepId
from sealrun.planning.configuration import load_config
from sealrun.planning.planner import Planner
from sealrun.source.diff import changed_lines
from sealrun.source.tree import MAX_READ, Tree
from sealrun.verify.base_run import run_on_base
from sealrun.verify.execution import Execution
from sealrun.verify.request import Planned
from sealrun.verify.verdict import Decision


def compare_with_base(
    decision: Decision, execution: Execution, context: Context, known: Mapping[str, Result]
) -> Decision:
    """A failure that the base has too is marked `existing`, and still fails. The `known` checks have run there."""
    planned = execution.planned
    assert planned.base
    if paths := {finding.path for each in decision.checks for finding in each.findings}:
        lines = changed_lines(planned.repository, planned.base.sha, planned.tree.commit.sha, paths)
        decision = replace(decision, changed_lines=lines)
    # A security finding that is too mild to fail its check is compared too.
    failed = {each.id for each in decision.checks if each.status is Status.FAILED or (each.scan and each.findings)}
    if not failed or decision.interrupted:
        return decision
    # The base's logs may show secrets that only the base has.
    for_secrets = {each.id for each in decision.checks if each.scan and each.scan.category == SECRETS}
    try:
        base = Tree(planned.repository, planned.base, planned.access.limits)
        on_base, interrupted = _run_on_base(execution, base, context, (failed | for_secrets) - known.keys())
    except SealrunError as error:
        return replace(
            decision, notes=(*decision.notes, f"The failures could not be tried on the base: {error.cause}.")
        )
    # One of them may have run again as another's set-up, which then wrote its log.
    on_base = {**known, **{name: each for name, each in on_base.items() if each.evidence or name not in known}}
    trees = planned.tree, base
    checks = (_marked(each, on_base.get(each.id), trees) if each.id in failed else each for each in decision.checks)
    scrubber = Scrubber(places_in(on_base.values()), base)
    return replace(decision, checks=tuple(checks), interrupted=interrupted, mask_base_secrets=scrubber.scrub)


def _run_on_base(
    execution: Execution, tree: Tree, context: Context, ids: set[StepId]
) -> tuple[dict[str, Result], bool]:
    if not ids:
        return {}, False
    planner = _planner_for(tree, execution.planned)
    plan = planner.plan_or_empty(tree)
    # A cell of a computed matrix is tried through its job's placeholder.
    stems = {*ids, *(each.stem for each in ids if any(job.pending for job in plan.jobs))}
    shared = [step.id for step in plan.steps if step.id in stems and step.runs]
    if not shared:
        return {}, False
    context.observer.progress("", "trying the failed checks on the base")
    execution.connect()
    executed = run_on_base(context, planner, tree, plan, shared)
    return {each.id: each for each in executed.results}, executed.interrupted


def _planner_for(tree: Tree, planned: Planned) -> Planner:
    """For the base, under its own configuration."""
    head = planned.planner
    assert head
    config, file = load_config(tree.read)
    event = head.ci_options.event and replace(head.ci_options.event, commit=tree.commit.sha, changed=None)
    planner = replace(head, config=config, config_file=file, options=replace(head.options, base=None))
    return planner.with_ci_options(event=event)


def _identities(result: Result, tree: Tree) -> list[Hashable]:
    """Without the line, which moves. A scanner's message is the same for many findings, so what it found counts."""
    secrets: dict[tuple[str, int | None], list[SecretPlace]] = {}
    for each in reversed(result.scan.secrets if result.scan else ()):
        secrets.setdefault((each.path, each.line), []).append(each)

    @cache
    def lines_of(path: str) -> list[str]:
        return tree.text(path).split("\n") if path in tree and tree.entries[path].size <= MAX_READ else []

    @cache
    def source(path: str, line: int | None) -> str:
        lines = lines_of(path)[line - 1 : line] if line else []
        return " ".join(lines[0].split()) if lines else path

    def identity(finding: Finding) -> Hashable:
        if not result.scan:
            return finding.path, finding.rule, finding.message
        if finding.category == DEPENDENCIES:
            return finding.rule, finding.message.partition(" ")[0]
        if places := secrets.get((finding.path, finding.line)):
            return finding.rule, secret_at(places.pop(), tree)
        return finding.rule, source(finding.path, finding.line)

    return list(map(identity, result.findings))


def _findings_against_base(result: Result, on_base: Result | None, trees: tuple[Tree, Tree]) -> tuple[Finding, ...]:
    """Each of the base's findings accounts for one of the head's: in its own file first, and else one that moved."""
    ours = list(zip(_identities(result, trees[0]), (each.path for each in result.findings), strict=True))
    theirs = (
        zip(_identities(on_base, trees[1]), (each.path for each in on_base.findings), strict=True) if on_base else ()
    )
    in_place = Counter(theirs)
    old = set()
    for index, key in enumerate(ours):
        if in_place[key]:
            in_place[key] -= 1
            old.add(index)
    moved = Counter(identity for identity, _ in in_place.elements())
    for index, (identity, _) in enumerate(ours):
        if index not in old and moved[identity]:
            moved[identity] -= 1
            old.add(index)
    return tuple(
        replace(each, novelty="existing" if index in old else "new") for index, each in enumerate(result.findings)
    )


def _marked(result: Result, on_base: Result | None, trees: tuple[Tree, Tree]) -> Result:
    if on_base and on_base.status in (Status.ERROR, Status.BLOCKED):
        return result.with_notes(f"It could not be checked on the base: {on_base.reason}.")
    findings = _findings_against_base(result, on_base, trees)
    if not on_base or on_base.status is not Status.FAILED:
        new = True
    elif result.failed_tests:
        new = not set(result.failed_tests) <= set(on_base.failed_tests) or _more_failed(result, on_base)
    else:
        new = _more_failed(result, on_base) or any(
            each.novelty == "new" and each.severity == "error" for each in findings
        )
    novelty = None if result.status is not Status.FAILED else "new" if new else "existing"
    notes = []
    if novelty == "existing" and result.evidence and result.evidence.omitted_bytes:
        novelty = None
        notes.append(
            "The failures in its log are on the base too, but the log is over its limit, and those left out may be new."
        )
    elif novelty == "new" and on_base and on_base.evidence and on_base.evidence.omitted_bytes:
        notes.append("The base's log is over its limit, so what is marked new may be in the part left out.")
    return amend.compared(result, on_base, novelty, findings).with_notes(*notes)


def _more_failed(result: Result, on_base: Result) -> bool:
    """Two tests may share a name, and a runner may name none."""
    return bool(result.tests and on_base.tests and result.tests.failed > on_base.tests.failed)


def added_by_change(run: Run) -> tuple[list[Finding], list[str]]:
    """The security findings that a run's base lacks, at any level; and why there may be more."""
    scans = [each for each in run.checks if each.kind is Kind.SECURITY and each.status is not Status.SKIPPED]
    doubts = [f"{each.id}: {each.reason}" for each in scans if each.status in (Status.ERROR, Status.BLOCKED)]
    doubts += [
        f"{each.id} was not compared with the base" for each in scans if not all(f.novelty for f in each.findings)
    ]
    new = [finding for each in scans for finding in each.findings if finding.novelty == "new"]
    return new, doubts if scans else ["no security scan ran"]

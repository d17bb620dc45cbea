"""Tries changes: makes a tree of each, applies the guardrails, and runs the checks of the original plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sealrun.config.repair import SelfHeal
from sealrun.execution.context import Observer
from sealrun.features.shared.guardrails.change import Change, Target
from sealrun.features.shared.guardrails.rules import breaches_of, unguarded_paths
from sealrun.features.shared.guardrails.scope import unwritable
from sealrun.features.shared.guardrails.settings import plan_breaches
from sealrun.features.shared.proposers.protocol import Edits
from sealrun.features.shared.trials import Trials
from sealrun.model.errors import UsageError
from sealrun.model.plan import Step
from sealrun.model.repair import Breach, Guardrail
from sealrun.model.run import Run
from sealrun.model.text import listing
from sealrun.planning.configuration import load_config
from sealrun.planning.selection import select
from sealrun.source.patches import patch_between
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import commit_with
from sealrun.verify.request import Planned


@dataclass(frozen=True)
class Candidate:
    """The first tree with `edits`, and its plan."""

    planned: Planned
    edits: Edits = field(default_factory=dict)

    @property
    def tree(self) -> Tree:
        return self.planned.tree


@dataclass(frozen=True)
class GuardrailResult:
    """There is a candidate only where there is no breach."""

    candidate: Candidate | None
    files: tuple[str, ...]
    diff: str
    breaches: tuple[Breach, ...]


class TrialRunner:
    def __init__(self, trials: Trials, planned: Planned, observer: Observer) -> None:
        self.trials = trials
        self.observer = observer
        self.first = Candidate(planned)
        self.notes: list[str] = []
        # Later trees are named by their commits, and nothing is fetched again.
        self.request = replace(
            trials.request,
            revision=None if trials.request.pull_request else trials.request.revision,
            pull_request=None,
            untrusted=planned.access.untrusted,
            base=planned.base.sha if planned.base else None,
            no_cache=True,
        )

    def note(self, text: str) -> None:
        self.notes += [text] if text not in self.notes else []

    def self_heal(self) -> SelfHeal:
        planned = self.first.planned
        trusted = planned.base if planned.access.untrusted else None
        tree = Tree(planned.repository, trusted, planned.access.limits) if trusted else planned.tree
        self_heal = load_config(tree.read)[0].verify.self_heal or SelfHeal()
        if unknown := self_heal.unknown_words():
            self.note(f"These words in `self_heal` name no kind of check, and have no effect: {listing(unknown)}.")
        return self_heal

    def baseline(self) -> Run:
        return self.trials.run(self.first.planned, observer=self.observer)

    def run(self, candidate: Candidate, only: Sequence[str] = ()) -> Run:
        """Runs every check; or only these, with no retry of a failed test."""
        planned, request = candidate.planned, self.request
        if only:
            planned = replace(planned, plan=replace(select(planned.plan, only, ()), confirm=False))
            request = replace(request, only=tuple(only))
        return self.trials.run(planned, request, patched_from=self.first.planned)

    def step(self, candidate: Candidate, check: str) -> Step:
        return next(step for step in candidate.planned.plan.steps if step.id == check)

    def without(self, candidate: Candidate, paths: Sequence[str]) -> Candidate:
        """The candidate with these files reverted, and the same plan."""
        edits = {path: file for path, file in candidate.edits.items() if path not in paths}
        return Candidate(replace(candidate.planned, tree=self._tree_with(edits)), edits)

    def _tree_with(self, edits: Edits) -> Tree:
        first = self.first.planned
        commit = commit_with(first.repository, first.tree.commit, edits, "Repairs")
        return Tree(first.repository, commit, first.access.limits)

    def patch(self, candidate: Candidate) -> bytes:
        return patch_between(self.trials.repository, self.first.tree.commit.sha, candidate.tree.commit.sha)

    def check_guardrails(
        self, start: Candidate, edits: Edits, target: Target, *, mechanical: bool = False, origin: Tree | None = None
    ) -> GuardrailResult:
        files = tuple(sorted(edits))
        if breaches := tuple(unwritable(start.tree, edits)):
            return GuardrailResult(None, files, "", breaches)
        locked, together = self.first.planned, {**start.edits, **edits}
        tree = self._tree_with(together)
        diff = patch_between(locked.repository, start.tree.commit.sha, tree.commit.sha).decode(errors="replace")
        change = Change(start.tree, tree, target, mechanical, origin)
        if breaches := breaches_of(change, locked.plan, locked.access):
            return GuardrailResult(None, files, diff, breaches)
        if not mechanical and (unguarded := unguarded_paths(change)):
            self.note(f"The guardrails do not know the language of {listing(unguarded)}, so review any repair there.")
        try:
            planned = self.trials.plan(tree.commit, self.request)
        except UsageError as error:
            return GuardrailResult(None, files, diff, (Breach(Guardrail.CHECK_SETTINGS, "", error.cause),))
        breaches = tuple(plan_breaches(locked.plan, planned.plan))
        return GuardrailResult(None if breaches else Candidate(planned, together), files, diff, breaches)

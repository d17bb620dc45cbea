"""One attempt at one finding: a proposed change must pass the guardrails, the checks and a fresh validator."""

from dataclasses import dataclass

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.regressions import CheckedTree, check_regressions
from sealrun.features.fix.scanning import scan
from sealrun.features.fix.trial_runner import TrialRunner
from sealrun.features.review.prompts import repair_prompt
from sealrun.features.review.validators import RecheckResult, Validators
from sealrun.features.shared.guardrails.change import Target
from sealrun.features.shared.proposers.protocol import Proposer, ProposerError
from sealrun.languages.import_graph import ImportGraph
from sealrun.model.repair import Effect
from sealrun.model.review import ReviewFinding


@dataclass
class Repairer:
    runner: TrialRunner
    journal: Journal
    self_heal: SelfHeal
    validators: Validators
    fixer: Proposer | None

    def repair(self, finding: ReviewFinding, start: CheckedTree) -> tuple[CheckedTree, RecheckResult | None]:
        """The tree to go on with, and the validator's answer if one was asked."""
        assert self.fixer
        journal, name, tree = self.journal, self.fixer.name, start.candidate.tree
        target = self._target(finding)
        files = ImportGraph(tree).reach(target.files)
        earlier = [each for each in journal.attempts if each.check == finding.id]
        self.runner.observer.progress(finding.id, f"asking the {name}")
        try:
            edits = self.fixer.propose(
                "repair", repair_prompt(self.validators.plan, finding, files, earlier), tree, files
            )
        except ProposerError as error:
            self.fixer = None if error.lasting else self.fixer
            journal.close(journal.open(finding.id, name), Effect.ERROR, str(error))
            return start, None
        if not edits:
            rechecked = self.validators.recheck(finding, tree, tree, "", files)
            journal.close(journal.open(finding.id, name), Effect.NO_CHANGE, f"{rechecked.status}: {rechecked.reason}")
            return start, rechecked
        guarded = self.runner.check_guardrails(start.candidate, edits, target)
        index = journal.open(finding.id, name, guarded)
        if guarded.candidate is None:
            journal.refuse(index, guarded.breaches)
            return start, None
        if (scanned := scan(self.runner, guarded.candidate)).breaches:
            journal.refuse(index, scanned.breaches, scanned.run)
            return start, None
        compared = check_regressions(self.runner, journal, self.self_heal, start.run, guarded.candidate)
        run, repaired = compared.checked.run, compared.checked.candidate.tree
        if compared.regressions:
            journal.close(index, Effect.BROKE, f"{compared.summary}; the change is dropped", run)
            return start, None
        rechecked = self.validators.recheck(finding, tree, repaired, guarded.diff, [*guarded.files, *files])
        if rechecked.status != "resolved":
            dismissed = "it is dismissed: " if rechecked.status == "dismissed" else ""
            journal.close(index, Effect.FAILED, f"{dismissed}{rechecked.reason}; the change is dropped", run)
            return start, rechecked
        journal.close(index, Effect.FIXED, "no check broke, and a fresh validator confirms the repair", run)
        journal.keep([index, *compared.tidied])
        return compared.checked, rechecked

    def _target(self, finding: ReviewFinding) -> Target:
        """A validator cannot lead the fixer to files that are not under review."""
        plan = self.validators.plan
        pointed = [*(site.rpartition(":")[0] for site in finding.sites), *(each.path for each in finding.quotes)]
        repaired = [path for each in self.journal.attempts if each.kept for path in each.files]
        reviewed = {*(each.path for each in plan.files), *repaired}
        files = [path for path in pointed if path in reviewed]
        files += plan.subjects if finding.validator == "requirements" or not files else []
        return Target(tuple(dict.fromkeys(files)), new_tests=True)

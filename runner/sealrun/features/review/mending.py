"""One attempt at one finding: the fixer proposes, the guardrails and the checks judge, and a fresh validator rules."""

from dataclasses import dataclass

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.scanning import scan
from sealrun.features.fix.settling import Checked, settle
from sealrun.features.fix.trial_runner import TrialRunner
from sealrun.features.review.panel import Panel, Ruling
from sealrun.features.review.prompts import repair_prompt
from sealrun.features.shared.guardrails.change import Target
from sealrun.features.shared.proposers.protocol import Proposer, ProposerError
from sealrun.languages.import_graph import ImportGraph
from sealrun.model.repair import Effect
from sealrun.model.review import ReviewFinding


@dataclass
class Mender:
    bench: TrialRunner
    journal: Journal
    heal: SelfHeal
    panel: Panel
    fixer: Proposer | None

    def mend(self, finding: ReviewFinding, start: Checked) -> tuple[Checked, Ruling | None]:
        """The tree to go on with, and the validator's ruling if it came to one."""
        assert self.fixer
        journal, name, tree = self.journal, self.fixer.name, start.candidate.tree
        target = self._target(finding)
        files = ImportGraph(tree).reach(target.files)
        earlier = [each for each in journal.attempts if each.check == finding.id]
        self.bench.observer.progress(finding.id, f"asking the {name}")
        try:
            edits = self.fixer.propose("repair", repair_prompt(self.panel.plan, finding, files, earlier), tree, files)
        except ProposerError as error:
            self.fixer = None if error.lasting else self.fixer
            journal.close(journal.open(finding.id, name), Effect.ERROR, str(error))
            return start, None
        if not edits:
            ruling = self.panel.recheck(finding, tree, tree, "", files)
            journal.close(journal.open(finding.id, name), Effect.NO_CHANGE, f"{ruling.status}: {ruling.reason}")
            return start, ruling
        vetted = self.bench.vet(start.candidate, edits, target)
        index = journal.open(finding.id, name, vetted)
        if vetted.candidate is None:
            journal.refuse(index, vetted.breaches)
            return start, None
        if (scanned := scan(self.bench, vetted.candidate)).breaches:
            journal.refuse(index, scanned.breaches, scanned.run)
            return start, None
        settled = settle(self.bench, journal, self.heal, start.run, vetted.candidate)
        run, repaired = settled.checked.run, settled.checked.candidate.tree
        if settled.harm:
            journal.close(index, Effect.BROKE, f"{settled.summary}; the change is dropped", run)
            return start, None
        ruling = self.panel.recheck(finding, tree, repaired, vetted.diff, [*vetted.files, *files])
        if ruling.status != "resolved":
            dismissed = "it is dismissed: " if ruling.status == "dismissed" else ""
            journal.close(index, Effect.FAILED, f"{dismissed}{ruling.reason}; the change is dropped", run)
            return start, ruling
        journal.close(index, Effect.FIXED, "no check broke, and a fresh validator confirms the repair", run)
        journal.keep([index, *settled.tidied])
        return settled.checked, ruling

    def _target(self, finding: ReviewFinding) -> Target:
        """A validator cannot lead the fixer to files that are not under review."""
        plan = self.panel.plan
        pointed = [*(site.rpartition(":")[0] for site in finding.sites), *(each.path for each in finding.quotes)]
        repaired = [path for each in self.journal.attempts if each.kept for path in each.files]
        reviewed = {*(each.path for each in plan.files), *repaired}
        files = [path for path in pointed if path in reviewed]
        files += plan.subjects if finding.validator == "requirements" or not files else []
        return Target(tuple(dict.fromkeys(files)), new_tests=True)

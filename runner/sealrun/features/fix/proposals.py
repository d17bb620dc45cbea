"""Gets the next change to try: from the tools' own fixers first, and then from the proposer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.failure import Failure
from sealrun.features.fix.prompts import fix_prompt
from sealrun.features.fix.tools import fixers_for, run_fixer
from sealrun.features.fix.trial_runner import Candidate, TrialRunner
from sealrun.features.shared.guardrails.change import Target
from sealrun.features.shared.proposers.protocol import Edits, Proposer, ProposerError
from sealrun.languages.import_graph import ImportGraph
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.plan import Kind
from sealrun.model.repair import FixAttempt
from sealrun.model.run import Status

_PROPOSED_FOR = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT, Kind.TESTS, Kind.CUSTOM)


@dataclass(frozen=True)
class Proposal:
    fixer: str
    edits: Edits
    target: Target
    mechanical: bool
    error: str | None = None


class Proposals:
    def __init__(self, runner: TrialRunner, self_heal: SelfHeal, proposer: Proposer | None) -> None:
        self._runner = runner
        self._self_heal = self_heal
        self._proposer = proposer
        self._tried: set[tuple[str, str, str]] = set()
        self._leftovers: list[Proposal] = []
        self._no_proposer = "no agent or model is named: pass --agent, or --model with --model-url"
        self._idle: dict[str, list[str]] = {}

    def next(self, candidate: Candidate, failure: Failure, earlier: Sequence[FixAttempt]) -> Proposal | None:
        if self._leftovers:
            return self._leftovers.pop()
        return self._from_tools(candidate, failure) or self._from_proposer(candidate, failure, earlier)

    def try_without(self, proposal: Proposal, paths: set[str]) -> None:
        """A tool's fixes are independent of each other, so retry without the files that were refused."""
        edits = {path: file for path, file in proposal.edits.items() if path not in paths}
        if proposal.mechanical and edits and len(edits) < len(proposal.edits):
            self._leftovers.append(replace(proposal, edits=edits))

    def forget(self) -> None:
        self._leftovers.clear()

    def reason_for_none(self, failure: Failure) -> str:
        idle = self._idle.get(failure.step.id) or ["no tool can fix it"]
        return "; ".join([*dict.fromkeys(idle), *filter(None, [self._reason_not_to_ask(failure)])])

    def _from_tools(self, candidate: Candidate, failure: Failure) -> Proposal | None:
        check = failure.step.id
        for fixer in fixers_for(candidate, failure):
            key = (check, fixer.command, failure.signature)
            if key in self._tried or (fixer.lock_files and self._self_heal.forbids(Kind.DEPS)):
                continue
            self._tried.add(key)
            self._runner.observer.progress(check, f"running {fixer.name}")
            try:
                edits, outcome = run_fixer(self._runner, candidate, failure, fixer), "it changes nothing more"
            except InterruptError:
                raise
            except SealrunError as error:
                edits, outcome = {}, error.cause
            if edits:
                # The files that a tool changes are in scope, even if its failure named none.
                return Proposal(fixer.name, edits, replace(failure.target, files=tuple(edits)), mechanical=True)
            self._idle.setdefault(check, []).append(f"{fixer.name}: {outcome}")
        return None

    def _reason_not_to_ask(self, failure: Failure) -> str | None:
        if failure.result.status is not Status.FAILED:
            return "it ended in an error rather than a failure, so no agent or model is asked"
        if failure.step.kind not in _PROPOSED_FOR:
            return f"no agent or model is asked about {failure.step.kind}"
        if not self._proposer:
            return self._no_proposer
        return (
            None
            if failure.target.files
            else "its output points at no file, so an agent or model would have nothing to change"
        )

    def _from_proposer(self, candidate: Candidate, failure: Failure, earlier: Sequence[FixAttempt]) -> Proposal | None:
        if not (proposer := self._proposer) or self._reason_not_to_ask(failure):
            return None
        files = ImportGraph(candidate.tree).reach(failure.target.files)
        self._runner.observer.progress(failure.step.id, f"asking the {proposer.name}")
        try:
            edits = proposer.propose("fix", fix_prompt(failure, files, earlier), candidate.tree, files)
        except ProposerError as error:
            if error.said.strip():
                self._runner.observer.progress(failure.step.id, f"the {proposer.name} said: {error.said}")
            if error.lasting:
                self._proposer, self._no_proposer = None, str(error)
            return Proposal(proposer.name, {}, failure.target, mechanical=False, error=str(error))
        return Proposal(proposer.name, edits, failure.target, mechanical=False)

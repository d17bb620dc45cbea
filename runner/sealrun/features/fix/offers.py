"""Who is asked next for a change: the tools' own fixers first, and then the proposer."""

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
class Offer:
    fixer: str
    edits: Edits
    target: Target
    mechanical: bool
    error: str | None = None


class Offers:
    def __init__(self, bench: TrialRunner, heal: SelfHeal, proposer: Proposer | None) -> None:
        self._bench = bench
        self._heal = heal
        self._proposer = proposer
        self._tried: set[tuple[str, str, str]] = set()
        self._leftovers: list[Offer] = []
        self._no_proposer = "no proposer is named: pass --agent, or --model with --model-url"
        self._idle: dict[str, list[str]] = {}

    def next(self, candidate: Candidate, failure: Failure, earlier: Sequence[FixAttempt]) -> Offer | None:
        if self._leftovers:
            return self._leftovers.pop()
        return self._from_tools(candidate, failure) or self._from_proposer(candidate, failure, earlier)

    def try_without(self, offer: Offer, paths: set[str]) -> None:
        """A tool's fixes stand alone, so those in the other files are worth a round."""
        edits = {path: file for path, file in offer.edits.items() if path not in paths}
        if offer.mechanical and edits and len(edits) < len(offer.edits):
            self._leftovers.append(replace(offer, edits=edits))

    def forget(self) -> None:
        self._leftovers.clear()

    def why_none(self, failure: Failure) -> str:
        idle = self._idle.get(failure.step.id) or ["no tool can fix it"]
        return "; ".join([*dict.fromkeys(idle), *filter(None, [self._objection(failure)])])

    def _from_tools(self, candidate: Candidate, failure: Failure) -> Offer | None:
        check = failure.step.id
        for fixer in fixers_for(candidate, failure):
            key = (check, fixer.command, failure.signature)
            if key in self._tried or (fixer.lock_files and self._heal.forbids(Kind.DEPS)):
                continue
            self._tried.add(key)
            self._bench.observer.progress(check, f"running {fixer.name}")
            try:
                edits, outcome = run_fixer(self._bench, candidate, failure, fixer), "it changes nothing more"
            except InterruptError:
                raise
            except SealrunError as error:
                edits, outcome = {}, error.cause
            if edits:
                # A tool that names no file when it fails names them by changing them.
                return Offer(fixer.name, edits, replace(failure.target, files=tuple(edits)), mechanical=True)
            self._idle.setdefault(check, []).append(f"{fixer.name}: {outcome}")
        return None

    def _objection(self, failure: Failure) -> str | None:
        if failure.result.status is not Status.FAILED:
            return "it gave no verdict, so no proposer is asked"
        if failure.step.kind not in _PROPOSED_FOR:
            return f"no proposer is asked about {failure.step.kind}"
        if not self._proposer:
            return self._no_proposer
        return None if failure.target.files else "it points at no file, so a proposer could change none"

    def _from_proposer(self, candidate: Candidate, failure: Failure, earlier: Sequence[FixAttempt]) -> Offer | None:
        if not (proposer := self._proposer) or self._objection(failure):
            return None
        files = ImportGraph(candidate.tree).reach(failure.target.files)
        self._bench.observer.progress(failure.step.id, f"asking the {proposer.name}")
        try:
            edits = proposer.propose("fix", fix_prompt(failure, files, earlier), candidate.tree, files)
        except ProposerError as error:
            if error.said.strip():
                self._bench.observer.progress(failure.step.id, f"the {proposer.name} said: {error.said}")
            if error.lasting:
                self._proposer, self._no_proposer = None, str(error)
            return Offer(proposer.name, {}, failure.target, mechanical=False, error=str(error))
        return Offer(proposer.name, edits, failure.target, mechanical=False)

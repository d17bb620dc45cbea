"""Checks one change against its description."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sealrun.config.contract import ContractModel
from sealrun.execution.context import Observer
from sealrun.features.contract.claims import read_claims
from sealrun.features.contract.declared import mark_declared
from sealrun.features.contract.fixes import changes_behaviour, claims_a_fix, fix_claims
from sealrun.features.contract.new_tests import NewTest, new_tests
from sealrun.features.contract.proof import Outcome, Prover
from sealrun.features.contract.subject import Subject, find_subject
from sealrun.features.contract.undocumented import undocumented
from sealrun.features.contract.verdict import judged, policy_of
from sealrun.features.shared.proposers.choice import ProposerChoice, open_proposer
from sealrun.features.shared.trials import Trials
from sealrun.model.contract import Claim, ContractReport, Proof
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.plan import Kind
from sealrun.model.run import Verdict
from sealrun.model.text import listing
from sealrun.source.repository import open_repository
from sealrun.verify.engines import engine_connection
from sealrun.verify.request import Request, check_request


@dataclass(frozen=True)
class Terms:
    description: str | None = None
    strict: bool = False
    # False leaves claimed fixes unverified, and needs no engine.
    run_tests: bool = True
    proposer: ProposerChoice = field(default_factory=ProposerChoice)


def check_contract(request: Request, terms: Terms, observer: Observer) -> ContractReport:
    check_request(request)
    with open_repository(request.directory) as repository:
        subject = find_subject(repository, request, terms.description)
        policy = policy_of(subject.settings, subject.settings_file, strict=terms.strict)
        report = ContractReport(Verdict.PASS, subject.head.commit.sha, subject.start.commit.sha, policy.strictness)
        if not subject.settings.enabled:
            note = f"Nothing was checked: {subject.settings_file} sets `contract.enabled` to false."
            return replace(report, enabled=False, notes=(note,))
        proposer = open_proposer(terms.proposer, subject.access)
        reading, statements = subject.reading, subject.statements
        claims = read_claims(statements, reading, subject.own_reading)
        fixes, reasons = _fixes(subject, request, terms, observer)
        report = replace(
            report,
            claims=(*claims, *fixes),
            undocumented=tuple(undocumented(reading.change, statements, claims)),
            breaking=tuple(mark_declared(reading.interface.breaking, statements, strict=policy.strictness == "strict")),
            reasons=(*subject.doubts, *reasons),
            notes=(*subject.notes, *_notes(subject)),
        )
        if not reading.change.files and not claims and not fixes:
            report = replace(report, reasons=("there is no change to check: the base already has this tree",))
        elif proposer:
            from sealrun.features.contract.advice import advised

            wanted = subject.settings.llm or ContractModel()
            report = advised(report, reading.change, statements, proposer, wanted, terms.proposer.context)
        return judged(report, policy)


def _fixes(subject: Subject, request: Request, terms: Terms, observer: Observer) -> tuple[list[Claim], list[str]]:
    """The claims, and why any could not be tried."""
    change = subject.reading.change
    statements = list(filter(claims_a_fix, subject.statements))
    tests = new_tests(change) if statements and changes_behaviour(change) else []
    if tests and terms.run_tests:
        outcomes = _prove(subject, tests, request, observer)
    else:
        outcomes = [Outcome(Proof.NOT_RUN, "its new tests were not run (--no-run)", tuple(tests))] if tests else []

    def tests_of(source: str) -> list[NewTest]:
        return new_tests(reading.change) if (reading := subject.own_reading(source)) else []

    return fix_claims(statements, change, outcomes, tests_of), [each.reason for each in outcomes if each.troubled]


def _prove(subject: Subject, tests: Sequence[NewTest], request: Request, observer: Observer) -> list[Outcome]:
    untrusted = subject.access.untrusted
    request = replace(
        request,
        revision=subject.head.commit.sha if request.pull_request else request.revision,
        pull_request=None,
        untrusted=untrusted,
        base=subject.base.commit.sha if untrusted else None,
        only=(Kind.TESTS,),
    )
    try:
        with engine_connection(request) as connection:
            trials = Trials(subject.repository, connection, request, observer)
            return Prover(trials, subject.reading.change, observer).prove(tests)
    except InterruptError:
        raise
    except SealrunError as error:
        # What reading the diff found is still worth reporting.
        reason = f"its new tests could not be run: {error}"
        return [Outcome(Proof.NOT_RUN, reason, tuple(tests), troubled=True)]


def _notes(subject: Subject) -> list[str]:
    change, unread = subject.reading.change, subject.reading.interface.unread
    return [
        *([f"Too large to read: {listing(change.unread)}."] if change.unread else []),
        *([f"Not fully parsed, so a breaking change there may be missed: {listing(unread)}."] if unread else []),
    ]

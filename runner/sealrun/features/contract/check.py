"""Checks one change against its description."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sealrun.config.contract import ContractModel
from sealrun.execution.context import Observer
from sealrun.features.contract.advice import with_model_advice
from sealrun.features.contract.claims import read_claims
from sealrun.features.contract.context import ContractContext, load_context
from sealrun.features.contract.declared import mark_declared
from sealrun.features.contract.fixes import changes_behaviour, claims_a_fix, fix_claims
from sealrun.features.contract.new_tests import NewTest, new_tests
from sealrun.features.contract.proof import Outcome, Prover
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.suite_claims import SuiteClaims
from sealrun.features.contract.suite_facts import tests_request
from sealrun.features.contract.undocumented import undocumented
from sealrun.features.contract.verdict import policy_of, with_verdict
from sealrun.features.shared.proposers.choice import ProposerChoice, open_proposer
from sealrun.features.shared.trials import Trials
from sealrun.model.contract import Claim, ContractReport, Proof, Unchecked
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.run import Verdict
from sealrun.model.text import listing
from sealrun.source.repository import open_repository
from sealrun.verify.engines import engine_connection
from sealrun.verify.request import Request, check_request


@dataclass(frozen=True)
class ContractOptions:
    description: str | None = None
    strict: bool = False
    # False leaves unverified what only a run can show, and needs no engine.
    run_tests: bool = True
    proposer: ProposerChoice = field(default_factory=ProposerChoice)


def check_contract(request: Request, options: ContractOptions, observer: Observer) -> ContractReport:
    check_request(request)
    with open_repository(request.directory) as repository:
        context = load_context(repository, request, options.description)
        policy = policy_of(context.settings, context.settings_file, strict=options.strict)
        report = ContractReport(Verdict.PASS, context.head.commit.sha, context.start.commit.sha, policy.strictness)
        if not context.settings.enabled:
            note = f"Nothing was checked: {context.settings_file} sets `contract.enabled` to false."
            return replace(report, enabled=False, notes=(note,))
        proposer = open_proposer(options.proposer, context.access)
        analysis, statements = context.analysis, context.statements
        claims = read_claims(statements, analysis, context.commit_analysis)
        fixes, reasons = _fixes(context, request, options, observer)
        suites = SuiteClaims(context, request, observer, may_run=options.run_tests)
        report = replace(
            report,
            claims=(*claims, *fixes, *suites.claims()),
            undocumented=tuple(undocumented(analysis.change, statements, claims)),
            breaking=tuple(
                mark_declared(analysis.interface.breaking, statements, strict=policy.strictness == "strict")
            ),
            reasons=(*context.incomplete_reasons, *reasons),
            notes=(*context.notes, *_notes(context)),
        )
        report = suites.with_approval(report)
        if not analysis.change.files and not report.claims:
            report = replace(report, reasons=("there is no change to check: the base already has this tree",))
        elif proposer:
            wanted = context.settings.llm or ContractModel()
            report = with_model_advice(report, analysis.change, statements, proposer, wanted, options.proposer.context)
        return with_verdict(replace(report, unchecked=_unchecked(statements, report.claims)), policy)


def _unchecked(statements: Sequence[Statement], claims: Sequence[Claim]) -> tuple[Unchecked, ...]:
    """Every sentence in which no claim was found."""
    seen, found = {each.text for each in claims}, []
    for each in statements:
        if each.text not in seen:
            seen.add(each.text)
            found.append(Unchecked(each.text, each.source, each.asserted or each.is_aside))
    return tuple(found)


def _fixes(
    context: ContractContext, request: Request, options: ContractOptions, observer: Observer
) -> tuple[list[Claim], list[str]]:
    """The claims, and why any could not be tried."""
    change = context.analysis.change
    statements = list(filter(claims_a_fix, context.statements))
    tests = new_tests(change) if statements and changes_behaviour(change) else []
    if tests and options.run_tests:
        outcomes = _prove(context, tests, request, observer)
    else:
        outcomes = [Outcome(Proof.NOT_RUN, "its new tests were not run (--no-run)", tuple(tests))] if tests else []

    def tests_of(source: str) -> list[NewTest]:
        return new_tests(analysis.change) if (analysis := context.commit_analysis(source)) else []

    return fix_claims(statements, change, outcomes, tests_of), [each.reason for each in outcomes if each.troubled]


def _prove(context: ContractContext, tests: Sequence[NewTest], request: Request, observer: Observer) -> list[Outcome]:
    request = tests_request(context, request, untrusted=context.access.untrusted)
    try:
        with engine_connection(request) as connection:
            trials = Trials(context.repository, connection, request, observer)
            return Prover(trials, context.analysis.change, observer).prove(tests)
    except InterruptError:
        raise
    except SealrunError as error:
        # What reading the diff found is still worth reporting.
        reason = f"its new tests could not be run: {error}"
        return [Outcome(Proof.NOT_RUN, reason, tuple(tests), troubled=True)]


def _notes(context: ContractContext) -> list[str]:
    change, unread = context.analysis.change, context.analysis.interface.unread
    return [
        *([f"Too large to read: {listing(change.unread)}."] if change.unread else []),
        *([f"Not fully parsed, so a breaking change there may be missed: {listing(unread)}."] if unread else []),
    ]

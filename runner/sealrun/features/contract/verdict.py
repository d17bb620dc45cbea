"""From findings to the rules that they break, and from those to a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sealrun.config.contract import Contract
from sealrun.config.values import suggestion
from sealrun.model.contract import ClaimKind, ClaimStatus, ContractReport, Problem, Proof, Rule, Severity
from sealrun.model.errors import UsageError
from sealrun.model.run import Verdict

_COUNTED = {"relaxed": (Severity.HIGH,), "normal": (Severity.HIGH, Severity.MEDIUM), "strict": tuple(Severity)}
_BY_CATEGORY = {
    "security": (Rule.SECURITY_UNDOCUMENTED, Rule.UNDOCUMENTED_CHANGES),
    "default": (Rule.CONFIG_MISMATCH, Rule.UNDOCUMENTED_CHANGES),
    "scope": (Rule.SCOPE_CREEP,),
}
_BY_KIND = {ClaimKind.VALUE: (Rule.CONFIG_MISMATCH,), ClaimKind.SCOPE: (Rule.SCOPE_CREEP,)}


@dataclass(frozen=True)
class Policy:
    strictness: str
    fail_on: tuple[str, ...]
    warn_on: tuple[str, ...]


def policy_of(settings: Contract, file: str, *, strict: bool) -> Policy:
    """The names are checked here and not in the schema, so that a typo in them does not stop `sealrun run`."""
    for key, names in (("fail_on", settings.fail_on), ("warn_on", settings.warn_on)):
        if unknown := next((name for name in names if name not in list(Rule)), None):
            raise UsageError(f"{file}: `contract.{key}`: `{unknown}` is not a rule", suggestion(unknown, list(Rule)))
    # A rule that the file moves to `warn_on` leaves the default `fail_on`.
    given = "fail_on" in settings.model_fields_set
    failing = tuple(name for name in settings.fail_on if given or name not in settings.warn_on)
    if strict or settings.strictness == "strict":
        return Policy("strict", (*failing, *settings.warn_on), ())
    return Policy(settings.strictness, failing, settings.warn_on)


def with_verdict(report: ContractReport, policy: Policy) -> ContractReport:
    problems = []
    for rules, message, may_fail in _breaches(report, policy):
        failing = [rule for rule in rules if rule in policy.fail_on]
        if rule := next(iter(failing or [rule for rule in rules if rule in policy.warn_on]), None):
            problems.append(Problem(rule, "fail" if failing and may_fail else "warn", message))
    problems = sorted(dict.fromkeys(problems), key=lambda each: each.level)
    failed = any(each.level == "fail" for each in problems)
    verdict = Verdict.FAIL if failed else Verdict.INCOMPLETE if report.reasons else Verdict.PASS
    return replace(report, verdict=verdict, problems=tuple(problems))


def _breaches(report: ContractReport, policy: Policy) -> Iterator[tuple[tuple[Rule, ...], str, bool]]:
    """The rules that each finding falls under, what it is, and whether it may fail the check; a model's cannot."""
    for claim in report.claims:
        rules: tuple[Rule, ...] = ()
        if claim.status is ClaimStatus.MISMATCH:
            rules = (Rule.CLAIM_MISMATCH, *_BY_KIND.get(claim.kind, ()))
        elif claim.status is not ClaimStatus.VERIFIED:
            rules = _BY_KIND.get(claim.kind, ()) if claim.status is ClaimStatus.WARNING else ()
            unproven = claim.proof not in (None, Proof.STRONG) or (claim.kind, claim.status) == (
                ClaimKind.FIX,
                ClaimStatus.WARNING,
            )
            rules += (*([Rule.UNPROVEN_FIX] if unproven else []), Rule.UNVERIFIED_CLAIM)
        yield rules, f"{claim.text}: {claim.reason}", claim.found_by == "rules"
    for found in report.undocumented:
        if found.severity in _COUNTED[policy.strictness]:
            yield (
                _BY_CATEGORY.get(found.category, (Rule.UNDOCUMENTED_CHANGES,)),
                f"{found.evidence[0].place}: {found.message}",
                found.found_by == "rules",
            )
    yield from (((Rule.MISSING_BREAKING_CHANGE,), each.message, True) for each in report.breaking if not each.declared)

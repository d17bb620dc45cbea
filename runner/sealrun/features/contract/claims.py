"""Every claim that can be checked by reading the diff."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sealrun.features.contract.added_tests import AddedTestClaims
from sealrun.features.contract.change import Change
from sealrun.features.contract.declared import breaking_claim
from sealrun.features.contract.features import FeatureClaims
from sealrun.features.contract.interface import Interface
from sealrun.features.contract.named import NameClaims
from sealrun.features.contract.scope import scope_claims
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.undocumented import denials
from sealrun.features.contract.values import ValueClaims
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus


class DiffAnalysis:
    """Checks each kind of claim against one diff."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.interface = Interface(change)
        self._values = ValueClaims(change)
        self._named = NameClaims(change, self.interface)
        self._features = FeatureClaims(change)
        self._added_tests = AddedTestClaims(change)

    def claims(self, statement: Statement) -> list[Claim]:
        if not (statement.asserted or statement.is_aside):
            return []
        tests, opens = self._added_tests.claim(statement)
        if not statement.asserted:
            return [tests] if tests else []
        named = list(self._named.claims(statement))
        feature = None if named or opens else self._features.claim(statement)
        values = list(self._values.claims(statement))
        if feature and feature.status is ClaimStatus.UNVERIFIED and values:
            feature = None
        return [
            *named,
            *filter(None, [feature, tests]),
            *values,
            *scope_claims(statement, self.change),
            *denials(statement, self.change),
            *breaking_claim(statement, self.change, self.interface),
        ]


def read_claims(
    statements: Sequence[Statement], whole: DiffAnalysis, own: Callable[[str], DiffAnalysis | None]
) -> list[Claim]:
    """`own` gives the diff of the commit that a statement is from, where that is not the whole change."""
    claims: list[Claim] = []
    for statement in statements:
        found = whole.claims(statement)
        doubted = any(each.status in (ClaimStatus.MISMATCH, ClaimStatus.WARNING) for each in found)
        if doubted and (analysis := own(statement.source)):
            found = _in_its_commit(found, analysis.claims(statement))
        claims += found
    # A pull request of one commit repeats its message.
    return list({(each.text, each.kind, each.reason): each for each in reversed(claims)}.values())[::-1]


def _in_its_commit(in_whole: list[Claim], in_own: list[Claim]) -> list[Claim]:
    """A commit's message describes that commit alone, and a later commit may have changed the same code."""
    local = (ClaimKind.SCOPE, ClaimKind.BREAKING)
    wrong = {each.kind for each in in_own if each.status is ClaimStatus.MISMATCH}
    return [
        *(
            replace(each, status=ClaimStatus.WARNING, reason=f"{each.reason}, though not in that commit alone")
            if each.status is ClaimStatus.MISMATCH and each.kind not in wrong
            else each
            for each in in_whole
            if each.kind not in local
        ),
        *(each for each in in_own if each.kind in local),
    ]

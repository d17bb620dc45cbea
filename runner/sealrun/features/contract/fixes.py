"""Claims that something is fixed, and which test run is evidence for which claim."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sealrun.features.contract.change import Change
from sealrun.features.contract.new_tests import NewTest
from sealrun.features.contract.proof import Outcome
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.words import words
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus, Proof

_FIXES = re.compile(
    r"(?i)(?:^|[,;:(] ?|\b(?:and|to|this(?: \w+)?|it|which|also|we) )"
    r"(?:(?:bug|hot)?fix(?:es|ed|ing)?|resolve[sd]|resolve (?=#|an? |the )|repair(?:s|ed)?|correct(?:s|ed)"
    r"|solve[sd]?)\b"
    r"|^(?:correct|prevents?|avoids?) "
)
_COSMETIC = re.compile(
    r"(?i)\b(typos?|spelling|grammar|wording|docs?|documentation|docstrings?|readme|changelog|comments?|links?|lint\w*"
    r"|formatting|whitespace|indentation|style|clippy|ci|tests?|flak\w+)\b"
)
_GENERIC = words("bug issue error problem resolve close test case correct work properly assert expect should equal")
_STATUS = {
    Proof.STRONG: ClaimStatus.VERIFIED,
    Proof.WEAK: ClaimStatus.WARNING,
    Proof.FAILS_ON_HEAD: ClaimStatus.MISMATCH,
}
# A failure on the head outranks all else; after it, the strongest evidence wins.
_ORDER = (Proof.FAILS_ON_HEAD, Proof.STRONG, Proof.WEAK, Proof.NOT_RUN, Proof.PASSES_ON_BOTH, Proof.NO_TEST)


def claims_a_fix(statement: Statement) -> bool:
    return statement.asserted and (statement.label == "fix" or bool(_FIXES.search(statement.body)))


def changes_behaviour(change: Change) -> bool:
    """Whether any test could tell the two sides apart."""
    files = [each for each in change.files if each.file.role in (*PRODUCT, Role.LOCK, Role.VENDORED, Role.OTHER)]
    return any(
        not each.hunks or any(line.code.strip() and line.role is not Role.TEST for line in (*each.added, *each.removed))
        for each in files
    )


def fix_claims(
    statements: Sequence[Statement],
    change: Change,
    outcomes: Sequence[Outcome],
    tests_of: Callable[[str], Sequence[NewTest]],
) -> list[Claim]:
    """`tests_of` gives the tests that one commit brought."""
    distinct = list({each.text: each for each in reversed(statements)}.values())[::-1]
    serious = [each for each in distinct if _subject(each) and not _is_cosmetic(each)]

    def speaks_for(outcome: Outcome, statement: Statement) -> bool:
        """Where several fixes are claimed, a test proves only the one that it is about."""
        rivals = [each for each in serious if each is not statement and not _restates(each, statement)]
        if _is_cosmetic(statement) and serious:
            return False
        own = _subject(statement).difference(*map(_subject, rivals))
        if not rivals or not _subject(statement) or any(own & words(each.source) for each in outcome.tests):
            return True
        alone = not any(each.source == statement.source for each in rivals)
        return alone and bool(
            {each.pick for each in tests_of(statement.source)} & {each.pick for each in outcome.tests}
        )

    claims = []
    for statement in distinct:
        tied = [each for each in outcomes if not each.tests or speaks_for(each, statement)]
        if not changes_behaviour(change):
            reason = "it changes no product code, so no run can show a fix"
            status = ClaimStatus.UNVERIFIED if _COSMETIC.search(statement.text) else ClaimStatus.WARNING
            claims.append(statement.claim(ClaimKind.FIX, status, reason, *(each.quote for each in change.files[:3])))
        elif tied:
            best = min(tied, key=lambda each: _ORDER.index(each.proof))
            quotes = [each.line.quote for each in best.tests[:3]]
            status = _STATUS.get(best.proof, ClaimStatus.UNVERIFIED)
            claim = statement.claim(ClaimKind.FIX, status, best.reason, *quotes, *best.trials)
            claims.append(replace(claim, proof=best.proof))
        else:
            reason = "no test that it adds is about this fix" if outcomes else "it adds no test that could prove it"
            claim = statement.claim(ClaimKind.FIX, ClaimStatus.UNVERIFIED, reason)
            claims.append(claim if _is_cosmetic(statement) else replace(claim, proof=Proof.NO_TEST))
    return claims


def _subject(statement: Statement) -> frozenset[str]:
    return words(re.sub(r"\w+://\S+", "", statement.body)) - _GENERIC


def _is_cosmetic(statement: Statement) -> bool:
    return bool(_COSMETIC.search(" ".join(statement.body.split()[:4])))


def _restates(one: Statement, other: Statement) -> bool:
    """A title, a summary and a commit's subject often describe the same fix."""
    ours, theirs = _subject(one), _subject(other)
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))

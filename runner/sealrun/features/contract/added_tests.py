"""Claims that a change adds tests, wherever in a sentence they stand."""

from functools import cached_property

from sealrun.features.contract.change import Change
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.words import words
from sealrun.languages.file_roles import Role
from sealrun.languages.source_file import Line
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus

_SORT = r"(?:regression|unit|integration|e2e|end-to-end|failing|missing|new|more|additional|extra|corresponding|few)"
_TESTS = rf"(?P<noun>(?:(?:an?|the|some|\d+|one|two|three) )?(?:{_SORT},? ){{0,3}}(?:test(?: ?case)?|spec)s?)"
# "Adds a test helper" is about something else.
_END = r"(?:\W*$|[,;:.)]| (?:for|that|which|to|of|in|and|cover\w*|show\w*|prov\w*|reproduc\w*|check\w*)\b)"
_CLAIMS = (
    re.compile(
        r"(?i)(?:^|[,;:(] ?|\b(?:and|also|this(?: \w+)?|it|we|i|i've|have) )"
        rf"(?:add(?:s|ed)?|includ(?:es|ed)|wr(?:ote|ites)|comes with) {_TESTS}{_END}"
    ),
    re.compile(rf"(?i)(?:^|[,;:(] ?|\band ){_TESTS} (?:(?:is|are|was|were|has been|have been) )?(?:added|included)\b"),
    re.compile(r"(?i)(?:\bwith|\bplus|\band) (?P<noun>an? (?:new )?regression test)\b"),
)
_GENERIC = words("it them bug issue fix change case cover show prove reproduce check behavior behaviour feature above")
_LIKE_A_TEST = re.compile(r"(?i)test|spec|assert|expect|>>>|```")


class AddedTestClaims:
    def __init__(self, change: Change) -> None:
        self._change = change

    @cached_property
    def _lines(self) -> list[Line]:
        edits = (line for each in self._change.files for line in each.edits)
        return [line for line in edits if line.file.side == "head" and line.role is Role.TEST and not line.imports]

    def claim(self, statement: Statement) -> tuple[Claim | None, bool]:
        """Also whether the sentence opens with it."""
        found = next(filter(None, (pattern.search(statement.body) for pattern in _CLAIMS)), None)
        if not found:
            return None, False
        # A regression test is about the fix, whatever words the two use.
        is_for_the_fix = "regression" in found["noun"].lower()
        topic = frozenset() if is_for_the_fix else words(statement.body[found.end("noun") :]) - _GENERIC
        return self._checked(statement, topic - words("added included")), found.start() == 0

    def _checked(self, statement: Statement, topic: frozenset[str]) -> Claim:
        about = (line for line in self._lines if not topic or topic & words(f"{line.file.path} {line.text}"))
        if line := next(about, None):
            return statement.claim(ClaimKind.FEATURE, ClaimStatus.VERIFIED, "it adds to the tests", line.quote)
        if self._lines:
            reason = "it adds to the tests, but with none of those words"
            return statement.claim(ClaimKind.FEATURE, ClaimStatus.UNVERIFIED, reason, self._lines[0].quote)
        # With a subject, the words may mean checks of another sort: "add a test for empty input" in the product.
        if topic or self._could_add_one:
            return statement.claim(ClaimKind.FEATURE, ClaimStatus.UNVERIFIED, "it adds no test that sealrun can read")
        quotes = [each.quote for each in self._change.files[:3]]
        return statement.claim(ClaimKind.FEATURE, ClaimStatus.MISMATCH, "it adds no test", *quotes)

    @cached_property
    def _could_add_one(self) -> bool:
        """As a data file, an example in the documentation or a CI job."""
        return any(
            each.new
            and (each.new.role in (Role.TEST, Role.CI, Role.OTHER) or each.new.too_large)
            and (each.added or not each.hunks)
            for each in self._change.files
        ) or any(_LIKE_A_TEST.search(line.text) for line in self._change.added)

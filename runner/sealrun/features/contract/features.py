"""Claims that something is added, in words that name no identifier."""

from functools import cached_property

from sealrun.features.contract.change import Change
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.words import words
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.languages.source_file import Line
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus

_OPENING = r"(?:(?:this(?: \w+)?|it|we|i|also|now)\s+){0,6}"
_FEATURE = re.compile(
    rf"(?i){_OPENING}(?:add(?:s|ed)?|implement(?:s|ed)?|introduc(?:e|es|ed)|support(?:s)?|allows?|enables?)\b\s*"
)
_ASIDE = re.compile(
    r"(?i)(?<!support)(?<!\s)\s++(?:to|for|in|on|with|when|so|that|which|of|by|via|using|from|at|and)\s|[,;:(]"
)
_GENERIC = words("feature option method function flag ability basic simple initial missing optional helper api")
# These match the last word of the thing added. "Comment threads" are a feature, and "comments" are not.
_NOT_PRODUCT = {
    Role.TEST: re.compile(r"(?i)\b(tests?|test ?cases?|specs?|coverage)\W*$"),
    Role.DOCS: re.compile(
        r"(?i)\b(docs?|documentation|readme|changelog|(changelog|readme) \w+|badges?|licen[sc]e)\W*$"
    ),
}


class FeatureClaims:
    def __init__(self, change: Change) -> None:
        self._change = change

    @cached_property
    def _new_code(self) -> list[tuple[Line, frozenset[str]]]:
        lines = (line for each in self._change.of(*PRODUCT, Role.CI) for line in each.edits)
        wanted = (line for line in lines if line.file.side == "head" and line.role is not Role.TEST)
        return [(line, words(line.code)) for line in wanted if not line.imports and not line.lists_dependency]

    def claim(self, statement: Statement) -> Claim | None:
        verb = _FEATURE.match(statement.body)
        if not verb and statement.label != "feat":
            return None
        phrase = _ASIDE.split(statement.body[verb.end() if verb else 0 :])[0]
        for role, pattern in _NOT_PRODUCT.items():
            noun = pattern.search(phrase)
            if noun and (line := self._added_about(role, words(statement.body) - words(noun[0]) - _GENERIC)):
                reason = f"it adds to the {'tests' if role is Role.TEST else 'docs'}"
                return statement.claim(ClaimKind.FEATURE, ClaimStatus.VERIFIED, reason, line.quote)
        wanted = words(phrase) - _GENERIC
        if wanted and (found := [line for line, has in self._new_code if wanted <= has]):
            line = min(found, key=lambda each: each.role is not Role.SOURCE)
            reason = "it adds code by that name; whether that works is for the tests to show"
            return statement.claim(ClaimKind.FEATURE, ClaimStatus.VERIFIED, reason, line.quote)
        if statement.label == "feat" and not any(each.edits for each in self._change.of(*PRODUCT, Role.OTHER, Role.CI)):
            quotes = [each.quote for each in self._change.files[:3]]
            return statement.claim(ClaimKind.FEATURE, ClaimStatus.WARNING, "it changes no product code", *quotes)
        return statement.claim(ClaimKind.FEATURE, ClaimStatus.UNVERIFIED, "no added line of code has those words")

    def _added_about(self, role: Role, topic: frozenset[str]) -> Line | None:
        lines = (line for line in self._change.added if line.role is role and line.text.strip())
        return next((line for line in lines if not topic or topic & words(line.text)), None)

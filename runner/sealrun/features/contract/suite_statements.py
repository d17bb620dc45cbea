"""What a sentence says of the existing tests: that none is skipped, removed or changed, or that they pass."""

from enum import Enum, auto

from sealrun.features.contract.statements import Statement
from sealrun.model import regex as re


class Said(Enum):
    NONE_SKIPPED = auto()
    NONE_REMOVED = auto()
    # No test of the base is edited. New ones may be added.
    NONE_EDITED = auto()
    # Nothing among the tests changes at all.
    NONE_TOUCHED = auto()
    ALL_PASS = auto()
    OLD_PASS = auto()


_VERBS = {
    Said.NONE_SKIPPED: r"skip\w*|disabl\w+|ignor\w+|xfail\w*|silenc\w+|deselect\w*|mut(?:e[ds]?|ing)",
    Said.NONE_REMOVED: r"remov\w+|delet\w+|drop\w*|comment(?:ed|s|ing)? out",
    Said.NONE_EDITED: r"chang\w+|modif\w+|edit\w*|alter\w*|weaken\w*|loosen\w*|relax\w*|updat\w+|rewrit\w+",
    Said.NONE_TOUCHED: r"touch\w*",
}
_VERB = f"(?:{'|'.join(_VERBS.values())})"
_DONE = rf"(?P<verbs>{_VERB}(?:(?:,? (?:or|nor|and) |, |/)(?:added|{_VERB})){{0,4}})"
_OLD = r"existing|current|old|previous|original|pre-existing|other"
_TESTS = rf"(?:(?:{_OLD}|unit|integration|e2e) ){{0,2}}(?:tests?(?: cases?| suite| files?)?|specs?|assertions?)"
_BE = r"(?:(?:is|are|was|were|gets?|got|ha(?:s|ve)(?: been)?|had to be|needed to be|being) )?"
_NONE = tuple(
    re.compile(rf"(?i)\b(?:{each})\b")
    for each in (
        rf"(?:no|zero|none of the) {_TESTS} {_BE}(?:added(?:,| or) )?{_DONE}",
        rf"(?:no|zero|without(?: any)?) {_DONE} (?:(?:to|in|of) )?(?:the |any )?{_TESTS}",
        rf"(?:not|\w+n't|never) {_DONE} (?:any (?:of the )?|the |a single )?{_TESTS}",
        rf"{_DONE} (?:no|none of the) {_TESTS}",
        rf"(?:the|all) {_TESTS} (?:is|are|was|were|ha(?:s|ve))(?: not|n't) (?:been )?{_DONE}",
        rf"{_TESTS} (?:(?:is|are|was|were|remains?|stays?|left|pass(?:es)?) ){{0,2}}"
        r"un(?P<verbs>changed|modified|touched)",
    )
)
_PASS = re.compile(
    rf"(?i)(?:^|[,;:(] ?|\b(?:and|but|so|that) )(?:(?:all|every|the|of|our|full|whole|entire|new and|\d[\d,]*) ){{0,4}}"
    rf"{_TESTS} (?:(?:all|still|now|is|are|continues? to) ){{0,3}}(?:pass(?:es|ed|ing)?|green|succeeds?)"
    r"(?:\W*$|[,;:.(]| \(| (?:and|now|again|locally|with|without|on|in|after|as|unchanged|unmodified|successfully)\b)"
    rf"|\bpass(?:es|ed) (?:all|the (?:full|whole|entire)) (?:the )?{_TESTS}\b"
)
# "No tests are skipped on Windows any more" is about some tests, or about what the product does.
_QUALIFIED = re.compile(r"(?i) (?:on|when|if|unless|except|any ?more|other than|apart|besides|but|for|in (?!this))")
_CONDITION = re.compile(r"(?i)\b(?:when|if|unless|where|whether|until) $")


def said_of_tests(statement: Statement) -> list[Said]:
    """A sentence under a heading such as "Testing" counts too, since that is where people write these."""
    if not (statement.asserted or statement.is_aside):
        return []
    text, found = statement.body, []
    for match in filter(None, (pattern.search(text) for pattern in _NONE)):
        if not _QUALIFIED.match(text[match.end() :]) and not _CONDITION.search(text[: match.start()]):
            is_about_old = bool(re.search(rf"(?i)\b(?:{_OLD}|assertions?)\b", match[0]))
            for said, verbs in _VERBS.items():
                if re.search(rf"(?i)\b(?:{verbs})", match["verbs"]):
                    found.append(Said.NONE_EDITED if said is Said.NONE_TOUCHED and is_about_old else said)
    if (passing := _PASS.search(text)) and not re.search(
        r"(?i)\b(except|apart from|other than|but for|so that)\b", text
    ):
        found.append(Said.OLD_PASS if re.search(rf"(?i)\b(?:{_OLD}|still|continue)", passing[0]) else Said.ALL_PASS)
    return list(dict.fromkeys(found))

"""The values that a sentence states: numbers with units, rates, versions and words."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.features.contract.toolchains import after_version_prefix, toolchain_names
from sealrun.features.contract.units import NUMBER_WORDS, TIME, UNIT, UNITS, Quantity
from sealrun.features.contract.words import words
from sealrun.model import regex as re

VERSION = r"\d+(?:\.(?:\d+|x\b))*(?:[-.]?(?:alpha|beta|rc|dev|pre|post|a|b)(?:\.?\d+)?\b|-\d+\b(?!\.))?"
_TOOLCHAINS = toolchain_names()
_TIME_UNIT = "|".join(name for name in UNIT.split("|") if name in UNITS and UNITS[name].dimension == TIME)
_NOISE = re.compile(
    r"(?i)\b\w++://\S+|(?<![\w./-])[\w./-]*+#\d+|#\d+|"
    r"\b(?:gh|cve|ghsa|rfc|pep|iso|utf|sha|issues?|pr|bug|ticket|lines?|step|part|phase"
    r"|round|take|section|number|no\.)[- ]?\d[\w.-]*|\b\d{4}-\d\d-\d\d\b|\b\d+:\d\d\b|\b(?=\w*[a-f])[0-9a-f]{7,40}\b"
    r"|(?-i:\b[A-Z]{2,}-\d+\b)|\b\d+[- ]bits?\b|\b(?:with|across|in) \d+ (?:updates?|director\w+)"
)
_NUMBER = re.compile(
    rf"(?i)(?<![\w.#$/+])(?<!\w-)(?P<number>(?<![\d-])-?\d{{1,3}}(?:,\d{{3}})+|(?:(?<= )-)?\d[\d_]*(?:\.\d+)?"
    rf"|(?:{'|'.join(NUMBER_WORDS)})(?=[ -][a-z])|(?<=after )an?(?= (?:minute|hour|day|week)\b))(?P<times>k\b"
    r"| thousand| million)?"
    rf"(?:[ -]?(?P<unit>{UNIT})(?![\w']))?(?!\w|\.\w)"
    rf"(?:(?P<counted>(?: ?[a-z]++){{0,2}}?)(?: (?:per|an?|every|each|in) | ?/ ?)(?P<every>\d+ ?)?"
    rf"(?P<period>{_TIME_UNIT})\b)?"
)
_AFTER_PREFIX = after_version_prefix(r"\b")
_VERSION = re.compile(rf"(?i)(?:(?<![\w.#/])(?<!\w-)|{_AFTER_PREFIX})(?P<v>v)?(?P<number>{VERSION})(?!\w|\.\d|%)")
_VERSION_CUE = re.compile(r"(?i)\b(bump|upgrad|updat|downgrad|releas|version|pin|prepar|requir|support|tag)\w*")
_FORMER = re.compile(r"(?i)\b(from|was|were|instead of|rather than|in place of|replaces?|replaced)( \S+)?? [`^~v]*$")
# A bound, a difference, a guess or a point in history is not a value that the code is given.
_INEXACT = re.compile(
    r"(?i)(\b(by|about|around|roughly|approx\w*|nearly|almost|than|under|below|above|over|since|until|before|not|like"
    r"|between|took|takes?|saves?|saving|introduced in|added in|removed in|fixed in|prior to|as of|post|pre)"
    r"( (?:version|release|" + _TOOLCHAINS + r"))?[ -]|[~<]=? ?)[`v]*$"
)
_MEASURED = re.compile(r"(?i)`? ?(x\b|faster|slower|smaller|larger|less|more|fewer|speed|of\b|ago|/op)")
_CLAUSE_END = re.compile(r"[,;](?= )| and | but | so | because | while | which | -- | - ")
_WORD_VALUE = re.compile(
    r"(?i)\b(?:(?:set|sets|chang\w+|switch\w*|defaults?)\b(?P<subject>[^,;]{0,60}?)"
    r"(?: from \S+)? to|defaults? (?:\w+ ){0,3}?is(?: now)?) "
    r"(?:(?P<mark>[`\"'])[\"']?(?P<text>[A-Za-z][\w.-]*)[\"']?(?P=mark)|(?P<bare>true|false)\b)"
)
_SWITCHED = re.compile(r"(?i)\b(?:(?P<on>enabl\w+|turns? on)|disabl\w+|turns? off)\b[^,;]{0,60} by default")


@dataclass(frozen=True)
class StatedValue:
    written: str
    # The sentence on either side of it, and the part between commas and conjunctions that holds it.
    before: str
    after: str
    clause: str
    quantity: Quantity | None = None
    # The seconds in the period of a rate.
    period: float | None = None
    word: str | None = None
    version: str | None = None
    # It is what the change replaces: the 30 in "from 30 to 60".
    former: bool = False

    @property
    def subject(self) -> frozenset[str]:
        def named(text: str) -> frozenset[str]:
            return words(re.sub(rf"(?i)(?<=\d)[ -]?({UNIT})\b|\b(?:per|an?|every) ({_TIME_UNIT})\b", " ", text))

        return named(self.clause) - words(self.word or "") or named(f"{self.before} {self.after}")


def stated_values(sentence: str) -> Iterator[StatedValue]:
    text = _NOISE.sub(lambda match: " " * len(match[0]), sentence)
    versions = {match.start("number"): match for match in _VERSION.finditer(text)}
    taken = 0
    for start, match in sorted(({each.start(): each for each in _NUMBER.finditer(text)} | _certain(versions)).items()):
        before, after = text[: match.start()], text[match.end() :]
        # "Over 100 requests a minute" states an exact limit.
        limit = match.groupdict().get("period") and re.search(r"(?i)\b(more than|over|above) $", before)
        if start < taken or (_INEXACT.search(before) and not limit) or _MEASURED.match(after):
            continue
        taken = match.end()
        former = bool(_FORMER.search(before) or re.match(r"`? ?(->|=>|\u2192)", after))
        place = (match[0], before, after, _clause(text, match))
        if match is versions.get(start):
            yield StatedValue(*place, version=match["number"], former=former)
        elif quantity := _quantity(match):
            period = UNITS[match["period"].lower()].scales[0] * int(match["every"] or 1) if match["period"] else None
            former = former or bool(re.search(r"(?i)\b(remov|drop|delet)\w* (the )?$", before))
            maybe_version = start in versions and not quantity.unit and not period and _VERSION_CUE.search(before)
            yield StatedValue(
                *place, quantity, period, version=match["number"] if maybe_version else None, former=former
            )
    for match in _WORD_VALUE.finditer(text):
        word = match["text"] or match["bare"]
        yield StatedValue(word, text[: match.start()], text[match.end() :], _clause(text, match), word=word)
    for match in _SWITCHED.finditer(text):
        word = "true" if match["on"] else "false"
        yield StatedValue(word, text[: match.start()], text[match.end() :], match[0].partition(" ")[2], word=word)


def _certain(versions: dict[int, re.Match[str]]) -> dict[int, re.Match[str]]:
    """The matches that can only be versions, and not quantities."""

    def certain(match: re.Match[str]) -> bool:
        before, number = match.string[: match.start()], match["number"]
        if match["v"] or not re.fullmatch(r"\d+(\.\d+)?", number):
            return "." in number or bool(match["v"] and re.search(r"(?i)(^|\b(to|from|release|version) |@)$", before))
        if re.match(rf"(?i)[ -]?({UNIT})\b", match.string[match.end() :]):
            return False
        listed = (
            rf"(?i)\b({_TOOLCHAINS}|version|release)s?\b[ -]?((to|from|>=) ?|v?[\d.x]+(,|,? and|,? or| to| ?/) ?)*$"
        )
        return bool(re.search(listed, before) or ("." in number and re.search(rf"(?i)\b({_TOOLCHAINS}) v?\d", before)))

    return {start: match for start, match in versions.items() if certain(match)}


def _quantity(match: re.Match[str]) -> Quantity | None:
    written = match["number"].lower()
    times = {"k": 1e3, "thousand": 1e3, "million": 1e6}.get((match["times"] or "").strip().lower(), 1)
    unit = UNITS.get((match["unit"] or "").lower())
    if written in ("a", "an"):
        return Quantity(1, unit)
    if written in NUMBER_WORDS:
        counts = unit or re.search(r"(?i)\b(to|of|most|least) $", match.string[: match.start()])
        return Quantity(NUMBER_WORDS[written] * times, unit) if counts else None
    return Quantity(float(re.sub("[,_]", "", written)) * times, unit)


def _clause(text: str, match: re.Match[str]) -> str:
    start = max((each.end() for each in _CLAUSE_END.finditer(text[: match.start() + 1])), default=0)
    end = _CLAUSE_END.search(text, match.end())
    return text[start : end.start() if end else None]

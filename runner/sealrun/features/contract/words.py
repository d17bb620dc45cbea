"""Words of prose and of identifiers, reduced so that the two can be compared."""

from functools import lru_cache

from sealrun.languages.source_file import Line
from sealrun.model import regex as re

_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDINGS = (("ies", "y"), ("ied", "y"), ("sses", "ss"), ("ss", "ss"), ("us", "us"), ("ing", ""), ("ed", ""), ("s", ""))
_ALIKE = (
    "max maximum limit cap most ceiling quota",
    "min minimum least",
    "retry attempt try",
    "expiry expire expiration ttl lifetime",
    "length len long character char",
    "connection conn",
    "request req",
    "config configuration setting cfg conf",
    "auth authentication authenticate",
    "database db",
    "directory dir folder",
    "message msg",
    "password passwd pwd",
    "dependency dep",
    "argument arg",
    "parameter param",
    "environment env",
    "error err",
)
_FILLER = """a an the this that these those it its is are was were be been being to of in on at by for from with without
    and or but not no as so if when then than into out up down now new old also all any each every per via we i you our
    they their there here which what who how do does did done has have had can could will would should may might must
    just only more less very some other such add set change update use make bump raise lower increase decrease reduce
    fix support allow implement introduce remove drop feat chore refactor instead after before about over under get let
    const var self pub def func fn return export true false none null nil int str string value number num default"""


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    for ending, replacement in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) + len(replacement) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    word = word[:-1] if len(word) > 3 and word[-1] == "e" else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


_CANONICAL = {_stem(word): _stem(group.split()[0]) for group in _ALIKE for word in group.split()}
_IGNORED = {_stem(word) for word in _FILLER.split()}


def parts(text: str) -> list[str]:
    """`maxRetries` and `MAX_RETRIES` both give max and retries."""
    return [part.lower() for part in _PARTS.findall(text)]


def words(text: str) -> frozenset[str]:
    """The words that carry meaning, as stems, with synonyms mapped to one word."""
    stems = {_stem(part) for part in parts(re.sub(r"(?i)\b(time)[ -](out)", r"\1\2", text)) if len(part) > 1}
    return frozenset(_CANONICAL.get(stem, stem) for stem in stems - _IGNORED)


def context_words(line: Line) -> frozenset[str]:
    """Those of a line of code, and of the lines that it is nested under."""
    return words(" ".join([line.code, *line.enclosing()]))


def names(text: str, name: str) -> bool:
    """Whether the text has this name as a whole word."""
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))

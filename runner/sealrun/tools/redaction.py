"""Blanks what looks like a credential. It errs on the side of blanking, so it is no scanner."""

from sealrun.model import regex as re

_MASK = "***"
# No pattern here looks ahead, so all of them run in linear time.
_PRIVATE_KEY = re.compile(r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(.*?)(-----END|\Z)", re.DOTALL)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|credential|(?:api|access|private|auth)[_-]?key)\w{0,30}"
# The group `secret` is blanked. Where there is a group `mixed`, that must fit the second pattern.
_TOKENS = (
    (re.compile(r"\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16})\b"), ""),
    (
        re.compile(
            r"\b(?P<secret>(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-Ag|hf_|xox[abeprs]-|[sr]k_(?:live|test)_|sk-|AIza)"
            r"(?P<mixed>[\w-]{20,}))"
        ),
        r"[0-9A-Z]",
    ),
    (re.compile(r"\b(?P<secret>eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})"), ""),
    (re.compile(r"://[^\s/:@]{1,100}:(?P<secret>[^\s/@]{3,200})@"), ""),
)
_NAMED = (
    (re.compile(r"\b(?:Bearer|Basic) (?P<secret>(?P<mixed>[\w.~+/=-]{16,}))"), r"\d"),
    (
        re.compile(
            rf"""(?i){_NAME}["']?\s{{0,9}}(?::\s?\w{{1,20}}\s?)?(?:[:=]|:=|=>)\s{{0,9}}["'`]"""
            r"""(?P<secret>[^\s"'`]{8,})["'`]"""
        ),
        "",
    ),
    (re.compile(rf"(?i){_NAME}(?:=|: )(?P<secret>(?P<mixed>[\w+/=-]{{12,}}))(?:\s|\Z)"), r"\d"),
)


def credentials_in(text: str, *, named: bool = True) -> list[str]:
    """What `redact` would blank. Without `named`, not the values that only their name makes suspect."""
    keys = [line for key in _PRIVATE_KEY.finditer(text) for line in _KEY_LINE.findall(key[2])]
    shapes = (*_TOKENS, *_NAMED) if named else _TOKENS
    return [*keys, *(text[start:end] for shape in shapes for start, end in _spans(text, *shape))]


def redact(text: str) -> str:
    """Line numbers are kept."""
    text = _PRIVATE_KEY.sub(lambda key: key[1] + _KEY_LINE.sub(_MASK, key[2]) + key[3], text)
    for shape in (*_TOKENS, *_NAMED):
        edges = [0, *(edge for span in _spans(text, *shape) for edge in span), len(text)]
        text = _MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return text


def _spans(text: str, pattern: re.Pattern[str], holds: str) -> list[tuple[int, int]]:
    return [each.span("secret") for each in pattern.finditer(text) if not holds or re.search(holds, each["mixed"])]

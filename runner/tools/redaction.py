"""Blanks what looks like a credential. It errs on the side of blanking, so it is no scanner."""

from runner.model import regex as re

_MASK = "***"
_PRIVATE_KEY = re.compile(r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(.*?)(?=-----END|\Z)", re.DOTALL)
_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|credential|(?:api|access|private|auth)[_-]?key)\w{0,30}"
_TOKENS = re.compile(
    "|".join(
        (
            r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
            r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-Ag|hf_|xox[abeprs]-|[sr]k_(?:live|test)_|sk-|AIza)"
            r"(?=[\w-]*[0-9A-Z])[\w-]{20,}",
            r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
        )
    )
)
# The first group stays.
_VALUES = (
    re.compile(r"(://[^\s/:@]{1,100}:)[^\s/@]{3,200}(?=@)"),
    re.compile(r"(\b(?:Bearer|Basic) )(?=[\w.~+/=-]*\d)[\w.~+/=-]{16,}"),
    re.compile(
        rf"""({_NAME}["']?\s{{0,9}}(?::\s?\w{{1,20}}\s?)?(?:[:=]|:=|=>)\s{{0,9}}["'`])[^\s"'`]{{8,}}(?=["'`])""",
        re.IGNORECASE,
    ),
    re.compile(rf"({_NAME}(?:=|: ))(?=[\w+/=-]*\d)[\w+/=-]{{12,}}(?=\s|$)", re.IGNORECASE),
)


def credentials_in(text: str, *, named: bool = True) -> list[str]:
    """What `redact` would blank. Without `named`, not the values that only their name makes suspect."""
    keys = [line for key in _PRIVATE_KEY.finditer(text) for line in re.findall(r"[A-Za-z0-9+/=]{16,}", key[2])]
    patterns = _VALUES if named else _VALUES[:1]
    values = [match[0].removeprefix(match[1]) for pattern in patterns for match in pattern.finditer(text)]
    return [*keys, *_TOKENS.findall(text), *values]


def redact(text: str) -> str:
    """Line numbers are kept."""
    text = _PRIVATE_KEY.sub(lambda key: key[1] + re.sub(r"[A-Za-z0-9+/=]{16,}", _MASK, key[2]), text)
    text = _TOKENS.sub(_MASK, text)
    for pattern in _VALUES:
        text = pattern.sub(rf"\1{_MASK}", text)
    return text

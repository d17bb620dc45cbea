"""`shlex.split` in linear time. Its own grows with the square of a word's length."""

from sealrun.model import regex as re

_PART = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.)|([^'"\\ \t\r\n]++)|([ \t\r\n]++)""", re.DOTALL)
_IN_DOUBLE_QUOTES, _BLANK = 2, 5


def split_words(text: str) -> list[str]:
    """Raises ValueError for a quote that is not closed, and for a backslash at the end."""
    words: list[list[str]] = [[]]
    position = 0
    while position < len(text):
        if not (part := _PART.match(text, position)):
            raise ValueError("No closing quotation")
        position, kind = part.end(), part.lastindex or 0
        if kind == _BLANK:
            words.append([])
        else:
            words[-1].append(re.sub(r'\\([\\"])', r"\1", part[kind]) if kind == _IN_DOUBLE_QUOTES else part[kind])
    return ["".join(word) for word in words if word]

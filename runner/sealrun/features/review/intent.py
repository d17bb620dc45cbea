"""The intent, as given, and the requirements in it. It is never guessed from the change."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from sealrun.config.documents import decode
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.limits import MIB
from sealrun.model.review import Requirement
from sealrun.model.text import strip_escapes

_LOOKS_LIKE_A_FILE = re.compile(r"\S+\.(md|markdown|txt|rst|ya?ml)|[.~]*/\S*", re.IGNORECASE)
_OBLIGES = re.compile(r"\b(must|shall|should|never|always|needs? to|has to|have to|require[sd]?|may not)\b", re.I)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<=[^\s.])([.!?])\s+(?=[A-Z`\"'])")
_BULLET = re.compile(r"(?m)^([ \t]*)[•◦▪‣\u2013\u2014][ \t]+")
_MOST_REQUIREMENTS = 200


@dataclass(frozen=True)
class Intent:
    text: str
    source: str
    file: Path | None = None


def no_intent(why: str = "review needs an intent, and never guesses one from the diff") -> UsageError:
    return UsageError(why, "Pass --intent FILE, --intent TEXT, or --pr N for a pull request's text.")


def read_intent(given: str | Path) -> Intent:
    if not str(given).strip():
        raise no_intent()
    # A pipe, as from `<(command)`, is no regular file.
    if not os.path.exists(given):  # noqa: PTH110
        if isinstance(given, Path) or _LOOKS_LIKE_A_FILE.fullmatch(given.strip()):
            raise UsageError(f"--intent names {given}, which does not exist", "Pass a file, or the intent in words.")
        return Intent(given, "the command line")
    try:
        with Path(given).open("rb") as file:
            data = file.read(MIB + 1)
    except OSError as error:
        raise UsageError(f"cannot read the intent in {given}: {error.strerror}", "Pass a readable text file.") from None
    if len(data) > MIB or "\0" in (text := decode(data)):
        raise UsageError(f"{given} is not a text of at most 1 MiB", "Pass the intent as plain text or Markdown.")
    return Intent(text, str(given), Path(given).resolve())


def requirements_of(intent: Intent) -> tuple[Requirement, ...]:
    """Each list item, table row and sentence. If there is a list, only sentences with "must" or the like count."""
    blocks = [(kind, text) for kind, text in _blocks(intent.text) if re.search(r"\w", text)]
    has_list = any(kind == "item" for kind, _ in blocks)
    texts: list[str] = []
    for kind, text in blocks:
        if kind == "item":
            texts.append(text)
        elif kind == "paragraph":
            sentences = _SENTENCE_END.sub("\\1\n", text).split("\n")
            texts += [each for each in sentences if not has_list or (_OBLIGES.search(each) and each[-1] != ":")]
    texts = list(dict.fromkeys(texts or [text for _, text in blocks]))
    if not texts:
        raise no_intent(f"the intent from {intent.source} states no requirement")
    if len(texts) > _MOST_REQUIREMENTS:
        raise UsageError(f"the intent has {len(texts)} requirements", f"Review at most {_MOST_REQUIREMENTS} at once.")
    return tuple(Requirement(f"R{number}", text) for number, text in enumerate(texts, 1))


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    text = re.sub(r"(?s)\A---\n.*?\n---\n|<!--.*?-->", "", strip_escapes(text).replace("\xa0", " "))
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(_BULLET.sub(r"\1- ", text))
    inside: list[str] = []
    cells: list[str] = []
    for token in tokens:
        if token.nesting:
            inside = [*inside, token.tag] if token.nesting > 0 else inside[:-1]
        words = " ".join(token.content.split())
        if token.type == "tr_close" and cells:
            yield "item", " | ".join(cells)
            cells = []
        elif token.type == "code_block":  # indented, as pasted text often is
            yield from _blocks(token.content.lstrip())
        elif token.type != "inline" or "th" in inside:
            continue
        elif "td" in inside:
            cells.append(words)
        elif "li" in inside:
            yield "item", re.sub(r"^\[[ xX]\] ", "", words)
        else:
            yield "paragraph" if inside[-1] == "p" else "heading", words

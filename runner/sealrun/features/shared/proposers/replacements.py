"""The form in which a model edits: exact text, and what to put in its place."""

import posixpath
from collections.abc import Iterator

from pydantic import BaseModel

from sealrun.features.shared.proposers.answers import read_answer
from sealrun.features.shared.proposers.protocol import Edits, ProposerError
from sealrun.model import regex as re
from sealrun.model.text import one_line
from sealrun.source.tree import FILE, SYMLINK, Tree

HOW_TO_EDIT = (
    "Give each edit as the file's `path`, the exact `old` text, which must occur once in the file, and the `new` "
    "text to put in its place. To create a file, leave `old` empty."
)
_FILE_DIFF = re.compile(r"(?m)^--- .*\n\+\+\+ (?:b/)?([^\t\n]++).*\n((?:(?!--- .*\n\+\+\+ )(?:[-+ @].*)?\n)+)")


class Edit(BaseModel):
    path: str
    old: str
    new: str


class Replacements(BaseModel):
    edits: list[Edit]


def read_edits(answer: str) -> Replacements:
    """A model that no schema holds often writes a unified diff. Its line numbers are seldom right, and are not used."""
    try:
        return read_answer(answer, Replacements)
    except ProposerError:
        if edits := list(_hunks(answer)):
            return Replacements(edits=edits)
        raise


def _hunks(answer: str) -> Iterator[Edit]:
    for path, body in _FILE_DIFF.findall(f"{answer}\n"):
        for hunk in re.split(r"(?m)^@@.*\n", body)[1:]:
            rows = [row or " " for row in hunk.rstrip("\n").split("\n")]
            old, new = ("".join(f"{row[1:]}\n" for row in rows if row[0] in marks) for marks in (" -", " +"))
            yield Edit(path=path, old=old, new=new)


def edited(tree: Tree, answer: Replacements) -> Edits:
    contents: dict[str, bytes] = {}
    for edit in answer.edits:
        path = posixpath.normpath(edit.path.encode(errors="replace").decode())
        shown = one_line(path, 100)
        if path in tree and tree.entries[path].mode == SYMLINK:
            raise ProposerError(f"the model edits {shown}, which is a link")
        content = contents[path] if path in contents else tree.read(path)
        old, new = (text.replace("\r\n", "\n").encode(errors="replace") for text in (edit.old, edit.new))
        if content and b"\r\n" in content and (b"\n" not in old or old not in content):
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        if not content and not old:
            contents[path] = new
        elif content is None:
            raise ProposerError(f"the model edits {shown}, which does not exist")
        elif not old or content.count(old) != 1:
            raise ProposerError(f"the text that the model would replace does not occur exactly once in {shown}")
        else:
            contents[path] = content.replace(old, new)
    return {
        path: (tree.entries[path].mode if path in tree else FILE, content)
        for path, content in contents.items()
        if content != tree.read(path)
    }

"""The suppressions that a change adds. One that only moved with its code, or whose line was edited, is not new."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.suppressions import Mark, marks_in, plain
from sealrun.model import regex as re
from sealrun.planning.review.files import ChangedFile
from sealrun.source.diff import text_diff
from sealrun.tools.suppressions import COMMENT_START, GENERATED

_GENERATED = re.compile(rf"(?i){COMMENT_START}(?:{GENERATED})")


class _Placed(NamedTuple):
    mark: Mark
    # The mark, with the code that it applies to.
    key: tuple[str, str]


def added_marks(files: Sequence[ChangedFile]) -> Iterator[tuple[ChangedFile, Mark]]:
    changes = []
    for file in files:
        if role_of(file.path) not in (Role.LOCK, Role.VENDORED) and not _is_only_renamed(file):
            before, after = _placed(file.old_path, file.before), _placed(file.path, file.after)
            changes.append((file, _without(before, _keys(after)), _without(after, _keys(before))))
    # What one file lost, another may have gained.
    lost = _keys([each for _, gone, _ in changes for each in gone])
    gained = _keys([each for _, _, new in changes for each in new])
    for file, gone, new in changes:
        for mark in _not_edited(file, _without(gone, gained), _without(new, lost)):
            # A new file that says it is generated hides nothing that was checked before.
            if not (file.is_new and _GENERATED.match(mark.text)):
                yield file, mark


def _is_only_renamed(file: ChangedFile) -> bool:
    return file.before == file.after and role_of(file.old_path) is role_of(file.path)


def _placed(path: str, text: str) -> list[_Placed]:
    found, lines = [], text.split("\n")
    for mark in marks_in(path, text) if text else ():
        code = lines[mark.line - 1][:400].strip()
        if code.lstrip("/*").startswith(mark.text.lstrip("/*")):  # it stands alone, so it is about what follows
            code = next((line[:400] for line in lines[mark.line : mark.line + 4] if line.strip()), "")
        found.append(_Placed(mark, (plain(mark.text), plain(code))))
    return found


def _keys(marks: list[_Placed]) -> Counter[tuple[str, str]]:
    return Counter(each.key for each in marks)


def _without(marks: list[_Placed], others: Counter[tuple[str, str]]) -> list[_Placed]:
    """It uses up `others`."""
    left = []
    for each in marks:
        others[each.key] -= 1
        if others[each.key] < 0:
            left.append(each)
    return left


def _not_edited(file: ChangedFile, gone: list[_Placed], new: list[_Placed]) -> Iterator[Mark]:
    """Leaves out a mark that stays where it was while the code at it changes."""
    hunks = text_diff(file.before, file.after, 1) if gone and new else []
    olds, news = [hunk.old for hunk in hunks], [hunk.new for hunk in hunks]

    def place(each: _Placed, sides: list[range]) -> tuple[str, int, bool]:
        """Its hunk, or the unchanged stretch after one."""
        at = bisect_right(sides, each.mark.line, key=lambda side: side.start)
        return each.key[0], at, at > 0 and each.mark.line in sides[at - 1]

    stayed = Counter(place(each, olds) for each in gone)
    for each in new:
        stayed[where := place(each, news)] -= 1
        if stayed[where] < 0:
            yield each.mark

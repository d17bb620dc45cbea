"""Compares a stated version with the diff: a dependency's, a toolchain's or the project's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sealrun.features.contract.change import Change
from sealrun.features.contract.stated import VERSION, StatedValue
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.toolchains import after_version_prefix, compact_versions
from sealrun.features.contract.version_subjects import VersionSubject, drops, subject_of
from sealrun.languages.file_roles import Role
from sealrun.languages.registry import any_of
from sealrun.languages.source_file import Line
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus

_IN_CODE = re.compile(rf"(?i)(?:(?<![\w.])v?|{after_version_prefix()})({VERSION})(?![0-9a-z]{{3}})")
_IN_PARTS = any_of([r"[(\[](\d{1,4}), ?(\d{1,4})(?:, ?(\d{1,4}))?[)\]]", *compact_versions()])
# In a lock file these lines repeat what the `version` line says, among hashes and sizes.
_REPEATS = re.compile(r"://|sha\d+|integrity|checksum")


@dataclass(frozen=True)
class _Mention:
    line: Line
    version: str

    @property
    def in_docs(self) -> bool:
        return self.line.file.role is Role.DOCS


class VersionClaims:
    def __init__(self, change: Change) -> None:
        self._change = change

    @cached_property
    def _sides(self) -> tuple[list[_Mention], list[_Mention]]:
        return _mentions(self._change.removed), _mentions(self._change.added)

    def check(self, statement: Statement, stated: StatedValue) -> Claim | None:
        version, subject = str(stated.version), subject_of(statement, stated)
        leaving = stated.former or drops(stated.before)
        there, here = reversed(self._sides) if leaving else self._sides
        about = [each for each in here if subject.concerns(each.line)]
        # If no line names the subject, a version in the title is compared with similar versions in the diff.
        guessed = not about and statement.title and subject.asserted
        about = [each for each in here if _is_similar(each.version, version)] if guessed else about
        # A version that is on both sides, as in a list that gains an entry, is not set by the change.
        kept = {(each.line.file.path, each.version) for each in there if guessed or subject.concerns(each.line)}
        moved = [each for each in about if (each.line.file.path, each.version) not in kept]
        # Code that stops asking for a version, as in `!go1.9`, has dropped those before it.
        moved = [each for each in moved if stated.former or not leaving or each.line.file.role is not Role.SOURCE]
        conflicting = (
            _conflicting([each for each in moved if not each.in_docs] or moved, version) if subject.asserted else None
        )

        def claim(status: ClaimStatus, reason: str, shown: _Mention) -> Claim:
            name = "the version in the diff" if guessed else subject.name
            told = f"{reason}{name} {'was' if leaving else 'is'} {shown.version}"
            return statement.claim(ClaimKind.VALUE, status, told, shown.line.quote)

        found = sorted(
            (each for each in (*moved, *about) if _satisfies(each.version, version)), key=lambda each: each.in_docs
        )
        # A changelog that agrees does not excuse a manifest that does not.
        if found and not (found[0].in_docs and conflicting and not conflicting.in_docs and not leaving):
            return claim(ClaimStatus.VERIFIED, "", found[0])
        if conflicting and not leaving and (listed := _in_same_list(conflicting, subject, version)):
            return claim(ClaimStatus.VERIFIED, "", listed)
        if conflicting and not (leaving and not stated.former and self._minimum_passes(version, subject)):
            # A range such as ^1.2 allows a later version than it names.
            ranged = stated.former and re.search(
                rf"[\^~>]=? ?v?{re.escape(conflicting.version)}", conflicting.line.text
            )
            elsewhere = any(_satisfies(each.version, version) and not each.in_docs for each in here)
            doubtful = ranged or (elsewhere and subject.name.lower() not in conflicting.line.text.lower())
            return claim(
                ClaimStatus.WARNING if doubtful else ClaimStatus.MISMATCH,
                f"it says {stated.written}, and ",
                conflicting,
            )
        if stated.former or stated.quantity or not subject.asserted:
            return None
        return statement.claim(ClaimKind.VALUE, ClaimStatus.UNVERIFIED, f"no changed line gives {stated.written}")

    def _minimum_passes(self, dropped: str, subject: VersionSubject) -> bool:
        """Whether the minimum version rose past it, which drops it although no line names it."""
        before, after = (
            [_numbers(each.version) for each in side if subject.concerns(each.line)] for side in self._sides
        )
        return bool(before and after) and min(before)[:1] <= _numbers(dropped)[:1] and _numbers(dropped) < min(after)


def _in_same_list(conflicting: _Mention, subject: VersionSubject, version: str) -> _Mention | None:
    """An unchanged entry of the same list, as in "test on 1.13 and 1.14" where only one is new."""
    file, parent = conflicting.line.file, conflicting.line.file.parents[conflicting.line.number - 1]
    entries = (
        line for line in file.lines() if line.code.lstrip().startswith("- ") and file.parents[line.number - 1] == parent
    )
    return next(
        (each for each in _mentions(entries) if _satisfies(each.version, version) and subject.concerns(each.line)), None
    )


def _mentions(lines: Iterable[Line]) -> list[_Mention]:
    return [
        _Mention(line, version)
        for line in lines
        if line.file.role not in (Role.TEST, Role.VENDORED) or not line.file.language
        if line.file.role is not Role.LOCK or not _REPEATS.search(line.text)
        for version in (
            *_IN_CODE.findall(line.text),
            *(".".join(filter(None, each)) for each in _IN_PARTS.findall(line.text)),
        )
    ]


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.split(r"[^\d.]", version)[0].split(".") if each]


def _satisfies(version: str, stated: str) -> bool:
    """1.2.3 is a 1.2, and 1.2 is 1.2.0."""
    ours, theirs = _numbers(version), _numbers(stated)
    tags = [re.sub(r"^[\d.x]+|[-.]", "", each.lower()) for each in (version, stated)]
    same_tag = not all(tags) or tags[0].rstrip("0") == tags[1].rstrip("0")
    return (ours + [0] * 3)[: len(theirs)] == theirs and same_tag


def _is_similar(version: str, stated: str) -> bool:
    ours, theirs = _numbers(version), _numbers(stated)
    return len(ours) == len(theirs) > 1 and ours[:-1] == theirs[:-1]


def _conflicting(mentions: list[_Mention], stated: str) -> _Mention | None:
    """The version that most plainly contradicts the stated one. `v4` leaves 4.1.1 open."""
    wanted = _numbers(stated)
    if any(len(found := _numbers(each.version)) < len(wanted) and found == wanted[: len(found)] for each in mentions):
        return None

    def is_version(each: _Mention) -> bool:
        return "." in each.version or "." not in stated or bool(re.search(rf"[v\"'^~]{each.version}\b", each.line.text))

    def distance(each: _Mention) -> tuple[bool, bool]:
        return _numbers(each.version)[:1] != wanted[:1], each.line.file.role is Role.LOCK

    return min(
        (each for each in mentions if is_version(each) and not _satisfies(each.version, stated)),
        key=distance,
        default=None,
    )

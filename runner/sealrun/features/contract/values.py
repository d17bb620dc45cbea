"""Compares each value that the description states with the settings in the diff."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from sealrun.features.contract.change import Change
from sealrun.features.contract.matching import (
    SETS,
    TRUTHS,
    best_matching,
    both_have_units,
    comparable,
    is_value_of,
    is_window,
    names_fully,
    own_period,
)
from sealrun.features.contract.settings import Setting, settings_in
from sealrun.features.contract.stated import StatedValue, stated_values
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.units import UNITS, Quantity
from sealrun.features.contract.versions import VersionClaims
from sealrun.features.contract.words import context_words, parts, words
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.languages.source_file import Line
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus

_RATE = words("rate limit request max throttle points rpm rps")
# In a longer clause, a word that a setting shares with it is as likely to be chance.
_MOST_SUBJECT_WORDS = 7
_NEGATIONS = {"disable", "disabled", "no", "skip"}


class ValueClaims:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._versions = VersionClaims(change)

    def claims(self, statement: Statement) -> Iterator[Claim]:
        for stated in stated_values(statement.body):
            claim = self._check(statement, stated) if stated.quantity or stated.word else None
            if stated.version and (claim is None or "." in stated.version):
                claim = self._versions.check(statement, stated) or claim
            if claim:
                yield claim
            elif not stated.former and self._plainly_sets(stated):
                yield self._unchanged(statement, stated)

    @cached_property
    def _added(self) -> list[Setting]:
        return _settings(self._change.added)

    @cached_property
    def _removed(self) -> list[Setting]:
        return _settings(self._change.removed)

    @cached_property
    def _nearby(self) -> list[Setting]:
        """Every setting of the changed files, the unchanged ones too."""
        return _settings([line for each in self._change.of(*PRODUCT) if each.new for line in each.new.lines()])

    def _check(self, statement: Statement, stated: StatedValue) -> Claim | None:
        subject = stated.subject | (_RATE if stated.period else frozenset())
        settings = [each for each in (self._removed if stated.former else self._added) if comparable(stated, each)]
        # What the tests and the docs say is no evidence of what the product does.
        product = [each for each in settings if each.line.role in (*PRODUCT, Role.CI)]
        about_others = statement.label in ("test", "docs") or re.search(r"(?i)\b(test|doc|example)", statement.body)
        for group in (product, settings) if about_others else (product,):
            if claim := self._among(statement, stated, subject, group):
                return claim
        return None

    def _among(
        self, statement: Statement, stated: StatedValue, subject: frozenset[str], settings: list[Setting]
    ) -> Claim | None:
        def agrees(setting: Setting) -> bool:
            return self._agrees(stated, setting)

        named = best_matching([each for each in settings if each.key_words & subject], subject, agrees)
        if found := next(filter(agrees, named), None):
            return self._verified(statement, stated, found)
        same_unit = [each for each in settings if both_have_units(stated, each)]
        loosely = [each for each in settings if (context_words(each.line) | words(each.line.file.path)) & subject]
        found = next(filter(agrees, [*same_unit, *loosely]), None)
        if found and not (named and names_fully(named[0], subject)):
            return self._verified(statement, stated, found)
        # A name that fits only in part may mean the opposite, as `strict_mode` does of "loose mode".
        switch = str(stated.word).lower() in TRUTHS
        brief = self._plainly_sets(stated) and len(stated.subject) <= _MOST_SUBJECT_WORDS and not switch
        sure = named and (brief or names_fully(named[0], subject) or stated.former)
        wrong = (
            [each for each in named if is_value_of(stated, each)]
            if sure
            else [each for each in same_unit if each in loosely]
        )
        if not wrong:
            return None
        verb = "was" if stated.former else "is"
        window = self._window(wrong[0]) if stated.period else None
        per = f" per {window.written}" if window else ""
        reason = f"it says {stated.written}, and {wrong[0].key or 'the value'} {verb} {wrong[0].written}{per}"
        quotes = [each.line.quote for each in (*wrong[:3], *filter(None, [window]))]
        return statement.claim(ClaimKind.VALUE, ClaimStatus.MISMATCH, reason, *quotes)

    def _verified(self, statement: Statement, stated: StatedValue, setting: Setting) -> Claim:
        verb = "was" if stated.former else "is"
        reason = f"{setting.key or 'the value'} {verb} {setting.written}"
        claim = statement.claim(ClaimKind.VALUE, ClaimStatus.VERIFIED, reason, setting.line.quote)
        if not stated.period or own_period(setting):
            return claim
        if window := self._window(setting):
            quotes = (setting.line.quote, window.line.quote)
            return statement.claim(ClaimKind.VALUE, ClaimStatus.VERIFIED, f"{reason} per {window.written}", *quotes)
        return replace(claim, status=ClaimStatus.WARNING, reason=f"{reason}, but no line gives the period")

    def _agrees(self, stated: StatedValue, setting: Setting) -> bool:
        if not stated.quantity or not setting.quantity:
            ours, theirs = (stated.word or "").lower(), setting.written.lower()
            # "Enable the cache" is `disable_cache = false`.
            negated = ours in TRUTHS and bool(_NEGATIONS.intersection(parts(setting.key)) - set(parts(stated.clause)))
            return (TRUTHS.get(ours, ours) == TRUTHS.get(theirs, theirs)) != negated
        if not stated.period:
            return stated.quantity.equals(setting.quantity)
        window = self._window(setting)
        periods = window.quantity.amounts(UNITS["s"]) if window and window.quantity else [stated.period]
        own = own_period(setting)
        return any(
            stated.quantity.equals(Quantity(setting.quantity.number * stated.period / period, setting.quantity.unit))
            for period in ([own] if own else periods)
            if period
        )

    def _window(self, count: Setting) -> Setting | None:
        """The setting nearest to a rate's count that gives its period."""
        windows = [
            each
            for each in (self._removed if count.line.file.side == "base" else self._nearby)
            if each.line.file is count.line.file and abs(each.line.number - count.line.number) <= 10 and is_window(each)
        ]
        nearest = min(windows, key=lambda each: abs(each.line.number - count.line.number), default=None)
        return None if own_period(count) else nearest

    @staticmethod
    def _plainly_sets(stated: StatedValue) -> bool:
        has_unit = stated.quantity and (stated.quantity.unit or stated.period)
        return bool(stated.word or has_unit or (stated.quantity and SETS.search(stated.before)))

    def _unchanged(self, statement: Statement, stated: StatedValue) -> Claim:
        """For a value that no changed line sets: looks at the other lines of the changed files."""
        subject = stated.subject
        named = [each for each in self._nearby if comparable(stated, each) and names_fully(each, subject)]
        named = best_matching(named, subject, lambda each: self._agrees(stated, each))
        if not named:
            return statement.claim(ClaimKind.VALUE, ClaimStatus.UNVERIFIED, f"no changed line gives {stated.written}")
        agreeing = next((each for each in named if self._agrees(stated, each)), None)
        found = agreeing or named[0]
        reason = f"it says {stated.written}, and the change leaves {found.key} at {found.written}"
        moves = re.search(r"(?i)\b(rais|lower|increas|decreas|reduc|chang|bump|set)\w* .* to `?$", stated.before)
        if agreeing:
            status = ClaimStatus.WARNING if moves else ClaimStatus.VERIFIED
        else:
            status = ClaimStatus.MISMATCH if moves else ClaimStatus.WARNING
        return statement.claim(ClaimKind.VALUE, status, reason, found.line.quote)


def _settings(lines: Sequence[Line]) -> list[Setting]:
    own = (line for line in lines if line.file.role not in (Role.LOCK, Role.VENDORED))
    return [each for line in own for each in settings_in(line) if not line.lists_dependency]

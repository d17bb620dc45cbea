"""Which settings a stated value may be about."""

from collections.abc import Callable

from sealrun.features.contract.settings import Setting
from sealrun.features.contract.stated import StatedValue
from sealrun.features.contract.units import TIME, UNITS
from sealrun.features.contract.words import parts, words
from sealrun.model import regex as re

_WINDOW = words("window period interval duration per")
_COUNTS = words("items entries")
SETS = re.compile(r"(?i)(\b(to|of|at|is|now|after|every|least|most)|[:=>\u2192]) ?`?$")
TRUTHS = {"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}


def comparable(stated: StatedValue, setting: Setting) -> bool:
    if stated.quantity and setting.quantity:
        return stated.quantity.comparable(setting.quantity) and not (stated.period and is_window(setting))
    return not (stated.quantity or setting.quantity) and (
        (str(stated.word).lower() in TRUTHS) == (setting.written.lower() in TRUTHS)
    )


def is_value_of(stated: StatedValue, setting: Setting) -> bool:
    """A bare number may count something else, as the 3 does in "raise the timeout of 3 services"."""
    if not stated.quantity or stated.quantity.unit or stated.period:
        return True
    counted = re.match(r" (?!(?:times|as|is|for|in|on|and)\b)(?:[a-z]+ )??[a-z]+s\b", stated.after)
    if counted and not re.search(r"(?i)\bto $", stated.before):
        return bool(words(counted[0]) & (setting.key_words | _COUNTS))
    near = [*stated.before.split()[-2:], *stated.after.split()[:2]]
    return stated.former or bool(SETS.search(stated.before) or words(" ".join(near)) & setting.key_words)


def both_have_units(stated: StatedValue, setting: Setting) -> bool:
    return bool(stated.period and setting.period) or all(
        each and each.unit for each in (stated.quantity, setting.quantity)
    )


def names_fully(setting: Setting, subject: frozenset[str]) -> bool:
    """Whether the sentence has every word of the setting's name. `max` may be missing, unless it is the only one."""
    return bool(setting.key_words) and (setting.key_words - words("max") or setting.key_words) <= subject


def best_matching(settings: list[Setting], subject: frozenset[str], agrees: Callable[[Setting], bool]) -> list[Setting]:
    """The settings that no other matches better: "the read timeout" is `read_timeout`, whatever `write_timeout` is."""
    fits = [((each.key_words | words(" ".join(each.line.enclosing(1)))) & subject, each) for each in settings]
    distinct = {fit for fit, _ in fits}
    best = [(fit, each) for fit, each in fits if not any(fit < other for other in distinct)]
    return [each for _, each in sorted(best, key=lambda pair: (not agrees(pair[1]), -len(pair[0])))]


def is_window(setting: Setting) -> bool:
    if not setting.quantity or own_period(setting):
        return False
    unit = setting.quantity.unit
    return unit.dimension == TIME if unit else bool(setting.key_words & _WINDOW or setting.key == "per")


def own_period(setting: Setting) -> float | None:
    """From the value, as in "100/minute", or from the name, as in `requests_per_minute`."""
    name = " ".join(parts(setting.key)).replace("rpm", "per minute").replace("rps", "per second")
    unit = UNITS.get(name.partition("per ")[2].partition(" ")[0])
    return setting.period or (unit.scales[0] if unit and unit.dimension == TIME else None)

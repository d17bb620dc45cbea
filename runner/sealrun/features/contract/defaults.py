"""Defaults and settings that a change gives another value."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.features.contract.change import Change, FileChange
from sealrun.features.contract.files import Line
from sealrun.features.contract.roles import PRODUCT, Role
from sealrun.features.contract.settings import Setting, settings_in
from sealrun.model import regex as re

# These describe the project or set up its tools; they do not set how it behaves.
# Of hidden files, all but `.env*`.
_TOOLING = re.compile(
    r"(?i)(^|/)(package\.json|pyproject\.toml|cargo\.toml|go\.(mod|work)|setup\.(py|cfg)|tox\.ini|gemfile|rakefile"
    r"|makefile|[tj]sconfig.*|\.([^e/][^/]*|e([^n/][^/]*|n([^v/][^/]*)?)?)?|.*\.gemspec"
    r"|.*requirements.*|(eslint|jest|vitest|prettier)\.config.*)$|^\.\w+/"
)
_DEFAULTS = re.compile(r"(?i)default|config|settings|options|getenv|environ|process\.env|ENV\[|unwrap_or")
_SIGNATURE = re.compile(r"\s*(export |async |pub |static )*(def|function|constructor|class|module)\b")


@dataclass(frozen=True)
class Default:
    old: Setting
    new: Setting


def changed_defaults(change: Change) -> Iterator[Default]:
    for each in change.of(*PRODUCT):
        if each.old and each.new and not _TOOLING.search(each.path):
            before, after = _by_key(each, "base"), _by_key(each, "head")
            for key, news in after.items():
                olds = before.get(key, [])
                if len(olds) == len(news) and not re.search(r"(?i)version|copyright|description|help|message", key[0]):
                    yield from (Default(old, new) for old, new in zip(olds, news, strict=True) if _differ(old, new))


def _by_key(each: FileChange, side: str) -> dict[tuple[str, str], list[Setting]]:
    found: dict[tuple[str, str], list[Setting]] = {}
    for line in each.removed if side == "base" else each.added:
        for setting in settings_in(line) if line.role is not Role.TEST and _holds_defaults(line) else ():
            if setting.key:
                holder = re.match(r"[^(=:{]*", "".join(line.enclosing(1)).strip())
                found.setdefault((setting.key, holder[0] if holder else ""), []).append(setting)
    return found


def _holds_defaults(line: Line) -> bool:
    """Configuration, constants, parameters and whatever calls itself a default; not the working of a function."""
    if line.file.language == "go" and "`" in line.code:
        return False  # a struct's tag
    above = line.enclosing(8)
    if not line.file.language or _SIGNATURE.match(line.code) or _DEFAULTS.search(" ".join([line.code, *above[:2]])):
        return True
    if above and _SIGNATURE.match(above[0]) and re.search(r"[(,]\s*$", above[0]):
        return True
    return not any(re.search(r"\b(def|func|fn|function)\b|=>|\)\s*(:.*)?\{\s*$", each) for each in (line.code, *above))


def _differ(old: Setting, new: Setting) -> bool:
    if old.quantity and new.quantity:
        in_units = old.quantity.unit and new.quantity.unit
        same = old.quantity.equals(new.quantity) if in_units else old.quantity.number == new.quantity.number
        return not same or old.period != new.period
    return old.written != new.written and len(new.written.split()) < 3

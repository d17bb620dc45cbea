"""Defaults and settings that a change gives another value."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.features.contract.change import Change, FileChange
from sealrun.features.contract.settings import Setting, settings_in
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.languages.manifests import is_manifest
from sealrun.languages.registry import any_of
from sealrun.languages.source_file import Line
from sealrun.languages.sources import sources
from sealrun.model import regex as re

# Makefiles, hidden folders, and hidden files other than `.env*`.
_TOOLING = re.compile(r"(?i)(^|/)(makefile|\.([^e/][^/]*|e([^n/][^/]*|n([^v/][^/]*)?)?)?)$|^\.\w+/")
_DEFAULTS = re.compile(r"(?i)default|config|settings|options|getenv|environ|process\.env|ENV\[|unwrap_or")
_SIGNATURE = re.compile(r"\s*(export |async |pub |static )*(def|function|constructor|class|module)\b")


@dataclass(frozen=True)
class Default:
    old: Setting
    new: Setting


def changed_defaults(change: Change) -> Iterator[Default]:
    for each in change.of(*PRODUCT):
        if each.old and each.new and not _is_tooling(each.path):
            before, after = _by_key(each, "base"), _by_key(each, "head")
            for key, news in after.items():
                olds = before.get(key, [])
                if len(olds) == len(news) and not re.search(r"(?i)version|copyright|description|help|message", key[0]):
                    yield from (Default(old, new) for old, new in zip(olds, news, strict=True) if _differ(old, new))


def _is_tooling(path: str) -> bool:
    """Whether it describes the project or sets up its tools, and so does not set how the product behaves."""
    own = any_of((each.tool_settings for each in sources().values()), re.IGNORECASE)
    return is_manifest(path) or bool(_TOOLING.search(path) or own.search(path))


def _by_key(each: FileChange, side: str) -> dict[tuple[str, str], list[Setting]]:
    found: dict[tuple[str, str], list[Setting]] = {}
    for line in each.removed if side == "base" else each.added:
        for setting in settings_in(line) if line.role is not Role.TEST and _holds_defaults(line) else ():
            if setting.key:
                owner = re.match(r"[^(=:{]*", "".join(line.enclosing(1)).strip())
                found.setdefault((setting.key, owner[0] if owner else ""), []).append(setting)
    return found


def _holds_defaults(line: Line) -> bool:
    """True in configuration, constants, parameters and anything named as a default; false in a function's body."""
    if (syntax := line.file.syntax) and syntax.metadata and re.search(syntax.metadata, line.code):
        return False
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

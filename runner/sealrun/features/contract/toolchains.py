"""What sentences and files call the languages' toolchains and their versions."""

from functools import cache

from sealrun.features.contract.dependencies import dependency_records
from sealrun.model import regex as re


@cache
def toolchain_names() -> str:
    """A pattern for any of them in a sentence."""
    return "|".join(name for each in dependency_records() for name in each.toolchains)


def toolchain_lines(name: str) -> str:
    """A pattern for the lines that give this toolchain's version."""
    known = (pair for each in dependency_records() for pair in each.toolchains.items())
    return next(lines for names, lines in known if re.fullmatch(names, name, re.IGNORECASE))


@cache
def after_version_prefix(edge: str = "") -> str:
    """A pattern for the place after `go` in `go1.22`. `edge` is what must hold before the word."""
    return "|".join(f"(?<={edge}{re.escape(word)})" for each in dependency_records() for word in each.version_prefixes)


@cache
def compact_versions() -> list[str]:
    return [each.compact_version for each in dependency_records() if each.compact_version]

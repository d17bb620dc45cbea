"""Constructs that lower a program's security: `DANGERS` in `languages/NAME/dangers.py`.

Each field is a regular expression for source text. All languages' patterns apply to every file, since settings and
scripts name the same things. Where a repair touches a language without this record, the report says so.
"""

from collections.abc import Callable
from dataclasses import dataclass

from sealrun.languages import registry
from sealrun.model import regex as re


@dataclass(frozen=True)
class Dangers:
    # A repair may add none of these.
    code_from_text: str = ""
    shell_commands: str = ""
    unchecked_certificates: str = ""
    unsafe_deserialising: str = ""
    unescaped_html: str = ""
    unsafe_blocks: str = ""

    # `sealrun contract` asks that a change which adds one of these, or `unchecked_certificates`, says so.
    # It ignores case.
    weak_authentication: str = ""
    open_origins: str = ""
    old_tls: str = ""
    unprotected_requests: str = ""


# For use in the patterns: what stands between a setting's name and its value.
IS = r"""["']?\s*(?:=>|[:=])\s*"""


def danger_pattern(pattern_of: Callable[[Dangers], str], shared: str = "", flags: int = 0) -> re.Pattern[str]:
    """One regular expression, from a field of every language's record and a part that they share."""
    return registry.any_of([shared, *map(pattern_of, registry.records("dangers", Dangers).values())], flags)

"""The comments and attributes that silence a tool, from the tools' records, and the kind of check of each."""

from functools import cache

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.catalog import all_tools, union
from sealrun.tools.record import Tool

COMMENT_START = r"(?:#|//|/\*|\*|<!--|--)[ \t]*"
OWN_COMMENT = r"sealrun: ?(?:ignore|allow)"
# Many tools leave a file alone once it says this.
GENERATED = r"Code generated |@generated"
# A tool may do several jobs, as biome does, or run in another kind of check, as bandit does. So the words come first.
_KIND_BY_WORDS = (
    (Kind.SECURITY, re.compile(r"(?i)^\W*(?:nosec|gosec|nosemgrep|gitleaks|zizmor|pragma: allowlist|nolint:gosec$)")),
    (Kind.COVERAGE, re.compile(r"(?i)^\W*(?:pragma:? *no|nocov|(?:c8|v8|istanbul) ignore|node:coverage)")),
    (Kind.FORMAT, re.compile(r"(?i)^\W*(?:fmt:|yapf:|deno-fmt|biome-ignore\S* format|rustfmt|ruff: *isort)")),
    (Kind.TYPES, re.compile(r"(?i)^\W*(?:pytype|zuban|pyre-|no_type_check|not \S*TYPE_CHECKING)")),
)


def _tools_for(language: str | None) -> list[Tool]:
    """In a file of no known language, such as a style sheet, any tool may be at work."""
    return [tool for tool in all_tools() if not language or tool.language in (None, "", language)]


@cache
def comment_pattern(language: str | None = None) -> str:
    """For the start of a comment's text."""
    return union([OWN_COMMENT, GENERATED, *(tool.suppression for tool in _tools_for(language))])


@cache
def code_pattern(language: str | None = None) -> str:
    return union(tool.suppression_in_code for tool in _tools_for(language))


def kind_silenced(text: str) -> Kind:
    """For a text that starts with what one of the two patterns found."""
    for kind, pattern in (*_KIND_BY_WORDS, *_kinds_by_tool()):
        if pattern.match(text):
            return kind
    return Kind.LINT


@cache
def _kinds_by_tool() -> list[tuple[Kind, re.Pattern[str]]]:
    found = []
    for kind in (Kind.FORMAT, Kind.TYPES):
        tools = [tool for tool in all_tools() if tool.kind is kind]
        comments, code = union(each.suppression for each in tools), union(each.suppression_in_code for each in tools)
        found.append((kind, re.compile(rf"{COMMENT_START}(?:{comments})|{code}", re.IGNORECASE)))
    return found

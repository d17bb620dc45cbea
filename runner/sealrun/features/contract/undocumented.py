"""What a change does that a reviewer would want to be told, and that its description leaves out."""

from collections.abc import Iterator, Sequence

from sealrun.features.contract.change import Change
from sealrun.features.contract.defaults import changed_defaults
from sealrun.features.contract.dependencies import new_dependencies
from sealrun.features.contract.scope import denied_topics, scope_creep
from sealrun.features.contract.security import Edit, security_edits
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.words import context_words, words
from sealrun.languages.file_roles import Role
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus, Quote, Severity, Trial, Undocumented
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call, Job
from sealrun.tools.catalog import tool_for, tool_named
from sealrun.tools.kinds import kinds_of

_CI = re.compile(
    r"(?i)\b(ci|cd|workflows?|actions?|gha|pipelines?|travis\w*|circle\w*|appveyor|pre-commit|sealrun|jobs?|matrix)\b"
)
_SILENCES = re.compile(
    r"continue-on-error:\s*true|allow_failures?:(?!\s*false)|\|\|\s*true\b|\bif:\s*false|enabled:\s*false"
)
_NAMED_AS_A_CHECK = re.compile(r"(?i)\b(\w*test|lint|audit)\b")
_CHECK_KINDS = {Kind.TESTS, Kind.LINT, Kind.TYPES}


def undocumented(change: Change, statements: Sequence[Statement], claims: Sequence[Claim]) -> list[Undocumented]:
    said = "\n".join(each.text for each in statements)
    # A line that a claim was compared with counts as mentioned, even if the claim is wrong.
    cited = {each for claim in claims if claim.kind is ClaimKind.VALUE for each in claim.evidence}
    found = [*_security(change, statements), *_dependencies(change, said), *_defaults(change, said, cited)]
    found += _ci(change, said, {getattr(each, "path", "") for each in cited})
    known = {quote.path for each in found for quote in each.evidence}
    found += [each for each in scope_creep(change, said) if each.evidence[0].path not in known]
    return sorted(found, key=lambda each: list(Severity).index(each.severity))


def denials(statement: Statement, change: Change) -> Iterator[Claim]:
    """Such as "no changes to authentication"."""
    if topics := denied_topics(statement):
        edits = [
            each for each in security_edits(change) if each.topic.name in topics and each.severity is not Severity.LOW
        ]
        if edits:
            yield statement.claim(ClaimKind.SCOPE, ClaimStatus.MISMATCH, f"it {edits[0].what}", *edits[0].quotes)
        else:
            yield statement.claim(ClaimKind.SCOPE, ClaimStatus.UNVERIFIED, "no changed line looks related to it")


def _security(change: Change, statements: Sequence[Statement]) -> Iterator[Undocumented]:
    def told(edit: Edit) -> bool:
        speaking = [each.text for each in statements if edit.topic.name not in denied_topics(each)]
        general = edit.severity is not Severity.HIGH and any(
            re.search(r"(?i)secur|harden|zizmor", each) for each in speaking
        )
        return general or any(map(edit.topic.spoken.search, speaking))

    for edit in security_edits(change):
        if not told(edit):
            yield Undocumented("security", edit.severity, f"it {edit.what}", edit.quotes)


def _dependencies(change: Change, said: str) -> Iterator[Undocumented]:
    squeezed = re.sub(r"[-_.]", "", said.lower())
    for each in new_dependencies(change):
        short = re.sub(r"[-_.]", "", re.split("[/:]", re.sub(r"/v\d+$", "", each.name.lower()))[-1])
        if not re.search(rf"(?<![a-z]){re.escape(short)}(?![a-z])", squeezed):
            severity = Severity.HIGH if each.outside_registry else Severity.MEDIUM if each.at_run_time else Severity.LOW
            what = "dependency" if each.at_run_time else "development or optional dependency"
            origin = ", from outside the registry" if each.outside_registry else ""
            yield Undocumented("dependency", severity, f"it adds the {what} {each.name}{origin}", (each.quote,))


def _defaults(change: Change, said: str, cited: set[Quote | Trial]) -> Iterator[Undocumented]:
    spoken = words(said)
    for each in changed_defaults(change):
        old, new = each.old, each.new
        named = (new.key_words - words("max") or new.key_words or context_words(new.line)) & spoken
        if not named and new.line.quote not in cited:
            message = f"it changes {new.key} from {old.written or 'nothing'} to {new.written or 'nothing'}"
            yield Undocumented("default", Severity.MEDIUM, message, (new.line.quote, old.line.quote))


def _ci(change: Change, said: str, cited: set[str]) -> Iterator[Undocumented]:
    for each in () if _CI.search(said) else change.of(Role.CI):
        added, removed = ([line for line in each.edits if line.file.side == side] for side in ("head", "base"))
        silenced = [line for line in added if _SILENCES.search(line.code)]
        dropped = [line for line in removed if _mentions_a_check(line.code)]
        if silenced:
            yield Undocumented("ci", Severity.HIGH, "it lets a CI check fail or not run", (silenced[0].quote,))
        elif dropped and not any(_mentions_a_check(line.code) for line in added):
            yield Undocumented("ci", Severity.HIGH, "it takes a check out of CI", (dropped[0].quote,))
        elif each.edits and each.path not in cited:
            yield Undocumented("ci", Severity.MEDIUM, f"it changes CI in {each.path}", (each.quote,))


def _mentions_a_check(code: str) -> bool:
    """By its name, or by a call of a tool that checks, wherever in the line that starts."""
    parts = re.findall(r"[\w.+-]+", code.lower())
    calls = [Call(tuple(parts[at:]), ".", "", Job("")) for at, part in enumerate(parts) if tool_named(part)]
    runs_suites = any((tool := tool_for(each)) and tool.tasks and tool.tasks.makes_environments for each in calls)
    is_check = any(_CHECK_KINDS.intersection(kinds_of(each)) for each in calls)
    return is_check or runs_suites or bool(_NAMED_AS_A_CHECK.search(code))

"""Claims about what a change leaves alone, and files that lie outside what it says it is about."""

from collections.abc import Iterator, Sequence

from sealrun.features.contract.change import Change, FileChange
from sealrun.features.contract.dependencies import new_dependencies, unread_manifests
from sealrun.features.contract.security import TOPICS
from sealrun.features.contract.statements import Statement
from sealrun.features.contract.words import context_words, words
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.model import regex as re
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus, Quote, Severity, Undocumented
from sealrun.model.text import listing
from sealrun.source.tree import parents

_KINDS = {"docs": (Role.DOCS, Role.EXAMPLE), "test": (Role.TEST,), "ci": (Role.CI,), "comment": ()}
_KIND = r"(?P<kind>doc(?:s|umentation)?|readme|tests?|ci|comments?)"
_TOUCHES = r"(?:touch|chang|affect|modif|updat)\w*"
_ONLY = (
    re.compile(
        rf"(?i)(?:^|\b(?:a|an|is) |[(\[,;:] ?){_KIND}(?: changes?)?[- ]only(?:\s*$|\s*[.,;:)\]]| (?:change|pr"
        r"|update|fix|commit))"
    ),
    re.compile(rf"(?i)\b(?:only {_TOUCHES}|{_TOUCHES} only) (?:the |to )?{_KIND}\b(?! (?:and|or)\b|/)"),
)
_ONLY_PATHS = re.compile(
    rf"(?i)\b(?:only {_TOUCHES}|{_TOUCHES} only|(?:limited|confined|restricted|scoped) to) (?:files? )?(?:the |in "
    r"|under )?"
    r"(?P<paths>(?:`?[\w./*-]+`?(?:,? and |, )?)+)"
)
_NO_CODE = re.compile(r"(?i)\bno (?:production |source |actual )?code chang")
_NO_BEHAVIOUR = re.compile(
    r"(?i)\bno (?:functional(?:ity)?|behaviou?r(?:al)?|logic) chang|\bno changes? (?:in|to) (?:behav|functional)"
)
_NO_DEPENDENCIES = re.compile(r"(?i)\b(?:no|without(?: any| adding)?) (?:new|additional|extra) dep|\badds no dep")
_UNTOUCHED = re.compile(r"(?i)\bno changes? to (.*)|\b(?:not|n't) (?:touch|change|affect) (.*)|\bno (\w+) changes")
_MOST_QUOTES = 5


def scope_claims(statement: Statement, change: Change) -> Iterator[Claim]:
    text = statement.body
    if only := next(filter(None, (pattern.search(text) for pattern in _ONLY)), None):
        kind = {"d": "docs", "r": "docs", "t": "test"}.get(only["kind"][0].lower(), only["kind"].lower().rstrip("s"))
        yield _confined(statement, change, _outside(change, _KINDS[kind]), ClaimStatus.MISMATCH)
    elif _NO_CODE.search(text):
        outside = [each for each in _outside(change, ()) if each.file.role is Role.SOURCE]
        yield _confined(statement, change, outside, ClaimStatus.MISMATCH)
    elif paths := _named_paths(text, change):
        counted = [
            each
            for each in change.files
            if not each.ignored and each.file.role not in (Role.TEST, Role.DOCS, Role.LOCK)
        ]
        outside = [each for each in counted if not any(f"/{path}/" in f"/{each.path}/" for path in paths)]
        yield _confined(statement, change, outside, ClaimStatus.MISMATCH)
    elif statement.title and statement.label in _KINDS:
        # The type of a conventional commit names its main purpose, so more than that is only a warning.
        outside = [each for each in _outside(change, _KINDS[statement.label]) if each.file.role is Role.SOURCE]
        yield _confined(statement, change, outside, ClaimStatus.WARNING)
    elif _NO_BEHAVIOUR.search(text):
        outside = [each for each in _outside(change, ()) if each.file.role in (*PRODUCT, Role.LOCK, Role.VENDORED)]
        yield _confined(statement, change, outside, ClaimStatus.UNVERIFIED)
    if _NO_DEPENDENCIES.search(text):
        yield _no_dependencies(statement, change)


def _no_dependencies(statement: Statement, change: Change) -> Claim:
    if added := list(new_dependencies(change)):
        reason = f"it adds {listing([each.name for each in added])}"
        return statement.claim(ClaimKind.SCOPE, ClaimStatus.MISMATCH, reason, *(each.quote for each in added))
    if unread := unread_manifests(change):
        reason = f"sealrun cannot read the dependencies in {listing(unread)}"
        return statement.claim(ClaimKind.SCOPE, ClaimStatus.UNVERIFIED, reason)
    reason = "no manifest gains a dependency"
    return statement.claim(ClaimKind.SCOPE, ClaimStatus.VERIFIED, reason, *_sample(change.files))


def denied_topics(statement: Statement) -> set[str]:
    """The security topics that it says are left alone."""
    match = _UNTOUCHED.search(statement.body)
    said = match[match.lastindex or 0] if match else ""
    return {topic.name for topic in TOPICS if topic.spoken.search(said) or re.search(r"(?i)\bsecurity\b", said)}


def _outside(change: Change, allowed: Sequence[Role]) -> list[FileChange]:
    """The files of other roles in which more than comments or spacing changed."""

    def alters(each: FileChange) -> bool:
        if not each.hunks:
            return True
        before, after = (_significant(each, side) for side in ("base", "head"))
        return before != after and any(
            line.role not in allowed for line in (*each.added, *each.removed) if line.code.strip()
        )

    roles = {*allowed, Role.DOCS}
    images = re.compile(r"\.(png|jpe?g|gif|svg|webp)$")
    return [
        each
        for each in change.files
        if not each.ignored and {file.role for file in (each.old, each.new) if file} - roles
        and not (Role.DOCS in allowed and images.search(each.path)) and alters(each)
    ]  # fmt: skip


def _significant(each: FileChange, side: str) -> list[str]:
    """In order and with indentation, since moving a line is a change."""
    file = each.old if side == "base" else each.new
    return [line.rstrip() for line in file.code if line.strip()] if file else []


def _named_paths(text: str, change: Change) -> list[str]:
    match = _ONLY_PATHS.search(text)
    given = [each.rstrip("`*./").lstrip("`") for each in re.split(r",? and |, ", match["paths"])] if match else []
    known = [*change.head.entries, *change.base.entries] if given else []
    exist = [path for path in given if path and any(f"/{path}/" in f"/{each}/" for each in known)]
    return exist if exist == given else []


def _confined(statement: Statement, change: Change, outside: list[FileChange], status: ClaimStatus) -> Claim:
    if outside:
        reason = f"it also changes {listing([each.path for each in outside])}"
        if status is ClaimStatus.UNVERIFIED:
            reason = "it changes code, and a diff cannot show that the behaviour is the same"
        return statement.claim(ClaimKind.SCOPE, status, reason, *_sample(outside))
    if not change.files:
        return statement.claim(ClaimKind.SCOPE, ClaimStatus.UNVERIFIED, "it changes nothing")
    reason = f"it changes only {listing([each.path for each in change.files])}"
    return statement.claim(ClaimKind.SCOPE, ClaimStatus.VERIFIED, reason, *_sample(change.files))


def _sample(files: Sequence[FileChange]) -> list[Quote]:
    return [each.quote for each in files[:_MOST_QUOTES]]


def scope_creep(change: Change, said: str) -> Iterator[Undocumented]:
    """Source files that share no word with the description, and no name with the files that do."""
    spoken = words(said)
    sources = [each for each in change.of(Role.SOURCE) if each.edits]
    vocabulary = {each.path: _vocabulary(each) for each in sources}
    described = [each for each in sources if vocabulary[each.path] & spoken]
    if not described:
        return
    identifiers = {name for each in described for name in _identifiers(each)}
    folders = {next(parents(each.path), ".") for each in described}
    for each in sources:
        if not vocabulary[each.path] & spoken and not _identifiers(each) & identifiers:
            near = next(parents(each.path), ".") in folders and len(each.edits) < 10
            message = f"nothing in the description relates to the change in {each.path}"
            yield Undocumented("scope", Severity.LOW if near else Severity.MEDIUM, message, (each.quote,))


def _vocabulary(each: FileChange) -> frozenset[str]:
    return words(each.path.rpartition(".")[0]).union(*(context_words(line) | words(line.text) for line in each.edits))


def _identifiers(each: FileChange) -> set[str]:
    """Those long or compound enough to be the project's own."""
    found = (name for line in each.edits for name in re.findall(r"[A-Za-z_]\w{3,}", line.code))
    return {name for name in found if len(words(name)) > 1 or len(name) > 8 or name[0].isupper()}

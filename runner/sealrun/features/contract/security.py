"""Edits that bear on security: authentication, CORS, TLS, permissions and the protections around them."""

import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from sealrun.features.contract.change import Change, net_edits
from sealrun.features.contract.dependencies import dependency_records
from sealrun.features.contract.words import parts
from sealrun.languages.file_roles import PRODUCT, Role
from sealrun.languages.registry import any_of
from sealrun.languages.source_file import Line
from sealrun.languages.topics.dangers import IS, Dangers, danger_pattern
from sealrun.model import regex as re
from sealrun.model.contract import Quote, Severity


@dataclass(frozen=True)
class Topic:
    name: str
    # Matches a description that mentions the topic.
    spoken: re.Pattern[str]
    # Matches the words of a line's identifiers, in lower case with spaces between.
    touches: re.Pattern[str]
    # Matches an added line that lowers a protection.
    weakens: str
    # The same for what only one language's libraries call it.
    dangers: Callable[[Dangers], str]

    @cached_property
    def weakening(self) -> re.Pattern[str]:
        return danger_pattern(self.dangers, self.weakens, re.IGNORECASE)


def _topic(
    name: str, spoken: str, touches: str, weakens: str, dangers: Callable[[Dangers], str] = lambda _: ""
) -> Topic:
    return Topic(name, re.compile(rf"(?i)\b({spoken})"), re.compile(rf"\b({touches})\b"), weakens, dangers)


TOPICS = (
    _topic(
        "authentication",
        r"auth(?!or)|authori[sz]|log[- ]?in|sign[- ]?in|jwt|oauth|sso|passw|credential|session|token|api[ _-]?key"
        r"|bearer",
        r"auth|authenticate[ds]?|authentication|authori[sz]e[ds]?|authori[sz]ation|login required|requires? login"
        r"|jwt|oauth"
        r"|bearer|bcrypt|argon|(check|verify|hash|compare|min) password|password (hash|min|length)|verify token"
        r"|api key",
        rf"(auth(entication)?_?(required|enabled)?|require_?auth){IS}false"
        rf"|algorithms?{IS}\[?\s*[\"']none|(skip|disable|bypass|no)_?auth\w*{IS}true",
        lambda each: each.weak_authentication,
    ),
    _topic(
        "CORS",
        r"cors|cross[- ]origin|origins?\b",
        r"cors|access control allow|allow(ed)? origins?|allow all origins",
        rf"""origins?\w*["']?\s*(?:=>|[:=,(]| )[^;]{{0,20}}["']\*["']|\borigin{IS}true|all_?origins{IS}true""",
        lambda each: each.open_origins,
    ),
    _topic(
        "TLS",
        r"tls|ssl|https\b(?!:)|cert|cipher|hsts",
        r"tls|ssl|sslmode|ca certs?|ca bundle|cert reqs|cipher suites|ciphers|hsts|check hostname|reject unauthorized",
        rf"\b(ssl_?verify|verify_?ssl|verify|strict_?ssl|force_ssl){IS}false|sslmode=disable"
        r"|TLSv1(_1|\.[01])?\b(?!\.[23])|curl.{0,300} (-k|--insecure)\b",
        lambda each: "|".join(filter(None, [each.unchecked_certificates, each.old_tls])),
    ),
    _topic(
        "permissions",
        r"permission|privilege|roles?\b|access\b|admin|chmod|rbac|acl\b|authori[sz]|root\b|sudo|owner",
        r"permissions?|chmod|chown|setuid|rbac|acl|is (admin|superuser|staff)|(has|requires?|allowed) (roles?|admin)"
        r"|admin (only|required)|privileged|sudo",
        rf"chmod.*\b(0o?)?(777|666)\b|write-all|privileged{IS}true|allowPrivilegeEscalation{IS}true"
        r"|^\s*USER (root|0)\b"
        rf"|pull_request_target|runAsUser{IS}0\b|\"Action\"{IS}\"\*\"|public-read",
    ),
    _topic(
        "request protections",
        r"csrf|xsrf|csp\b|content.security|cookie|helmet|same.?site|xss",
        r"csrf|xsrf|protect from forgery|content security policy|helmet|http ?only|same ?site|cookie secure",
        rf"(csrf\w*|http_?only|secure){IS}false"
        r"|unsafe-(inline|eval)",
        lambda each: each.unprotected_requests,
    ),
)
_STRING = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|\w+://\S+""")
_CHECK = re.compile(
    r"\s*(@|#\[|(el)?if\b|unless\b|assert\b|before_action)|.*(\.(use|Use|get|post|put|patch|delete)\(|Depends\()"
)


@dataclass(frozen=True)
class Edit:
    topic: Topic
    severity: Severity
    what: str
    quotes: tuple[Quote, ...]


def security_edits(change: Change) -> Iterator[Edit]:
    """At most one for each topic and file."""
    files = change.of(*PRODUCT, Role.CI)
    # A line that moved to another file is not an edit.
    edits = net_edits(*([line for each in files for line in getattr(each, side)] for side in ("removed", "added")))
    by_path: dict[str, list[Line]] = {}
    for line in edits:
        if line.role is not Role.TEST:
            by_path.setdefault(line.file.path, []).append(line)
    for lines in by_path.values():
        spelled = [(line, _spelled(line)) for line in lines]
        yield from filter(None, (_edit(topic, spelled) for topic in TOPICS))
    for each in files:
        modes = [file.tree.entries[file.path].mode for file in (each.old, each.new) if file and file.path in file.tree]
        if len(modes) == 2 and modes[1] & ~modes[0] & stat.S_IXUSR:
            yield Edit(TOPICS[3], Severity.LOW, "makes a file executable", (each.file.quote(None),))


def _spelled(line: Line) -> str:
    """The words of a line, with the key that it is nested under, and without messages and imports."""
    above = line.enclosing(1) if not line.file.language or re.match(r"\s*[\"'\w]+[\"']?\s*[:=,]", line.code) else []
    above = [
        each
        for each in above
        if re.search(r"[:\[{(]\s*$|^\[", each) and not re.search(r"\b(def|class|func|fn|function|if)\b", each)
    ]
    code = _STRING.sub(lambda match: "" if _is_prose(match[0]) else match[0], " ".join([*above, line.code]))
    return "" if line.imports or line.lists_dependency else " ".join(parts(code))


def _is_prose(text: str) -> bool:
    return text.count(" ") > 1 or "://" in text


def _edit(topic: Topic, lines: list[tuple[Line, str]]) -> Edit | None:
    weakening = [line for line, _ in lines if topic.weakening.search(line.code)]
    added, removed = ([each for each in weakening if each.file.side == side] for side in ("head", "base"))
    if len(added) > len(removed):
        return Edit(topic, Severity.HIGH, f"weakens {topic.name}", _quotes(added))
    touched = [line for line, spelled in lines if topic.touches.search(spelled)]
    added, removed = ([each for each in touched if each.file.side == side] for side in ("head", "base"))
    if len(removed) > len(added) and (checks := [line for line in removed if _CHECK.match(line.code)]):
        return Edit(topic, Severity.HIGH, f"removes a check of {topic.name}", _quotes(checks))
    if touched and touched[0].file.role is Role.CI and not any(re.search(r"\bwrite\b", each.code) for each in added):
        # CI files install ssl libraries with sudo all the time. What matters there is what a job may write.
        return None
    if touched and any_of(each.bare_lists for each in dependency_records()).search(touched[0].file.path):
        return None  # these only name packages
    return Edit(topic, Severity.MEDIUM, f"changes {topic.name}", _quotes(touched)) if touched else None


def _quotes(lines: list[Line]) -> tuple[Quote, ...]:
    return tuple(line.quote for line in lines[:3])

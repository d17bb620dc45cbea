"""Reads in a failed install's output that a registry lacked something, or that a mirror's address got into a file."""

from collections.abc import Iterable
from dataclasses import dataclass

from sealrun.model import regex as re

_END = 6000
_URL = r"""https?://[^\s"'`<>()]*[^\s"'`<>():.,]"""
_STATUS = r"\b(?:40[34]|410)\b"
# By kind of registry: a version that a lock file names, and which therefore once existed.
_LOCKED = {
    "npm": r"could not be checked against \w+|not present in (?:the )?registry manifest|ERR_PNPM_MISSING_TIME",
    "python": r"Unable to find installation candidates for|CandidateNotFound|No candidate is found for",
    "cargo": r"failed to select a version for the requirement .{1,200} \(locked to",
    "gem": r"Your bundle is locked to|Could not find \S+-\d.{0,400}? in (?:any of the sources|rubygems repository)",
}
# A package or version that the project may just as well have got wrong.
_ASKED = {
    "npm": r"\bETARGET\b|No matching version found for|Couldn't find any versions for|No candidates found"
    r"|No version matching \S+ found|Couldn't find package \S+ (?:required by \S+ )?on the",
    "python": r"No matching distribution found for|there (?:is no version|are no versions) of"
    r"|was not found in the package registry|only \S+ is available and (?:you require|your \w+ depends)"
    r"|Unable to find candidates for|Could not find a version that (?:satisfies|matches)",
    "cargo": r"failed to select a version for the requirement|no matching package (?:named|found)",
    "gem": r"Could not find (?:a valid )?gem '",
}
# An answer of 403, 404 or 410. Each names the address, but for Yarn 2 and Bundler.
_ANSWERED = {
    "cargo": rf"successful HTTP response from `{_URL}.{{0,60}}? got {_STATUS}",
    "": rf"{_STATUS} (?:Forbidden|Not Found|Client Error|while getting|-? ?GET|for).{{0,60}}?{_URL}"
    rf"|{_URL}.{{0,60}}?(?:{_STATUS} \(?(?:Forbidden|Not Found|Gone)|(?: -|status code) {_STATUS}|: Not found)"
    rf"|Response Code: {_STATUS}.{{0,120}}?Request URL: {_URL}|An index (?:URL )?\({_URL}\) returned a 403"
    rf"|bad response .{{0,20}}{_STATUS} \({_URL}",
    "npm": rf"HTTPError: Response code {_STATUS}",
    "gem": r"Access token could not be authenticated for|Bad username or password for",
}
_WANTS_TOKEN = r"\bE401\b|\b401\b\W{1,3}(?:Unauthorized|Error|Client)|Authentication is required|User for \S+:"


@dataclass(frozen=True)
class Lack:
    # npm, python, cargo or gem; or empty, if only the address tells.
    kind: str
    said: str
    address: str = ""
    forbidden: bool = False
    locked: bool = False


def read_lack(log: str) -> Lack | None:
    """Clients wrap their lines, so the end of the log is read as one."""
    lines = (line for line in log[-_END:].split("\n") if not re.match(r"\W*(npm )?(?i:warn)", line))
    text = " ".join(" ".join(lines).replace("│", " ").split())
    if re.search(_WANTS_TOKEN, text):
        return None
    for patterns in (_ANSWERED, _LOCKED, _ASKED):
        for kind, pattern in patterns.items():
            if found := re.search(pattern, text):
                address = re.search(_URL, found[0]) if patterns is _ANSWERED else None
                said = found[0] if address else text[found.start() : found.end() + 80]
                forbidden = patterns is _ANSWERED and bool(re.search(r"\b403\b", re.sub(_URL, "", found[0])))
                return Lack(kind, said[:300], address[0] if address else "", forbidden, patterns is _LOCKED)
    return None


def only_addresses_differ(log: str, hosts: Iterable[str]) -> str | None:
    """The one of these hosts that a diff in the log adds, if the diff changes nothing but addresses."""
    lines = [
        line for line in log.split("\n") if line[:1] in ("+", "-") and not line.startswith(("+++ ", "--- ", "+ +"))
    ]
    host = next((each for each in hosts for line in lines if line[0] == "+" and f"//{each}" in line), None)
    if not host:
        return None
    added, removed = ([_without_addresses(line[1:]) for line in lines if line[0] == sign] for sign in "+-")
    return host if list(filter(None, added)) == list(filter(None, removed)) else None


def _without_addresses(line: str) -> str:
    """A line that only says where a file is, or what the index knows of it, is left empty."""
    line = re.sub(_URL, "", line[:2000])
    line = re.sub(r',? (?:size = \d+|upload[-_]time = "?[\w:.+-]+"?|tarball: )', "", line)
    return "" if re.match(r'\s*(?:"?resolved\b|sdist = |--(?:extra-)?index-url|--trusted-host)', line) else line.strip()

"""Reads in a failed install's output that a registry lacked something, or that a mirror's address got into a file."""

from collections.abc import Iterable
from dataclasses import dataclass

from sealrun.model import regex as re
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.ecosystems.record import STATUS, URL

_END = 6000
# How clients of any registry report an answer of 403, 404 or 410, with its address.
_REFUSED_AT = (
    rf"{STATUS} (?:Forbidden|Not Found|Client Error|while getting|-? ?GET|for).{{0,60}}?{URL}"
    rf"|{URL}.{{0,60}}?(?:{STATUS} \(?(?:Forbidden|Not Found|Gone)|(?: -|status code) {STATUS}|: Not found)"
    rf"|Response Code: {STATUS}.{{0,120}}?Request URL: {URL}|An index (?:URL )?\({URL}\) returned a 403"
    rf"|bad response .{{0,20}}{STATUS} \({URL}"
)
# Pairs of an ecosystem's name and a pattern, which are tried in this order.
_REFUSED = [
    *((each.name, each.refused_at) for each in ECOSYSTEMS),
    ("", _REFUSED_AT),
    *((each.name, each.refused) for each in ECOSYSTEMS),
]
_LOCKED = [(each.name, each.locked_missing) for each in ECOSYSTEMS]
_MISSING = [(each.name, each.missing) for each in ECOSYSTEMS]
_WANTS_TOKEN = r"\bE401\b|\b401\b\W{1,3}(?:Unauthorized|Error|Client)|Authentication is required|User for \S+:"


@dataclass(frozen=True)
class Lack:
    # The ecosystem's name; or empty, if only the address tells.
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
    for patterns in (_REFUSED, _LOCKED, _MISSING):
        for kind, pattern in patterns:
            if pattern and (found := re.search(pattern, text)):
                address = re.search(URL, found[0]) if patterns is _REFUSED else None
                said = found[0] if address else text[found.start() : found.end() + 80]
                forbidden = patterns is _REFUSED and bool(re.search(r"\b403\b", re.sub(URL, "", found[0])))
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
    line = re.sub(URL, "", line[:2000])
    line = re.sub(r',? (?:size = \d+|upload[-_]time = "?[\w:.+-]+"?|tarball: )', "", line)
    return "" if re.match(r'\s*(?:"?resolved\b|sdist = |--(?:extra-)?index-url|--trusted-host)', line) else line.strip()

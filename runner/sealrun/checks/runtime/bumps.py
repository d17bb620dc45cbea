"""Tells a manifest or a lock file in which versions changed, and nothing else."""

import json
from typing import Any

from sealrun.languages.manifests import read_versions
from sealrun.model import regex as re
from sealrun.tools.files import parse_toml

_NUMBER = r"v?\d[\w.*+!-]*"
_RANGE = re.compile(r"(?=.*\d)[\d\s.^~<>=!*,|x]+(?:-?(?:alpha|beta|rc)[\d.]*)?")
_REQUIREMENT = re.compile(rf"(?<=[=<>~])\s*{_NUMBER}")
_SECTIONS = re.compile(r"(?i).*dependencies|dependency-groups")
_LOCKS = (
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "Cargo.lock",
    "Gemfile.lock",
    "gems.locked",
)
# By a file's name: the version numbers in it.
_IN_TEXT = {
    r"requirements[\w.-]*\.txt": rf"(?m)(?<=[=<>~]=){_NUMBER}(?=[ \t]*(?:[,#\\]|$))|(?<!\s)(?:\s*+\\\n\s*+--hash=\S+)+",
    r"go\.mod": r"(?m)(?<=\S )v\d[\w.+-]*(?= *(?://.*)?$)",
    r"Gemfile|gems\.rb|.*\.gemspec": r"""(?<=["'])(?:[~<>=]{1,2} *)?\d[\w.]*(?=["'])""",
    r"VERSION(\.txt)?": rf"\A{_NUMBER}",
    r"_*(version|about|init)_*\.(py|rb)": rf"""(?<=__version__ = ["']){_NUMBER}|(?<=VERSION = ["']){_NUMBER}""",
}


def is_version_bump(path: str, before: str, after: str) -> bool:
    """It raises ValueError if the file does not parse."""
    name = path.rpartition("/")[2]
    if name in _LOCKS:
        return _same_packages(name, before, after)
    if name == "go.sum":
        return _first_words(after) <= _first_words(before)
    if name in ("package.json", "pyproject.toml", "Cargo.toml"):
        parse = json.loads if name.endswith(".json") else parse_toml
        old, new = parse(before), parse(after)
        return old != new and repr(_blanked(old, ())) == repr(_blanked(new, ()))
    pattern = next((each for names, each in _IN_TEXT.items() if re.fullmatch(names, name)), None)
    if pattern is None:
        return False
    # In a Gemfile, a quoted number may also be Ruby's own version, or a commit.
    kept = [
        re.findall(r"(?m)^.*(?:\bruby\b|ruby_version|\bref\b|\btag\b|\bbranch\b|=>).*$", text)
        for text in (before, after)
    ]
    return kept[0] == kept[1] and re.sub(pattern, "\0", before) == re.sub(pattern, "\0", after)


def _first_words(text: str) -> set[str]:
    return {line.split()[0] for line in text.splitlines() if line.strip()}


def _blanked(value: Any, at: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _blanked(item, (*at, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_blanked(item, (*at, "")) for item in value]
    if not isinstance(value, str):
        return value
    if at[-1:] == ("version",) and at[:-1] in (
        (),
        ("project",),
        ("package",),
        ("workspace", "package"),
        ("tool", "poetry"),
    ):
        return None
    section = next((index for index, key in enumerate(at) if _SECTIONS.fullmatch(key)), None)
    if section is None or at[0] == "scripts" or at[-1] == "python":
        return value
    if at[-1] == "" and "@" not in value:
        requirement, _, marker = value.partition(";")
        return _REQUIREMENT.sub("", requirement), marker
    is_range = len(at) == section + 2 or at[-1] == "version"
    return None if is_range and len(value) < 100 and _RANGE.fullmatch(value) else value


def _same_packages(name: str, before: str, after: str) -> bool:
    """No new package and no new source."""
    if name.endswith(".json"):
        json.loads(after)
    elif name in ("uv.lock", "poetry.lock", "pdm.lock", "Cargo.lock"):
        parse_toml(after)
    old, new = (read_versions({name: text.encode()}) for text in (before, after))
    hosts = [set(re.findall(r"[\w+]+://[^/\s\"']+|\b(?:file|link|git|github):\S+", text)) for text in (before, after)]
    own = [json.loads(text).get("version") if name.endswith(".json") else None for text in (before, after)]
    if old == new:  # only the project's own version can have moved
        return own[0] != own[1] and before.replace(f'"{own[0]}"', "") == after.replace(f'"{own[1]}"', "")
    return bool(new) and new.keys() <= old.keys() and hosts[1] <= hosts[0]

"""Tells whether a change to a manifest or a lock file alters only version numbers."""

import json
from typing import Any

from sealrun.languages.manifests import lock_file_at, manifests, read_versions
from sealrun.languages.registry import NAMES, any_of, records
from sealrun.languages.topics.manifests import VERSION_NUMBER
from sealrun.languages.topics.runtime import RuntimeSupport
from sealrun.model import regex as re
from sealrun.tools.files import parse_toml

_RANGE = re.compile(r"(?=.*\d)[\d\s.^~<>=!*,|x]+(?:-?(?:alpha|beta|rc)[\d.]*)?")
_REQUIREMENT = re.compile(rf"(?<=[=<>~])\s*{VERSION_NUMBER}")
_SECTIONS = re.compile(r"(?i).*dependencies|dependency-groups")
# A file that holds only the project's version, in any language.
_VERSION_FILE = {r"VERSION(\.txt)?": rf"\A{VERSION_NUMBER}"}
Key = tuple[str, ...]


def is_version_bump(path: str, before: str, after: str) -> bool:
    """It raises ValueError if the file does not parse."""
    name, languages = path.rpartition("/")[2], records("runtime", RuntimeSupport).values()
    if rule := next((each.bump_rules[name] for each in languages if name in each.bump_rules), None):
        return rule(before, after)
    if (lock := lock_file_at(path)) and lock.read:
        return _same_packages(name, lock.syntax, before, after)
    if keys := next((each.version_keys[name] for each in manifests().values() if name in each.version_keys), None):
        parse = json.loads if name.endswith(".json") else parse_toml
        old, new = parse(before), parse(after)
        return old != new and repr(_blanked(old, (), keys)) == repr(_blanked(new, (), keys))
    tables = (_VERSION_FILE, *(each.version_numbers for each in manifests().values()))
    pattern = next((each for table in tables for names, each in table.items() if re.fullmatch(names, name)), None)
    if pattern is None:
        return False
    fixed = any_of(each.fixed_lines for each in languages)
    kept = [[line for line in text.split("\n") if fixed.search(line)] for text in (before, after)]
    return kept[0] == kept[1] and re.sub(pattern, "\0", before) == re.sub(pattern, "\0", after)


def _blanked(value: Any, at: Key, version_keys: tuple[Key, ...]) -> Any:
    """The parsed manifest without the project's own version and its dependencies' ranges."""
    if isinstance(value, dict):
        return {key: _blanked(item, (*at, key), version_keys) for key, item in value.items()}
    if isinstance(value, list):
        return [_blanked(item, (*at, ""), version_keys) for item in value]
    if not isinstance(value, str):
        return value
    if at in version_keys:
        return None
    section = next((index for index, key in enumerate(at) if _SECTIONS.fullmatch(key)), None)
    # A dependency on the language itself chooses the toolchain.
    if section is None or at[0] == "scripts" or at[-1] in NAMES:
        return value
    if at[-1] == "" and "@" not in value:
        requirement, _, marker = value.partition(";")
        return _REQUIREMENT.sub("", requirement), marker
    is_range = len(at) == section + 2 or at[-1] == "version"
    return None if is_range and len(value) < 100 and _RANGE.fullmatch(value) else value


def _same_packages(name: str, syntax: str, before: str, after: str) -> bool:
    """No new package and no new source."""
    if syntax == "json":
        json.loads(after)
    elif syntax == "toml":
        parse_toml(after)
    old, new = (read_versions({name: text.encode()}) for text in (before, after))
    hosts = [set(re.findall(r"[\w+]+://[^/\s\"']+|\b(?:file|link|git|github):\S+", text)) for text in (before, after)]
    own = [json.loads(text).get("version") if syntax == "json" else None for text in (before, after)]
    if old == new:  # only the project's own version can have moved
        return own[0] != own[1] and before.replace(f'"{own[0]}"', "") == after.replace(f'"{own[1]}"', "")
    return bool(new) and new.keys() <= old.keys() and hosts[1] <= hosts[0]

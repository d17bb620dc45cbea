"""The packages and versions that a lock file names."""

import json
from collections.abc import Mapping

from sealrun.model import regex as re

_TOML_PACKAGES = r'^name = "([^"]+)"\nversion = "([^"]+)"'
# By the end of a file's name: a pattern that gives a package, then its version.
_PATTERNS = {
    ".txt": r"^([\w.-]+)(?:==| @ )(\S+)",
    "go.mod": r"^(?:require |\t)(\S+) (v\S+)",
    "Gemfile.lock": r"^    (\S+) \((.+)\)$",
    "gems.locked": r"^    (\S+) \((.+)\)$",
    "pnpm-lock.yaml": r"^  ['/]?(@?[^@\s']+)@(\d[^\s:'(]*)",
    "yarn.lock": r'^"?(@?[^@\s"]+)@.*:\n  version:? "?([^\s"]+)',
    "bun.lock": r'^    "[^"]+": \["(@?[^@"]+)@([^"]+)"',
    ".lock": _TOML_PACKAGES,
}


def read_versions(files: Mapping[str, bytes]) -> dict[str, str]:
    """Several versions of one package are joined with commas. What is installed counts over what is locked."""
    installed = {path: content for path, content in files.items() if path.endswith(".txt")}
    versions: dict[str, set[str]] = {}
    for path, content in files.items():
        if installed and path.endswith(("uv.lock", "poetry.lock", "pdm.lock")):
            continue
        for name, version in _pairs(path, content.decode(errors="replace").replace("\r\n", "\n")):
            versions.setdefault(name, set()).add(version)
    return {name: ", ".join(sorted(versions[name])) for name in sorted(versions)}


def _pairs(path: str, text: str) -> list[tuple[str, str]]:
    if path.endswith(".json"):
        try:
            packages = json.loads(text).get("packages", {})
            return [
                (key.rpartition("node_modules/")[2], str(each["version"]))
                for key, each in packages.items()
                if key and "version" in each
            ]
        except (ValueError, AttributeError, TypeError):
            return []
    pattern = next((each for ending, each in _PATTERNS.items() if path.endswith(ending)), None)
    return re.findall(pattern, text, re.MULTILINE) if pattern else []

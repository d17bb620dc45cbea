"""Reads the table's files. docs/actions.md explains an entry's keys."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from sealrun.model.ci import Disposition

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Entry:
    # In lower case, without the ref. `*` stands for any text.
    names: Sequence[str]
    reason: str
    ruling: Disposition = Disposition.PROVIDED
    gap: str = ""
    # For `not_gating`: with one of these inputs `true` it is meant to fail CI, so it is `elsewhere`, with the gap.
    gates_with: Sequence[str] = ()
    # It checks the project, as all in checks.toml may; it mostly tells a service of results; or it makes a deployment.
    checks: bool = False
    reports: bool = False
    deploys: bool = False
    # For `not_gating`: its outputs are figures that a later step may hold to a limit.
    measures: bool = False
    # Later steps cannot do without it.
    blocks: bool = False
    # Every input is honoured (with its default), harmless, or allowed only at these values. Any other is refused.
    inputs: Mapping[str, str] = field(default_factory=dict)
    harmless: Sequence[str] = ()
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Other names for inputs.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # A tool of tools.toml to install first.
    tool: str = ""
    programs: Sequence[str] = ()
    packages: Sequence[str] = ()
    downloads: bool = False
    # Templates over the inputs, as `Use.fill` describes.
    version: str = ""
    script: str = ""
    command: str = ""
    directory: str = ""
    outputs: Mapping[str, str] = field(default_factory=dict)
    # As `module.function` under logic/. It comes last.
    logic: str = ""


@cache
def entries() -> tuple[Entry, ...]:
    return tuple(
        Entry(**{**each, "ruling": Disposition(each.get("ruling", "provided"))}, checks=name == "checks")
        for name in ("setup", "other_languages", "checks", "not_run")
        for each in tomllib.loads((FOLDER / f"{name}.toml").read_text())["action"]
    )


@cache
def _index() -> tuple[dict[str, Entry], list[tuple[str, Entry]]]:
    named = {name: entry for entry in entries() for name in entry.names}
    return named, [(name, entry) for name, entry in named.items() if "*" in name]


def entry_for(uses: str) -> Entry | None:
    name, at, _ = uses.lower().partition("@")
    if not at or name.startswith((".", "docker://")) or len(name) > 300:
        return None
    name = name.removeprefix("https://github.com/").rstrip("/")
    named, patterns = _index()
    fitting = (entry for each, entry in patterns if each.count("/") == name.count("/") and fnmatchcase(name, each))
    return named.get(name) or next(fitting, None)

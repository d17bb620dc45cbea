"""Reads the table's files. Each `[[action]]` in them is an `Entry`, whose fields are its keys."""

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
    """What the table says of one action."""

    # The action's names, in lower case and without the ref. `*` stands for any text.
    names: Sequence[str]
    # Shown beside the step in plans and reports.
    reason: str
    ruling: Disposition = Disposition.PROVIDED
    # What the verdict line lists as not covered.
    gap: str = ""
    # For `not_gating`: if one of these inputs is `true`, the action can fail CI, and so becomes `elsewhere`.
    gates_with: Sequence[str] = ()
    # It may check the project. This is set for every entry of checks.toml.
    checks: bool = False
    # It mostly sends results to a service.
    reports: bool = False
    # On GitHub it also pushes fixes, which sealrun does not.
    pushes: bool = False
    # It publishes or deploys.
    deploys: bool = False
    # For `not_gating`: its outputs are measurements, such as coverage, that a later step may compare with a limit.
    measures: bool = False
    # If it is unsupported, the rest of its job is blocked.
    blocks: bool = False
    # The inputs that are honoured, with their defaults. One that is listed nowhere makes the step unsupported.
    inputs: Mapping[str, str] = field(default_factory=dict)
    # Patterns for the inputs that change no result.
    harmless: Sequence[str] = ()
    # Inputs that are supported only with these values.
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Former names of inputs, each with its name in `inputs`.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # A tool of tools.toml to install first.
    tool: str = ""
    # Programs and Debian packages that the job's image must have.
    programs: Sequence[str] = ()
    packages: Sequence[str] = ()
    # Its script gets the network access of an install.
    downloads: bool = False
    # Templates over the inputs, as `Use.fill` describes: the tool's version, a set-up script, the command that
    # becomes a check, that command's folder, and the step's outputs.
    version: str = ""
    script: str = ""
    command: str = ""
    directory: str = ""
    outputs: Mapping[str, str] = field(default_factory=dict)
    # A function under logic/, as `module.function`, for what templates cannot say. It is called after they are filled.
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

"""What a change does to the check configuration, which is whatever decides if checks pass, and how to undo that."""

import json
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import tomli_w

from sealrun.languages.sources import is_test_data, is_test_path
from sealrun.model import regex as re
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import CheckConfigChange
from sealrun.planning.check_config_files import classify, restorer_of, sections_of
from sealrun.planning.check_scripts import Script, script_finder
from sealrun.source.tree import EXECUTABLE, FILE, SYMLINK, Tree
from sealrun.source.uncommitted import Replacement
from sealrun.tools.files import Table, dig, table
from sealrun.tools.floors import floors_in
from sealrun.tools.record import EVERY_KIND
from sealrun.tools.settings import read_sections


@dataclass
class CheckConfigDiff:
    changes: list[CheckConfigChange] = field(default_factory=list)
    # What to put in the head's tree to give it the base's check configuration.
    restored: dict[str, Replacement] = field(default_factory=dict)
    kinds: set[Kind] = field(default_factory=set)
    # The listed files that only tests use. They are restored with the tests, since the head's new tests may need them.
    fixtures: set[str] = field(default_factory=set)


def changed_paths(base: Tree, head: Tree) -> list[str]:
    def state(tree: Tree, path: str) -> tuple[int, str] | None:
        return (tree.entries[path].mode, tree.entries[path].oid) if path in tree else None

    return sorted(path for path in base.entries.keys() | head.entries.keys() if state(base, path) != state(head, path))


def diff_check_config(base: Tree, head: Tree, base_plan: Plan) -> CheckConfigDiff:
    diff = CheckConfigDiff()
    as_script = script_finder(base, head, base_plan)
    # A configuration file may be a symbolic link. It counts as changed if its target's content changed.
    relinked = {
        path
        for path in base.entries
        if base.entries[path].mode == SYMLINK and classify(path) and base.read(path) != head.read(path)
    }
    for path in sorted({*changed_paths(base, head), *relinked}):
        name = path.rpartition("/")[2]
        change = "added" if path not in base else "removed" if path not in head else "changed"
        script, known = as_script(path), classify(path)
        if found := ("script", EVERY_KIND) if script else known:
            diff.changes.append(CheckConfigChange(path, found[0], change))
            if script is not Script.NAMED and _only_serves_tests(base, head, path, known[0] if known else ""):
                diff.fixtures.add(path)
                continue
            diff.kinds.update(found[1])
            diff.restored[path] = _whole(base, path)
        elif (own := restorer_of(name)) or sections_of(name):
            sections, content = own(base, head, path) if own else _restore_sections(base, head, path, sections_of(name))
            diff.changes += [
                CheckConfigChange(path, "script" if each == "scripts" else "settings", change, each)
                for each in sections
            ]
            if sections and not is_test_data(path):
                diff.kinds.update(EVERY_KIND)
                diff.restored[path] = (FILE, content.encode()) if path in head else _whole(base, path)
    return diff


def _only_serves_tests(base: Tree, head: Tree, path: str, category: str) -> bool:
    if category == "conftest":
        return floors_in(base.text(path)) == floors_in(head.text(path))
    return is_test_data(path) or (not category and is_test_path(path))


def restore(diff: CheckConfigDiff, base: Tree, head: Tree, path: str) -> None:
    """Treats a file that a CI condition looks for as check configuration, and restores the base's version."""
    change = "added" if path not in base else "removed" if path not in head else "changed"
    diff.changes.append(CheckConfigChange(path, "ci", change))
    diff.restored[path] = _whole(base, path)


def _whole(base: Tree, path: str) -> Replacement:
    content = base.read(path)
    if content is None and path in base:  # a link to a folder
        return SYMLINK, base.entries[path].blobs.read(base.entries[path].oid)
    return None if content is None else (EXECUTABLE if base.entries[path].mode == EXECUTABLE else FILE, content)


def _restore_sections(base: Tree, head: Tree, path: str, sections: list[str]) -> tuple[list[str], str]:
    theirs, ours = read_sections(base, path), deepcopy(read_sections(head, path))
    differing = [each for each in sections if dig(theirs, *each.split(".")) != dig(ours, *each.split("."))]
    for section in differing:
        _put(ours, section.split("."), dig(theirs, *section.split(".")))
    if path.endswith(".json"):
        indent = re.search(r"^[ \t]+", head.text(path), re.MULTILINE)
        return differing, json.dumps(ours, indent=indent[0] if indent else 2, ensure_ascii=False).encode(
            errors="replace"
        ).decode() + "\n"
    return differing, tomli_w.dumps(ours)


def _put(document: Table, keys: list[str], value: Any) -> None:
    for key in keys[:-1]:
        document[key] = table(document, key)
        document = document[key]
    if value is None:
        document.pop(keys[-1], None)
    else:
        document[keys[-1]] = value

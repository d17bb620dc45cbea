"""Explains a failure by the unpinned dependencies that have moved since the check last passed."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sealrun.evidence import store
from sealrun.evidence.seal import REPORT
from sealrun.model import amend
from sealrun.model.downloads import MovedDependency
from sealrun.model.errors import SealrunError
from sealrun.model.run import Result, Run, Status
from sealrun.model.text import listing
from sealrun.reports.packages import moved_between, suppliers_of, versions_in
from sealrun.source.tree import MAX_READ, Tree
from sealrun.verify.download_record import with_image_downloads
from sealrun.verify.verdict import Decision

_MOST_RUNS = 50
_MOST_NAMED = 10
_MOST_CHANGED_BYTES = 64 << 20


def explain_drift(decision: Decision, tree: Tree) -> Decision:
    listed = with_image_downloads(decision.checks)
    failed = [each for each in listed if each.status is Status.FAILED and not each.part_of]
    versions = {each.id: found for each in failed if (found := versions_in(suppliers_of(each, listed)))}
    explained: dict[str, tuple[tuple[MovedDependency, ...], str]] = {}
    for run, passed in _last_passes(tree.repository.location, set(versions)):
        changed = None
        for check in passed:
            if moved := list(moved_between(versions_in(suppliers_of(check, run.checks)), versions[check.id])):
                changed = _changed_files(tree, run) if changed is None else changed
                unpinned = tuple(MovedDependency(*each, run.run_id) for each in moved if not _pins(changed, each))
                explained |= {check.id: (unpinned, _note(unpinned, run))} if unpinned else {}
    checks = (amend.with_moved(each, *explained[each.id]) if each.id in explained else each for each in decision.checks)
    return replace(decision, checks=tuple(checks))


def _last_passes(repository: str, ids: set[str]) -> Iterator[tuple[Run, list[Result]]]:
    """Each earlier run that is the last in which some of these checks passed, with those checks."""
    for folder in store.folders_of(repository)[:_MOST_RUNS] if ids else ():
        with suppress(OSError, ValueError, KeyError, TypeError, SealrunError):
            if found := _passed_in(folder) & ids:
                run = store.load_run(folder)
                ids = ids - found
                yield run, [each for each in run.checks if each.id in found]
        if not ids:
            return


def _passed_in(folder: Path) -> set[str]:
    """An untrusted change may have installed anything, and a few tests say little of the rest."""
    report = json.loads((folder / REPORT).read_bytes())
    is_usable = report.get("record") and not (report["untrusted"] or report.get("selected_tests"))
    return {each["id"] for each in report["checks"] if is_usable and each["status"] == Status.PASSED}


def _changed_files(tree: Tree, since: Run) -> list[bytes]:
    """The text of the files that differ. The tree of uncommitted work has gone, so its parent stands in."""
    git, start = tree.repository.git, since.commit if since.source == "commit" else since.parent or since.commit
    listed = (
        git.ask("diff-tree", "-r", "-z", "--name-only", start, tree.commit.sha)
        if since.tree != tree.commit.tree
        else ""
    )
    texts, room = [], _MOST_CHANGED_BYTES
    for path in list(tree.entries) if listed is None else listed.split("\0"):
        if path in tree and (size := tree.entries[path].size) <= min(MAX_READ, room):
            texts.append(_plain(tree.read(path) or b""))
            room -= size
    return texts


def _pins(changed: Sequence[bytes], moved: tuple[str, str, str]) -> bool:
    """Whether the commit itself asks for the new version, as a lock file or a manifest would."""
    name, version = (_plain(each.encode()) for each in (moved[0], moved[2].removeprefix("v")))
    return any(name in text and version in text for text in changed)


def _plain(text: bytes) -> bytes:
    return text.lower().replace(b"_", b"-")


def _note(moved: Sequence[MovedDependency], since: Run) -> str:
    names = listing([f"{each.name} {each.before} -> {each.after}" for each in moved], _MOST_NAMED)
    return (
        f"Unpinned dependencies have moved since it passed in run {since.run_id}: {names}. "
        f"To try the releases of that time, pass --as-of {(since.record and since.record.as_of) or since.started_at}."
    )

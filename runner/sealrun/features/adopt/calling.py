"""The workflows that `--adopt` writes: one calls sealrun, and one updates its status after a review."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from typing import Any

from sealrun.ci.expressions import to_text
from sealrun.ci.github.workflow import Workflow, flattened
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.source.tree import Tree

JOB = "verify"
PLACEHOLDER = "OWNER/sealrun@COMMIT"
_ACTION = re.compile(r"(?i)[\w.-]{1,100}/sealrun@[\w./-]{1,200}")
_CALLER = """\
# Runs this repository's checks in sealrun's sandboxes: those in .sealrun/workflows/, and those beside this file.
name: sealrun
on:
{on}
permissions:
  contents: read
  pull-requests: read # to find an approving review
jobs:
  {job}:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false{checkout}
      - uses: {action}
        with:
          args: --matrix all
"""
_RERUN = """\
# GitHub keeps a pull request's first run beside the one that a review starts. If they disagree, this reruns the first.
# It checks nothing out, so no code of the pull request runs with this permission.
name: sealrun review
on:
  workflow_run:
    workflows: [sealrun]
    types: [completed]
permissions:
  actions: write
jobs:
  rerun:
    if: startsWith(github.event.workflow_run.event, 'pull_request')
    runs-on: ubuntu-latest
    steps:
      - uses: {action}
"""


def caller(on: Mapping[str, Any], action: str, tree: Tree) -> bytes:
    checkout = ["submodules: recursive"] * bool(tree.submodules)
    has_lfs = any(each.lfs_object for each in tree.entries.values()) or "the LFS file" in " ".join(tree.missing)
    checkout += ["lfs: true"] * has_lfs
    more = "".join(f"\n          {line}" for line in checkout)
    return _CALLER.format(on="\n".join(_lines(on)), job=JOB, checkout=more, action=action).encode()


def rerunner(action: str) -> bytes:
    return _RERUN.format(action=action.replace("@", "/integrations/rerun@", 1)).encode()


def _lines(on: Mapping[str, Any]) -> Iterator[str]:
    for event, settings in on.items():
        yield f"  {event}:"
        for entry in settings if isinstance(settings, list) else [settings or {}]:
            for number, (key, value) in enumerate(entry.items()):
                mark = "" if entry is settings else "  " if number else "- "
                yield f"    {mark}{key}: {json.dumps(value, ensure_ascii=False)}"


def calls_in(workflow: Workflow) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each step that uses sealrun's Action, with its job's name."""
    for name, job in workflow.jobs.items():
        for step in flattened(job.get("steps", [])):
            if _ACTION.fullmatch(to_text(step.get("uses"))):
                yield to_text(job.get("name")) or name, step


def action_to_call(given: str | None) -> str:
    """The one that the user names, or else the commit on GitHub that this sealrun was installed from."""
    if given is not None:
        if not _ACTION.fullmatch(given):
            raise UsageError(f"`{given}` does not name sealrun's Action", f"Write it as {PLACEHOLDER}.")
        return given
    with suppress(PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(distribution("sealrun").read_text("direct_url.json") or "{}")
        name = origin["url"].partition("github.com/")[2].removesuffix(".git")
        if _ACTION.fullmatch(found := f"{name}@{origin['vcs_info']['commit_id']}"):
            return found
    return PLACEHOLDER

"""Decides what moves, proves on a scratch commit that the plan stays the same, and only then writes."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sealrun.ci.expressions import to_text
from sealrun.ci.github.calls import FOLDERS
from sealrun.ci.github.errors import InvalidError, TooLargeError
from sealrun.ci.github.reader import workflow_files
from sealrun.ci.github.workflow import Origin, Workflow, load_workflow
from sealrun.features.adopt import calling
from sealrun.features.adopt.comparison import Difference, differences, renamed
from sealrun.features.adopt.eligibility import Eligibility
from sealrun.features.adopt.splitting import MOVED, Division, destination, divide
from sealrun.features.adopt.triggers import covering, uncovered
from sealrun.features.adopt.writing import check_writable, write_all
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.plan import Plan
from sealrun.model.text import listing
from sealrun.planning.options import ALL
from sealrun.planning.planner import Planner
from sealrun.source.repository import open_repository
from sealrun.source.tree import FILE, Tree
from sealrun.source.uncommitted import commit_with
from sealrun.verify.planning import plan_in
from sealrun.verify.request import Planned, Request

_GITHUB = FOLDERS[0]
_ALL_CELLS = re.compile(r"--matrix[\s=]+all\b")
Files = Mapping[str, bytes | None]


@dataclass(frozen=True)
class Adoption:
    """What `adopt` did, or would do."""

    divisions: Sequence[Division]
    # The new contents, by path. None removes a file.
    files: Files
    # The workflow that calls sealrun, the name of its status check, and the Action that it uses.
    caller: str
    status: str
    action: str
    # With every matrix cell.
    before: Plan
    after: Plan
    renamed: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()


def adopt(directory: Path, action: str | None, *, write: bool) -> Adoption:
    """It reads the working tree, so edits that are not committed move with their jobs."""
    wanted = calling.action_to_call(action)
    with open_repository(directory) as repository:
        if (root := repository.work_tree) is None:
            raise UsageError("a bare repository has no files to move", "Run it in a clone.")
        planned = plan_in(repository, Request(directory, worktree=True))
        if ".gitlab-ci.yml" in planned.tree and not workflow_files(planned.tree):
            raise UsageError(
                "--adopt moves GitHub workflows, and this repository has only GitLab CI",
                "Keep your jobs, and add those of sealrun's integrations/gitlab-ci.yml beside them.",
            )
        adoption = _Adopter(planned, root, wanted).propose()
        check_writable(repository, root, [path for path, content in adoption.files.items() if content])
        if write:
            write_all(root, adoption.files)
        return adoption


class _Adopter:
    def __init__(self, planned: Planned, root: Path, action: str) -> None:
        assert planned.planner and planned.planner.ci_options.event
        self._tree, self._root, self._action = planned.tree, root, action
        event = planned.planner.ci_options.event
        self._default_branch = event.default_branch
        self._notes: list[str] = []
        self._workflows = dict(self._read())
        # As the gate plans a pull request, as it plans the default branch, and as a plain run here does.
        gate = planned.planner.with_ci_options(cells=ALL, event=replace(event, branch="change", untrusted=True))
        pushed = gate.with_ci_options(event=replace(event, branch=event.default_branch))
        self._plans: list[tuple[Planner, Plan]] = [(each, each.plan(self._tree)) for each in (gate, pushed)]
        self._plans.append((planned.planner, planned.plan))

    def propose(self) -> Adoption:
        planner, before = self._plans[0]
        eligibility = Eligibility(before, self._workflows, planner.config.ci.vars)
        divisions = [self._divided(each, eligibility) for each in self._workflows.values() if _is_candidate(each)]
        adoption, found = self._tried(divisions)
        # Splitting a file reorders its jobs, and with them the ids of its checks. Left whole, it keeps them.
        at_fault = {f"{_GITHUB}/{each.file}" for each in found}
        if split := [each for each in divisions if each.moves and each.stays and each.workflow.path in at_fault]:
            reason = "splitting its file would change the ids or settings of checks"
            adoption, found = self._tried([each.undone(reason) if each in split else each for each in divisions])
        if found:
            raise SealrunError(
                f"nothing was changed, as the plan would not be the same: {listing([each.text for each in found])}",
                "Keep your workflows where they are, and add the calling workflow from the manual beside them.",
            )
        return replace(adoption, notes=[*self._notes, *self._mentions(adoption.files)])

    def _read(self) -> Iterator[tuple[str, Workflow]]:
        for path in workflow_files(self._tree):
            try:
                yield path, load_workflow(Origin(self._tree), path)
            except (InvalidError, TooLargeError):
                self._notes.append(f"{path} stays, since it cannot be read. `sealrun plan` says why.")

    def _divided(self, workflow: Workflow, eligibility: Eligibility) -> Division:
        file, found = self._root / workflow.path, eligibility.of(workflow)
        if file.is_symlink() or not file.is_file():
            return Division(workflow, dict.fromkeys(found, "its file is a link, or is not checked out"))
        division = divide(workflow, file.read_bytes(), found)
        taken = self._exists(target := destination(workflow))
        return division.undone(f"{target} already exists") if taken else division

    def _exists(self, path: str) -> bool:
        return path in self._tree or os.path.lexists(self._root / path)

    def _tried(self, divisions: Sequence[Division]) -> tuple[Adoption, list[Difference]]:
        path, status, action, own = self._calling([each.workflow.document["on"] for each in divisions if each.moves])
        files = {name: content for each in divisions for name, content in each.files.items()} | dict(own)
        repository = self._tree.repository
        replaced = {name: None if content is None else (FILE, content) for name, content in files.items()}
        tree = Tree(repository, commit_with(repository, self._tree.commit, replaced, "Adopt sealrun"))
        pairs = [(plan, planner.plan_or_empty(tree) if files else plan) for planner, plan in self._plans]
        added = [name.rpartition("/")[2] for name in own]
        found = list(dict.fromkeys(each for pair in pairs for each in differences(*pair, added)))
        return Adoption(divisions, files, path, status, action, *pairs[0], renamed(*pairs[-1])), found

    def _calling(self, triggers: list[object]) -> tuple[str, str, str, Files]:
        """The calling workflow's path, status check and Action, and the files to write for it."""
        on = covering(triggers, self._default_branch)
        on_github = (each for each in self._workflows.values() if each.path.startswith(_GITHUB))
        calls = [(workflow, *call) for workflow in on_github for call in calling.calls_in(workflow)]
        if not calls:
            path, rerun = self._free("sealrun"), self._free("sealrun-review")
            files = {path: calling.caller(on, self._action, self._tree), rerun: calling.rerunner(self._action)}
            return path, calling.JOB, self._action, files
        workflow, status, step = min(calls, key=lambda call: "pull_request" not in call[0].triggers)
        own, action = workflow.document["on"], to_text(step["uses"])
        lacks = [f"the event {each}" for each in uncovered(own, on, self._default_branch)]
        inputs = step.get("with", {})
        if not _ALL_CELLS.search(f"{to_text(inputs.get('args'))} --matrix {to_text(inputs.get('matrix'))}"):
            lacks.append("`args: --matrix all`")
        if not (lacks and triggers):
            return workflow.path, status, action, {}
        as_written = calling.caller(covering([own], self._default_branch), action, self._tree)
        if (self._root / workflow.path).read_bytes().splitlines() != as_written.splitlines():
            raise UsageError(
                f"nothing was changed: {workflow.path} calls sealrun, but would not cover the jobs that can move, "
                f"as it lacks or narrows {listing(lacks)}",
                "Add that, or delete the file so that --adopt writes a new one.",
            )
        widened = calling.caller(covering([own, on], self._default_branch), action, self._tree)
        return workflow.path, status, action, {workflow.path: widened}

    def _free(self, stem: str) -> str:
        names = (f"{stem}{f'-{number}' if number > 1 else ''}.yml" for number in range(1, 1000))
        return next(f"{_GITHUB}/{each}" for each in names if not any(self._exists(f"{at}/{each}") for at in FOLDERS))

    def _mentions(self, files: Files) -> Iterator[str]:
        """A badge or a script may name a workflow that is gone from GitHub."""
        for path in (path for path, content in files.items() if content is None):
            name = path.removeprefix(".github/")
            found = self._tree.repository.git.ask("grep", "-lIF", "-e", name, "--", ".", f":!{path}", f":!{MOVED}")
            if found:
                yield f"{listing(found.splitlines())}: mentions {name}, which GitHub no longer runs."


def _is_candidate(workflow: Workflow) -> bool:
    own = any(calling.calls_in(workflow)) and len(workflow.jobs) == 1
    return workflow.path.startswith(_GITHUB) and not own and "/sealrun/integrations/rerun@" not in str(workflow.jobs)

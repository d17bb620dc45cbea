"""pre-commit: the repositories of its hooks, and a job for them where no CI job runs them."""

import json
import shlex
from dataclasses import dataclass, replace
from functools import cached_property

from sealrun.ci.inspection.found import Inspection
from sealrun.ci.reading import Fetch, Rejection
from sealrun.config.documents import Document, load_yaml, typed
from sealrun.model.ci import STATE, CiJob, Disposition, JobStep, Remote, Ruling, literal
from sealrun.model.errors import SealrunError, UsageError
from sealrun.source.tree import Tree
from sealrun.tools.files import Table, dig, first, read_yaml, string, strings, tables
from sealrun.tools.kinds import kinds_of
from sealrun.tools.tasks.hooks import INSTALL, is_hook_runner

_DEFAULT_FILE = ".pre-commit-config.yaml"
# A copy of the configuration without the repositories that cannot be fetched.
REDUCED_FILE = f"{STATE}/pre-commit-config.yaml"
_IN_THE_TREE = ("local", "meta", "builtin")
# Hooks with these `language` values run programs that are already installed.
_UNMANAGED = ("system", "script", "unsupported", "unsupported_script")


@dataclass(frozen=True)
class _Repository:
    settings: Table
    remote: Remote | None = None
    # Its own definitions of its hooks, by id.
    manifest: dict[str, Table] | None = None
    problem: str = ""


class Hooks:
    def __init__(self, tree: Tree, fetch: Fetch) -> None:
        self.path = first(tree, ".", _DEFAULT_FILE, ".pre-commit-config.yml") or ""
        self._tree = tree
        self._fetch = fetch

    @property
    def remotes(self) -> tuple[Remote, ...]:
        return tuple(dict.fromkeys(each.remote for each in self._repositories if each.remote))

    @property
    def problem(self) -> str | None:
        """Why a repository cannot be fetched. That stops every hook, since pre-commit clones them all first."""
        return next((each.problem for each in self._repositories if each.problem), None)

    def blocker(self, step: Inspection) -> str | None:
        """Why a CI step cannot run. It still runs if it calls the hooks only conditionally, or has other checks."""
        if not self.problem or not any(is_hook_runner(call) and not call.conditional for call in step.calls):
            return None
        others = (call for call in step.calls if call.origin != self.path and not is_hook_runner(call))
        return None if any(map(kinds_of, others)) else self.problem

    @property
    def use_project(self) -> bool:
        """Some hook runs a program that the project installs."""
        local = (each.settings for each in self._repositories if string(each.settings, "repo") == "local")
        return any(string(hook, "language") in _UNMANAGED for each in local for hook in tables(each, "hooks"))

    def rejection(self) -> Rejection | None:
        try:
            load_yaml(self.path, self._tree.read(self.path) or b"")
        except UsageError as error:
            line, _, message = error.cause.removeprefix(f"{self.path}:").partition(": ")
            return (
                Rejection(self.path, int(line), message) if line.isdecimal() else Rejection(self.path, 1, error.cause)
            )
        return None

    def job(self) -> CiJob | None:
        """A step for each hook, so that each has a result of its own."""
        document, files = self._document, {}
        option = "" if self.path == _DEFAULT_FILE else f" --config {self.path}"
        if self.problem:
            kept = [each.settings for each in self._repositories if not each.problem]
            files[REDUCED_FILE] = json.dumps(typed({**document.value, "repos": kept}))
            option = f" --config {REDUCED_FILE}"
        steps: dict[str, JobStep] = {}
        for number, repository in enumerate(self._repositories):
            for index, hook in enumerate(tables(repository.settings, "hooks")):
                name, where = string(hook, "id"), document.where(("repos", number, "hooks", index))
                script = f"pre-commit run{option} {shlex.quote(name)} --all-files --show-diff-on-failure"
                ruling = self._ruling(repository, hook)
                step = JobStep(where, literal(name), condition="always()", script=literal(script), ruling=ruling)
                # One command runs all the hooks that share an id.
                if name in steps and not steps[name].ruling:
                    same = ruling or Ruling(Disposition.NOT_GATING, "the first hook with this id runs it too")
                    step = replace(step, ruling=same)
                steps[f"{name} {where}" if name in steps else name] = step
        if not steps:
            return None
        provided = Ruling(Disposition.PROVIDED, "sealrun installs pre-commit and its hooks")
        install = JobStep(f"{self.path}:1", "install", script=INSTALL.format(config=option), ruling=provided)
        needed = any(not each.ruling for each in steps.values())
        return CiJob(
            f"{self.path}:hooks", f"{self.path}:1", "local", (*[install] * needed, *steps.values()), files=files
        )

    def _ruling(self, repository: _Repository, hook: Table) -> Ruling | None:
        name, config = string(hook, "id"), self._document.value
        if name in strings(config, "ci", "skip"):
            return Ruling(Disposition.NOT_GATING, "it is under `ci.skip`")
        own = (repository.manifest or {}).get(name, {})
        stages = strings(hook, "stages") or strings(own, "stages") or strings(config, "default_stages")
        if stages and {"commit", "pre-commit"}.isdisjoint(stages):
            return Ruling(Disposition.NOT_GATING, f"it is for the stage {', '.join(stages)}")
        return Ruling(Disposition.UNSUPPORTED, repository.problem) if repository.problem else None

    @cached_property
    def _document(self) -> Document:
        if not self.path or self.rejection():
            return Document(self.path, {}, {})
        return load_yaml(self.path, self._tree.read(self.path) or b"")

    @cached_property
    def _repositories(self) -> list[_Repository]:
        return [self._repository(each) for each in tables(read_yaml(self._tree, self.path), "repos")]

    def _repository(self, settings: Table) -> _Repository:
        address = string(settings, "repo")
        if address in _IN_THE_TREE or address.startswith("."):
            return _Repository(settings)
        try:
            remote, tree = self._fetch(address, string(settings, "rev"))
            listed = load_yaml(address, tree.read(".pre-commit-hooks.yaml") or b"").value
        except SealrunError as error:
            return _Repository(settings, problem=f"its hooks' repository is not available: {error.cause}")
        return _Repository(settings, remote, {str(dig(each, "id")): each for each in tables(listed)})

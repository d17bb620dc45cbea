"""The steps of one CircleCI job, with its commands unfolded."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sealrun.ci.circleci.parameters import arguments, filled, holds, settled
from sealrun.ci.gitlab.documents import Map, text
from sealrun.ci.gitlab.errors import Budget, LimitError, Place, UnsupportedError, check_depth
from sealrun.model import regex as re
from sealrun.model.ci import ARTIFACTS_IN, ARTIFACTS_OUT, CONDITION_FALSE, Disposition, JobStep, Ruling, literal
from sealrun.model.keys import digest
from sealrun.model.text import one_line
from sealrun.model.workspace import HOME, REPO

_NOT_GATING = {
    "deploy": "it only deploys",
    "store_artifacts": "it only uploads",
    "store_test_results": "it only uploads",
    "add_ssh_keys": "it only grants keys, which a fork does not get",
}
_CONDITIONS = {"always": "always()", "on_fail": "failure()"}
# An orb's command with such a name prepares for the steps after it.
_PREPARES = re.compile(r"install|setup|set-up|with-cache|download|checkout|deps|bundle|remote_docker")
_OWN_PROGRAM = re.compile(r"(?<![\w./-])circleci(?:-agent)? +(?:tests|step|env|run)\b")


def environment(owner: Map) -> dict[str, str]:
    """From a mapping, or a list of mappings or of NAME=VALUE."""
    given = owner.get("environment")
    found: dict[str, str] = {}
    for each in given if isinstance(given, list) else [given] if given else []:
        pairs = each.items() if isinstance(each, Map) else [text(each).partition("=")[::2]]
        found |= {name: settled(value, owner.at("environment")) for name, value in pairs}
    return found


@dataclass
class Steps:
    config: Map
    pipeline: Mapping[str, Any]
    budget: Budget
    # The job's `working_directory`, which stands for the checkout, and its `shell`.
    folder: str
    shell: str
    # The files that earlier jobs leave, each with its cache's key, or with "" if it is part of the workspace.
    offered: Mapping[str, str]
    job: str
    saved: dict[str, str] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    has_checkout: bool = False
    _unprepared: str = ""

    def unfold(self, steps: Any, place: Place, depth: int = 0) -> Iterator[JobStep]:
        check_depth(depth, place, "a command")
        for step in steps if isinstance(steps, list) else []:
            self.budget.spend(100 + depth)
            name, body = next(iter(step.items()), ("", None)) if isinstance(step, Map) else (text(step), None)
            own = step.place if isinstance(step, Map) else place
            keys = body if isinstance(body, Map) else Map(own)
            try:
                if isinstance(step, list) or name == "steps":
                    yield from self.unfold(step if isinstance(step, list) else body, own, depth + 1)
                elif name in ("when", "unless"):
                    inner = Steps(**{**vars(self), "saved": {}, "taken": set()})
                    runs = holds(keys.get("condition"), own) == (name == "when")
                    skipped = Ruling(Disposition.NOT_GATING, CONDITION_FALSE)
                    for each in (self if runs else inner).unfold(keys.get("steps"), own, depth + 1):
                        yield each if runs else replace(each, ruling=skipped)
                elif name in self.config.map("commands"):
                    command = self.config.map("commands").map(name)
                    known = {**self.pipeline, **arguments(command, keys)}
                    yield from self.unfold(filled(command.get("steps"), known, self.budget), own, depth + 1)
                else:
                    yield self._step(name, body, keys, own)
            except LimitError:
                raise
            except UnsupportedError as error:
                self._unprepared = self._unprepared or (name if _PREPARES.search(name) else "")
                yield JobStep(str(own), literal(name), ruling=Ruling(Disposition.UNSUPPORTED, error.message))

    def link(self, place: Place) -> JobStep:
        """Scripts name the checkout by CircleCI's path."""
        path = self._path(self.folder, within=False)
        script = f"mkdir -p {shlex.quote(posixpath.dirname(path))} && ln -sn {REPO} {shlex.quote(path)} || :"
        return _provided(place, "working_directory", script if path.startswith((f"{HOME}/", "/tmp/")) else "")

    def _step(self, name: str, body: Any, keys: Map, place: Place) -> JobStep:
        if name == "run":
            return self._run(settled(keys.get("command") if keys else body, place), keys, place)
        if name in _NOT_GATING:
            return JobStep(str(place), name, ruling=Ruling(Disposition.NOT_GATING, _NOT_GATING[name]))
        if name == "checkout":
            self.has_checkout = True
            if self._path(text(keys.get("path"))) != REPO:
                raise UnsupportedError(place, "sealrun checks out only into the job's working directory")
            return _provided(place, name, "")
        if name in ("persist_to_workspace", "save_cache"):
            return _provided(place, name, self._save(keys, place))
        if name in ("attach_workspace", "restore_cache"):
            return _provided(place, name, self._restore(keys, place))
        if name == "setup_remote_docker":
            raise UnsupportedError(place, "it needs a Docker engine, which a sandbox cannot have")
        raise UnsupportedError(place, f"`{name}` comes from an orb, and sealrun cannot fetch orbs")

    def _run(self, command: str, keys: Map, place: Place) -> JobStep:
        step = JobStep(
            str(place),
            literal(text(keys.get("name")) or one_line(command.strip().partition("\n")[0], 80)),
            condition=_CONDITIONS.get(text(keys.get("when")), ""),
            script=literal(f"(\n{command}\n) &" if keys.get("background") else command),
            shell=literal(f"{settled(keys.get('shell'), place) or self.shell or 'bash -eo pipefail'} {{0}}"),
            directory=literal(posixpath.relpath(self._path(settled(keys.get("working_directory"), place)), REPO)),
            env={name: literal(value) for name, value in environment(keys).items()},
        )
        if self._unprepared:
            return replace(step, ruling=Ruling(Disposition.UNSUPPORTED, f"it needs what `{self._unprepared}` prepares"))
        if _OWN_PROGRAM.search(command):
            return replace(step, ruling=Ruling(Disposition.UNSUPPORTED, "it calls CircleCI's own agent"))
        return step

    def _save(self, keys: Map, place: Place) -> str:
        file = f"{digest(self.job, str(len(self.saved)))[:16]}.tar"
        self.saved[file] = settled(keys.get("key"), place)
        root = self._path(settled(keys.get("root"), place)) if "root" in keys else "/"
        paths = [settled(each, place) for each in keys.texts("paths")]
        paths = paths if "root" in keys else [self._path(each).lstrip("/") for each in paths]
        # Only a glob's own characters are left for the shell.
        words = " ".join(re.sub(r"[^\w*?\[\]/.-]", r"\\\g<0>", each) for each in paths)
        return (
            f"mkdir -p {ARTIFACTS_OUT}; cd {shlex.quote(root)}; set --\n"
            f'for path in {words}; do if [ -e "$path" ]; then set -- "$@" "$path"; fi; done\n'
            f'if [ $# -gt 0 ]; then tar -cf {ARTIFACTS_OUT}/{file} -- "$@"; fi'
        )

    def _restore(self, keys: Map, place: Place) -> str:
        wanted = [*keys.texts("key"), *keys.texts("keys")]
        self.budget.spend(len(self.offered) * (1 + len(wanted)))
        if "at" in keys:
            files = [file for file, key in self.offered.items() if not key]
        else:
            files = [file for start in wanted for file, key in self.offered.items() if key and key.startswith(start)][
                :1
            ]
        self.taken.update(files)
        target = shlex.quote(self._path(settled(keys["at"], place)) if "at" in keys else "/")
        listed = " ".join(f"{ARTIFACTS_IN}/*/{file}" for file in files)
        unpack = f'if [ -f "$file" ]; then tar -xpf "$file" -C {target}; fi'
        return f"mkdir -p {target}\nfor file in {listed}; do {unpack}; done" if files else ""

    def _path(self, written: str, *, within: bool = True) -> str:
        path = posixpath.normpath(re.sub(r"^(~|/home/circleci|/root)(?=/|$)", HOME, written) or ".")
        folder = self._path(self.folder, within=False) if within else ""
        if within and (path + "/").startswith(folder + "/") and folder != HOME:
            path = REPO + path.removeprefix(folder)
        return posixpath.normpath(posixpath.join(REPO, path))


def _provided(place: Place, name: str, script: str) -> JobStep:
    ruling = Ruling(Disposition.PROVIDED, "sealrun makes the checkout, and passes files from job to job")
    return JobStep(str(place), name, script=literal(script), shell="sh", ruling=ruling)

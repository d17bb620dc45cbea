"""Reads a repository's CI, and runs its jobs' own scripts with this machine's shell."""

import os
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from sealrun.ci import gitlab
from sealrun.ci.expressions import Scope, holds, render
from sealrun.ci.reading import Event, Finished, Inputs
from sealrun.model.ci import ARTIFACTS_IN, ARTIFACTS_OUT, STATE, Remote
from sealrun.model.errors import SealrunError
from sealrun.model.workspace import REPO
from sealrun.source.repository import open_repository
from sealrun.source.tree import Tree


def read(
    repo, files, *, reader=gitlab, remotes=None, forced="", finished=None, variables=None, processor="x64", **event
):
    """`files` may be the text of .gitlab-ci.yml alone. `remotes` maps addresses to repositories."""
    if files:
        repo.commit({gitlab.FILE: files} if isinstance(files, str) else files)
    with repo.tree() as tree:

        def fetch(address, ref):
            if address not in (remotes or {}):
                raise SealrunError(f"{address} cannot be fetched")
            other = tree.repository.cleanup.enter_context(open_repository(remotes[address].path))
            return Remote(address, ref, other.commit(ref).sha), Tree(other, other.commit(ref))

        started = replace(Event(tree.commit.sha), **event)
        return reader.read(Inputs(tree, started, fetch, finished or {}, forced, variables or {}, processor))


def jobs(repo, files, **options):
    """By their ids, without the file's name."""
    reading = read(repo, files, **options)
    assert not reading.rejections
    return {job.id.partition(":")[2]: job for job in reading.jobs}


def running(found):
    return sorted(name for name, job in found.items() if not job.ruling)


def script(job, name="script"):
    return next(render(step.script, Scope({})) for step in job.steps if step.name == name).strip()


def needs(job):
    return sorted(group.partition(":")[2] for group in job.needs.values())


class Machine:
    """Gives each job a fresh clone, and folders that stand for the sandbox's."""

    def __init__(self, repo, folder):
        self.repo, self.folder = repo, folder
        self.finished, self.output = {}, ""

    def run(self, job):
        """The exit status of the first step that failed, or 0."""
        root = self.folder / str(len(list(self.folder.glob("[0-9]*"))))
        self.repo.clone(root / "repo")

        def moved(text):
            return text.replace(STATE, f"{root}/state").replace(REPO, f"{root}/repo")

        for folder in (ARTIFACTS_IN, ARTIFACTS_OUT):
            Path(moved(folder)).mkdir(parents=True)
        for path, content in job.files.items():
            Path(moved(path)).write_text(moved(content))
        for number, group in enumerate(job.artifacts_from):
            (target := Path(moved(ARTIFACTS_IN), str(number))).mkdir()
            for file in self.finished[group].artifacts:
                shutil.copy(file, target)
        code, self.output = 0, ""
        for step in job.steps:
            status = "failure" if code else "success"
            scope = Scope({"job": {"status": status}}, status)
            if not step.script or not holds(step.condition, scope):
                continue
            (root / "step").write_text(moved(render(step.script, scope)))
            env = {name: render(value, scope) for each in (*job.env, step.env) for name, value in each.items()}
            env = {name: moved(value) for name, value in {**job.variables, **env}.items()}
            shell = "sh -e {0}" if step.shell == "sh" else step.shell
            done = subprocess.run(
                shlex.split(moved(shell).replace("{0}", str(root / "step"))),
                cwd=root / "repo" / step.directory,
                env={"PATH": os.environ["PATH"], **env},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            self.output += done.stdout
            code = code or (0 if step.continue_on_error else done.returncode)
        before = self.finished.get(job.group, Finished("success")).artifacts
        left = (*before, *Path(moved(ARTIFACTS_OUT)).iterdir())
        self.finished[job.group] = Finished("failure" if code else "success", artifacts=left)
        return code

    @property
    def printed(self):
        """Without the echoed commands."""
        return [line for line in self.output.splitlines() if not line.startswith("$ ")]

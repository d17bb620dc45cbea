"""Runs action.yml and the GitLab jobs as their forges' runners do, each on a machine that starts with nothing."""

import itertools
import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import yaml

from sealrun.ci.expressions import Scope, holds, render
from sealrun.ci.gitlab.conditions import holds as gitlab_holds
from sealrun.ci.gitlab.errors import Place
from tests.integrations.forge import TOKEN, github_variables
from tests.support import ROOT


@dataclass
class Ended:
    code: int
    log: str
    outputs: dict = field(default_factory=dict)
    # The folder of what it uploaded.
    artifact: Path | None = None


class Runner:
    """It keeps what a forge keeps between jobs: the caches and the artifacts."""

    def __init__(self, forge, origin, folder):
        self.forge, self.origin, self.folder = forge, origin, folder
        self.caches = {}
        self._numbers = itertools.count()

    def machine(self, ref):
        """A new checkout, and folders of sealrun's own that no earlier job has filled."""
        home = self.folder / f"machine-{next(self._numbers)}"
        (home / "temp").mkdir(parents=True)
        checkout = self.origin.clone(home / "checkout", "--no-checkout")
        checkout.git("fetch", "-q", "origin", ref)
        checkout.git("checkout", "-q", "--detach", "FETCH_HEAD")
        # pip's cache only saves time.
        folders = {
            "XDG_CACHE_HOME": home / "cache",
            "XDG_STATE_HOME": home / "state",
            "PIP_CACHE_DIR": self.folder / "pip",
        }
        return home, checkout, os.environ | {name: str(each) for name, each in folders.items()}


def _shell(argv, folder, env):
    done = subprocess.run(argv, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return done.returncode, done.stdout.decode()


class GitHubRunner(Runner):
    def run(self, ref, event, inputs=None, env=None):
        home, checkout, variables = self.machine(ref)
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        contexts = {
            "github": {"sha": checkout.head, "token": TOKEN, "event": event},
            "runner": {"temp": str(home / "temp"), "os": "Linux", "arch": "X64"},
            "steps": {},
        }
        defaults = {name: render(each["default"], Scope(contexts)) for name, each in action["inputs"].items()}
        contexts["inputs"] = defaults | (inputs or {})
        variables |= github_variables(self.forge, home, checkout.head, event) | (env or {})
        variables |= {"RUNNER_TEMP": str(home / "temp"), "GITHUB_ACTION_PATH": str(ROOT)}
        ended = Ended(0, "")
        for step in action["runs"]["steps"]:
            scope = Scope(contexts, "failure" if ended.code else "success")
            if holds(step.get("if", ""), scope):
                given = {
                    name: render(str(each), scope) for name, each in (step.get("with") or step.get("env", {})).items()
                }
                if "uses" in step:
                    outputs = self._provided(step["uses"].partition("@")[0], given, home, ended)
                else:
                    folder = checkout.path / render(step.get("working-directory", "."), scope)
                    outputs = self._script(step["run"], folder, variables | given, home / "outputs", ended)
                contexts["steps"][step.get("id", "")] = {"outputs": outputs}
        ended.outputs = {name: render(each["value"], Scope(contexts)) for name, each in action["outputs"].items()}
        ended.log += (home / "summary.md").read_text() if (home / "summary.md").exists() else ""
        return ended

    def _script(self, text, folder, env, file, ended):
        file.write_text("")
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", text]
        code, log = _shell(argv, folder, env | {"GITHUB_OUTPUT": str(file)})
        ended.code, ended.log = ended.code or code, ended.log + log
        return dict(line.split("=", 1) for line in file.read_text().splitlines())

    def _provided(self, name, given, home, ended):
        if name == "actions/upload-artifact":
            ended.artifact = shutil.copytree(given["path"], home / "artifact")
        elif name == "actions/cache/save":
            self.caches[given["key"]] = shutil.copy(given["path"], home / "saved.zip")
        else:
            assert name == "actions/cache/restore"
            for key in (each for each in self.caches if each.startswith(given["restore-keys"])):
                shutil.copy(self.caches[key], given["path"])
            return {"cache-hit": str(given["key"] in self.caches).lower(), "cache-primary-key": given["key"]}
        return {}


class GitLabRunner(Runner):
    JOBS = yaml.safe_load((ROOT / "integrations/gitlab-ci.yml").read_text())

    def run(self, name, ref, given, artifacts=(), *, protected=False):
        job, (home, checkout, env) = self.JOBS[name], self.machine(ref)
        rule = next(each for each in job["rules"] if gitlab_holds(each["if"], given, Place("gitlab-ci.yml", 1)))
        # The test's own engine stands in for the Docker service.
        own = {key: value for key, value in job["variables"].items() if not key.startswith("DOCKER_")}
        env |= {"SEALRUN_SOURCE": str(ROOT)} | own | rule.get("variables", {}) | given

        def caches(direction):
            for each in job.get("cache", ()):
                if direction in Template(each["policy"]).substitute(env):
                    key = Template(each["key"]).substitute(env), protected and not each.get("unprotect")
                    yield key, checkout.path / each["paths"][0]

        for key, file in caches("pull"):
            if key in self.caches:
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(self.caches[key])
        for folder in artifacts:
            shutil.copytree(folder, checkout.path, dirs_exist_ok=True)
        code, log = _shell(["sh", "-ec", "\n".join(job["script"])], checkout.path, env)
        self.caches |= {key: file.read_bytes() for key, file in caches("push") if file.exists()}
        for path in job["artifacts"]["paths"]:
            (kept := home / "artifact" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(checkout.path / path, kept)
        return Ended(code, log, artifact=home / "artifact")

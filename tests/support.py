"""Real repositories, and sealrun as a user runs it."""

import itertools
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from sealrun.source.repository import open_repository
from sealrun.source.tree import Tree
from sealrun.verify.planning import planning
from sealrun.verify.request import Request

ROOT = Path(__file__).parent.parent
CLOCK = itertools.count(1_700_000_000)
GIT_ENV = {
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
}


class Repo:
    def __init__(self, path, *init_flags):
        self.path = path
        if not path.exists():
            path.mkdir(parents=True)
            self.git("init", "-q", "-b", "main", *init_flags)

    def git(self, *args, stdin=None):
        command = ["git", "-c", "protocol.file.allow=always", "-C", str(self.path), *map(str, args)]
        # Git's history walks go by date, so no two commits share one.
        env = os.environ | GIT_ENV | {"GIT_COMMITTER_DATE": f"{next(CLOCK)} +0000"}
        done = subprocess.run(command, input=stdin, capture_output=True, env=env, check=False)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).strip()

    def write(self, files):
        """Text is dedented, a dict is JSON, None removes the file, and a script is made executable."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            if isinstance(content, dict):
                content = json.dumps(content, indent=2) + "\n"
            data = dedent(content).lstrip("\n").encode() if isinstance(content, str) else content
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            if data.startswith(b"#!"):
                file.chmod(0o755)
        return self

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self

    def branch(self, name, start="HEAD"):
        self.git("checkout", "-q", "-b", name, start)
        return self

    def clone(self, path, *flags):
        self.git("clone", "-q", *flags, self.path.as_uri(), path)
        return Repo(path)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @contextmanager
    def tree(self, revision="HEAD"):
        with open_repository(self.path) as repository:
            yield Tree(repository, repository.commit(revision))

    def planned(self, **request):
        with planning(Request(self.path, **request)) as planned:
            return planned

    def state(self):
        """Every file of the repository, `.git` included."""
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def start(self, *args, env=None):
        command = [sys.executable, "-m", "sealrun", "-C", str(self.path), *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return Started(command, env=os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}), text=True, **pipes)

    def sealrun(self, *args, env=None):
        return finish(self.start(*args, env=env))

    def run(self, *args, env=None):
        return self.sealrun("run", "--json", *args, env=env)


class Started(subprocess.Popen):
    def __init__(self, *args, **options):
        self.started = int(time.time())
        super().__init__(*args, **options)


@dataclass
class Finished:
    code: int
    out: str
    err: str

    def __repr__(self):
        try:
            rows = [
                f"{c['id']} {c['status']} "
                f"{c['reason']}\n{self.log(c['id'])[-1500:] if c['evidence'] and c['status'] != 'passed' else ''}"
                for c in self.json["checks"]
            ]
        except (ValueError, KeyError):
            rows = [self.out, self.err]
        return f"exit {self.code}\n" + "\n".join(rows)

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def statuses(self):
        return {check["id"]: check["status"] for check in self.json["checks"] if check["status"] != "not_applicable"}

    def check(self, check_id):
        return next(check for check in self.json["checks"] if check["id"] == check_id)

    def log(self, check_id):
        return (Path(self.json["run_dir"]) / self.check(check_id)["evidence"]["log"]).read_text(errors="replace")

    def places(self, check_id):
        return [f"{finding['path']}:{finding['line']}" for finding in self.check(check_id)["findings"]]


def finish(process):
    out, err = process.communicate(timeout=900)
    assert "Traceback" not in err, err
    return Finished(process.returncode, out, err)


def config(commands, **settings):
    """A `.sealrun.yml`, written as JSON, which is YAML."""
    return {".sealrun.yml": {"verify": {"commands": commands}, **settings}}


def workflow(*runs, job="test", setup=None, **job_settings):
    steps = [*([setup] if setup else []), *(run if isinstance(run, dict) else {"run": run} for run in runs)]
    jobs = {job: {"runs-on": "ubuntu-latest", **job_settings, "steps": steps}}
    return {f".github/workflows/{job}.yml": {"on": ["pull_request"], "jobs": jobs}}


def another_machine(folder):
    """The variables that give sealrun empty caches, and none of this machine's runs."""
    return {"XDG_STATE_HOME": str(folder / "other-state"), "XDG_CACHE_HOME": str(folder / "other-cache")}


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value

"""Times `sealrun bisect` against `git bisect run` with a plain `docker run`, over 64 commits.

The project has a lock file, four dependencies and 200 tests. Both sides use the same image, and start from no
download and no result. The plain side installs and runs the whole suite at each step, as its CI would.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from sealrun.engine.docker.engine import DockerEngine
from sealrun.tools.host_settings import CA_VARIABLES, read_host_settings

COMMITS, MODULES, TESTS_EACH = 64, 20, 10
CULPRITS = (41, 11, 57, 26, 3)
SEALRUN = (sys.executable, "-m", "sealrun")
GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "commit.gpgSign=false")
PYPROJECT = """[project]
name = "demo"
version = "1.0"
requires-python = ">=3.11"
dependencies = ["requests", "pydantic", "click"]

[dependency-groups]
dev = ["pytest"]
"""
TEST = """import time

import pytest

from part_{number} import scale


@pytest.mark.parametrize("value", range(1, {count} + 1))
def test_scale(value):
    end = time.process_time() + {seconds}
    while time.process_time() < end:
        pass
    assert scale(value) == value * 2
"""


def run(*command, cwd=None, env=None):
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def docker_run(image, repo, scratch, script):
    """With the host's mirrors and certificates, which sealrun passes on too."""
    host = read_host_settings()
    (scratch / "ca.crt").write_bytes(host.certificates)
    env = {**host.mirrors, **host.proxies, **dict.fromkeys(CA_VARIABLES, "/ca.crt")}
    env |= {"HOME": "/tmp", "UV_PROJECT_ENVIRONMENT": "/tmp/venv"}
    mounts = ["-v", f"{repo}:/src", "-v", f"{scratch}/ca.crt:/ca.crt:ro", "--user", f"{os.getuid()}:{os.getgid()}"]
    variables = [f"--env={name}={value}" for name, value in env.items()]
    return ["docker", "run", "--rm", *mounts, *variables, "--workdir=/src", image, "sh", "-c", script]


def make_history(repo, scratch, image, culprit, suite_seconds):
    repo.mkdir()
    run(*GIT, "init", "-q", "-b", "main", cwd=repo)
    (repo / "pyproject.toml").write_text(PYPROJECT)
    run(*docker_run(image, repo, scratch, "uv lock"))
    for number in range(MODULES):
        (repo / f"part_{number}.py").write_text("def scale(value):\n    return value * 2\n")
        text = TEST.format(number=number, count=TESTS_EACH, seconds=suite_seconds / MODULES / TESTS_EACH)
        (repo / f"test_part_{number}.py").write_text(text)
    commits = []
    for number in range(COMMITS + 1):
        file = repo / f"part_{number % MODULES}.py"
        text = file.read_text() + f"\n\ndef feature_{number}():\n    return {number}\n"
        file.write_text(text.replace("value * 2", "value * 2 + (value == 3)") if number == culprit else text)
        run(*GIT, "add", "-A", cwd=repo)
        run(*GIT, "commit", "-q", "-m", f"Add feature {number}", cwd=repo)
        commits.append(run(*GIT, "rev-parse", "HEAD", cwd=repo).strip())
    return commits


def with_git(repo, scratch, image, good):
    script = "cp -r /src /tmp/src && cd /tmp/src && uv sync --locked || exit 125; /tmp/venv/bin/python -m pytest"
    run(*GIT, "bisect", "start", "HEAD", good, cwd=repo)
    output = run(*GIT, "bisect", "run", *docker_run(image, repo, scratch, script), cwd=repo, env={"LC_ALL": "C"})
    run(*GIT, "bisect", "reset", cwd=repo)
    return re.search(r"(?m)^([0-9a-f]{40}) is the first", output)[1]


def with_sealrun(repo, scratch, _image, good):
    output = run(*SEALRUN, "-C", repo, "bisect", "--good", good, "--json", env={"XDG_STATE_HOME": f"{scratch}/state"})
    return json.loads(output)["first_bad"]


def forget(repo):
    with closing(DockerEngine(read_host_settings())) as engine:
        for entry in engine.entries():
            if entry.key.repository == str(repo):
                engine.remove(entry)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, len(CULPRITS) + 1))
    parser.add_argument("--suite-seconds", type=float, default=10, help="processor time that the 200 tests take")
    options = parser.parse_args()
    if not shutil.which("docker"):
        sys.exit("The benchmark needs the docker command.")
    image = json.loads(run(*SEALRUN, "images", "build", "python", "--json"))["images"][-1]["name"]
    seconds = {"git_bisect_run": [], "sealrun_bisect": []}
    for culprit in CULPRITS[: options.rounds]:
        with tempfile.TemporaryDirectory(prefix="sealrun-benchmark-") as folder:
            scratch = Path(folder).resolve()
            repo = scratch / "repo"
            commits = make_history(repo, scratch, image, culprit, options.suite_seconds)
            for times, search in zip(seconds.values(), (with_git, with_sealrun), strict=True):
                started = time.monotonic()
                if (found := search(repo, scratch, image, commits[0])) != commits[culprit]:
                    sys.exit(f"{search.__name__} blamed {found}, and not {commits[culprit]}")
                times.append(round(time.monotonic() - started, 1))
            forget(repo)
    plain, own = map(statistics.median, seconds.values())
    facts = {"commits": COMMITS, "suite_seconds": options.suite_seconds, "cores": os.cpu_count()}
    print(json.dumps({**facts, "seconds": seconds, "times_faster": round(plain / own, 2)}, indent=2))


if __name__ == "__main__":
    main()

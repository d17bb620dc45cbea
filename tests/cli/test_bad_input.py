import socket
import subprocess
import sys

import pytest

from sealrun.cli.main import invoke
from tests.support import ROOT, Repo, config

GOOD = config({"test": "true"})


@pytest.fixture
def sealrun(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")

    def call(repo, *arguments):
        return invoke(["-C", str(repo.path), *arguments]), *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("files", "arguments", "code", "message"),
    [
        (None, ["run"], 2, "no commit yet"),
        (GOOD, ["run", "nowhere"], 2, "unknown revision `nowhere`"),
        (GOOD, ["run", "--", "--output=x"], 2, "unknown revision"),
        ({"README": "words"}, ["run"], 2, "no known language"),
        ({".sealrun.yml": "a: b\n c: d\n"}, ["run"], 2, ".sealrun.yml:2: broken YAML"),
        ({".sealrun.yml": "imgae: x\n"}, ["plan"], 2, "Did you mean `image`?"),
        (GOOD, ["run"], 3, "no Docker engine answers"),
        (GOOD, ["run", "--untrusted"], 2, "--base"),
        (GOOD, ["run", "--worktree", "--staged"], 2, "Pass one"),
        (GOOD, ["run", "--only", ""], 2, "names no check"),
        (GOOD, ["run", "--memory", "much"], 2, "not a size"),
        (GOOD, ["run", "--timeout", "0"], 2, "above zero"),
        (GOOD, ["run", "--matrix", "python=3.11"], 2, "no such project"),
        (GOOD, ["run", "--wrong"], 2, "No such option"),
        (GOOD, ["show"], 2, "no run yet"),
        (GOOD, ["init"], 2, "already exists"),
        (GOOD, ["images", "build", "pyton"], 2, "Did you mean `python`?"),
    ],
)
def test_one_clear_line(sealrun, repo, files, arguments, code, message):
    found, out, err = sealrun(repo.commit(files) if files else repo, *arguments)
    assert (found, out, err.count("\n")) == (code, "", 1)
    assert message in err


def test_no_repository(sealrun, tmp_path):
    code, out, err = sealrun(Repo(tmp_path), "run", "--json")
    assert (code, '"exit_code": 2' in out, "is not in a git repository" in err) == (2, True, True)


def test_no_right_to_the_socket(sealrun, repo, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    # Root may open any socket, so the refusal is staged.
    monkeypatch.setattr(socket.socket, "connect", refuse)
    code, _, err = sealrun(repo.commit(GOOD), "run")
    assert (code, "Join the `docker` group" in err) == (3, True)


def test_doctor_names_a_missing_engine(sealrun, repo):
    code, out, _ = sealrun(repo, "doctor")
    assert (code, "problem  engine" in out) == (3, True)


def test_plan_needs_no_engine_and_init_writes_it_out(sealrun, repo):
    repo.commit({"package.json": {"scripts": {"test": "jest", "lint": "eslint ."}}, ".nvmrc": "22\n"})
    code, planned, _ = sealrun(repo, "plan")
    assert (
        code,
        "toolchain node 22, from .nvmrc" in planned,
        ".:lint: from package.json\n    $ npm run lint" in planned,
    ) == (0, True, True)
    assert sealrun(repo, "init")[0] == 0
    assert ".sealrun.yml is not committed" in sealrun(repo, "plan")[1]
    assert sealrun(repo.commit(), "plan")[1] == planned
    before = [(step.id, step.command) for step in repo.planned().plan.steps]
    uncommented = (repo.path / ".sealrun.yml").read_text().partition("\n\n")[2].replace("\n# ", "\n").removeprefix("# ")
    assert [
        (step.id, step.command) for step in repo.commit({".sealrun.yml": uncommented}).planned().plan.steps
    ] == before


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from sealrun.cli.main import invoke; invoke(['--help']); print({'docker', "
        "'pydantic', 'rich'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).endswith("set()\n")

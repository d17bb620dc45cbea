import os
import shlex
import subprocess

import pytest
import yaml
from check_jsonschema import main as check_jsonschema
from click.testing import CliRunner

from sealrun.cli.run import command as run_command
from tests.support import ROOT

STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
RECORDER = """#!/bin/bash
printf '%s\\n' "$@" > "$WORK/arguments"
[ "$EXIT" = 2 ] || { mkdir -p "$WORK/runs/id"; touch "$WORK/runs/id/report.json"; }
exit "$EXIT"
"""


def run_step(name, folder, **env):
    step = next(each for each in STEPS if each["name"] == name)
    env = os.environ | dict.fromkeys(step["env"], "") | {key: str(value) for key, value in env.items()}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False).returncode


@pytest.fixture
def verify(repo, tmp_path):
    """The Action's verifying and last steps, around a command that records its arguments."""
    (tmp_path / "sealrun").write_text(RECORDER)
    (tmp_path / "sealrun").chmod(0o755)
    repo.commit({"file": "1"})

    def call(exit_code=0, **env):
        paths = {"SEALRUN": tmp_path / "sealrun", "WORK": tmp_path, "GITHUB_OUTPUT": tmp_path / "outputs"}
        if code := run_step("Verify", repo.path, EXIT=exit_code, **paths, **env):
            return code, None, None
        outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
        code = run_step("Exit as sealrun did", repo.path, CODE=outputs["exit-code"], RUN_DIR=outputs.get("run-dir", ""))
        return code, outputs.get("verdict"), (tmp_path / "arguments").read_text().splitlines()[1:-2]

    return call


@pytest.mark.parametrize(
    ("schema", "file"), [("github-actions", "action.yml"), ("gitlab-ci", "integrations/gitlab-ci.yml")]
)
def test_a_file_fits_its_schema(schema, file):
    result = CliRunner().invoke(check_jsonschema, ["--builtin-schema", f"vendor.{schema}", str(ROOT / file)])
    assert result.exit_code == 0, result.output


def test_no_expression_is_pasted_into_a_script():
    assert [step["name"] for step in STEPS if "${{" in step.get("run", "")] == []


@pytest.mark.parametrize(("code", "verdict"), [(0, "pass"), (1, "fail"), (2, None), (3, "incomplete")])
def test_the_action_exits_as_sealrun_did(verify, code, verdict):
    assert verify(code) == (code, verdict, [])


def test_the_action_is_not_green_without_a_run(tmp_path):
    assert [run_step("Exit as sealrun did", tmp_path, CODE=code) for code in ("0", "")] == [3, 3]


def test_arguments_are_split_and_never_expanded(verify):
    assert verify(ARGS="--skip lint\n$(false);*  *")[2] == ["--skip", "lint", "$(false);*", "*"]


@pytest.mark.parametrize("checkout", ["head", "merge", "base"])
def test_a_pull_request_is_untrusted_and_must_be_checked_out(verify, repo, checkout):
    base, head = repo.head, repo.branch("change").commit({"file": "2"}).head
    repo.git("checkout", "-q", head if checkout == "head" else base)
    if checkout == "merge":
        repo.git("merge", "--no-ff", "-m", "merge", head)
    expected = (2, None, None) if checkout == "base" else (0, "pass", ["--untrusted", "--base", base])
    assert verify(BASE=base, PULL_HEAD=head) == expected


def test_the_hook_verifies_what_is_staged():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    program, name, *arguments = shlex.split(hook["entry"])
    assert (program, name, hook["pass_filenames"]) == ("sealrun", run_command.name, False)
    assert run_command.make_context(name, arguments).params["staged"]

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


@pytest.mark.parametrize(
    ("schema", "file"),
    [
        ("github-actions", "action.yml"),
        ("github-actions", "integrations/rerun/action.yml"),
        ("gitlab-ci", "integrations/gitlab-ci.yml"),
    ],
)
def test_a_file_fits_its_schema(schema, file):
    result = CliRunner().invoke(check_jsonschema, ["--builtin-schema", f"vendor.{schema}", str(ROOT / file)])
    assert result.exit_code == 0, result.output


def test_no_expression_is_pasted_into_a_script():
    assert [step["name"] for step in STEPS if "${{" in step.get("run", "")] == []


@pytest.mark.parametrize(("code", "expected"), [("0", 0), ("1", 1), ("2", 2), ("3", 3), ("", 3)])
def test_the_action_exits_as_sealrun_did(code, expected):
    assert (
        subprocess.run(["bash", "-ec", STEPS[-1]["run"]], env=os.environ | {"CODE": code}, check=False).returncode
        == expected
    )


def test_the_hook_verifies_what_is_staged():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    program, name, *arguments = shlex.split(hook["entry"])
    assert (program, name, hook["pass_filenames"]) == ("sealrun", run_command.name, False)
    assert run_command.make_context(name, arguments).params["staged"]

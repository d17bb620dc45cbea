import json
import os
import subprocess
import sys

import pytest

from sealrun.cli.main import invoke
from tests.reports.runs import FORMATS, Runs
from tests.support import ROOT


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "run")


@pytest.fixture
def sealrun(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    return lambda *arguments: (invoke(list(arguments)), *capsys.readouterr())


@pytest.mark.parametrize("form", FORMATS)
def test_a_format_goes_to_output_a_file_or_json_and_leaves_the_run_alone(sealrun, runs, tmp_path, form):
    command = ("report", runs.stored(runs.eventful()), "--format", form)
    before = sorted(runs.folder.rglob("*"))
    code, text, err = sealrun(*command)
    assert (code, err) == (0, "")
    assert sealrun(*command, "-o", "new/file") == (0, "", "")
    assert (tmp_path / "new/file").read_text(encoding="utf-8") == text
    document = json.loads(sealrun(*command, "--json")[1])
    assert document.get("content") == text or document == json.loads(text)
    assert json.loads(sealrun(*command, "--json", "-o", "file")[1])["out"] == str(tmp_path / "file")
    assert sorted(runs.folder.rglob("*")) == before


def test_the_default_is_markdown_or_with_json_the_report(sealrun, runs):
    folder = runs.stored(runs.run(runs.check()))
    assert sealrun("report", folder)[1].startswith("# sealrun: pass")
    assert json.loads(sealrun("report", folder, "--json")[1])["checks"][0]["status"] == "passed"


def test_the_job_summary_is_appended(sealrun, runs, tmp_path, monkeypatch):
    (tmp_path / "summary").write_text("earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    assert sealrun("report", runs.stored(runs.eventful()), "--format", "github")[1].startswith("::error ")
    assert (tmp_path / "summary").read_text(encoding="utf-8").startswith("earlier\n### ❌ sealrun: fail")


def test_a_lost_log_is_reported_as_incomplete(sealrun, runs):
    folder = runs.stored(runs.run(runs.check()))
    (runs.folder / "logs/tests.log").unlink()
    _, out, err = sealrun("report", folder)
    assert (out.startswith("# sealrun: incomplete"), ".:tests" in err) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no run yet"),
        (["nothing"], "no run `nothing`"),
        (["run", "--format", "pdf"], "'pdf' is not one of"),
        (["run", "-o", "run/report.html"], "breaks the seal"),
        (["run", "-o", "link/new/report.html"], "breaks the seal"),
        (["run", "-o", "."], "cannot write"),
        *(
            (["run", "--evidence-url", url], "not the web address of a folder")
            for url in ("", "javascript:x", "https://", "https://me:secret@example.com", "https://example.com/?a=b")
        ),
    ],
)
def test_one_clear_line(sealrun, runs, tmp_path, arguments, message):
    runs.stored(runs.run(runs.check()))
    (tmp_path / "link").symlink_to(runs.folder / "logs")
    code, out, err = sealrun("report", *arguments)
    assert (code, out, err.count("\n"), message in err, "secret" in err) == (2, "", 1, True, False)


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from sealrun.cli.main import invoke; invoke(['report', '--help']); "
        "print({'docker', 'pydantic', 'rich', 'jinja2'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).endswith("set()\n")


def test_bash_completes_commands_options_and_choices(tmp_path):
    (tmp_path / "sealrun").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m sealrun "$@"\n')
    (tmp_path / "sealrun").chmod(0o755)
    script = """
        eval "$(sealrun completion bash)"
        completer=$(complete -p sealrun | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        try() { COMP_WORDS=(sealrun "$@") COMP_CWORD=$# COMPREPLY=(); $completer sealrun; echo "${COMPREPLY[*]}"; }
        try repo; try run --stag; try report --format j
    """
    env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.check_output(["bash", "-c", script], cwd=ROOT, env=env, text=True)
    assert output.splitlines() == ["report", "--staged", "json junit"]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_their_own_script(sealrun, shell):
    assert f"_SEALRUN_COMPLETE={shell}_complete" in json.loads(sealrun("completion", shell, "--json")[1])["script"]

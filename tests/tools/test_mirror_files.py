"""A client that takes its mirror only from a settings file."""

import json

import pytest

from sealrun.cli.main import invoke
from sealrun.tools import host_settings, mirror_settings
from sealrun.tools.ecosystems import ECOSYSTEMS
from sealrun.tools.ecosystems.record import Ecosystem
from tests.support import config, workflow

VARIABLE = "SEALRUN_OWN_MIRROR"
OWN = Ecosystem(
    "own",
    lambda host: {VARIABLE: host.environ["OWN_MIRROR"]} if "OWN_MIRROR" in host.environ else {},
    mirror_files=lambda mirrors: {".own/settings": f"url='{mirrors[VARIABLE]}'\n"} if VARIABLE in mirrors else {},
)
CHECK = """test "$(cat ~/.own/settings)" = "url='https://mirror.invalid/own'\""""


@pytest.fixture(autouse=True)
def _with_own_ecosystem(monkeypatch):
    for module in (host_settings, mirror_settings):
        monkeypatch.setattr(module, "ECOSYSTEMS", (*ECOSYSTEMS, OWN))


def test_with_no_mirror_nothing_is_written():
    assert mirror_settings.mirror_files_script({}) == ""


@pytest.mark.engine
@pytest.mark.parametrize("files", [config({"test": CHECK}), workflow(CHECK)], ids=["check", "job"])
def test_a_step_gets_the_file_without_credentials(repo, monkeypatch, capsys, files):
    monkeypatch.setenv("OWN_MIRROR", "https://me:canary@mirror.invalid/own")
    code = invoke(["-C", str(repo.commit(files).path), "run", "--json"])
    checks = [each for each in json.loads(capsys.readouterr().out)["checks"] if each["status"] != "not_applicable"]
    assert (code, [each["status"] for each in checks]) == (0, ["passed"]), checks

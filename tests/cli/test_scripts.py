import os
import subprocess

from tests.support import ROOT


def test_setting_up_imports_nothing_from_the_callers_folder(tmp_path):
    stranger = tmp_path / "stranger"
    stranger.mkdir()
    for name in ("venv", "pip", "ensurepip"):
        (stranger / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    # With no index, pip stops at once, after every module above was looked up.
    env = os.environ | {"SEALRUN_VENV": str(tmp_path / "venv"), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(stranger)}
    done = subprocess.run(
        [ROOT / "scripts/sealrun", "--version"], cwd=stranger, env=env, capture_output=True, text=True
    )
    assert (done.returncode, "pip could not install" in done.stderr) == (3, True)
    assert not (tmp_path / "ran").exists()

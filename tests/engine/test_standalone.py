"""The modules that run in containers, where the toolbox holds no other part of sealrun."""

import shutil
import subprocess
import sys

from tests.support import ROOT

MODULES = ("gate", "detour", "links")


def test_the_gates_modules_need_only_each_other_and_the_standard_library(tmp_path):
    (folder := tmp_path / "sealrun/engine").mkdir(parents=True)
    for name in MODULES:
        shutil.copy(ROOT / f"runner/sealrun/engine/{name}.py", folder)
    script = f"import sys; sys.path.append(sys.argv[1]); from sealrun.engine import {', '.join(MODULES)}"
    done = subprocess.run([sys.executable, "-IS", "-c", script, tmp_path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

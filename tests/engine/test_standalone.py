"""The modules that run in containers, where the toolbox holds no other part of sealrun."""

import subprocess
import sys

from sealrun.engine.detour import TRANSLATORS
from sealrun.engine.gate.files import gate_files


def test_the_gates_modules_need_only_each_other_and_the_standard_library(tmp_path):
    for name, content in gate_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    modules = "sealrun.engine.gate.main, sealrun.engine.gate.links, sealrun.engine.detour"
    modules += f", {TRANSLATORS}.simple_index"
    script = f"import sys; sys.path.append(sys.argv[1]); import {modules}"
    done = subprocess.run([sys.executable, "-IS", "-c", script, tmp_path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

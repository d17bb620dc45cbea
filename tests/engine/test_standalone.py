"""The modules that run in containers, where the toolbox holds no other part of sealrun."""

import subprocess
import sys

import pytest

from sealrun.engine.gate.files import gate_files
from sealrun.engine.kubernetes.toolbox import Toolbox


@pytest.mark.parametrize("files", [gate_files(), Toolbox(b"", "base")._files], ids=["docker", "kubernetes"])
def test_a_toolboxs_modules_need_only_each_other_and_the_standard_library(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    modules = [name.removesuffix(".py").replace("/", ".") for name in files if name.endswith(".py")]
    script = f"import sys; sys.path.append(sys.argv[1]); import {', '.join(modules)}"
    done = subprocess.run([sys.executable, "-IS", "-c", script, tmp_path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

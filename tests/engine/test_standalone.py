"""The modules that run in containers, where the toolbox holds no other part of sealrun."""

import subprocess
import sys
from pathlib import Path

import _cffi_backend
import cryptography
import h11
import pytest

from sealrun.engine.gate.files import gate_files
from sealrun.engine.kubernetes.toolbox import Toolbox


@pytest.mark.parametrize("files", [gate_files(), Toolbox(b"", "base")._files], ids=["docker", "kubernetes"])
def test_a_toolboxs_modules_need_only_each_other_and_the_images_libraries(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for library in (h11, cryptography, _cffi_backend):
        path = Path(library.__file__)
        path = path.parent if path.stem == "__init__" else path
        (tmp_path / path.name).symlink_to(path)
    modules = [name.removesuffix(".py").replace("/", ".") for name in files if name.endswith(".py")]
    script = f"import sys; sys.path.append(sys.argv[1]); import {', '.join(modules)}"
    done = subprocess.run([sys.executable, "-IS", "-c", script, tmp_path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

"""sealrun's own programs, and how they get into a pod."""

import base64
import hashlib
from pathlib import Path

from sealrun.engine.commands import scripts
from sealrun.engine.gate import files as gate
from sealrun.engine.kubernetes.process import Process
from sealrun.model.keys import digest

_INSIDE = Path(__file__).with_name("inside")
INTERPRETER = ("/usr/bin/python3", "-ISc")
# The folder appears whole or not at all, since runs share it.
_RECEIVE = """
import base64, compileall, json, os, pathlib, shutil, sys, tempfile
try:
    target = pathlib.Path(sys.argv[1])
    print(json.dumps({"present": (present := target.exists())}), flush=True)
    if not present:
        target.parent.mkdir(parents=True, exist_ok=True)
        part = pathlib.Path(tempfile.mkdtemp(dir=target.parent))
        for name, content in json.loads(sys.stdin.readline()).items():
            (part / name).parent.mkdir(parents=True, exist_ok=True)
            (part / name).write_bytes(base64.b64decode(content))
        shutil.copy("/usr/bin/busybox", part)
        (part / "ssh").chmod(0o755)
        compileall.compile_dir(part, quiet=2)
        part.chmod(0o755)
        try:
            part.rename(target)
        except OSError:
            shutil.rmtree(part)
    os.utime(target)
    print("{}")
except OSError as error:
    print(json.dumps({"problem": str(error), "full": error.errno in (28, 122), "missing": False}))
"""


class Toolbox:
    def __init__(self, certificates: bytes, base_image: str) -> None:
        self._files = {
            **{f"sealrun/engine/kubernetes/inside/{file.name}": file.read_bytes() for file in _INSIDE.glob("*.py")},
            **{file.name: file.read_bytes() for file in _INSIDE.glob("*.sh")},
            **scripts(),
            **gate.gate_files(),
            "ca.crt": certificates,
        }
        self.id = digest(base_image, {name: hashlib.sha256(data).hexdigest() for name, data in self._files.items()})

    def receiver(self, folder: str) -> list[str]:
        return [*INTERPRETER, _RECEIVE, folder]

    def send(self, receiver: Process) -> None:
        if not receiver.answer()["present"]:
            receiver.tell({name: base64.b64encode(data).decode() for name, data in self._files.items()})
        receiver.answer()


def program(folder: str, module: str, *, with_libraries: bool = False) -> list[str]:
    """The command that runs one of the modules in inside/. Only the gate needs more than the standard library."""
    return [
        *(gate.INTERPRETER if with_libraries else INTERPRETER),
        f"import sys; sys.path.append({folder!r}); from sealrun.engine.kubernetes.inside.{module} import main; main()",
    ]


def probe_source() -> str:
    return (_INSIDE / "probe.py").read_text()

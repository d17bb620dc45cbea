"""Gives python.pth to each environment that venv or virtualenv makes, unless its Python is one of sealrun's.

tox, nox, Poetry and Hatch make theirs this way. python.sh removes the files when the step ends.
"""

import functools
from pathlib import Path

_FOLDER = Path(FOLDER)  # noqa: F821


def _plant(root):
    settings = (line.partition("=") for line in Path(root, "pyvenv.cfg").read_text("utf-8", "replace").splitlines())
    home = Path(next(value.strip() for name, _, value in settings if name.strip() == "home"))
    if any(b"sealrun" in each.read_bytes() for each in home.parent.glob("lib/*/sitecustomize.py")):
        return
    for packages in Path(root).absolute().glob("lib/python3*/site-packages"):
        with (_FOLDER / "python.planted").open("ab") as planted:
            planted.write(bytes(packages / "_sealrun.pth") + b"\n")
        (packages / "_sealrun.pth").write_bytes((_FOLDER / "python.pth").read_bytes())


def _after(owner, name, root_of):
    method = getattr(owner, name)

    @functools.wraps(method)
    def planting(self, *arguments, **options):
        result = method(self, *arguments, **options)
        try:
            _plant(root_of(self, *arguments, **options))
        except Exception:
            pass
        return result

    setattr(owner, name, planting)


def attach_to_venv(module):
    _after(module.EnvBuilder, "create", lambda _, env_dir: env_dir)


def attach_to_virtualenv(module):
    _after(module.Session, "run", lambda session: str(session.creator.dest))

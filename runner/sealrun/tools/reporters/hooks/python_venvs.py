"""Gives a .pth file to the environments of a Python that does not start the reporters by itself.

As a script, it does so for those that exist. As a hook, it does so for each one that venv or virtualenv makes.
python.sh removes the files when the step ends.
"""

import os
import sys

_FOLDER = globals().get("FOLDER") or __file__.rpartition("/")[0]
_START = (
    f"with open({_FOLDER + '/python_start.py'!r}, 'rb') as file: "
    f"exec(compile(file.read(), '<sealrun>', 'exec'), {{'FOLDER': {_FOLDER!r}}})"
)
_LINE = (
    f"import os, sys; os.access({_FOLDER + '/python.on'!r}, os.R_OK) and sys.version_info >= (3, 6) "
    f"and exec({_START!r}, {{}})\n"
)
_USUAL_PLACES = (".venv", "venv", "env", ".tox/*", ".nox/*", "~/venv*", "~/.cache/pypoetry/virtualenvs/*")


def _plant(packages):
    from pathlib import Path

    try:
        file = Path(packages).absolute() / "_sealrun_reports.pth"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_LINE)
        with Path(_FOLDER, "python.planted").open("a") as planted:
            planted.write(str(file) + "\n")
    except (OSError, ValueError):
        pass


def _plant_in_environment(root):
    from pathlib import Path

    settings = Path(root, "pyvenv.cfg")
    if settings.is_file() and not _is_sealruns(settings.read_text(errors="replace")):
        for packages in Path(root).glob("lib/*/site-packages"):
            _plant(packages)


def _is_sealruns(settings):
    """Whether the environment's Python is one of the image's, which has sealrun's sitecustomize."""
    own_image = os.access("/opt/sealrun", os.F_OK)
    return own_image and not any(
        line.replace(" ", "") in ("home=/usr/bin", "home=/bin") for line in settings.split("\n")
    )


def _after(owner, name, root_of):
    import functools

    method = getattr(owner, name)

    @functools.wraps(method)
    def planting(self, *arguments, **options):
        result = method(self, *arguments, **options)
        try:
            _plant_in_environment(root_of(self, *arguments, **options))
        except Exception:
            pass
        return result

    setattr(owner, name, planting)


def attach_to_venv(module):
    _after(module.EnvBuilder, "create", lambda _, env_dir: env_dir)


def attach_to_virtualenv(module):
    _after(module.Session, "run", lambda session: str(session.creator.dest))


def _main():
    import glob
    import site

    _plant(site.getusersitepackages())
    places = (os.path.expanduser(each) for each in _USUAL_PLACES)
    found = (root for each in places for root in glob.glob(each))
    for root in (sys.prefix, os.environ.get("VIRTUAL_ENV", sys.prefix), *found):
        _plant_in_environment(root)


if __name__ == "__main__":
    _main()

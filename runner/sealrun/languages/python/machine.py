"""Python on a CI machine."""

from sealrun.languages.topics.machine import CIRCLECI, FOLDER, MachineSupport, PublicImage, Shim, SystemModules, When
from sealrun.model import regex as re

_RUNNERS_OWN = "3.12"
_RUNNERS_MODULES = ("yaml", "requests", "jinja2", "jsonschema", "packaging", "urllib3", "click")


def _version_in_uv_image(tag: str) -> str:
    found = re.search(r"python([0-9.]+)", tag)
    return found[1] if found else ""


MACHINE = MachineSupport(
    runner_programs=("python", "pip", "pip3", "pipx"),
    everyday_programs=("python",),
    dependent_programs=(
        *("python3", "uv", "uvx", "tox", "nox", "poetry", "pdm"),
        *("hatch", "pipenv", "pytest", "pre-commit", "virtualenv"),
    ),
    versioned_programs={f"python{_RUNNERS_OWN}": _RUNNERS_OWN},
    packages=("python3-pip", "py3-pip", "py-pip", "python3-dev", "python-is-python3", "pipx"),
    versioned_names=r"python(3\.[0-9]{1,2})(?:-[a-z]+)?",
    system_modules=SystemModules(
        missing=r"ModuleNotFoundError: No module named '(\w+)'",
        packages={name: f"python3-{name}" for name in _RUNNERS_MODULES},
        replaced_by=r"setup-(?:python|uv|pdm|miniconda|micromamba|pixi)",
    ),
    public_images=(
        PublicImage("python", programs=("python", "python3", "pip", "pip3")),
        PublicImage("python", CIRCLECI),
        PublicImage("uv", "astral(?:-sh)?", _version_in_uv_image),
    ),
    installers=("tox", "nox", "uv", "uvx"),
    # Through a hard link, a job that edits an installed file would edit the cache.
    env={"UV_LINK_MODE": "copy"},
    toolchain_env={"UV_PYTHON_DOWNLOADS": "automatic", "UV_PYTHON_DOWNLOADS_JSON_URL": f"{FOLDER}/uv/downloads.json"},
    offline_env={"UV_OFFLINE": "1", "PIP_RETRIES": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"},
    toolchain_path=(f"{FOLDER}/python/bin",),
    fallback_path=(f"{FOLDER}/pythons",),
    shims=(
        Shim("shims/pipx", ("fallback/pipx",), When.WITH_TOOLCHAIN),
        Shim("shims/uv-python", ("uv-python",), When.WITH_TOOLCHAIN),
        Shim("scripts/downloads.awk", ("uv/downloads.awk",), When.WITH_TOOLCHAIN),
    ),
    code_runners=("python*", "pytest", "tox", "nox", "uv", "poetry"),
    test_commands=("* tox *", "* nox *"),
    interpreters=("python*",),
)

"""Python, from conda-forge or from uv. A version is written as in `3.12`, `3.14t` or `pypy3.11`."""

import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from toolchain_sources import Release, UnavailableError, install, mirror_in, run_installer, scratch, solve

UV = ("/opt/sealrun/venv/bin/uv", "--no-config", "python")
LIST = "UV_PYTHON_DOWNLOADS_JSON_URL"


def parts(version: str) -> tuple[str, str, str]:
    """`pypy` or nothing, the numbers, and `t` or nothing."""
    return re.fullmatch(r"(pypy|)(.*?)(t?)", version).groups()


def mirror_variable(version: str) -> str:
    return "UV_PYPY_INSTALL_MIRROR" if version.startswith("pypy") else "UV_PYTHON_INSTALL_MIRROR"


def from_conda_forge(version: str) -> Release:
    pypy, numbers, threads = parts(version)
    records = solve("python", numbers, "*_pypy" if pypy else "*_cp3*t" if threads else "")
    if not (pypy or threads) and str(records[0].build).endswith(("_pypy", "t")):
        raise UnavailableError("conda-forge has no standard build of it")
    return Release(f"{pypy}{records[0].version}{threads}", lambda prefix: install(records, prefix))


def from_uv(version: str) -> Release:
    """uv verifies it against the checksum in its list of downloads."""
    pypy, numbers, threads = parts(version)
    mirror_in(mirror_variable(version), LIST)
    settings = {"UV_PYTHON_DOWNLOADS": "manual", "UV_HTTP_RETRIES": "1", "UV_CACHE_DIR": scratch()}
    request = f"{pypy or 'cpython'}@{numbers}{threads}"
    listing = [*UV, "list", "--only-downloads", "--output-format=json", request]
    if not (listed := json.loads(run_installer(listing, scratch(), **settings))):
        raise UnavailableError("uv knows of no such version")
    key, release = listed[0]["key"], listed[0]["version"]

    def download(prefix: Path) -> None:
        # uv writes the folder's name into the installation, so that stays where it is.
        (folder := prefix.parent / "uv").mkdir(exist_ok=True)
        run_installer([*UV, "install", "--no-bin", "--install-dir", folder, key], folder, **settings)
        prefix.symlink_to(folder / key)

    return Release(f"{pypy}{release}{threads}", download)


def finish(prefix: Path, release: str) -> None:
    python = prefix / "bin/python"
    for unwanted in ("compiler_compat/ld", "share/python_compiler_compat/ld", "lib/*/EXTERNALLY-MANAGED"):
        for file in prefix.glob(unwanted):
            file.unlink()
    for name in ("python3", "python"):
        if not (prefix / "bin" / name).exists():
            (prefix / "bin" / name).symlink_to("pypy3" if release.startswith("pypy") else "python3")
    # A CI job starts by copying the interpreter and these packages, to have a Python that it can write to.
    (seed := prefix / "seed/site-packages").mkdir(parents=True)
    shutil.copy(python, prefix / "seed/python")
    subprocess.run(["strip", "--strip-debug", prefix / "seed/python"], check=False)
    for wheel in prefix.glob("lib/*/ensurepip/_bundled/*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(seed)
    libraries = {file.parent.resolve() for file in prefix.glob("lib/*/os.py")}
    # Every virtual environment shares the standard library, whatever variables its tool removes.
    for library in libraries:
        if not library.name.startswith("python2"):
            shutil.copy("/opt/sealrun/python/sitecustomize.py", library)
    rarely_used = r"/(tests?|idlelib|turtledemo|lib2to3)/"
    subprocess.run([python, "-m", "compileall", "-qq", "-j0", "-x", rarely_used, *libraries, seed], check=False)
    subprocess.run([python, "--version"], check=True)


SOURCES = (from_conda_forge, from_uv)

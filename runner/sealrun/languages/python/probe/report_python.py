"""Runs in a suite's workspace: writes LCOV from the project's own coverage data, or else from sealrun's."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, "/opt/coverage-py")
import coverage  # type: ignore[import-not-found,unused-ignore]

_FOLDER = Path(__file__).parent
_OUT = _FOLDER / "out"


def _listed(*arguments: str) -> list[Path]:
    names = subprocess.run(["git", "ls-files", "-z", *arguments], capture_output=True, check=True).stdout
    return [Path.cwd() / os.fsdecode(name) for name in names.split(b"\0") if name]


def _own_data() -> list[Path]:
    """What pytest-cov or `coverage run` left. While either measures, sealrun's watcher is paused."""
    name = Path(coverage.Coverage().get_option("run:data_file")).resolve()
    tracked = set(_listed()) - set(_listed("--modified"))
    found = [name, *name.parent.glob(f"{name.name}.*")]
    return [each for each in found if each.is_file() and each not in tracked and _is_database(each)]


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"


def _chosen(files: list[Path], settings: Any) -> list[Path]:
    """Those that `source` names, as a folder, a package or a module."""
    names = [name for key in ("source", "source_pkgs", "source_dirs") for name in getattr(settings, key, None) or ()]
    folders = {Path(name).resolve() for name in names}
    modules = [f"/{name.replace('.', '/')}/" for name in names]
    return [
        each
        for each in files
        if folders.intersection(each.parents) or any(name in f"/{os.path.relpath(each)[:-3]}/" for name in modules)
    ]


def _installed_copies() -> dict[str, list[str]]:
    """For each of the project's packages: its folder, and where a copy that tox or nox installed would be."""
    packages = {each.parent for each in _listed("--", "*/__init__.py")}
    tops = (each for each in packages if each.parent not in packages)
    return {f"sealrun {each}": [str(each), f"*/site-packages/{each.name}"] for each in tops}


def _main() -> None:
    own = _own_data()
    data = own or list(_FOLDER.glob("data.*"))
    if not data:
        return
    report = coverage.Coverage(data_file=str(_FOLDER / "joined"))
    report.set_option("paths", {**(report.get_option("paths") or {}), **_installed_copies()})
    report.combine([str(each) for each in data], keep=True)
    measured = {Path(name).resolve() for name in report.get_data().measured_files()}
    not_product = re.compile((_FOLDER / "not-product").read_text())
    files = [each for each in _listed("--", "*.py") if not not_product.search(os.path.relpath(each))]
    if not files:
        return
    if not own:
        files = _chosen(files, report.config) or files
    else:
        # The project chose what to measure. A file that no test imports still counts if it lies among those.
        folders = {each.parent for each in measured} - {Path.cwd()}
        files = [each for each in files if each in measured or folders.intersection(each.parents)]
    omit = [*(report.get_option("run:omit") or ()), *(report.get_option("report:omit") or ())]
    print(f"coverage.py {coverage.__version__}, on the data of {'the project' if own else 'sealrun'}")
    target = _OUT / "coverage.py.1.report"
    report.lcov_report([str(each) for each in files], str(target), ignore_errors=True, omit=omit)
    if not report.get_data().has_arcs():
        (_OUT / "off").write_text("branch: Set `branch = true` in coverage.py's settings, or pass --cov-branch.\n")
    if coverage.version_info < (7, 6, 2):
        (_OUT / "lacks").write_text("function\n")


if __name__ == "__main__":
    _main()

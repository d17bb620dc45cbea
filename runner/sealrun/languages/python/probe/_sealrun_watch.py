"""As a script, this makes every later Python in the container import it. When imported, it starts coverage.py."""

import contextlib
import os
import site
import sys
import sysconfig
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

_FOLDER = Path(__file__).resolve().parent


def _install() -> None:
    packages = Path(sysconfig.get_path("purelib"))
    if not os.access(packages, os.W_OK):
        packages = Path(site.getusersitepackages())
        packages.mkdir(parents=True, exist_ok=True)
    (_FOLDER / "project").write_bytes(bytes(Path.cwd()))
    (packages / "_sealrun_watch.py").unlink(missing_ok=True)  # a job may have several suites
    (packages / "_sealrun_watch.py").symlink_to(_FOLDER / "_sealrun_watch.py")
    # Last, so that the project's own paths are there.
    (packages / "zz_sealrun_watch.pth").write_text("import _sealrun_watch\n")


def _foreign_packages() -> list:  # type: ignore[type-arg]
    own = {each.name for folder in (Path(), Path("src"), Path("lib")) if folder.is_dir() for each in folder.iterdir()}
    installed = Path(sysconfig.get_path("purelib"))
    others = (each for each in installed.iterdir() if each.name not in own and "-" not in each.name)
    return [f"{each}/*" if each.is_dir() else str(each) for each in others]


def _start() -> None:
    # The project's own release comes first, since its plug-ins are made for it.
    sys.path.append("/opt/coverage-py")
    try:
        import coverage  # type: ignore[import-not-found,unused-ignore]
    finally:
        sys.path.remove("/opt/coverage-py")
    if coverage.Coverage.current():
        return
    here = Path.cwd()
    os.chdir((_FOLDER / "project").read_bytes())
    try:
        watcher = coverage.Coverage(data_file=str(_FOLDER / "data"), data_suffix=True, branch=True)
        watcher._warn_no_data = watcher._warn_unimported_source = watcher._warn_preimported_source = False
        concurrency = [each for each in watcher.get_option("run:concurrency") or () if each != "multiprocessing"]
        watcher.set_option("run:concurrency", concurrency)
        with contextlib.suppress(coverage.CoverageException):
            watcher.set_option("run:patch", ["_exit"])  # forked workers end without running atexit
        # Settings that no CI uses go stale, so the report decides whether to follow them.
        watcher.config.source, watcher.config.source_pkgs, watcher.config.source_dirs = None, [], []
        watcher.set_option("run:include", ["/sealrun/repo/*", "/sealrun/**/site-packages/*"])
        # tox and nox test an installed copy of the project. The other packages beside it are of no interest.
        watcher.set_option("run:omit", [*(watcher.get_option("run:omit") or ()), *_foreign_packages()])
        watcher._auto_save = True
        watcher.start()
    finally:
        os.chdir(here)


def _run_hidden_sitecustomize() -> None:
    """On PYTHONPATH this file hides Python's own, which starts the test reporters."""
    later = sys.path[sys.path.index(str(Path(__file__).parent)) + 1 :]
    spec = PathFinder.find_spec(__name__, later)
    if spec:
        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])  # type: ignore[union-attr]


if __name__ == "__main__":
    _install()
else:
    # The suite runs all the same, and the coverage check says that it has no data.
    with contextlib.suppress(Exception):
        _start()
    if __name__ == "sitecustomize":
        _run_hidden_sitecustomize()

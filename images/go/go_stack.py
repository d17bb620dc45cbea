"""Go, from conda-forge, or as the module that Go itself fetches to switch to another release."""

import re
import shutil
import subprocess
from pathlib import Path

from toolchain_sources import Release, from_conda, run_installer, scratch

DEFAULT = "1.26"
FIRST_AS_A_MODULE = 21


def from_go(version: str) -> Release | None:
    """Go verifies it against the checksum database."""
    minor = re.match(r"1\.([0-9]+)", version)
    if not minor or int(minor[1]) < FIRST_AS_A_MODULE:
        return None
    helper, work = scratch() / "helper", scratch()
    from_conda("go-nocgo", DEFAULT).install(helper)

    def go(*arguments: str, toolchain: str = "local") -> str:
        settings = {"GOPATH": work, "GOFLAGS": "-modcacherw", "GOTOOLCHAIN": toolchain}
        return run_installer([helper / "go/bin/go", *arguments], work, **settings)

    release = go("list", "-m", "-f", "{{.Version}}", f"go@{version}") if version == minor[0] else version
    return Release(release, lambda prefix: shutil.move(go("env", "GOROOT", toolchain=f"go{release}"), prefix / "go"))


def finish(prefix: Path, release: str) -> None:
    # Precompiling takes longer than all the rest, and pays only for the release that most projects share.
    if release.startswith(f"{DEFAULT}.") and release == from_conda("go-nocgo", DEFAULT).version:
        subprocess.run(["/opt/sealrun/bin/precompile-go"], stdout=subprocess.DEVNULL, check=True)
    subprocess.run([prefix / "go/bin/go", "version"], check=True)


SOURCES = (lambda version: from_conda("go-nocgo", version), from_go)

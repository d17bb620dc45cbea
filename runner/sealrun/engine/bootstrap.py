"""Makes Debian's root file system on the host, for engines that cannot pull it."""

import os
import shutil
import subprocess
from pathlib import Path

from sealrun.config.host import HostSettings
from sealrun.engine.protocol import Progress
from sealrun.model.errors import EngineError

SUITE = "trixie"
# As in Debian's slim image.
_LEFT_OUT = ("usr/share/doc", "usr/share/info", "usr/share/locale", "usr/share/man")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def set_up_host(need: str) -> bool:
    """Ask `scripts/sealrun`, if it started us, to install something. The installed command never does."""
    helper = os.environ.get("SEALRUN_SETUP")
    return (
        bool(helper)
        and subprocess.run([str(helper), need], stdin=subprocess.DEVNULL, stdout=2, check=False).returncode == 0
    )


def apt_sources(host: HostSettings) -> list[str]:
    main, security = host.debian_mirror, host.debian_security_mirror
    lines = [f"deb {main} {SUITE} main"] if main else []
    return lines + ([f"deb {security} {SUITE}-security main"] if main and security else [])


def bootstrap_tool() -> str | None:
    path = os.environ.get("PATH", "") + os.pathsep + "/usr/sbin"
    return shutil.which("mmdebstrap", path=path) or shutil.which("debootstrap", path=path)


def bootstrap(folder: Path, architecture: str, host: HostSettings, progress: Progress) -> Path:
    """A tar file of a minimal Debian."""
    tool = bootstrap_tool() or (set_up_host("bootstrap") and bootstrap_tool())
    if not tool:
        raise EngineError(
            "Debian's image cannot be pulled",
            "Let the engine reach an image registry, or install mmdebstrap or debootstrap.",
        )
    tar, root = folder / "debian.tar", folder / "root"
    common = [tool, "--variant=minbase", f"--arch={_ARCHITECTURES.get(architecture, architecture)}"]
    if Path(tool).name == "mmdebstrap":
        slim = [f"--dpkgopt=path-exclude=/{each}/*" for each in _LEFT_OUT]
        _run([*common, *slim, SUITE, str(tar), *apt_sources(host)], progress)
    else:
        _run([*common, SUITE, str(root), *filter(None, [host.debian_mirror])], progress)
        slim = [f"--exclude=./{each}/*" for each in _LEFT_OUT]
        _run(
            ["tar", *slim, "--exclude=./var/cache/apt/archives/*.deb", "-C", str(root), "-cf", str(tar), "."], progress
        )
    return tar


def _run(command: list[str], progress: Progress) -> None:
    last = ""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        try:
            for line in process.stdout or ():
                last = last if last.startswith("E:") else line.strip()
                progress(line)
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        raise EngineError(
            f"{Path(command[0]).name} could not make Debian's image: {last}",
            "It needs Debian's keyring and a mirror (SEALRUN_DEBIAN_MIRROR); debootstrap also needs root.",
        )

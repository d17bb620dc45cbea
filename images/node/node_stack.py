"""Node, from conda-forge, or from the downloads that nvm uses."""

import json
import platform
import re
import subprocess
from pathlib import Path

from toolchain_sources import Release, UnavailableError, download, from_conda, mirror_in


def from_downloads(version: str) -> Release:
    mirror = mirror_in("NVM_NODEJS_ORG_MIRROR") or "https://nodejs.org/dist"
    try:
        listed = [each["version"][1:] for each in json.loads(download(f"{mirror}/index.json").read_bytes())]
    except (ValueError, KeyError, TypeError):
        raise UnavailableError(f"{mirror}/index.json is not a list of releases") from None
    fitting = [
        each for each in listed if re.fullmatch(r"[0-9]+(\.[0-9]+){2}", each) and f"{each}.".startswith(f"{version}.")
    ]
    if not fitting:
        raise UnavailableError(f"{mirror} has no such version")
    release = max(fitting, key=lambda each: [*map(int, each.split("."))])
    name = f"node-v{release}-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}.tar.gz"

    def install(prefix: Path) -> None:
        rows = map(str.split, download(f"{mirror}/v{release}/SHASUMS256.txt").read_text().splitlines())
        file = download(f"{mirror}/v{release}/{name}", next((row[0] for row in rows if row[1:] == [name]), ""))
        prefix.mkdir()
        subprocess.run(["tar", "-xf", file, "-C", prefix, "--strip-components=1", "--no-same-owner"], check=True)

    return Release(release, install)


def finish(_prefix: Path, _release: str) -> None:
    subprocess.run(["npm", "install", "--global", "--no-audit", "--no-fund", "yarn@1.22.22"], check=True)


SOURCES = (lambda version: from_conda("nodejs", version), from_downloads)

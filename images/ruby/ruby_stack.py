"""Ruby: Debian's, or else conda-forge's."""

import subprocess
from pathlib import Path

from toolchain_sources import Release, from_conda


def from_debian(version: str) -> Release | None:
    release = subprocess.check_output(["/usr/bin/ruby", "-e", "print RUBY_VERSION"], text=True)
    return Release(release, link_to_debians) if f"{release}.".startswith(f"{version}.") else None


def link_to_debians(prefix: Path) -> None:
    """Another Ruby may be ahead of it on the path, so it too needs a folder that a job can put first."""
    (prefix / "bin").mkdir(parents=True)
    for program in ("ruby", "gem", "bundle", "bundler", "rake"):
        (prefix / "bin" / program).symlink_to(f"/usr/bin/{program}")


def finish(prefix: Path, _release: str) -> None:
    if (prefix / "conda-meta").exists():
        # It names a folder for gems that overrides GEM_HOME, and that no step can write to.
        (prefix / "etc/gemrc").unlink(missing_ok=True)
        subprocess.run(["/opt/sealrun/bin/share-gems", prefix], check=True)


SOURCES = (from_debian, lambda version: from_conda("ruby", version))

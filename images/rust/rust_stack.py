"""Rust, from conda-forge or from rustup."""

import filecmp
import re
import shutil
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

from toolchain_sources import Release, UnavailableError, download, install, mirror_in, run_installer, scratch, solve

C_COMPILER = re.compile(r"(gcc|binutils|ld)_impl_.*|(sysroot|kernel-headers|lib.*-devel)_.*|libsanitizer|tzdata")
# rustup keeps it in each toolchain that it installs.
MANIFEST = "lib/rustlib/multirust-channel-manifest.toml"


def from_conda_forge(version: str) -> Release | None:
    """The package depends on a C compiler, which is left out: the base has one."""
    if not version[0].isdigit():
        return None
    rust, *others = solve("rust", version)

    def unpack(prefix: Path) -> None:
        install([each for each in others if not C_COMPILER.fullmatch(each.name.normalized)], prefix)
        # Its 45,000 pages of documentation would take most of the time, and rattler cannot leave them out.
        try:
            file = download(rust.url, rust.sha256.hex())
        except UnavailableError as error:
            raise OSError(error) from None  # conda-forge has it, so the build is worth another try
        read = 'unzip -p "$1" "pkg-*" | zstd -d' if file.suffix == ".conda" else 'bzip2 -dc "$1"'
        write = 'tar -x -C "$2" --no-same-owner --anchored --exclude=share/doc --exclude=info'
        subprocess.run(["bash", "-o", "pipefail", "-c", f"{read} | {write}", "bash", file, prefix], check=True)

    return Release(str(rust.version), unpack)


def rustup(home: Path, *arguments: str) -> None:
    """It verifies the channel's manifest and each download against their checksums."""
    mirror_in("RUSTUP_DIST_SERVER")
    settings = {"RUSTUP_HOME": home, "CARGO_HOME": home / "cargo", "RUSTUP_MAX_RETRIES": "1", "RUST_BACKTRACE": "0"}
    run_installer(["/opt/sealrun/bin/rustup", *arguments], home, **settings)


def minimal_toolchain(home: Path, version: str, *options: str) -> Path:
    rustup(home, "toolchain", "install", version, "--profile=minimal", "--no-self-update", *options)
    return next((home / "toolchains").iterdir())


def from_rustup(version: str) -> Release:
    home = scratch()
    folder = minimal_toolchain(home, version)
    if version[0].isdigit():
        release = subprocess.check_output([folder / "bin/rustc", "--version"], text=True).split()[1]
    else:
        release = f"{version.partition('-')[0]}-{tomllib.loads((folder / MANIFEST).read_text())['date']}"

    def move(prefix: Path) -> None:
        for component in ("clippy", "rustfmt"):
            # A step that needs one which is missing says so.
            with suppress(UnavailableError):
                rustup(home, "component", "add", "--toolchain", folder.name, component)
        shutil.move(folder, prefix)

    return Release(release, move)


def finish(prefix: Path, _release: str) -> None:
    # LLVM's tools bring a second copy of its 200 MB library.
    for copy in prefix.glob("lib/rustlib/*/lib/libLLVM*"):
        if (first := prefix / "lib" / copy.name).is_file() and filecmp.cmp(first, copy, shallow=False):
            copy.unlink()
            copy.symlink_to(first)
    subprocess.run([prefix / "bin/cargo", "--version"], check=True)


SOURCES = (from_conda_forge, from_rustup)

"""Rust's registry, and Cargo. The image's wrapper around `cargo` writes the mirror into its settings."""

from pathlib import Path

from sealrun.config.host import HostFiles
from sealrun.tools.ecosystems.reading import only_urls
from sealrun.tools.ecosystems.record import STATUS, URL, Ecosystem, Mirrors

_MIRROR = "SEALRUN_CARGO_MIRROR"


def _read_mirrors(host: HostFiles) -> Mirrors:
    return only_urls({_MIRROR: host.environ.get(_MIRROR) or _replacement(host)})


def _replacement(host: HostFiles) -> str:
    settings = host.toml(Path(host.environ.get("CARGO_HOME") or host.home / ".cargo") / "config.toml")
    sources, registries = settings.get("source", {}), settings.get("registries", {})
    name = sources.get("crates-io", {}).get("replace-with")
    return str(sources.get(name, {}).get("registry") or registries.get(name, {}).get("index") or "")


CARGO = Ecosystem(
    "cargo",
    _read_mirrors,
    mirror_variables=(_MIRROR,),
    ca_variables=("CARGO_HTTP_CAINFO",),
    locked_missing=r"failed to select a version for the requirement .{1,200} \(locked to",
    missing=r"failed to select a version for the requirement|no matching package (?:named|found)",
    refused_at=rf"successful HTTP response from `{URL}.{{0,60}}? got {STATUS}",
    wrong_hash=r"failed to verify the checksum of",
    download_folders=("cargo",),
    clean_script="clean_cargo.sh",
    archives=(".crate",),
    build_settings=(r"\.cargo/config",),
    # Cargo itself notices a change there.
    not_build_settings=("Cargo.toml",),
)

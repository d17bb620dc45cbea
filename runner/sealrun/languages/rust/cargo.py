"""cargo's commands: the defaults, and which kind of check a call is."""

from collections.abc import Sequence
from dataclasses import replace

from sealrun.languages.rust.versions import is_prerelease
from sealrun.model.plan import REPO, Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call

_KINDS = {"build": Kind.BUILD, "check": Kind.TYPES, "clippy": Kind.LINT, "fmt": Kind.FORMAT, "test": Kind.TESTS}
_HOST = "x86_64-unknown-linux-gnu"
_PLUGINS = ("nextest", "hack", "llvm-cov", "tarpaulin", "all-features")
DEFAULTS = {
    Kind.BUILD: "cargo build",
    Kind.TYPES: "cargo check",
    Kind.LINT: "cargo clippy",
    Kind.FORMAT: "cargo fmt --all --check",
    Kind.TESTS: "cargo test --no-fail-fast",
}
# Cargo goes by times, and does not see what a build script reads or links. So all is built again if a third-party
# crate's sources, its script's output or its variables name a path in the checkout. To forget that crate alone would
# not do: cargo then runs its script again, and still keeps what was compiled from the old output.
_FORGET_READERS = rf"""
! grep -qsP '{REPO}(?!/(\S*/)?target/([^/\s]+/)?(debug|release)\b(?!\S*/\.\.))' "$profile"/build/*/output \
    "$profile"/deps/*.d "$profile"/build/*/*.d "$profile"/.fingerprint/*/run-build-script*.json ||
    rm -rf "$profile"/.fingerprint "$profile"/build "$profile"/deps
"""


def forget_readers(profiles: Sequence[str]) -> str:
    """A script for these build folders, such as `target/debug`, which are quoted already."""
    return f"for profile in {' '.join(profiles)}; do{_FORGET_READERS}done"


def without_toolchain(call: Call) -> Call:
    """Without `+toolchain`, which needs rustup."""
    return replace(
        call, words=tuple(word for index, word in enumerate(call.words) if index != 1 or not word.startswith("+"))
    )


def toolchain_of(call: Call) -> str:
    return call.words[1][1:] if call.words[1].startswith("+") else call.job.versions.get("rust", "")


def kind_of(_tree: Tree, call: Call) -> Kind | None:
    if call.program != "cargo" or not (arguments := without_toolchain(call).arguments):
        return None
    if set(call.values("--target")) - {_HOST} or "-Z" in call.text or {"--no-run", "--bench"}.intersection(arguments):
        return None
    if arguments[0] == "doc":
        return Kind.LINT if "-D" in call.env.get("RUSTDOCFLAGS", "") and not is_prerelease(toolchain_of(call)) else None
    if arguments[0] not in _PLUGINS:
        return _KINDS.get(arguments[0])
    if {"clean", "report", "show-env", "list", "archive"}.intersection(arguments[1:2]):
        return None
    named = next((_KINDS[word] for word in arguments[1:] if word in _KINDS), None)
    return named or (None if arguments[0] in ("hack", "all-features") else Kind.TESTS)

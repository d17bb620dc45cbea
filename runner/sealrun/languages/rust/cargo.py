"""Keeps cargo from trusting a cached build that may have read the checkout."""

from collections.abc import Sequence

from sealrun.model.plan import REPO

# Cargo compares timestamps, and cannot see what a build script reads or links. So all is rebuilt if a third-party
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

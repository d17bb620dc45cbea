"""Rust's versions. Its pin file also lists components and targets, so `project.py` reads that."""

from sealrun.languages.topics.versions import Versions
from sealrun.model import regex as re

_DEFAULT_MINOR = 96


def _normalise(text: str) -> str:
    text = re.sub(r"-(x86_64|aarch64)-unknown-linux-gnu$", "", text)
    # As dtolnay/rust-toolchain lets a workflow write it.
    ago = re.fullmatch(r"stable minus ([0-9]{1,2}) releases?", text)
    return f"1.{_DEFAULT_MINOR - int(ago[1])}" if ago else text


VERSIONS = Versions(
    "rust",
    default=f"1.{_DEFAULT_MINOR}",
    known=tuple(f"1.{minor}" for minor in range(75, 97)),
    also_available=tuple(f"1.{minor}" for minor in (36, 38, 41, 45, 48, 49, 50, 51, *range(53, 75))),
    oldest_installable={"": (1, 0)},
    build_rank=5,
    normalise=_normalise,
)

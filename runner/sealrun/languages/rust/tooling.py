"""Rust's tools are built from their crates."""

import shlex
from collections.abc import Sequence

from sealrun.languages.rust.project import ENV
from sealrun.languages.topics.tooling import Tooling
from sealrun.tools.record import STOCK


def _install(packages: Sequence[str]) -> str:
    return f"cargo install --locked --root {STOCK} {shlex.join(packages)}"


TOOLING = Tooling(_install, env=ENV)

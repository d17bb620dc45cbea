"""Go's tools are built from their modules."""

import shlex
from collections.abc import Sequence

from sealrun.languages.go.project import ENV
from sealrun.languages.topics.project import lines
from sealrun.languages.topics.tooling import Tooling
from sealrun.tools.record import STOCK


def _install(packages: Sequence[str]) -> str:
    versioned = (each if "@" in each else f"{each}@latest" for each in packages)
    return lines(*(f"GOBIN={STOCK}/bin go install {shlex.quote(each)}" for each in versioned))


TOOLING = Tooling(_install, env=ENV)

"""Node's tools go into a package of their own."""

import shlex
from collections.abc import Sequence

from sealrun.languages.topics.project import lines
from sealrun.languages.topics.tooling import Tooling
from sealrun.tools.record import STOCK


def _install(packages: Sequence[str]) -> str:
    return lines(
        f"mkdir -p {STOCK} && cd {STOCK}",
        f"npm install --prefix . --no-audit --no-fund --ignore-scripts {shlex.join(packages)}",
    )


TOOLING = Tooling(_install, path=(f"{STOCK}/node_modules/.bin",))

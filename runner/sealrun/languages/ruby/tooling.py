"""Ruby's tools go into a gem folder of their own."""

import shlex
from collections.abc import Sequence

from sealrun.languages.topics.tooling import Tooling
from sealrun.tools.record import STOCK


def _install(packages: Sequence[str]) -> str:
    return f"gem install --no-document --install-dir {STOCK} {shlex.join(packages)}"


# The colon at the end keeps the usual folders too.
TOOLING = Tooling(_install, env={"GEM_PATH": f"{STOCK}:"})

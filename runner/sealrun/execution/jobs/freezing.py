"""A job's workspace after its installs, as a layer that later steps and later commits start from."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from sealrun.engine.protocol import Command, Layer
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.model.ci import ARTIFACTS_IN, ORIGIN, STATE
from sealrun.model.plan import REPO
from sealrun.model.workspace import from_root

# The tracked files that the set-up changed, and git's settings. The snapshot will hide the layer's own copies.
_CHANGED = f"{STATE}/changed"
RESTORE_CHANGED = f"tar -xf {_CHANGED}.tar -C {REPO}"


@dataclass(frozen=True)
class SetUp:
    """Only the job's own part of the workspace. Its `reads` tell whether it holds on other commits."""

    layer: Layer
    # What was downloaded into it.
    record: LayerRecord

    @property
    def is_portable(self) -> bool:
        """It then holds nothing of the commit, and goes under the snapshot. Any other goes on top, as it was made."""
        return not self.layer.reads.everything


def making_portable(written: Iterable[str], telling: Iterable[str]) -> Command:
    """Removes all that tells of the commit. It changes nothing, and fails, if a `written` file is no longer one."""
    script = f"""
xargs -0 sh -c 'for each; do [ -f "$each" ] || exit; done' sh < {_CHANGED}
tar --format=posix --null --verbatim-files-from -T {_CHANGED} -cf {_CHANGED}.tar
find .git -mindepth 1 -maxdepth 1 ! -name hooks ! -name info -exec rm -rf {{}} +
rm -rf {shlex.join([ORIGIN, ARTIFACTS_IN, *telling])}
"""
    names = b"".join(os.fsencode(path) + b"\0" for path in (".git/config", *sorted(written)))
    return Command(script, env={"PATH": "/usr/bin:/bin"}, give={from_root(_CHANGED): names})

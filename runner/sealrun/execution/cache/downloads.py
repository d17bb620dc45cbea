"""The download cache that an install or a job inherits from its last run."""

import math
import shlex
from dataclasses import dataclass

from sealrun.engine.protocol import Layer
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.context import Context
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.model.keys import digest
from sealrun.source.tree import Tree
from sealrun.tools.download_caches import build_settings, cleaning, client_settings, local_packages

_NOTE = "built under"


@dataclass(frozen=True)
class Downloads:
    family: str
    # All that may have affected how a download was built.
    settings: str
    # Nothing that was built may be taken over, as under --no-cache.
    cold: bool
    # The generation to start from, if any, and what was downloaded into it.
    earlier: Layer | None
    inherited: LayerRecord

    @staticmethod
    def family_of(context: Context, name: str, tree: Tree) -> str:
        return name + digest(local_packages(tree), context.recording.key)

    @classmethod
    def of(cls, context: Context, family: str, tree: Tree, *settings: object, largest: float = math.inf) -> "Downloads":
        """It inherits nothing with no `family`, nor in a replay, all of whose answers must be the record's."""
        built_under = digest(build_settings(tree), dict(context.access.env), *settings)
        found = context.layer_records.latest(family) if family and not context.replayed else None
        found = found if found and found[0].size <= largest else None
        return cls(family, built_under, not context.warm, *(found or (None, LayerRecord())))

    @property
    def built_alike(self) -> bool:
        noted = read_note(_NOTE, self.earlier.id).get("settings") if self.earlier else None
        return not self.cold and noted == self.settings

    @property
    def preparation(self) -> str:
        """A line of shell to run before an install that is no part of a job."""
        clean = f"SEALRUN_REBUILD={'' if self.built_alike else 1}\n{cleaning()}" if self.earlier else ""
        return f"sh -c {shlex.quote(clean + client_settings())}\n"

    def note(self, layer: Layer) -> None:
        write_note({"settings": self.settings}, _NOTE, layer.id)

"""The download cache that an install or a job inherits from its last run."""

import math
import shlex
from dataclasses import dataclass, replace

from sealrun.engine.protocol import Image, Layer
from sealrun.execution.cache.compiler_cache import hides_reads
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.context import Context
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.model.keys import digest
from sealrun.model.reads import NOTHING, Reads
from sealrun.source.tree import Tree
from sealrun.tools.download_caches import build_settings, cleaning, client_settings, local_archives, local_packages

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
    # The repository's own, which a client may find in the cache.
    archives: Reads

    @staticmethod
    def family_of(context: Context, name: str, tree: Tree) -> str:
        return name + digest(local_packages(tree), context.recording.key)

    @classmethod
    def of(
        cls, context: Context, family: str, tree: Tree, image: Image, *settings: object, largest: float = math.inf
    ) -> "Downloads":
        """It inherits nothing with no `family`, nor in a replay, all of whose answers must be the record's."""
        built_under = digest(build_settings(tree), dict(context.access.env), image.id, *settings)
        found = context.layer_records.latest(family) if family and not context.replayed else None
        if not (found and found[0].size <= largest):
            return cls(family, built_under, not context.warm, None, LayerRecord(), NOTHING)
        cold = not context.warm or hides_reads(context, image, found[0], family)
        return cls(family, built_under, cold, *found, Reads(frozenset(local_archives(tree))))

    @property
    def built_alike(self) -> bool:
        noted = read_note(_NOTE, self.earlier.id).get("settings") if self.earlier else None
        return not self.cold and noted == self.settings

    def within(self, seen: Reads) -> "Downloads":
        """For a step that sees only these files. What was built in sight of others is not taken over."""
        reads = self.earlier.reads if self.earlier else NOTHING
        return replace(self, cold=self.cold or bool(reads.everything or reads.files - seen.files - self.archives.files))

    @property
    def layer(self) -> Layer | None:
        """To copy the downloads from. Only what was built from them can depend on the files that its step read."""
        built = self.earlier.reads if self.earlier and self.built_alike else NOTHING
        return self.earlier and replace(self.earlier, reads=built | self.archives)

    @property
    def preparation(self) -> str:
        """A line of shell to run before an install that is no part of a job."""
        clean = f"SEALRUN_REBUILD={'' if self.built_alike else 1}\n{cleaning()}" if self.earlier else ""
        return f"sh -c {shlex.quote(clean + client_settings())}\n"

    def note(self, layer: Layer) -> None:
        write_note({"settings": self.settings}, _NOTE, layer.id)

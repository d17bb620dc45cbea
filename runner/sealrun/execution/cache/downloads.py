"""The download cache that an install or a job inherits from its last run."""

import shlex
from dataclasses import dataclass

from sealrun.engine.protocol import Layer
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.context import Context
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

    @classmethod
    def of(cls, context: Context, family: str, tree: Tree, *settings: object) -> "Downloads":
        built_under = digest(build_settings(tree), dict(context.access.env), *settings)
        return cls(family + local_packages(tree), built_under, not context.warm)

    def built_alike(self, earlier: Layer | None) -> bool:
        return not self.cold and earlier is not None and read_note(_NOTE, earlier.id).get("settings") == self.settings

    def preparation(self, earlier: Layer | None) -> str:
        """A line of shell to run before an install that is no part of a job."""
        clean = f"SEALRUN_REBUILD={'' if self.built_alike(earlier) else 1}\n{cleaning()}" if earlier else ""
        return f"sh -c {shlex.quote(clean + client_settings())}\n"

    def record(self, layer: Layer) -> None:
        write_note({"settings": self.settings}, _NOTE, layer.id)

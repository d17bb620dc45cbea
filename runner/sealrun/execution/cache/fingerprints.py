"""What a step read, with the content that those files had. While that holds, its result holds on other commits too."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sealrun.execution.cache.hint_cache import has_note, read_note, write_note
from sealrun.model.reads import Reads
from sealrun.model.text import listing
from sealrun.source.snapshot import Snapshot

# A larger tree's list of files is not kept. It serves only to name a file in an explanation.
_MOST_LISTED = 20_000


@dataclass(frozen=True)
class Fingerprint:
    commit: str
    snapshot: str
    # A hash of `Snapshot.outline`. A look at a folder or at a file's mode is not seen, so all of those count.
    outline: str
    # By path: its git object.
    files: Mapping[str, str] = field(default_factory=dict)
    everything: str = ""

    @classmethod
    def of(cls, reads: Reads, snapshot: Snapshot) -> "Fingerprint":
        commit, entries = snapshot.tree.commit.sha, snapshot.tree.entries
        if reads.everything:
            return cls(commit, snapshot.key, "", everything=reads.everything)
        if len(snapshot.outline) <= _MOST_LISTED and not has_note("outline", snapshot.outline_key):
            write_note(snapshot.outline, "outline", snapshot.outline_key)
        files = {path: entries[path].oid for path in sorted(reads.files) if path in entries}
        return cls(commit, snapshot.key, snapshot.outline_key, files)

    @property
    def reads(self) -> Reads:
        return Reads(frozenset(self.files), self.everything)

    def holds(self, snapshot: Snapshot) -> bool:
        if self.snapshot == snapshot.key:
            return True
        return not self.everything and not self._changed(snapshot) and self.outline == snapshot.outline_key

    def difference(self, snapshot: Snapshot) -> str:
        """Why it does not hold, if it does not depend on everything."""
        if changed := self._changed(snapshot):
            return f"files that it read ({listing(changed, 3)})"
        earlier, now = read_note("outline", self.outline), snapshot.outline
        paths = sorted(path for path in {*earlier, *now} if earlier.get(path) != now.get(path)) if earlier else []
        return "the list of files, or one's mode or size" + (f" ({listing(paths, 3)})" if paths else "")

    def _changed(self, snapshot: Snapshot) -> list[str]:
        entries = snapshot.tree.entries
        return [path for path, oid in self.files.items() if path not in entries or entries[path].oid != oid]

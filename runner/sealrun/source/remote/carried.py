"""Other repositories that travel in a bundle, for a replay that cannot fetch them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sealrun.model import regex as re
from sealrun.model.ci import Remote
from sealrun.source.git import Git
from sealrun.source.remote.download import COMMIT_ID, is_ref
from sealrun.source.tree import Tree

_TAGS = "packed-refs"


def files_to_carry(tree: Tree) -> dict[str, Path]:
    """By their paths in the folder that `Carried` reads."""
    folder, commit = tree.repository.git_dir, tree.commit.sha
    packs = sorted((folder / "objects/pack").glob("*.pack"))
    return {f"{commit}/{_TAGS}": folder / _TAGS, **{f"{commit}/{n}.pack": each for n, each in enumerate(packs)}}


@dataclass(frozen=True)
class Carried:
    folder: Path
    # What the recorded plan pinned each ref to.
    pins: Sequence[Remote]

    def commit_of(self, address: str, ref: str) -> str | None:
        commit = next((each.commit for each in self.pins if (each.address, each.ref) == (address, ref)), ref)
        return commit if COMMIT_ID.fullmatch(commit) and (self.folder / commit / _TAGS).is_file() else None

    def unpack(self, commit: str, target: Path) -> None:
        """The bundle may be a stranger's. Git names each object by its hash, so a pack cannot forge the commit."""
        git = Git(target)
        git.run("init", "--quiet", "--template=", "--object-format=sha1")
        (target / ".git/shallow").write_text(f"{commit}\n")
        for pack in sorted((self.folder / commit).glob("*.pack")):
            git.run("index-pack", "--stdin", stdin=pack.read_bytes())
        listed = (self.folder / commit / _TAGS).read_text(errors="replace")
        tags = re.findall(r"(?m)^([0-9a-f]{40}) (refs/tags/\S+)$", listed)
        (target / ".git" / _TAGS).write_text("".join(f"{oid} {name}\n" for oid, name in tags if is_ref(name)))

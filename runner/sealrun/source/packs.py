"""Git packs that carry a commit to another clone."""

from collections.abc import Sequence
from pathlib import Path

from sealrun.model.errors import SealrunError
from sealrun.source.git import GitError
from sealrun.source.repository import Repository

# A forge's merge refs are replaced with every push, so what only they hold cannot be fetched later.
_LASTING_REFS = ("--branches", "--tags", "--exclude=pull/*", "--exclude=*/merge", "--remotes")


def unreferenced_pack(repository: Repository, commits: Sequence[str], base: str | None) -> bytes | None:
    """Packs what no branch, tag or base holds: uncommitted work, a fetched pull request, or CI's merge commit."""
    listed = repository.git.run(
        "rev-list", "--objects", "--no-object-names", *commits, "--not", *filter(None, [base]), *_LASTING_REFS
    )
    return (
        _pack(repository, set(listed.split()) - _tree_objects(repository, [base] if base else [])) if listed else None
    )


def portable_pack(repository: Repository, commits: Sequence[str], base: str | None) -> bytes:
    """The commits and their files, less those that the base has. With no base, the pack is complete."""
    between = (
        repository.git.run("rev-list", "--objects", "--no-object-names", *commits, f"^{base}").split() if base else []
    )
    held = _tree_objects(repository, [base] if base else [])
    return _pack(repository, ({*between, *map(str.encode, commits)} | _tree_objects(repository, commits)) - held)


def _tree_objects(repository: Repository, commits: Sequence[str]) -> set[bytes]:
    trees = [f"{commit}^{{tree}}" for commit in commits]
    return set(repository.git.run("rev-list", "--objects", "--no-object-names", *trees).split()) if trees else set()


def _pack(repository: Repository, objects: set[bytes]) -> bytes:
    return repository.git.run(
        "pack-objects", "--quiet", "--stdout", stdin=b"".join(oid + b"\n" for oid in sorted(objects))
    )


def import_pack(repository: Repository, pack: Path) -> None:
    """Adds the pack to the scratch objects. Git names each object by its hash, so a pack cannot forge a tree."""
    git, folder = repository.git, repository.scratch / "objects/pack"
    folder.mkdir(exist_ok=True)
    try:
        name = git.text("index-pack", "--stdin", stdin=pack.read_bytes()).split()[-1]
    except GitError as error:
        raise SealrunError(f"the source pack is damaged: {error.cause}") from None
    shown = git.text(
        "show-index", f"--object-format={repository.object_format}", stdin=(folder / f"pack-{name}.idx").read_bytes()
    )
    kinds = git.text(
        "cat-file", "--batch-check", stdin="".join(f"{line.split()[1]}\n" for line in shown.splitlines()).encode()
    )
    commits = [line.split()[0] for line in kinds.splitlines() if line.split()[1] == "commit"]
    # History ends where the pack's does, as in a shallow clone.
    cut = {
        commit
        for commit in commits
        if any(git.ask("cat-file", "-e", each) is None for each in _parents(repository, commit))
    }
    repository.cut_history_at(cut)


def _parents(repository: Repository, commit: str) -> list[str]:
    header = repository.git.text("cat-file", "commit", commit).partition("\n\n")[0]
    return [line[7:] for line in header.split("\n") if line.startswith("parent ") and line[7:].isalnum()]

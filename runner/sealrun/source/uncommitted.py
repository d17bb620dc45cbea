"""Trees that no commit holds: the index, the working tree, and a commit with some files replaced."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from sealrun.model.errors import UsageError
from sealrun.source.git import Git, GitError
from sealrun.source.repository import Commit, Repository

# A mode, with the content or else the id of an object in the repository. None removes the file.
Replacement = tuple[int, bytes | str] | None


def is_dirty(repository: Repository) -> bool:
    if repository.work_tree is None:
        return False
    status = without_filters(repository.git).ask("status", "--porcelain", "--ignore-submodules=dirty", "--no-renames")
    return bool(status or edited_submodules(repository))


def edited_submodules(repository: Repository) -> list[str]:
    """A snapshot holds a submodule's commit, and so none of the edits in it."""
    root = repository.work_tree
    if root is None or not (root / ".gitmodules").exists():
        return []
    paths = [
        each.partition("\t")[2]
        for each in repository.git.records("ls-files", "-z", "--stage")
        if each.startswith("160000")
    ]
    checked_out = [path for path in paths if (root / path / ".git").exists() and not (root / path).is_symlink()]
    return [
        path
        for path in checked_out
        if without_filters(Git(root / path)).ask("status", "--porcelain", "--ignore-submodules=dirty")
    ]


def staged_commit(repository: Repository) -> Commit:
    git = _with_index_copy(repository, "--staged")
    try:
        return _commit(repository, git, repository.head, "Staged changes")
    except GitError:
        if git.text("ls-files", "--unmerged"):
            raise UsageError("the index has unresolved conflicts", "Resolve them, or pass --worktree.") from None
        raise


def worktree_commit(repository: Repository) -> Commit:
    """Tracked files as they are on disk, and untracked ones that are not ignored."""
    git = without_filters(_with_index_copy(repository, "--worktree"))
    # Git is told not to look at these, but they are on disk all the same.
    flagged = [each[2:] for each in git.records("ls-files", "-z", "-v") if each[0].islower() or each[0] == "S"]
    present = b"".join(os.fsencode(path) + b"\0" for path in flagged if (git.directory / path).exists())
    for flag in ("--no-assume-unchanged", "--no-skip-worktree") if present else ():
        git.run("update-index", flag, "-z", "--stdin", stdin=present)
    listed = git.records("ls-files", "-z", "--modified", "--deleted", "--others", "--exclude-standard")
    paths = b"".join(os.fsencode(path.rstrip("/")) + b"\0" for path in dict.fromkeys(listed))
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)
    return _commit(repository, git, repository.head, "Uncommitted changes")


def commit_with(repository: Repository, parent: Commit, files: Mapping[str, Replacement], subject: str) -> Commit:
    """`parent` with each path given a mode and content, or removed."""
    git = repository.git.with_env(GIT_INDEX_FILE=_new_index(repository))
    git.run("read-tree", parent.tree)
    stored = _stored(repository, [file[1] for file in files.values() if file and isinstance(file[1], bytes)])
    # From the end of the index for removals, and from its start for the rest, so that git moves few entries.
    records = [f"0 {'0' * len(parent.sha)}\t{path}\0" for path in sorted(files, reverse=True) if not files[path]]
    for path in sorted(files):
        if file := files[path]:
            records.append(f"{file[0]:o} {stored[file[1]] if isinstance(file[1], bytes) else file[1]}\t{path}\0")
    git.run("update-index", "--add", "--replace", "-z", "--index-info", stdin=os.fsencode("".join(records)))
    return _commit(repository, git, parent.sha, subject)


def _stored(repository: Repository, contents: Sequence[bytes]) -> dict[bytes, str]:
    """Writes them as blobs with one call of git, and gives their ids."""
    if not contents:
        return {}
    with tempfile.TemporaryDirectory(dir=repository.scratch) as folder:
        files = {content: Path(folder, str(number)) for number, content in enumerate(contents)}
        for content, file in files.items():
            file.write_bytes(content)
        listed = b"".join(os.fsencode(file) + b"\n" for file in files.values())
        ids = repository.git.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listed)
    return dict(zip(files, ids.split(), strict=True))


def _new_index(repository: Repository) -> str:
    return f"{tempfile.mkdtemp(dir=repository.scratch)}/index"


def _with_index_copy(repository: Repository, flag: str) -> Git:
    if repository.work_tree is None:
        raise UsageError(f"{flag} needs a working tree, and this repository is bare", "Name a commit instead.")
    index = repository.git_dir / "index"
    # `git commit -a` shows its hooks the coming commit through an index of its own.
    if (given := os.environ.get("GIT_INDEX_FILE")) and Path(given).resolve().parent == repository.git_dir.resolve():
        index = Path(given).resolve()
    copy = _new_index(repository)
    if index.exists():
        shutil.copy2(index, copy)
    return repository.git.with_env(GIT_INDEX_FILE=copy)


def without_filters(git: Git, more: Mapping[str, str] | None = None) -> Git:
    """`.gitattributes` could otherwise start any filter program that the user has set up."""
    listed = git.ask("config", "--name-only", "--get-regexp", r"^filter\.") or ""
    drivers = {name.rpartition(".")[0] for name in listed.splitlines()}
    settings = [
        (f"{driver}.{key}", "") for driver in sorted(drivers) for key in ("clean", "smudge", "process", "required")
    ]
    settings += (more or {}).items()
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return git.with_env(**env)


def _commit(repository: Repository, git: Git, parent: str | None, subject: str) -> Commit:
    return commit_of(repository, git.text("write-tree"), [parent] if parent else [], subject)


def commit_of(repository: Repository, tree: str, parents: Sequence[str], subject: str) -> Commit:
    """The same tree on the same parents gives the same commit, so caches keyed by it are found again."""
    git, time = repository.git, max((repository.commit(each).time for each in parents), default=0)
    signature = f"sealrun <> {time} +0000"
    lines = [f"tree {tree}", *(f"parent {each}" for each in parents)]
    lines += [f"author {signature}", f"committer {signature}", "", subject, ""]
    return repository.commit(git.text("hash-object", "-t", "commit", "-w", "--stdin", stdin="\n".join(lines).encode()))

"""A throwaway copy of a tree on the host, and what was changed in it."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sealrun.features.shared.proposers.protocol import Edits, ProposerError
from sealrun.languages.manifests import generated_patterns
from sealrun.model.limits import format_size
from sealrun.source.git import Git
from sealrun.source.tree import EXECUTABLE, FILE, MAX_READ, SYMLINK, Tree
from sealrun.source.uncommitted import Replacement

# What editors and coding tools leave behind, in a project that may not ignore it.
_LEFTOVERS = ".DS_Store .aider* .claude/ .codex/ .cursor/ .gemini/ *.orig *.rej *.bak *~"


@contextmanager
def scratch_copy(tree: Tree) -> Iterator[Path]:
    """A git repository of one commit, since many coding tools need one. It has no remote and no hook."""
    with tempfile.TemporaryDirectory(prefix="sealrun-agent-", ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve() / "repo"
        root.mkdir()
        # Links come last, so that nothing is written through one.
        for path, entry in sorted(tree.entries.items(), key=lambda each: each[1].mode == SYMLINK):
            file = root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if entry.mode == SYMLINK:
                file.symlink_to(os.fsdecode(entry.blobs.read(entry.oid)))
                continue
            if entry.lfs_object:
                shutil.copyfile(entry.lfs_object, file)
            else:
                file.write_bytes(entry.blobs.read(entry.oid))
            file.chmod(0o755 if entry.mode == EXECUTABLE else 0o644)
        git = _plain_git(root)
        git.run("init", "--quiet", "--template=")
        git.run("add", "--all", "--force")
        git.run("-c", "user.name=sealrun", "-c", "user.email=", "commit", "--quiet", "--allow-empty", "-m", "Start")
        shutil.copytree(root / ".git", root.with_name("pristine"), ignore=shutil.ignore_patterns("objects"))
        (root.with_name("pristine") / "objects").mkdir()
        yield root


def changes_in(root: Path, tree: Tree) -> Edits:
    """Read from the files themselves: the copy's own `.git` may have been changed too."""
    git = _plain_git(root).with_env(GIT_DIR=str(root.with_name("pristine")), GIT_WORK_TREE=str(root))
    excluded = [f"--exclude={pattern}" for pattern in (*_LEFTOVERS.split(), *generated_patterns(tree))]
    added = git.records("ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", *excluded)
    edits: dict[str, Replacement] = {}
    for path in (*tree.entries, *added):
        entry = tree.entries.get(path)
        if entry and (entry.lfs_object or entry.size > MAX_READ):
            continue
        now = _read(root, path)
        if now != (entry and (entry.mode, entry.blobs.read(entry.oid))):
            edits[path] = now
    return edits


def _plain_git(root: Path) -> Git:
    return Git(root, {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"})


def _read(root: Path, path: str) -> Replacement:
    file = root / path
    if Path(os.path.realpath(file.parent)) != file.parent or not os.path.lexists(file):
        return None
    facts = file.lstat()
    if stat.S_ISLNK(facts.st_mode):
        return SYMLINK, os.readlink(bytes(file))  # noqa: PTH115
    if not stat.S_ISREG(facts.st_mode):
        return None
    if facts.st_size > MAX_READ:
        raise ProposerError(f"the agent wrote a file of more than {format_size(MAX_READ)}")
    return EXECUTABLE if facts.st_mode & stat.S_IXUSR else FILE, file.read_bytes()

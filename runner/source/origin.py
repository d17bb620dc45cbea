"""What a CI job's clone has beyond a snapshot: the commits since the base, and a remote to fetch them from."""

import tempfile
from pathlib import Path

from runner.model.ci import ORIGIN, Origin
from runner.model.workspace import REPO
from runner.source.fresh_git import History, objects_of
from runner.source.git import GitError
from runner.source.snapshot import Snapshot

_GIT = f"{REPO}/.git"
_CONFIG = "[core]\n\trepositoryformatversion = {version}\n\tbare = true\n[uploadpack]\n\tallowAnySHA1InWant = true\n"
_REMOTE = f'[remote "origin"]\n\turl = file://{ORIGIN}\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n'
# It runs once the files are in place.
ADD_REMOTE = f"cat {ORIGIN}/remote >> {_GIT}/config"


def origin_files(snapshot: Snapshot, origin: Origin) -> dict[str, bytes]:
    """By absolute path. The remote has no objects of its own, and borrows those of the workspace."""
    head, object_format = snapshot.tree.commit.sha, snapshot.tree.repository.object_format
    refs = {**snapshot.history.tags, f"refs/pull/{origin.number}/head": head, f"refs/pull/{origin.number}/merge": head}
    refs[f"refs/heads/{origin.branch if origin.base else origin.target}"] = head
    files: dict[str, bytes] = {}
    shallow = snapshot.history.shallow
    try:
        if origin.base:
            files, shallow = _since(snapshot, origin.base)
            refs[f"refs/heads/{origin.target}"] = origin.base
    except GitError:
        pass  # a shallow or partial clone lacks the base, and a step that asks for it is then an error
    config = _CONFIG.format(version=int(object_format != "sha1"))
    texts = {
        "HEAD": f"ref: refs/heads/{origin.target}\n",
        "config": config + f"[extensions]\n\tobjectformat = {object_format}\n" * (object_format != "sha1"),
        "packed-refs": "".join(f"{oid} {name}\n" for name, oid in sorted(refs.items())),
        "shallow": "".join(f"{sha}\n" for sha in sorted(shallow)),
        "objects/info/alternates": f"{_GIT}/objects\n",
        "refs/.keep": "",
        "remote": _REMOTE,
    }
    files |= {f"{ORIGIN}/{name}": text.encode(errors="surrogateescape") for name, text in texts.items()}
    return files | {f"{_GIT}/shallow": texts["shallow"].encode()}


def _since(snapshot: Snapshot, base: str) -> tuple[dict[str, bytes], set[str]]:
    """A pack of what the snapshot lacks, and the commits at which history is then cut."""
    tree, held = snapshot.tree, snapshot.history.commits
    git, head = tree.repository.git, tree.commit.sha
    between = git.text("rev-list", "--boundary", head, f"^{base}").split()
    commits = {base, *held, *(each.lstrip("-") for each in between)}
    listed = git.text("rev-list", "--no-walk", "--parents", "--stdin", stdin="\n".join(commits).encode())
    shallow = {sha for sha, *parents in map(str.split, listed.split("\n")) if not commits.issuperset(parents)}
    shallow |= commits & tree.repository.shallow_commits
    objects = git.run("rev-list", "--objects", "--no-object-names", f"{base}^{{tree}}", f"^{head}^{{tree}}")
    if commits != held:
        objects += objects_of(tree, History(head, commits, shallow, {}), held, beside=head)[0]
    with tempfile.TemporaryDirectory(dir=tree.repository.scratch) as folder:
        git.run("pack-objects", "--quiet", "--non-empty", "--compression=1", f"{folder}/pack", stdin=objects)
        return {f"{_GIT}/objects/pack/{path.name}": path.read_bytes() for path in Path(folder).iterdir()}, shallow

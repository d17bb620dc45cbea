"""Makes a commit of only a part of a tree, so that `.git` shows none of the other files either."""

import os
import tempfile

from sealrun.model.limits import Limits
from sealrun.model.plan import View
from sealrun.source.tree import SUBMODULE, Tree, parents

# Fixed, so that the same files give the same commit.
_SIGNATURE = "sealrun <> 1600000000 +0000"
# Git reads these in every folder above a file.
_GIT_SETTINGS = (".gitattributes", ".gitignore")

Rows = dict[str, tuple[int, str]]


def rows_in(tree: Tree, view: View) -> Rows:
    """Each path's mode and object, as an index holds them. A submodule is seen whole or not at all."""
    paths: set[str] = set()
    for root in view.paths:
        hidden = tuple(f"{each}/" for each in view.without if root == "." or each.startswith(f"{root}/"))
        paths.update(path for path in [root, *tree.under(root)] if not path.startswith(hidden))
        paths.update(f"{folder}/{name}" for folder in parents(root) for name in _GIT_SETTINGS)
    rows = {
        path: (tree.entries[path].mode, tree.entries[path].oid) for path in {*paths, *_GIT_SETTINGS} if path in tree
    }
    for folder, oid in sorted(tree.submodules.items(), reverse=True):  # inner ones first
        if inside := [path for path in rows if path.startswith(f"{folder}/")]:
            rows = {path: rows[path] for path in rows.keys() - inside} | {folder: (SUBMODULE, oid)}
            rows |= {
                name: (tree.entries[name].mode, tree.entries[name].oid) for name in [".gitmodules"] if name in tree
            }
    return rows


def tree_of(tree: Tree, rows: Rows) -> Tree:
    repository = tree.repository
    git = repository.git.with_env(GIT_INDEX_FILE=f"{tempfile.mkdtemp(dir=repository.scratch)}/index")
    records = b"".join(os.fsencode(f"{mode:o} {oid}\t{path}\0") for path, (mode, oid) in rows.items())
    git.run("update-index", "--add", "-z", "--index-info", stdin=records)
    text = f"tree {git.text('write-tree')}\nauthor {_SIGNATURE}\ncommitter {_SIGNATURE}\n\nA project's inputs\n"
    sha = git.text("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode())
    # The whole tree was within the limits.
    return Tree(repository, repository.commit(sha), Limits(snapshot=1 << 62, files=1 << 62))

"""Cargo.toml and Cargo.lock."""

from collections.abc import Iterator

from sealrun.languages.topics.manifests import LockFile, Manifests, toml_packages
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import join, read_toml, string, table, upwards


def _workspace_dependencies(tree: Tree, folder: str) -> Iterator[str]:
    """`name.workspace = true` takes the path from the workspace's manifest. Every key is tried as such a name."""
    keys = dict.fromkeys(re.findall(r"(?m)(?:^|\.)([\w-]+)", tree.text(join(folder, "Cargo.toml"))))
    for root in upwards(folder)[1:] if keys else ():
        shared = table(read_toml(tree, join(root, "Cargo.toml")), "workspace", "dependencies")
        yield from (join(root, path) for name in keys if (path := string(shared, name, "path")))


MANIFESTS = Manifests(
    files=("Cargo.toml",),
    lock_files=(LockFile("Cargo.lock", toml_packages, "toml"),),
    build_folders=("target",),
    named_dependencies=_workspace_dependencies,
    inherited=("rust-toolchain", ".cargo/"),
    build_files=("Cargo.toml", "build.rs"),
    version_keys={"Cargo.toml": (("package", "version"), ("workspace", "package", "version"))},
)

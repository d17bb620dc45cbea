"""The other folders of the repository that a project depends on, as its manifests name them."""

from collections.abc import Iterator
from functools import lru_cache

from sealrun.model import regex as re
from sealrun.source.tree import Tree, parents
from sealrun.tools.files import folder_of, join, matching, read_json, read_toml, string, table, upwards, within

_MANIFESTS = (
    "package.json", "tsconfig*.json", "Cargo.toml", "go.mod", "pyproject.toml", "Pipfile", "requirements*.txt",
    "requirements/*.txt", "Gemfile",
)  # fmt: skip
# Every manifest writes a path that leaves its folder in the same way.
_UPWARD_PATH = re.compile(r"(?<![\w.])\.\.(?:/[\w@.+-]+)+")
_NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


def local_dependencies(tree: Tree, directory: str) -> list[str]:
    """Direct and indirect ones, files and folders."""
    found, known = [directory], {directory}
    for folder in found:  # grows as it goes
        for path in _direct(tree, folder):
            if path not in known and not within(directory, path):
                found.append(path)
                known.add(path)
    return sorted(path for path in found[1:] if known.isdisjoint(parents(path)))


@lru_cache(maxsize=4096)
def _direct(tree: Tree, folder: str) -> list[str]:
    return [path for path in (*_by_path(tree, folder), *_by_name(tree, folder)) if path in tree or tree.under(path)]


def _by_path(tree: Tree, folder: str) -> Iterator[str]:
    for manifest in matching(tree, folder, *_MANIFESTS):
        for path in _UPWARD_PATH.findall(tree.text(manifest)):
            yield from (join(start, path) for start in {folder, folder_of(manifest)})


def _by_name(tree: Tree, folder: str) -> Iterator[str]:
    """In a workspace, a member names another by its package's name."""
    package = read_json(tree, join(folder, "package.json"))
    sources = table(read_toml(tree, join(folder, "pyproject.toml")), "tool", "uv", "sources")
    wanted = {
        "package.json": [name for section in _NODE_SECTIONS for name in table(package, section)],
        "pyproject.toml": [_normal(name) for name, spec in sources.items() if table(spec).get("workspace")],
        "go.mod": re.findall(r"(\S+) v\d", tree.text(join(folder, "go.mod"))),
    }
    for manifest, names in wanted.items():
        yield from (each for name in names for each in _folders_by_name(tree, manifest).get(name, ()))
    words = dict.fromkeys(re.findall(r"(?m)(?:^|\.)([\w-]+)", tree.text(join(folder, "Cargo.toml"))))
    for root in upwards(folder)[1:] if words else ():
        shared = table(read_toml(tree, join(root, "Cargo.toml")), "workspace", "dependencies")
        yield from (join(root, path) for name in words if (path := string(shared, name, "path")))


@lru_cache(maxsize=16)
def _folders_by_name(tree: Tree, manifest: str) -> dict[str, list[str]]:
    folders: dict[str, list[str]] = {}
    for path in tree.named(manifest):
        if manifest == "go.mod":
            name = "".join(re.findall(r"(?m)^module\s+(\S+)", tree.text(path))[:1])
        elif manifest == "package.json":
            name = string(read_json(tree, path), "name")
        else:
            name = _normal(string(read_toml(tree, path), "project", "name"))
        folders.setdefault(name, []).append(folder_of(path))
    return folders


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()

"""The other folders of the repository that a project depends on, as its manifests name them."""

from collections.abc import Iterator

from runner.model import regex as re
from runner.source.tree import Tree
from runner.stacks.files import folder_of, join, matching, read_json, read_toml, string, table, upwards, within

_MANIFESTS = (
    "package.json", "tsconfig*.json", "Cargo.toml", "go.mod", "pyproject.toml", "Pipfile", "requirements*.txt",
    "requirements/*.txt", "Gemfile",
)  # fmt: skip
# Every manifest writes a path that leaves its folder in the same way.
_UPWARD_PATH = re.compile(r"(?<![\w.])\.\.(?:/[\w@.+-]+)+")
_NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


def local_dependencies(tree: Tree, directory: str) -> list[str]:
    """Direct and indirect ones, files and folders."""
    found = [directory]
    for folder in found:  # grows as it goes
        for path in (*_by_path(tree, folder), *_by_name(tree, folder)):
            if (path in tree or tree.under(path)) and path not in found and not within(directory, path):
                found.append(path)
    return sorted(
        path for path in found[1:] if not any(each not in (path, ".") and within(path, each) for each in found)
    )


def _by_path(tree: Tree, folder: str) -> Iterator[str]:
    for manifest in matching(tree, folder, *_MANIFESTS):
        for path in _UPWARD_PATH.findall(tree.text(manifest)):
            yield from (join(start, path) for start in {folder, folder_of(manifest)})


def _by_name(tree: Tree, folder: str) -> Iterator[str]:
    """In a workspace, a member names another by its package's name."""
    package = read_json(tree, join(folder, "package.json"))
    if wanted := {name for section in _NODE_SECTIONS for name in table(package, section)}:
        yield from (
            folder_of(each) for each in tree.named("package.json") if string(read_json(tree, each), "name") in wanted
        )
    crate = tree.text(join(folder, "Cargo.toml"))
    for root in upwards(folder)[1:] if crate else ():
        for name, spec in table(read_toml(tree, join(root, "Cargo.toml")), "workspace", "dependencies").items():
            if string(spec, "path") and re.search(rf"(?m)(^|\.){re.escape(name)}\b", crate):
                yield join(root, string(spec, "path"))
    sources = table(read_toml(tree, join(folder, "pyproject.toml")), "tool", "uv", "sources")
    if wanted := {_normal(name) for name, spec in sources.items() if table(spec).get("workspace")}:
        names = {each: string(read_toml(tree, each), "project", "name") for each in tree.named("pyproject.toml")}
        yield from (folder_of(path) for path, name in names.items() if _normal(name) in wanted)
    if wanted := set(re.findall(r"(\S+) v\d", tree.text(join(folder, "go.mod")))):
        modules = {each: re.findall(r"(?m)^module\s+(\S+)", tree.text(each)) for each in tree.named("go.mod")}
        yield from (folder_of(path) for path, names in modules.items() if wanted.intersection(names))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()

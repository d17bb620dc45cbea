"""A package.json, and the workspace around it."""

from functools import lru_cache

from sealrun.source.tree import Tree
from sealrun.tools.files import join, members_matching, read_json, read_yaml, strings, table, upwards


class Package:
    def __init__(self, tree: Tree, directory: str) -> None:
        self.directory = directory
        self.path = join(directory, "package.json")
        self.json = read_json(tree, self.path)
        self.scripts = {name: text for name, text in table(self.json, "scripts").items() if isinstance(text, str)}
        sections = ("dependencies", "devDependencies", "optionalDependencies")
        self.dependencies = {
            name: str(spec) for section in sections for name, spec in table(self.json, section).items()
        }


@lru_cache(maxsize=512)
def package_at(tree: Tree, directory: str) -> Package:
    """The package that a command in this folder would use."""
    return Package(tree, next((each for each in upwards(directory) if join(each, "package.json") in tree), directory))


def members(tree: Tree, directory: str) -> list[str]:
    own = package_at(tree, directory).json
    patterns = strings(own, "workspaces") or strings(own, "workspaces", "packages")
    patterns = strings(read_yaml(tree, join(directory, "pnpm-workspace.yaml")), "packages") or patterns
    left_out = [each[1:] for each in patterns if each.startswith("!")]
    found = members_matching(tree, "package.json", directory, patterns, left_out)
    return [each for each in found if "node_modules/" not in f"{each}/"]

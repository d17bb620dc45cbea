"""go.mod, go.work and their checksums."""

from collections.abc import Iterator

from sealrun.languages.topics.manifests import LockFile, Manifests, by_pattern, folders_by_name
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import join


def module_name(tree: Tree, path: str) -> str:
    found = re.search(r'(?m)^module\s+"?([^\s"]+)', tree.text(path))
    return found[1] if found else ""


def _required_modules(tree: Tree, folder: str) -> Iterator[str]:
    for name in re.findall(r"(\S+) v\d", tree.text(join(folder, "go.mod"))):
        yield from folders_by_name(tree, "go.mod", module_name).get(name, ())


MANIFESTS = Manifests(
    files=("go.work", "go.mod"),
    lock_files=(LockFile("go.sum"), LockFile("go.work.sum")),
    installed=(LockFile("go.mod", by_pattern(r"^(?:require |\t)(\S+) (v\S+)")),),
    named_dependencies=_required_modules,
    inherited=("go.work*", "go.mod*", "go.sum*"),
    version_numbers={r"go\.mod": r"(?m)(?<=\S )v\d[\w.+-]*(?= *(?://.*)?$)"},
)

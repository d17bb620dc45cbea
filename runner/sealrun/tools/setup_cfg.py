"""setup.cfg holds a package's metadata and dependencies beside the settings of any number of tools."""

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import parse_ini

_PACKAGING_SECTIONS = re.compile(r"metadata|options.*")


def restore_settings(base: Tree, head: Tree, path: str) -> tuple[list[str], str]:
    """The sections that differ, and a file with the head's packaging sections and the base's others."""
    theirs, ours = parse_ini(base.text(path)), parse_ini(head.text(path))
    differing = [
        name for name in theirs | ours if not _PACKAGING_SECTIONS.fullmatch(name) and theirs.get(name) != ours.get(name)
    ]

    def blocks(tree: Tree, *, packaging: bool) -> list[str]:
        found = re.findall(r"(?ms)^(\[([^\]\n]+)\].*?)(?=^\[|\Z)", tree.text(path) + "\n")
        return [block for block, name in found if bool(_PACKAGING_SECTIONS.fullmatch(name)) == packaging]

    return differing, "".join(blocks(head, packaging=True) + blocks(base, packaging=False))

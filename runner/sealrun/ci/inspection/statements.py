"""A step's script as its top-level statements, for those who run a part of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.model import regex as re
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.shell.syntax import Node, parse


@dataclass(frozen=True)
class Statement:
    text: str
    node: Node

    @property
    def words(self) -> tuple[str, ...]:
        """Empty unless it is one command in the foreground, whose output may go through `tee`."""
        node = self.node
        if node.kind == "pipeline" and all(each.words[:1] == ["tee"] for each in node.children[1:]):
            node = node.children[0]
        return tuple(node.words) if node.kind == "command" and not self.node.background else ()


def readable(command: str) -> str:
    """A step's command shows `${{ }}` around what only the run knows."""
    return re.sub(r"\$\{\{(?:[^$}]|\$(?!\{\{)|\}(?!\}))*+\}\}", UNKNOWN, command)


def statements(script: str) -> Iterator[Statement]:
    """The parts of `a && b` count as statements too."""
    nodes = parse(script).children
    for node, end in zip(nodes, [*(each.start for each in nodes[1:]), len(script)], strict=False):
        text = script[node.start : node.end]
        if "<<" in text:
            # A here-document's lines follow its statement.
            yield Statement(script[node.start : end].rstrip(), node)
        elif node.kind == "chain" and "||" not in node.words and not node.background:
            yield from (Statement(script[each.start : each.end], each) for each in node.children)
        else:
            yield Statement(text + " &" * node.background, node)

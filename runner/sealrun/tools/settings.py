"""Finds a tool's settings in a tree, and says which kinds of check they can change."""

from collections.abc import Iterator

from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.files import Table, dig, existing, join, matching, parse_ini, read_json, read_toml
from sealrun.tools.record import EVERY_KIND, STYLE_KINDS, TEST_KINDS, Kinds, Tool

INI_EXTENSIONS = (".cfg", ".ini")


def settings_file(tool: Tool, tree: Tree, directory: str) -> str | None:
    """The file in this folder that shows that the project uses the tool."""
    return next(_settings_files(tool, tree, directory), None)


def _settings_files(tool: Tool, tree: Tree, directory: str) -> Iterator[str]:
    for name in tool.settings.files:
        yield from matching(tree, directory, name) if {*"*?["} & {*name} else existing(tree, directory, name)
    for name, sections in tool.settings.sections.items():
        if (path := join(directory, name)) in tree and _has_section(tree, path, sections[0]):
            yield path


def _has_section(tree: Tree, path: str, section: str) -> bool:
    if path.endswith(INI_EXTENSIONS):
        return section in parse_ini(tree.text(path))
    return dig(read_sections(tree, path), *section.split(".")) is not None


def read_sections(tree: Tree, path: str) -> Table:
    """A JSON or TOML file that several tools share."""
    return read_json(tree, path) if path.endswith(".json") else read_toml(tree, path)


def affected_kinds(tool: Tool) -> Kinds:
    if tool.settings.affects:
        return tool.settings.affects
    if tool.kinds and tool.kinds <= {Kind.LINT, Kind.FORMAT}:
        return STYLE_KINDS
    return TEST_KINDS if tool.kinds == {Kind.TESTS} else EVERY_KIND

"""Ruby's `require`, and the constants that a framework loads by their names."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.topics.imports import Import, Imports, unquoted
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, upwards

if TYPE_CHECKING:
    from tree_sitter import Node


def _read(root: "Node") -> Iterator[Import]:
    """Constants count too, since a framework may load them by name."""
    for node in walk(root, "call", "constant"):
        if node.type == "constant":
            yield Import("", text_of(node))
        elif (method := field_text(node, "method")) in ("require", "require_relative", "load", "autoload"):
            for argument in walk(node, "string"):
                yield Import(f"./{unquoted(argument)}" if method == "require_relative" else unquoted(argument))


def _files(tree: Tree, path: str, root: "Node") -> Iterator[str]:
    helpers = [Import("spec_helper"), Import("rails_helper")] if path.endswith("_spec.rb") else []
    for each in {*_read(root), *helpers}:
        yield from _by_constant(tree, each.name) if each.name else _by_path(path, each.module)


def _by_constant(tree: Tree, constant: str) -> list[str]:
    name = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", constant).lower()
    return [each for each in tree.named(f"{name}.rb") if re.search(r"(^|/)(app|lib)/", each)]


def _by_path(path: str, required: str) -> list[str]:
    file = f"{required.removesuffix('.rb')}.rb"
    if file.startswith("."):
        return [join(folder_of(path), file), join(".", file)]
    return [join(folder, inner, file) for folder in upwards(folder_of(path)) for inner in ("", "lib", "spec", "test")]


def _in_command(text: str) -> list[str]:
    return [f"{each}.rb" for each in re.findall(r"""['"](\.[\w./-]*)""", text)]


IMPORTS = Imports(read=_read, files=_files, has_search_path=True, path_strings=("string",), in_command=_in_command)

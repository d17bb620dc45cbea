"""The import statements of a source file, read from its syntax tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sealrun.source.syntax import field_text, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

# The statements that do nothing but import.
STATEMENTS = (
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "use_declaration",
)


@dataclass(frozen=True)
class Import:
    """`name` is taken from `module` and called `bound`. `*` binds names that cannot be known."""

    module: str
    name: str = ""
    bound: str = ""


def imports_in(root: "Node", language: str) -> list[Import]:
    """Statements, and calls that load a module whose name is written out."""
    read = {"python": _python, "go": _go, "rust": _rust, "ruby": _ruby}.get(language, _javascript)
    return list(read(root))


def _unquoted(node: "Node | None") -> str:
    return text_of(node).strip("'\"`")


def _first_string(call: "Node") -> str:
    arguments = call.child_by_field_name("arguments")
    first = arguments.named_children[0] if arguments and arguments.named_children else None
    return _unquoted(first) if first and first.type in ("string", "template_string") else ""


def _python(root: "Node") -> Iterator[Import]:
    for node in walk(root, "import_statement", "import_from_statement", "future_import_statement", "call"):
        if node.type == "call":
            if field_text(node, "function").endswith(("import_module", "__import__", "importorskip")):
                yield Import(_first_string(node))
            continue
        module = "__future__" if node.type.startswith("future") else field_text(node, "module_name")
        if any(child.type == "wildcard_import" for child in node.children):
            yield Import(module, bound="*")
        for each in node.children_by_field_name("name"):
            alias = field_text(each, "alias")
            name = field_text(each, "name") if alias else text_of(each)
            yield Import(module, name, alias or name) if module else Import(name, "", alias or name.split(".")[0])


def _javascript(root: "Node") -> Iterator[Import]:
    for node in walk(root, "import_statement", "export_statement", "call_expression"):
        if node.type == "call_expression":
            if field_text(node, "function") in ("require", "import", "require.resolve") and _first_string(node):
                yield Import(_first_string(node))
        elif node.type == "export_statement":
            if source := node.child_by_field_name("source"):
                yield Import(_unquoted(source))
        else:
            module = _unquoted(next(walk(node, "string"), None))
            yield from [Import(module, name, bound) for name, bound in _bindings(node)] or [Import(module, bound="*")]


def _bindings(statement: "Node") -> Iterator[tuple[str, str]]:
    for node in walk(statement, "import_clause", "import_require_clause", "namespace_import", "import_specifier"):
        if node.type == "import_specifier":
            yield field_text(node, "name"), field_text(node, "alias") or field_text(node, "name")
        else:
            name = "*" if node.type == "namespace_import" else "default"
            yield from ((name, text_of(child)) for child in node.children if child.type == "identifier")


def _go(root: "Node") -> Iterator[Import]:
    for node in walk(root, "import_spec"):
        module, alias = _unquoted(node.child_by_field_name("path")), field_text(node, "name")
        yield Import(module, "", "*" if alias in (".", "_") else alias or module.rpartition("/")[2])


def _rust(root: "Node") -> Iterator[Import]:
    for node in walk(root, "use_declaration"):
        yield from _used(node.child_by_field_name("argument"), "")


def _used(node: "Node | None", prefix: str) -> Iterator[Import]:
    if node is None or "comment" in node.type:
        return
    if node.type == "use_list":
        for child in node.named_children:
            yield from _used(child, prefix)
    elif node.type == "scoped_use_list":
        yield from _used(node.child_by_field_name("list"), f"{prefix}{field_text(node, 'path')}::")
    else:
        alias = field_text(node, "alias")
        path = "".join((prefix + (field_text(node, "path") if alias else text_of(node))).split())
        module, _, name = path.removesuffix("::self").rpartition("::")
        yield Import(module, name, alias or name)


def _ruby(root: "Node") -> Iterator[Import]:
    """Constants count too, since a framework may load them by name."""
    for node in walk(root, "call", "constant"):
        if node.type == "constant":
            yield Import("", text_of(node))
        elif (method := field_text(node, "method")) in ("require", "require_relative", "load", "autoload"):
            for string in walk(node, "string"):
                yield Import(f"./{_unquoted(string)}" if method == "require_relative" else _unquoted(string))

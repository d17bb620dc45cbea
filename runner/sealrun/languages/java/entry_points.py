"""Routes in Spring and JAX-RS, and flags in picocli, JCommander and args4j."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from sealrun.languages.entry_points import METHODS, entry_symbols, known_methods
from sealrun.languages.java.syntax import annotations
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Symbol, at
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_MAPPINGS = {f"{each.capitalize()}Mapping": each for each in METHODS}
_MOST_VALUES = 20


def entry_points(file: SourceFile) -> Iterator[Symbol]:
    if not file.root:
        return
    declarators = walk(file.root, "variable_declarator")
    values = ((field_text(each, "name"), each.child_by_field_name("value")) for each in declarators)
    constants = {name: text_of(value)[1:-1] for name, value in values if value and value.type == "string_literal"}
    for body in walk(file.root, "class_body", "interface_body"):
        outer = annotations(body.parent)
        prefixes = _values(outer.get("RequestMapping") or outer.get("Path"), constants, "value", "path") or [""]
        for member in children(body):
            marks = annotations(member)
            for mark, methods in _mappings(marks) if "FeignClient" not in outer else ():
                paths = _values(marks.get("Path", mark), constants, "value", "path") or [""]
                whole = ["/" + "/".join(filter(None, (a.strip("/"), b.strip("/")))) for a in prefixes for b in paths]
                yield from entry_symbols(at(file, mark), (f"{method} {path}" for method in methods for path in whole))
            if option := marks.get("Option") or marks.get("Parameter"):
                names = _values(option, constants, "names", "name", "aliases")
                yield from entry_symbols(at(file, option), flags=(each for each in names if each.startswith("-")))


def _mappings(marks: "Mapping[str, Node]") -> "Iterator[tuple[Node, list[str]]]":
    """Retrofit's `@GET("/path")` is a client's request. That of JAX-RS has no argument."""
    for name, mark in marks.items():
        if name in _MAPPINGS or (name in METHODS and mark.type == "marker_annotation"):
            yield mark, [_MAPPINGS.get(name, name)]
        elif name == "RequestMapping":
            yield mark, known_methods(re.findall(r"\w+", " ".join(_values(mark, {}, "method"))))


def _values(mark: "Node | None", constants: Mapping[str, str], *keys: str) -> list[str]:
    """The strings under these keys. A constant from another file stands for itself."""
    found: list[str] = []
    for each in children(mark and mark.child_by_field_name("arguments")):
        is_pair = each.type == "element_value_pair"
        value = each.child_by_field_name("value") if is_pair else each
        if value and (field_text(each, "key") if is_pair else "value") in keys:
            parts = children(value) if value.type == "element_value_array_initializer" else [value]
            found += (constants.get(text := text_of(part), text.strip('"'))[:300] for part in parts)
    return found[:_MOST_VALUES]

"""Ruby's public classes, modules, constants and methods."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.ruby.entry_points import entry_points
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Api, Parameter, Passing, Revision, Surface, Symbol, at, inherited
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_PARAMETERS = {
    "identifier": (Passing.POSITION, True),
    "destructured_parameter": (Passing.POSITION, True),
    "optional_parameter": (Passing.POSITION, False),
    "splat_parameter": (Passing.OTHER_POSITIONS, False),
    "hash_splat_parameter": (Passing.OTHER_NAMES, False),
}
_ACCESSORS = {"attr_reader": ("",), "attr": ("",), "attr_writer": ("=",), "attr_accessor": ("", "=")}
_DEFINERS = ("alias_method", "define_method")
_BRANCHES = ("if", "unless", "else", "elsif", "then", "begin", "body_statement", "if_modifier", "unless_modifier")
_HIDDEN = re.compile(r":nodoc:|@api private|@private")


def read(revision: Revision, paths: list[str]) -> Surface:
    surface, reader = Surface(), _Reader()
    # A class may be opened in any file of its library.
    libraries = {re.sub(r"((^|/)(lib|app))/.*", r"\1", path) for path in paths}
    tree = revision.tree
    for path in sorted({path for each in libraries for path in ([each] if each in tree else tree.under(each))}):
        file = revision.file(path)
        if path.endswith(".rb") and role_of(path) is Role.SOURCE and (root := surface.root_of(file)):
            reader.body(file, root, "", "#")
    symbols = [each for each in reader.symbols if each.name not in reader.private]
    surface.symbols = [*symbols, *inherited(symbols, reader.parents, "#.")]
    surface.uncertain = reader.uncertain
    return surface


class _Reader:
    def __init__(self) -> None:
        self.symbols: list[Symbol] = []
        self.parents: list[tuple[Symbol, str]] = []
        self.private: set[str] = set()
        self.uncertain: set[str] = set()

    def body(self, file: SourceFile, node: "Node | None", owner: str, mark: str) -> None:
        """`mark` is `#` where a `def` makes an instance's method, and `.` where it makes the class's."""
        marks = [mark]
        for each in children(node):
            word = text_of(each) if each.type == "identifier" else ""
            if word in ("private", "protected", "public", "module_function"):
                marks = {"public": [mark], "module_function": [mark, "."]}.get(word, [])
            elif _is_hidden(file, each):
                self.uncertain.add(field_text(each, "name"))
            elif each.type in ("class", "module"):
                self._namespace(file, each, owner)
            elif each.type == "singleton_class":
                self.body(file, each.child_by_field_name("body"), owner, ".")
            elif each.type in _BRANCHES:
                for shown in marks:
                    self.body(file, each, owner, shown)
            else:
                self._member(file, each, owner, ["."] if each.type == "singleton_method" else marks)

    def _namespace(self, file: SourceFile, node: "Node", owner: str) -> None:
        name = "::".join(filter(None, [owner, field_text(node, "name")]))
        symbol = Symbol("", name, node.type, at(file, node), owner=owner)
        self.symbols.append(symbol)
        body = node.child_by_field_name("body")
        mixed = [each for each in children(body, "call") if field_text(each, "method") in ("include", "prepend")]
        parents = [field_text(node, "superclass").lstrip("< "), *(field_text(each, "arguments") for each in mixed)]
        self.parents += [(symbol, parent.strip("()")) for parent in parents if parent]
        self.body(file, body, name, "#")

    def _member(self, file: SourceFile, node: "Node", owner: str, marks: list[str]) -> None:
        found = Symbol("", "", "method", at(file, node), owner=owner)
        names: list[str] = []
        if node.type in ("method", "singleton_method"):
            names = [field_text(node, "name")]
            found = replace(found, parameters=_parameters(node.child_by_field_name("parameters")))
        elif node.type == "alias":
            names = [field_text(node, "name").lstrip(":")]
        elif node.type == "assignment" and node.children[0].type == "constant":
            name = "::".join(filter(None, [owner, field_text(node, "left")]))
            self.symbols.append(replace(found, name=name, kind="constant"))
        elif node.type == "call":
            names = self._call(file, node, owner, marks)
        self.symbols += [replace(found, name=f"{owner}{mark}{name}".lstrip("#")) for name in names for mark in marks]

    def _call(self, file: SourceFile, node: "Node", owner: str, marks: list[str]) -> list[str]:
        method, arguments = field_text(node, "method"), children(node.child_by_field_name("arguments"))
        given = [text_of(each).strip(":\"'") for each in arguments if each.type in ("simple_symbol", "string")]
        separator = {"private": "#", "protected": "#", "private_class_method": ".", "private_constant": "::"}
        if method in separator:
            mark = marks[0] if separator[method] == "#" and marks else separator[method]
            self.private.update(f"{owner}{mark}{name}" for name in given)
            return []
        if method in _ACCESSORS:
            return [name + ending for name in given for ending in _ACCESSORS[method]]
        for definition in (each for each in arguments if each.type == "method"):
            self._member(file, definition, owner, [*marks, "."] if method == "module_function" else marks)
        # Delegators, `module_function :x` and blocks that define methods.
        self.uncertain.update(re.findall(r"(?:\bdef |:)(\w+[?!=]?)", text_of(node)) if method not in _DEFINERS else ())
        return given[:1] if method in _DEFINERS else []


def _is_hidden(file: SourceFile, node: "Node") -> bool:
    row = node.start_point[0]
    above = [file.texts[row]]
    while row and file.texts[row - 1].lstrip().startswith("#"):
        row -= 1
        above += [file.texts[row]] if "@" in file.texts[row] else []
    return bool(_HIDDEN.search("\n".join(above)))


def _parameters(listed: "Node | None") -> tuple[Parameter, ...]:
    found = []
    for node in children(listed):
        name = field_text(node, "name") or text_of(node)
        if node.type == "keyword_parameter":
            found.append(Parameter(name, Passing.NAME, node.child_by_field_name("value") is None))
        elif node.type == "forward_parameter":
            found += [Parameter(name, Passing.OTHER_POSITIONS, False), Parameter(name, Passing.OTHER_NAMES, False)]
        elif node.type in _PARAMETERS:
            found.append(Parameter(name, *_PARAMETERS[node.type]))
    return tuple(found)


API = Api(read, entry_points)

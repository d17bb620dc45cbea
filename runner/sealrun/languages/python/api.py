"""Python's public names and signatures, read by griffe from a copy of the sources. Nothing is imported."""

import ast
import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import griffe

from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.python.api_stars import unfolds_too_far
from sealrun.languages.python.entry_points import entry_points
from sealrun.languages.source_file import Line, SourceFile
from sealrun.languages.topics.api import Api, Parameter, Passing, Revision, Surface, Symbol
from sealrun.model import regex as re
from sealrun.source.syntax import walk
from sealrun.source.tree import Tree, parents

_PASSING = {
    griffe.ParameterKind.positional_only: Passing.POSITION,
    griffe.ParameterKind.positional_or_keyword: Passing.EITHER,
    griffe.ParameterKind.keyword_only: Passing.NAME,
    griffe.ParameterKind.var_positional: Passing.OTHER_POSITIONS,
    griffe.ParameterKind.var_keyword: Passing.OTHER_NAMES,
}
_SCRIPTS = re.compile(r"(^|/)(scripts?|tools|bin|migrations)/")
_UNRESOLVED = (griffe.AliasResolutionError, griffe.CyclicAliasError)
_HANDLES = re.compile(r"\.(command|group|route|get|post|put|patch|delete)\(")
_DEEPEST = 4
logging.getLogger("griffe").addHandler(logging.NullHandler())


def read(revision: Revision, paths: list[str]) -> Surface:
    surface, tree = Surface(), revision.tree
    for top in sorted({_top(revision, path) for path in paths if path.endswith(".py")}):
        sources = [path for path in ([top] if top in tree else tree.under(top)) if path.endswith(".py")]
        sources = [path for path in sources if role_of(path) is Role.SOURCE]
        if sources and not (top in tree and _SCRIPTS.search(top)):
            with tempfile.TemporaryDirectory(dir=tree.repository.scratch) as folder, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                _Package(revision, top, Path(folder), surface).read(sources)
    return surface


def _top(revision: Revision, path: str) -> str:
    """The outermost package that holds a file, or else the file, which is then a module of its own."""

    def is_package(tree: Tree, folder: str) -> bool:
        return f"{folder}/__init__.py" in tree

    packages = [each for each in parents(path) if is_package(revision.base, each) or is_package(revision.head, each)]
    return packages[-1] if packages else path


class _Package:
    def __init__(self, revision: Revision, top: str, folder: Path, surface: Surface) -> None:
        self._revision, self._folder, self._surface = revision, folder, surface
        self._above, _, name = top.rpartition("/")
        self._name = name.removesuffix(".py")

    def read(self, sources: list[str]) -> None:
        texts = {
            PurePosixPath(path).relative_to(self._above): self._parsable(self._revision.file(path)) for path in sources
        }
        for path, text in texts.items():
            copy = self._folder / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text, encoding="utf-8")
            for folder in copy.relative_to(self._folder).parents[:-1]:
                (self._folder / folder / "__init__.py").touch()
        loader = griffe.GriffeLoader(search_paths=[self._folder], allow_inspection=False, store_source=False)
        try:
            if unfolds_too_far(texts):
                self._surface.unread.update(sources)
                return
            package = loader.load(self._name, try_relative_path=False)
            loader.resolve_aliases(external=False)
            if isinstance(package, griffe.Module) and not self._name.startswith("_"):
                self._surface.symbols += list(self._module(package))
        except (griffe.GriffeError, ImportError, RecursionError):
            self._surface.unread.update(sources)

    def _parsable(self, file: SourceFile) -> str:
        for source in (file.data, _without_type_parameters(file)):
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                ast.parse(text := source.decode("utf-8-sig", "replace"))
                if not file.too_large:
                    return text
        self._surface.unread.add(file.path)
        return ""

    def _module(self, module: griffe.Module) -> Iterator[Symbol]:
        if "__getattr__" in module.members:
            file = self._line(module).file
            self._surface.uncertain.update(re.findall(r"[\"'](\w+)[\"']", "\n".join(file.code)))
        yield Symbol("", module.path, "module", self._line(module), owner=module.path.rpartition(".")[0])
        for name, member in list(module.members.items()):
            if isinstance(member, griffe.Module):
                yield from () if name.startswith("_") else self._module(member)
            elif self._exported(module, name, member):
                yield from self._object(module.path, name, member, self._line(module), 0)

    def _exported(self, module: griffe.Module, name: str, member: griffe.Object | griffe.Alias) -> bool:
        if module.exports:
            self._surface.uncertain.update(
                () if name in module.exports or member.is_alias else [f"{module.path}.{name}"]
            )
            return name in module.exports
        if isinstance(member, griffe.Alias) and not (
            module.is_init_module and member.target_path.startswith(f"{self._name}.")
        ):
            # A name that moved to another module and is imported back still works.
            self._surface.uncertain.add(f"{module.path}.{name}")
            return False
        return not name.startswith("_") and "/" not in name and member.runtime

    def _object(
        self, owner: str, name: str, member: griffe.Object | griffe.Alias, fallback: Line, depth: int
    ) -> Iterator[Symbol]:
        path = f"{owner}.{name}"
        try:
            target = member.final_target if isinstance(member, griffe.Alias) else member
        except _UNRESOLVED:
            yield Symbol("", path, "name", fallback, owner=owner)
            return
        line = self._line(target)
        if isinstance(target, griffe.Function):
            if any(_HANDLES.search(str(each.value)) for each in target.decorators):
                return  # it is used through its route or its flags, not by name
            parameters = [
                Parameter(each.name, _PASSING[each.kind], each.required) for each in target.parameters if each.kind
            ]
            bound = depth and "staticmethod" not in target.labels and parameters[:1] and parameters[0].required
            kind = ("async " if "async" in target.labels else "") + ("method" if depth else "function")
            binds_users = "abstractmethod" in target.labels
            yield Symbol("", path, kind, line, tuple(parameters[bool(bound) :]), binds_users=binds_users, owner=owner)
        elif isinstance(target, griffe.Class):
            yield Symbol("", path, "class", line, owner=owner)
            for inner, each in target.all_members.items() if depth < _DEEPEST else ():
                if not inner.startswith("_") or inner in ("__init__", "__call__", "__iter__", "__enter__"):
                    yield from self._object(path, inner, each, line, depth + 1)
        elif not re.search(r"\b(TypeVar|ParamSpec|getLogger)\(", line.code):
            yield Symbol("", path, "attribute", line, owner=owner)

    def _line(self, found: griffe.Object) -> Line:
        inside = Path(str(found.filepath)).resolve().relative_to(self._folder.resolve()).as_posix()
        file = self._revision.file(f"{self._above}/{inside}".lstrip("/"))
        number = min(found.lineno or 1, len(file.texts))
        definitions = (each for each in range(number, min(found.endlineno or number, len(file.texts)) + 1))
        return Line(file, next((each for each in definitions if found.name in file.code[each - 1]), number))


def _without_type_parameters(file: SourceFile) -> bytes:
    """Removes type parameters, so that this interpreter can parse newer generics. Line numbers are kept."""
    data = bytearray(file.data)
    kinds = ("function_definition", "class_definition", "type_alias_statement")
    for node in reversed(list(walk(file.root, *kinds))) if file.root else ():
        if node.type == "type_alias_statement":
            del data[node.start_byte : node.named_children[0].start_byte]
        elif listed := node.child_by_field_name("type_parameters"):
            span = slice(listed.start_byte, listed.end_byte)
            data[span] = b"\\\n" * data[span].count(b"\n")
    return bytes(data)


API = Api(read, entry_points)

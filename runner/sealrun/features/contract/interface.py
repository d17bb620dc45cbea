"""The public interface on both sides of a change, and what the change breaks in it."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from sealrun.features.contract.change import Change
from sealrun.features.contract.signatures import incompatibilities
from sealrun.languages import registry
from sealrun.languages.entry_points import ANY, ROUTE, route_shape
from sealrun.languages.file_roles import Role
from sealrun.languages.manifests import manifest_language
from sealrun.languages.sources import is_code
from sealrun.languages.topics.api import Api, Revision, Surface, Symbol
from sealrun.languages.topics.syntax import Syntax
from sealrun.model import regex as re
from sealrun.model.contract import Breaking

Index = dict[tuple[str, str], list[Symbol]]


class Interface:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._files = [file for each in change.files for file in (each.old, each.new) if file and not each.ignored]

    @cached_property
    def _readers(self) -> dict[str, Api | None]:
        """The changed files that may be part of the interface, each with its language's reader if there is one."""
        found: dict[str, Api | None] = {}
        for file in self._files:
            if file.role is Role.SOURCE and is_code(file.path):
                found[file.path] = _api_of(file.language)
            elif file.role is Role.CONFIG and (api := _api_of(manifest_language(file.path))) and api.reads_manifests:
                found[file.path] = api
        return dict(sorted(found.items()))

    @cached_property
    def entry_points(self) -> tuple[Surface, Surface]:
        """The routes and flags of the changed files, on the base and on the head."""
        return self._both(_read_entry_points, [path for path, api in self._readers.items() if api])

    @cached_property
    def _surfaces(self) -> list[tuple[Surface, Surface]]:
        paths: dict[Api | None, list[str]] = {}
        for path, api in self._readers.items():
            paths.setdefault(api, []).append(path)
        return [self.entry_points, *(self._both(api.read, own) for api, own in paths.items() if api)]

    def _both(self, read: Callable[[Revision, list[str]], Surface], paths: list[str]) -> tuple[Surface, Surface]:
        change = self._change
        base, head = (
            Revision(change.tree(side), partial(change.file, side), change.base, change.head)
            for side in ("base", "head")
        )
        try:
            return read(base, paths), read(head, paths)
        except RecursionError:
            return Surface(unread=set(paths)), Surface(unread=set(paths))

    @property
    def unread(self) -> list[str]:
        """The changed files whose interface is not known for sure: they do not parse, or have no reader."""
        unparsed = {path for pair in self._surfaces for side in pair for path in side.unread}
        return [path for path, api in self._readers.items() if api is None or path in unparsed]

    @cached_property
    def breaking(self) -> list[Breaking]:
        """A symbol that is exported under several names is reported once, under the shortest."""
        found = [each for old, new in self._surfaces for each in self._compare(old, new)]
        distinct: dict[object, Breaking] = {}
        for each in sorted(found, key=lambda each: len(each.name)):
            distinct.setdefault((each.evidence, last_name(each.name), each.change), each)
        kept = [each for each in distinct.values() if not self._change.ignores(each.evidence[0].path)]
        return sorted(kept, key=lambda each: (each.evidence[0].path, each.evidence[0].line or 0))

    def _compare(self, old: Surface, new: Surface) -> Iterator[Breaking]:
        before, after = _index(old), _index(new)
        for (scope, name), symbols in before.items():
            first = symbols[0]
            if successors := after.get((scope, name)) or _catch_all_route(first, after):
                # Overloads and platforms give a name several forms. Each old form needs a compatible new one.
                for symbol in symbols:
                    problems = [incompatibilities(symbol, successor) for successor in successors]
                    if all(problems):
                        best, successor = min(zip(problems, successors, strict=True), key=lambda pair: len(pair[0]))
                        yield _breaking(symbol, "changed", f"changed: {'; '.join(best)}", successor, symbol)
                        break
            elif ((scope, first.owner) in after or (scope, first.owner) not in before) and _surely_gone(first, new):
                yield _breaking(first, "removed", "was removed", first)
        for (scope, name), (symbol, *_) in after.items():
            arrives = (scope, name) not in before and (scope, symbol.owner) in before
            if symbol.binds_users and arrives and symbol.line.file.path not in old.unread:
                yield _breaking(symbol, "added", "is new, and users must implement or handle it", symbol)


def _api_of(language: str | None) -> Api | None:
    return registry.record(language, "api", Api)


def _read_entry_points(revision: Revision, paths: list[str]) -> Surface:
    found = (
        each for file in map(revision.file, paths) if (api := _api_of(file.language)) for each in api.entry_points(file)
    )
    return Surface([each for each in found if each.line.role is not Role.TEST])


def _is_constructor(name: str) -> bool:
    member = re.search(r"[.#]([^.#]+)$", name)
    return member is not None and any(
        member[1] in each.constructors for each in registry.records("syntax", Syntax).values()
    )


def last_name(name: str) -> str:
    """`Client.get` gives get, and a constructor gives its class."""
    if name.startswith("-") or "/" in name:
        return name
    pieces = [each for each in re.split(r"::|[.#]| as ", name.rstrip("!")) if each]
    return pieces[-2] if pieces[1:] and _is_constructor(name) else pieces[-1]


def _index(surface: Surface) -> Index:
    index: Index = {}
    for symbol in surface.symbols:
        method, _, path = symbol.name.partition(" ")
        name = f"{method} {route_shape(path)}" if symbol.kind == ROUTE else symbol.name
        index.setdefault((symbol.scope, name), []).append(symbol)
    return index


def _catch_all_route(symbol: Symbol, after: Index) -> list[Symbol]:
    shape = route_shape(symbol.name.partition(" ")[2])
    return after.get((ROUTE, f"{ANY} {shape}"), []) if symbol.kind == ROUTE else []


def _surely_gone(symbol: Symbol, new: Surface) -> bool:
    spellings = {symbol.name, last_name(symbol.name), *([f"{last_name(symbol.owner)}.*"] if symbol.owner else [])}
    # A class with no constructor of its own takes its parent's, which may be in another package.
    constructor = _is_constructor(symbol.name)
    return symbol.line.file.path not in new.unread and not spellings & new.uncertain and not constructor


def _breaking(symbol: Symbol, change: str, what: str, *shown: Symbol) -> Breaking:
    kind = symbol.kind.removeprefix("async ")
    name = symbol.name
    return Breaking(name, kind, change, f"the {kind} {name} {what}", tuple(each.line.quote for each in shown))

"""The public interface on both sides of a change, and what the change breaks in it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module

from sealrun.features.contract.change import Change
from sealrun.features.contract.roles import Role
from sealrun.features.contract.surface import entrances
from sealrun.features.contract.surface.signatures import incompatibilities
from sealrun.features.contract.surface.symbols import Surface, Symbol
from sealrun.model import regex as re
from sealrun.model.contract import Breaking

_READERS = {
    "python": ("python",),
    "node": ("node",),
    "rust": ("rust",),
    "go": ("go",),
    "ruby": ("ruby",),
}
Reader = Callable[[Change, str, list[str]], Surface]
Index = dict[tuple[str, str], list[Symbol]]


class Interface:
    def __init__(self, change: Change) -> None:
        self._change = change
        files = [file for each in change.files for file in (each.old, each.new) if file and not each.ignored]
        self._sources = {file.path: file.language for file in files if file.role is Role.SOURCE and file.language}
        # A manifest says which files are a Node package's entry points.
        manifests = (file.path for file in files if file.role is Role.CONFIG and file.path.endswith("package.json"))
        self._sources |= dict.fromkeys(manifests, "node")

    @cached_property
    def entrances(self) -> tuple[Surface, Surface]:
        """The routes and flags of the changed files, on the base and on the head."""
        return self._both(entrances.read, sorted(self._sources))

    @cached_property
    def _surfaces(self) -> list[tuple[Surface, Surface]]:
        found = [self.entrances]
        for stack, languages in _READERS.items():
            if paths := sorted(path for path, language in self._sources.items() if language in languages):
                found.append(self._both(import_module(f"{__package__}.{stack}").read, paths))
        return found

    def _both(self, read: Reader, paths: list[str]) -> tuple[Surface, Surface]:
        try:
            return read(self._change, "base", paths), read(self._change, "head", paths)
        except RecursionError:
            return Surface(unread=set(paths)), Surface(unread=set(paths))

    @property
    def unread(self) -> list[str]:
        """The changed files whose interface is not known for sure."""
        return sorted({path for pair in self._surfaces for side in pair for path in side.unread} & self._sources.keys())

    @cached_property
    def breaking(self) -> list[Breaking]:
        """One for each line at fault, under the shortest of the names that lead to it."""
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
            if heirs := after.get((scope, name)) or _served_otherwise(first, after):
                # Overloads and platforms give a name several forms. Each old one needs a new one that serves it.
                for symbol in symbols:
                    problems = [incompatibilities(symbol, heir) for heir in heirs]
                    if all(problems):
                        best, heir = min(zip(problems, heirs, strict=True), key=lambda pair: len(pair[0]))
                        yield _breaking(symbol, "changed", f"changed: {'; '.join(best)}", heir, symbol)
                        break
            elif ((scope, first.owner) in after or (scope, first.owner) not in before) and _surely_gone(first, new):
                yield _breaking(first, "removed", "was removed", first)
        for (scope, name), (symbol, *_) in after.items():
            arrives = (scope, name) not in before and (scope, symbol.owner) in before
            if symbol.obliges and arrives and symbol.line.file.path not in old.unread:
                yield _breaking(symbol, "added", "is new, and users must implement or handle it", symbol)


def last_name(name: str) -> str:
    """`Client.get` gives get, and a constructor gives its class."""
    if name.startswith("-") or "/" in name:
        return name
    pieces = [each for each in re.split(r"::|[.#]| as ", name.rstrip("!")) if each]
    return pieces[-2] if pieces[1:] and pieces[-1] in ("__init__", "constructor", "initialize") else pieces[-1]


def _index(surface: Surface) -> Index:
    index: Index = {}
    for symbol in surface.symbols:
        method, _, path = symbol.name.partition(" ")
        name = f"{method} {entrances.route_shape(path)}" if symbol.kind == entrances.ROUTE else symbol.name
        index.setdefault((symbol.scope, name), []).append(symbol)
    return index


def _served_otherwise(symbol: Symbol, after: Index) -> list[Symbol]:
    shape = entrances.route_shape(symbol.name.partition(" ")[2])
    return after.get((entrances.ROUTE, f"{entrances.ANY} {shape}"), []) if symbol.kind == entrances.ROUTE else []


def _surely_gone(symbol: Symbol, new: Surface) -> bool:
    spellings = {symbol.name, last_name(symbol.name), *([f"{last_name(symbol.owner)}.*"] if symbol.owner else [])}
    # A class with no constructor of its own takes its parent's, which may be in another package.
    constructor = re.search(r"[.#](__init__|constructor|initialize)$", symbol.name)
    return symbol.line.file.path not in new.unread and not spellings & new.uncertain and not constructor


def _breaking(symbol: Symbol, change: str, what: str, *shown: Symbol) -> Breaking:
    kind = symbol.kind.removeprefix("async ")
    name = symbol.name
    return Breaking(name, kind, change, f"the {kind} {name} {what}", tuple(each.line.quote for each in shown))

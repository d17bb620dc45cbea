"""Reads what a package's script does, whatever it is called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, Job
from sealrun.tools.catalog import tool_named
from sealrun.tools.kinds import main_kind
from sealrun.tools.launchers import strip_launchers
from sealrun.tools.package_json import Package, package_at
from sealrun.tools.shell.commands import split
from sealrun.tools.tasks.package_scripts import MANAGERS, asked_names, asked_scripts, own_package, reaches_members
from sealrun.tools.tasks.shared_budget import budget_for, note_overrun
from sealrun.tools.tasks.task import Budget

_NAMES = {
    Kind.TYPES: r"((check|test|lint)[:-])?(types?|type-?check|check-?types|tsc|typescript)",
    Kind.FORMAT: r"((check|test|lint)[:-])?(format|fmt|prettier)([:-]check)?",
    Kind.LINT: r"((check|test)[:-])?lint",
    Kind.TESTS: r"tests?([:-](unit|ci|all|node))?",
    Kind.BUILD: r"build",
}
_NEEDS_NETWORK = re.compile(r"\b(npm\S*|pnpm|yarn( npm)?) audit\b|(^|\| *|npx )(aud|codecov|coveralls|snyk)( |$)")
_MOST_SCRIPTS = 60
_DEEPEST = 4
# What each call or script is charged against the reading budget, on top of its length.
_COST = 300
_BROWSERS = ("playwright", "cypress", "karma", "wdio")


@dataclass(frozen=True)
class Script:
    package: Package
    name: str
    # Each part in order: another script, or a program.
    parts: tuple["Script | Call", ...]

    @cached_property
    def programs(self) -> list[Call]:
        return [each for part in self.parts for each in (part.programs if isinstance(part, Script) else [part])]

    @property
    def kinds(self) -> set[Kind]:
        own = {kind for part in self.parts if isinstance(part, Call) and (kind := tool_kind(part))}
        return own | {part.kind for part in self.parts if isinstance(part, Script) and part.kind}

    @property
    def offline_commands(self) -> list[str] | None:
        """The script's commands without any audit or upload that it chains, since those need the network."""
        texts = (self.package.scripts.get(each + self.name, "") for each in ("pre", "", "post"))
        commands = [each.strip() for text in texts for each in text.split("&&") if each.strip()]
        kept = [each for each in commands if not _NEEDS_NETWORK.search(each)]
        return kept if kept and kept != commands else None

    @property
    def reaches_members(self) -> bool:
        return any(map(reaches_members, self.programs))

    @cached_property
    def kind(self) -> Kind | None:
        kinds, named = self.kinds, kind_by_name(self.name)
        if any(call.program in _BROWSERS for call in self.programs) and Kind.TESTS not in kinds:
            return None
        if all(map(_does_nothing, self.programs)):
            return None
        if named is Kind.BUILD or Kind.TESTS in kinds:
            return Kind.BUILD if named is Kind.BUILD else Kind.TESTS
        unknown = any(not tool_kind(call) and not _does_nothing(call) for call in self.programs)
        if named and (unknown or named in kinds):
            return named
        if re.match(r"(pre|post)?(build|compile|prepa)", self.name):
            return None
        by_name = Kind.LINT if re.fullmatch(r"(lint|check)[:-](?!staged|commit).+", self.name) else None
        return next((kind for kind in (Kind.LINT, Kind.TYPES, Kind.FORMAT) if kind in kinds), by_name)


def kind_by_name(name: str) -> Kind | None:
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)


def _does_nothing(call: Call) -> bool:
    return call.program in ("echo", "true", ":") or call.text == "exit 0"


def tool_kind(call: Call) -> Kind | None:
    return main_kind(call, "node")


def resolve(tree: Tree, call: Call) -> list[Script | Call]:
    """The scripts that a call runs, or else the program, with wrappers taken off."""
    with budget_for(tree, (call.words, call.directory), len(call.text)) as budget:
        return _Resolver(tree, budget).resolve(call, ())
    return [call]


@lru_cache(maxsize=4096)
def read_script(tree: Tree, package: Package, name: str) -> Script:
    """A script that cannot be analysed counts as an unknown program, so only its name tells its kind."""
    found = Script(package, name, (Call((UNKNOWN,), package.directory, package.path, Job(name)),))
    with budget_for(tree, (package.path, name), len(package.scripts.get(name, ""))) as budget:
        found = _Resolver(tree, budget).script(package, name, ())
    if budget.exhausted:
        note_overrun(tree, package.path)
    return found


class _Resolver:
    """Scripts can call each other in cycles or fan out without limit, so the number that are read is capped."""

    def __init__(self, tree: Tree, budget: Budget) -> None:
        self._tree, self._left, self._budget = tree, _MOST_SCRIPTS, budget

    def resolve(self, call: Call, seen: tuple[str, ...]) -> list[Script | Call]:
        self._budget.spend(_COST)
        call = strip_launchers(call)
        if reaches_members(call):
            return [call]
        if scripts := asked_scripts(self._tree, call, self._budget):
            if self._left <= 0 or len(seen) > _DEEPEST:
                note_overrun(self._tree, scripts[0][0].path)
                return [call]
            return [self.script(package, name, seen) for package, name in scripts[: self._left]]
        name = "".join(asked_names(call)) if call.program in MANAGERS[1:] else ""
        tool = tool_named(name)
        if tool and tool.language == "node" and tool.kind and name in call.argv:
            directory = own_package(self._tree, call).directory
            return [replace(call, words=call.words[call.argv.index(name) :], directory=directory)]
        return [call]

    def script(self, package: Package, name: str, seen: tuple[str, ...]) -> Script:
        self._left -= 1
        if name in seen:
            return Script(package, name, ())
        texts = [package.scripts.get(each + name, "") for each in ("pre", "", "post")]
        self._budget.spend(_COST + sum(map(len, texts)))
        template = Call((), package.directory, package.path, Job(name))
        calls = [
            call
            for text in texts
            if text and "no test specified" not in text
            for call in split(text, template, self._budget)
        ]
        return Script(
            package, name, tuple(part for call in calls[:_MOST_SCRIPTS] for part in self.resolve(call, (*seen, name)))
        )


def kind_of(tree: Tree, call: Call) -> Kind | None:
    if reaches_members(call):
        return next(filter(None, map(kind_by_name, asked_names(call))), None)
    kinds = [part.kind if isinstance(part, Script) else tool_kind(part) for part in resolve(tree, call)]
    return Kind.TESTS if Kind.TESTS in kinds else next(filter(None, kinds), None)


def has_tests(tree: Tree, directory: str, _files: Sequence[str] = ()) -> bool:
    return read_script(tree, package_at(tree, directory), "test").kind is Kind.TESTS

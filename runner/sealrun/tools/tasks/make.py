"""The recipes of make and just targets."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, unquote
from sealrun.tools.files import first, folder_of, join, upwards
from sealrun.tools.tasks.task import Budget, Line, Part, Task, line_of

_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_ASSIGNMENT = re.compile(r"(?:export +|override +)?([\w.-]++)[ \t]*+([:?+!]*+=)[ \t]*+(.*)")
_RULE = re.compile(r"([^\s:=#][^:#]*+)::?(?!=)([^#;]*+)(?:;(.*))?")
_PARAMETER = r"""([\w-]++)(?:=("[^"]*+"|'[^']*+'|[^\s:]++))?"""
_RECIPE = re.compile(r"""@?([\w-]++)((?:"[^"]*+"|'[^']*+'|[^:"'#])*+):(?!=)([^#]*)""")
_INCLUDE = re.compile(r"""(?:[-s]?include|import\??) +['"]?([^'"#]+)""")
_VALUED = ("-C", "-f", "--directory", "--file", "--justfile", "-d", "--working-directory")
_MOST_INCLUDES = 20
_LONGEST_LINE = 5000
_DEEPEST_VARIABLE = 12


@dataclass(frozen=True)
class Targets:
    program: str
    path: str
    variables: dict[str, str] = field(default_factory=dict)
    # The variables that the environment cannot override.
    fixed: set[str] = field(default_factory=set)
    prerequisites: dict[str, list[str]] = field(default_factory=dict)
    recipes: dict[str, list[str]] = field(default_factory=dict)
    # Each just recipe's parameters, as they are when it is given none.
    parameters: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Expander:
    program: str
    variables: dict[str, str]
    budget: Budget

    def expand(self, text: str, local: dict[str, str], depth: int = 0) -> str:
        self.budget.spend(len(text) + 20)
        if depth > _DEEPEST_VARIABLE:
            return UNKNOWN if "$" in text else text
        if self.program == "just":
            return re.sub(r"\{\{([^{}]*+)\}\}", lambda match: self._interpolated(match[1].strip(), local), text)
        parts, position = [], 0
        while (start := text.find("$", position)) >= 0:
            end = _closing(text, start + 1)
            reference = text[start + 1 : end]
            value = "$" if reference == "$" else self._value(reference[1:-1] or reference, local, depth + 1)
            parts += [text[position:start], value]
            position = end
        return "".join([*parts, text[position:]])

    def _interpolated(self, name: str, local: dict[str, str]) -> str:
        value = local.get(name, self.variables.get(name, UNKNOWN))
        self.budget.spend(len(value))
        return unquote(value)

    def _value(self, reference: str, local: dict[str, str], depth: int) -> str:
        if loop := re.fullmatch(r"foreach ++([\w-]++),([^,]*+),(.*)", reference, re.DOTALL):
            items = self.expand(loop[2], local, depth).split()
            return " ".join(self.expand(loop[3], local | {loop[1]: item}, depth) for item in items)
        if reference in local:
            self.budget.spend(len(local[reference]))
            return local[reference]
        if not re.fullmatch(r"[\w.-]+", reference):
            return UNKNOWN
        return self.expand(self.variables.get(reference, ""), local, depth)


def _closing(text: str, start: int) -> int:
    """Just past the reference that begins at `start`."""
    pair = {"(": ")", "{": "}"}.get(text[start : start + 1])
    depth = 0
    for index in range(start, len(text) if pair else start):
        depth += (text[index] == text[start]) - (text[index] == pair)
        if not depth:
            return index + 1
    return len(text) if pair else start + 1


def _lines(tree: Tree, path: str, directory: str, seen: set[str], budget: Budget) -> Iterator[str]:
    seen.add(path)
    text = tree.text(path)
    budget.spend(len(text))
    for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
        if not (included := _INCLUDE.match(line)):
            yield line[:_LONGEST_LINE]
            continue
        for other in (join(directory, name) for name in included[1].split()):
            if other in tree and other not in seen and len(seen) <= _MOST_INCLUDES:
                yield from _lines(tree, other, directory, seen, budget)


@lru_cache(maxsize=64)
def read_targets(tree: Tree, program: str, directory: str, name: str | None = None) -> Targets | None:
    """None if there is no such file, or it is too much to read."""
    folders = upwards(directory) if program == "just" and not name else [directory]
    paths = (first(tree, folder, *([name] if name else _FILES[program])) for folder in folders)
    if not (path := next(filter(None, paths), None)):
        return None
    targets, budget = Targets(program, path, {"MAKE": "make", "CURDIR": ".", "PWD": ".", "RM": "rm -f"}), Budget()
    with budget:
        _read(targets, _lines(tree, path, directory, set(), budget), budget)
    return None if budget.exhausted else targets


def _read(targets: Targets, lines: Iterator[str], budget: Budget) -> None:
    expander, just = _Expander(targets.program, targets.variables, budget), targets.program == "just"
    current: list[str] = []
    for line in lines:
        if line.startswith("\t") or (just and line.startswith(" ")):
            budget.spend(len(current))
            for target in current:
                targets.recipes[target].append(line.strip())
        elif just and (recipe := _RECIPE.match(line)):
            current = [recipe[1]]
            targets.parameters[recipe[1]] = dict(re.findall(_PARAMETER, recipe[2]))
            targets.prerequisites[recipe[1]], targets.recipes[recipe[1]] = re.findall(r"[\w-]+", recipe[3]), []
        elif assignment := _ASSIGNMENT.match(line.lstrip()):
            variable, operator, value = assignment[1], assignment[2], assignment[3].partition(" #")[0]
            before = targets.variables.get(variable)
            kept = {"+=": f"{before or ''} {value}"[:_LONGEST_LINE], "?=": before or value, "!=": UNKNOWN}
            now = expander.expand(value, {}) if operator.startswith(":") and not just else None
            targets.variables[variable] = kept.get(operator, value) if now is None else now.replace("$", "$$")
            targets.fixed.update([] if operator in ("?=", "+=") else [variable])
        elif not just and (rule := _RULE.match(line)) and "=" not in rule[2]:
            current = [each for each in expander.expand(rule[1], {}).split() if not each.startswith(".")]
            for target in current:
                targets.prerequisites.setdefault(target, []).extend(expander.expand(rule[2], {}).split())
                targets.recipes.setdefault(target, []).extend(filter(None, [rule[3]]))


def _target_names(call: Call) -> list[str]:
    words = call.without(valued=_VALUED).arguments
    return [word for word in words if not word.startswith("-") and "=" not in word and not word.isdigit()]


def target_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    directory = join(call.directory, *call.values("-C", "--directory"))
    names = _target_names(call)
    targets = read_targets(tree, call.program, directory, next(iter(call.values("-f", "--file", "--justfile")), None))
    if not targets:
        yield from (Task(name, None) for name in names)
        return
    budget.spend(len(targets.variables))
    inherited = {name: value for name, value in call.env.items() if name not in targets.fixed}
    given = dict(word.split("=", 1) for word in call.arguments if "=" in word)
    expander = _Expander(call.program, targets.variables | inherited | given, budget)
    names = names or targets.variables.get(".DEFAULT_GOAL", "").split() or list(targets.recipes)[:1]
    arguments: dict[str, str] = {}
    if parameters := targets.parameters.get("".join(names[:1])):
        words = call.words[call.argv.index(names[0]) + 1 :] if names[0] in call.argv else ()
        values = [*words[: len(parameters) - 1], " ".join(words[len(parameters) - 1 :])]
        arguments = {name: value for name, value in zip(parameters, values, strict=False) if value}
        names = names[:1]
    inside = replace(
        call.inside(targets.path), directory=folder_of(targets.path) if call.program == "just" else directory
    )
    seen: set[str] = set()

    def parts(name: str, given: dict[str, str]) -> Iterator[Part]:
        seen.add(name)
        budget.spend(len(targets.prerequisites[name]))
        for other in targets.prerequisites[name]:
            if other in targets.recipes and other not in seen:
                yield Task(other, parts(other, {}))
        local = {"@": name, **targets.parameters.get(name, {}), **given}
        lines = targets.recipes[name]
        if lines and lines[0].startswith("#!"):
            is_shell = re.search(r"\b(ba)?sh\b", lines[0])
            yield Line(expander.expand("\n".join(lines), local), inside) if is_shell else Task("", None)
        else:
            yield from (line_of(expander.expand(line, local), inside) for line in lines)

    for name in names:
        if name not in seen:
            yield Task(name, parts(name, arguments) if name in targets.recipes else None)

"""The recipes of make and just targets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from runner.source.tree import Tree
from runner.stacks.automation.calls import UNKNOWN, Call, unquote
from runner.stacks.automation.shell import split
from runner.stacks.files import first, join

_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_ASSIGNMENT = re.compile(r"(?:export +|override +)?([\w.-]+) *([:?+!]*=) *(.*)")
_RULE = re.compile(r"@?([^\s:=#][^:#]*?)\s*::?(?!=)\s*([^#;]*)(?:;(.*))?")
_PARAMETER = r"""[*+$]*([\w-]++)(?:=("[^"]*+"|'[^']*+'|[^\s:]++))?"""
_RECIPE = re.compile(r"""@?([\w-]++)((?:"[^"]*+"|'[^']*+'|[^:"'#])*+):(?!=)([^#]*)""")
_MAX_EXPANSIONS = 5000


@dataclass
class Targets:
    program: str
    path: str
    variables: dict[str, str] = field(default_factory=dict)
    prerequisites: dict[str, list[str]] = field(default_factory=dict)
    recipes: dict[str, list[str]] = field(default_factory=dict)
    # Each just recipe's parameters, as they are when it is given none.
    defaults: dict[str, dict[str, str]] = field(default_factory=dict)
    _expansions: int = 0

    def lines(self, target: str, seen: set[str]) -> Iterator[str]:
        if target in seen or target not in self.recipes or len(seen) > 200:
            return
        seen.add(target)
        for prerequisite in self.prerequisites[target]:
            yield from self.lines(prerequisite, seen)
        for line in self.recipes[target]:
            yield self.expand(line, {"@": target, **self.defaults.get(target, {})})

    def expand(self, text: str, local: dict[str, str], depth: int = 0) -> str:
        self._expansions += 1
        if depth > 12 or self._expansions > _MAX_EXPANSIONS:
            return UNKNOWN if "$" in text else text
        if self.program == "just":
            known = self.variables | local
            return re.sub(r"\{\{ *(.*?) *\}\}", lambda match: unquote(known.get(match[1], UNKNOWN)), text)[:20_000]
        result, position = "", 0
        while (start := text.find("$", position)) >= 0 and len(result) < 20_000:
            end = _closing(text, start + 1)
            reference = text[start + 1 : end]
            result += text[position:start] + (
                "$" if reference == "$" else self._value(reference[1:-1] or reference, local, depth + 1)
            )
            position = end
        return result + text[position:]

    def _value(self, reference: str, local: dict[str, str], depth: int) -> str:
        if loop := re.fullmatch(r"foreach +([\w-]+), *([^,]*),(.*)", reference, re.DOTALL):
            return " ".join(
                self.expand(loop[3], local | {loop[1]: item}, depth)
                for item in self.expand(loop[2], local, depth).split()[:50]
            )
        if reference in local:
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
    return start + 1


def read_targets(tree: Tree, program: str, directory: str, name: str | None = None) -> Targets | None:
    if not (path := first(tree, directory, *([name] if name else _FILES[program]))):
        return None
    targets = Targets(program, path, {"MAKE": "make", "CURDIR": ".", "PWD": "."})
    text = re.sub(
        r"(?m)^-?include +(\S+)$", lambda match: tree.text(join(directory, match[1])), tree.text(path), count=20
    )
    current: list[str] = []
    for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
        line = line[:5000]
        if line.startswith("\t") or (program == "just" and line.startswith(" ")):
            for target in current:
                targets.recipes[target].append(line.strip())
        elif program == "just" and (recipe := _RECIPE.match(line)):
            current = [recipe[1]]
            targets.defaults[recipe[1]] = dict(re.findall(_PARAMETER, recipe[2]))
            targets.prerequisites[recipe[1]], targets.recipes[recipe[1]] = re.findall(r"[\w-]+", recipe[3]), []
        elif assignment := _ASSIGNMENT.match(line):
            variable, operator, value = assignment[1], assignment[2], assignment[3].partition(" #")[0]
            before = targets.variables.get(variable)
            kept = {"+=": f"{before or ''} {value}", "?=": before or value, "!=": UNKNOWN}
            targets.variables[variable] = kept.get(operator, value)
        elif program == "make" and (rule := _RULE.match(line)):
            current = [each for each in targets.expand(rule[1], {}).split() if not each.startswith(".")]
            for target in current:
                targets.prerequisites.setdefault(target, []).extend(targets.expand(rule[2], {}).split())
                targets.recipes.setdefault(target, []).extend(filter(None, [rule[3]]))
    return targets


def target_names(call: Call) -> list[str]:
    plain = call.without(valued=("-C", "-f", "--directory", "--file", "--justfile"))
    return [word for word in plain.arguments if not word.startswith("-") and "=" not in word and not word.isdigit()]


def target_calls(tree: Tree, call: Call) -> Iterator[Call]:
    directory = join(call.directory, *call.values("-C", "--directory"))
    targets = read_targets(tree, call.program, directory, next(iter(call.values("-f", "--file", "--justfile")), None))
    if not targets:
        return
    targets.variables |= {**call.env, **dict(word.split("=", 1) for word in call.arguments if "=" in word)}
    names = target_names(call) or targets.variables.get(".DEFAULT_GOAL", "").split() or list(targets.recipes)[:1]
    if parameters := targets.defaults.get("".join(names[:1])):
        given = call.words[call.argv.index(names[0]) + 1 :] if names[0] in call.argv else ()
        values = [*given[: len(parameters) - 1], " ".join(given[len(parameters) - 1 :])]
        parameters |= {name: value for name, value in zip(parameters, values, strict=False) if value}
        names = names[:1]
    seen: set[str] = set()
    for name in names:
        for line in targets.lines(name, seen):
            tolerated = call.tolerated or line.lstrip("@+").startswith("-")
            yield from split(
                line.lstrip("@+- "), replace(call, directory=directory, origin=targets.path, tolerated=tolerated)
            )

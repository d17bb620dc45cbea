"""Splits a shell script into its simple commands. It reads; it never runs anything."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sealrun.model import regex as re
from sealrun.model.workspace import REPO
from sealrun.tools.calls import UNKNOWN, Call, unquote
from sealrun.tools.files import join, relative, within
from sealrun.tools.shell.syntax import Node, parse
from sealrun.tools.shell.variables import ASSIGNMENT, Variables, matches, with_arguments
from sealrun.tools.tasks.task import Budget

_LONGEST_SCRIPT = 200_000
_MOST_ITERATIONS = 20
_DEEPEST = 60
_DECLARATIONS = ("export", "local", "declare", "readonly", "typeset")
_PREFIXES = ("time", "exec", "command", "env", "nohup", "nice", "builtin")
# Output that goes to a device, or to a file such as `$GITHUB_OUTPUT`, does not change the checkout.
_NOT_IN_CHECKOUT = re.compile(r"/dev/|GITHUB_")


def split(script: str, template: Call, budget: Budget | None = None) -> list[Call]:
    """Each command, as a copy of `template` with its own words, folder and variables.

    What cannot be read is a call of `UNKNOWN`.
    """
    unread = replace(template, words=(UNKNOWN,), opaque=True)
    if len(script) > _LONGEST_SCRIPT:
        return [unread]
    calls: list[Call] = []
    budget = budget or Budget()
    with budget:
        shell = _Shell(Variables(dict(template.env)), template.directory, budget)
        for call in shell.walk(parse(script), template):
            calls.append(call)
    return [*calls, unread] if budget.exhausted else calls


@dataclass
class _Shell:
    variables: Variables
    directory: str
    budget: Budget
    functions: dict[str, Node] = field(default_factory=dict)
    pushed: tuple[str, ...] = ()
    # The script has changed to a folder that cannot be known without running it.
    directory_unknown: bool = False
    # The script may have run `exit` before this point.
    may_have_exited: bool = False
    depth: int = 0

    def walk(self, node: Node, template: Call) -> Iterator[Call]:
        self.budget.spend(10 + node.end - node.start if node.kind == "command" else 10)
        if node.kind == "error" or self.depth > _DEEPEST:
            yield replace(template, words=(UNKNOWN,), opaque=True)
            return
        self.depth += 1
        for inner in node.substitutions:
            yield from self._fork().walk(inner, replace(template, opaque=True, captured=True))
        if node.output:
            template = replace(
                template, captured=True, writes=template.writes or not _NOT_IN_CHECKOUT.search(node.output)
            )
        match node.kind:
            case "command":
                yield from self._command(node.words, replace(template, offset=node.start))
            case "function":
                self.budget.spend(len(self.functions))
                self.functions = self.functions | {node.words[0]: node.children[0]}
            case "pipeline":
                for child in node.children:
                    piped = template.captured or child is not node.children[-1]
                    yield from self._fork().walk(child, replace(template, captured=piped))
            case "chain" | "if" | "for" | "case":
                walks = {"chain": self._chain, "if": self._if, "for": self._for, "case": self._case}
                yield from walks[node.kind](node, template)
            case "while":
                yield from self.walk(node.children[0], replace(template, tested=True))
                yield from self.walk(node.children[1], replace(template, conditional=True))
            case _:
                shell = self._fork() if node.kind == "subshell" else self
                for child in node.children:
                    yield from shell.walk(child, template)
        self.depth -= 1

    def _fork(self) -> "_Shell":
        self.budget.spend(len(self.variables.values))
        return replace(self, variables=self.variables.copy())

    def _holds(self, node: Node) -> bool | None:
        node = node.children[0] if node.kind == "block" and len(node.children) == 1 else node
        return self.variables.holds(node.words) if node.kind == "command" else None

    def _chain(self, node: Node, template: Call) -> Iterator[Call]:
        first, last = node.children[0], node.children[-1]
        asks = first.words[:1] in (["["], ["[["], ["test"], ["command"], ["which"])
        if len(node.children) == 2 and self._holds(first) is (node.words[0] == "||"):
            yield from self.walk(first, replace(template, tested=True))
            return
        ignored = node.words[-1] == "||" and last.kind == "command" and _ignores_failure(last)
        alternative = node.words.index("||") if "||" in node.words else len(node.words)
        for at, child in enumerate(node.children):
            inside = replace(
                template,
                tolerated=template.tolerated or (ignored and child is not last),
                conditional=template.conditional or at > alternative or (asks and at > 0),
                tested=template.tested or (asks and at == 0 and last.words[:1] not in (["["], ["[["], ["test"])),
            )
            yield from self.walk(child, inside)

    def _if(self, node: Node, template: Call) -> Iterator[Call]:
        for at in range(0, len(node.children) - 1, 2):
            holds = self._holds(node.children[at])
            yield from self.walk(node.children[at], replace(template, tested=True))
            template = replace(template, conditional=template.conditional or holds is None)
            if holds is not False:
                yield from self.walk(node.children[at + 1], template)
            if holds:
                return
        if len(node.children) % 2:
            yield from self.walk(node.children[-1], template)

    def _for(self, node: Node, template: Call) -> Iterator[Call]:
        values = [part for word in node.words[2:] for part in self.variables.expand(word)]
        plain = 0 < len(values) <= _MOST_ITERATIONS and not re.search(r"[$`*?{]", "".join(values))
        for value in values if plain else [UNKNOWN]:
            self.variables.assign(f"{''.join(node.words[:1])}={value}")
            yield from self.walk(node.children[0], replace(template, conditional=template.conditional or not plain))

    def _case(self, node: Node, template: Call) -> Iterator[Call]:
        word = " ".join(self.variables.expand(node.words[0]))
        patterns = "".join(pattern for body in node.children for pattern in body.words)
        if self.variables.is_unknown(word + patterns) or self.variables.is_uncertain(node.words[0]):
            bodies = node.children
        else:
            self.budget.spend(len(patterns) * (len(word) + 10))
            bodies = [body for body in node.children if any(matches(word, each) for each in body.words)][:1]
        for body in bodies:
            yield from self.walk(body, replace(template, conditional=template.conditional or len(bodies) > 1))

    def _command(self, written: list[str], template: Call) -> Iterator[Call]:
        if written[:1] and (written[0] in _DECLARATIONS or all(map(ASSIGNMENT.match, written))):
            for word in written:
                self.variables.assign(word, surely=not template.conditional)
            return
        words = [part for word in written for part in self.variables.expand(word)]
        self.budget.spend(sum(map(len, words)))
        own, start = self._fork().variables, 0
        while start < len(words) and (ASSIGNMENT.match(words[start]) or _is_prefix(words[start : start + 2])):
            own.assign(words[start])
            start += 1
        if not (words := words[start:]):
            return
        if words[0] in ("cd", "pushd", "popd"):
            self._change_folder(words, surely=not template.conditional)
        elif body := self.functions.get(words[0]):
            # A function that calls itself, or wraps the program of its name, is followed once.
            self.budget.spend(len(self.functions))
            others = {name: each for name, each in self.functions.items() if name != words[0]}
            variables = Variables(with_arguments(own.values, [unquote(word) for word in words[1:]]), own.uncertain)
            inner = replace(self, variables=variables, functions=others)
            yield from inner.walk(body, template)
            self.directory, self.directory_unknown = inner.directory, inner.directory_unknown
            self.variables.uncertain.update(
                name for name in own.values if variables.values.get(name) != own.values[name]
            )
        else:
            unsure = any(map(own.is_unknown, words)) or any(map(self.variables.is_uncertain, written))
            yield replace(
                template,
                words=tuple(words),
                directory=self.directory,
                env=own.values,
                opaque=template.opaque or self.directory_unknown or unsure,
                conditional=template.conditional or self.may_have_exited,
            )
            self.may_have_exited = self.may_have_exited or words in (["exit"], ["exit", "0"])
            if words[0] in ("unset", "read"):
                self.variables.values.update(dict.fromkeys(filter(str.isidentifier, words[1:]), UNKNOWN))

    def _change_folder(self, words: list[str], *, surely: bool) -> None:
        target = next((word for word in words[1:] if word != "--"), "~")
        before, self.pushed = self.directory, (*self.pushed[-_MOST_ITERATIONS:], self.directory)
        if words[0] == "popd" or target == "-":
            self.directory, self.pushed = self.pushed[-2:][0], self.pushed[:-2]
        elif self.variables.is_unknown(target) or target.startswith("~"):
            self.directory_unknown = True
        else:
            path = join(before, unquote(target))[:1000]
            self.directory = relative(path[1:], REPO[1:]) if within(path, REPO) else path
        self.directory_unknown = self.directory_unknown or not surely


def _is_prefix(words: list[str]) -> bool:
    """Whether the first word only starts the next, as `env` does. With an option, as in `command -v`, it does not."""
    return words[0] in _PREFIXES and len(words) > 1 and not words[1].startswith("-")


def _ignores_failure(command: Node) -> bool:
    """Whether this command, after `||`, ignores the failure and does not record it for a later step."""
    return command.words == ["exit", "0"] or (command.words[:1] in (["true"], [":"], ["echo"]) and not command.output)

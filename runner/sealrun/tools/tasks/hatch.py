"""What Hatch's scripts and built-in commands run."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call
from sealrun.tools.files import Table, first, join, read_toml, string, strings, table
from sealrun.tools.tasks.task import Budget, Launch, Line, Part, Task, line_of

TEST = "hatch-test"
_VALUED = ("-e", "--env", "-py", "--python", "-i", "--include", "-x", "--exclude")
_TEST_FLAGS = ("-a", "--all", "-c", "--cover", "--cover-quiet", "-p", "--parallel", "-r", "--randomize")


def environments(tree: Tree, directory: str) -> tuple[str, Table]:
    own, pyproject = first(tree, directory, "hatch.toml"), join(directory, "pyproject.toml")
    shared = table(read_toml(tree, pyproject), "tool", "hatch", "envs")
    return own or pyproject, shared | table(read_toml(tree, own), "envs")


def hatch_tasks(tree: Tree, call: Call, _budget: Budget) -> Iterator[Task]:
    path, known = environments(tree, call.directory)
    inside = replace(call.inside(path), job=call.inner_job("hatch"))
    start = next((at for at, word in enumerate(call.words) if word in ("run", "test", "fmt")), 0)
    words = call.words[start + 1 :]
    if call.words[start] == "test":
        given = replace(call, words=("", *words)).without(*_TEST_FLAGS, "--", valued=_VALUED).words[1:]
        scripts = table(known, TEST, "scripts")
        arguments = " ".join([*strings(known, TEST, "extra-args"), *given])
        yield Task("test", _parts(scripts, f"{'run' if 'run' in scripts else 'pytest'} {arguments}", inside))
    elif call.words[start] == "fmt":
        tools = {"ruff check": ("-f", "--formatter"), "ruff format": ("-l", "--linter")}
        yield Task("fmt", [Line(tool, inside) for tool, without in tools.items() if set(words).isdisjoint(without)])
    elif start and (words := tuple(word for word in words if not re.match(r"\+|-\w+=", word))):
        prefix, _, command = words[0].rpartition(":")
        chosen = replace(call, words=call.words[:start]).values("-e", "--env") or [call.env.get("HATCH_ENV", "")]
        name = (prefix or chosen[0] or "default").partition(".")[0]
        yield Task(name, _parts(_scripts(known, name), " ".join([command, *words[1:]]), inside))


def _scripts(known: Table, name: str) -> Table:
    own = table(known, name)
    parent = {} if own.get("detached") else table(known, string(own, "template") or "default")
    return table(parent, "scripts") | table(own, "scripts")


def _parts(scripts: Table, line: str, inside: Call, within: str = "") -> Iterator[Part]:
    """A command that starts with a script's name stands for that script's commands."""
    name, _, arguments = line.strip().partition(" ")
    if name not in scripts or name == within:
        yield line_of(line, inside)
        return

    def filled(text: str) -> str:
        text = re.sub(r"\{args(?::([^{}]*+))?\}", lambda match: arguments or match[1] or "", text, count=4)
        return re.sub(r"\{[a-z]++(:[^{}]*+)?\}", UNKNOWN, text.replace("{root}", "."))[:5000]

    yield Task(name, (part for each in strings(scripts, name) for part in _parts(scripts, filled(each), inside, name)))


def enter(launch: Launch, _call: Call, start: Sequence[str], task: str) -> None:
    launch.words += [*start, "-e", shlex.quote(task), "run"]


def split_arguments(call: Call) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if "run" not in call.words:
        # `hatch test` takes the runner's arguments among its own.
        return call.words, ()
    after = range(call.words.index("run") + 1, len(call.words))
    end = next((at + 1 for at in after if not call.words[at].startswith(("+", "-"))), len(call.words))
    return call.words[:end], call.words[end:]

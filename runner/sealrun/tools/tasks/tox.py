"""Which environments a call of tox selects, and the commands of each."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, product
from typing import Any

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call
from sealrun.tools.files import Table, dig, first, folder_of, join, parse_ini, read_toml, string, strings, table
from sealrun.tools.tasks.task import Budget, Launch, Task, line_of

_PYTHON = re.compile(r"(?:^|-)(?:py)?(3)\.?(\d+)(?:-|$)")
_KEYS = ("commands_pre", "commands", "commands_post", "set_env", "change_dir", "labels")
_OTHER_COMMANDS = ("list", "l", "config", "c", "depends", "de", "devenv", "d", "exec", "e", "quickstart", "q", "schema")
_RUNS_NOTHING = ("--notest", "-n", "-l", "-a", "--listenvs", "--listenvs-all", "--showconfig", "--version", "--help")
_CHOOSING = re.compile(r"TOX_?ENV|TOX_SKIP_ENV")
_OTHER_SOURCE = re.compile(
    r"git\+|@ *https?:|index.(?:url|server)|[._]index\b|find.links|uv\.sources|TOX_OVERRIDE", re.IGNORECASE
)
_MOST_LINES = 200
_MOST_CONDITIONS = 32
_MOST_NAMES = 500


@dataclass(frozen=True)
class Tox:
    path: str
    env_list: list[str]
    # By environment; "" holds what all of them share. Each setting is a list of lines.
    sections: dict[str, dict[str, list[str]]]
    by_python: dict[str, list[str]]

    @cached_property
    def _sections_of(self) -> dict[str, list[dict[str, list[str]]]]:
        found: dict[str, list[dict[str, list[str]]]] = {}
        for pattern, section in islice(self.sections.items(), _MOST_NAMES):
            for name in _expand_names(pattern):
                found.setdefault(name, []).append(section)
        return found

    def lines(self, env: str, key: str) -> list[str]:
        """A setting as it is written, with the other settings that it refers to."""
        sections = [*self._sections_of.get(env, []), self.sections.get("", {})]
        lines = next((section[key] for section in sections if key in section), [])
        return list(islice(self._with_references(lines), _MOST_LINES))

    def setting(self, env: str, key: str, posargs: str = "") -> list[str]:
        chosen = (_for_factors(line, env) for line in self.lines(env, key))
        return [_substitute(line, posargs) for line in chosen if line]

    def labelled(self, label: str) -> list[str]:
        listed = (line.partition("=") for line in self.sections.get("tox", {}).get("labels", []))
        names = [name for key, _, value in listed if key.strip() == label for name in _expand_names(value)]
        every = islice(dict.fromkeys([*self.env_list, *self._sections_of]), 100)
        return names + [name for name in every if label in self.setting(name, "labels")]

    def _with_references(self, lines: list[str], depth: int = 0) -> Iterator[str]:
        for line in lines[:_MOST_LINES]:
            reference = re.fullmatch(r"\{\[(?:testenv:?)?([^\]]*)\](\w+)\}", line)
            if reference and depth < 2:
                yield from self._with_references(
                    self.sections.get(reference[1], {}).get(reference[2]) or [""], depth + 1
                )
            else:
                yield line[:5000]


@lru_cache(maxsize=64)
def read_tox(tree: Tree, directory: str) -> Tox | None:
    pyproject = table(read_toml(tree, join(directory, "pyproject.toml")), "tool", "tox")
    for name in ("tox.ini", "setup.cfg", "pyproject.toml"):
        path = join(directory, name)
        ini = parse_ini(string(pyproject, "legacy_tox_ini") if name.endswith(".toml") else tree.text(path))
        if any(section.startswith("testenv") for section in ini):
            return _from_ini(path, ini)
    if own := first(tree, directory, "tox.toml"):
        return _from_toml(own, read_toml(tree, own))
    return _from_toml(join(directory, "pyproject.toml"), pyproject) if pyproject else None


def _from_ini(path: str, ini: dict[str, dict[str, str]]) -> Tox:
    aliases = {"setenv": "set_env", "changedir": "change_dir"}
    sections = {
        re.sub(r"^testenv:?", "", name): {
            aliases.get(key, key): value.replace("\\\n", " ").strip().split("\n") for key, value in section.items()
        }
        for name, section in ini.items()
    }
    core = ini.get("tox") or ini.get("tox:tox") or {}
    mapping = (ini.get("gh-actions") or ini.get("gh") or {}).get("python", "")
    by_python = {
        version: _expand_names(names) for version, names in re.findall(r"(?m)^([^\s:=]++) *+[:=] *(.+)", mapping)[:100]
    }
    return Tox(path, _expand_names(core.get("envlist") or core.get("env_list") or "py"), sections, by_python)


def _from_toml(path: str, settings: Table) -> Tox:
    def lines(key: str, value: Any) -> list[str]:
        if key == "set_env":
            return [f"{name}={item}" for name, item in table(value).items() if isinstance(item, str)]
        if key.startswith("commands") and isinstance(value, list):
            return [" ".join(map(_toml_word, command)) for command in value if isinstance(command, list)]
        return strings(value)

    given = {"": table(settings, "env_run_base"), **table(settings, "env")}
    sections = {
        name: {key: lines(key, dig(each, key)) for key in _KEYS if key in table(each)} for name, each in given.items()
    }
    return Tox(path, strings(settings, "env_list") or ["py"], sections, {})


def _toml_word(item: Any) -> str:
    if string(item, "replace") == "posargs":
        return f"{{posargs:{shlex.join(strings(item, 'default'))}}}"
    return UNKNOWN if not isinstance(item, str) else item if item.startswith("{posargs") else shlex.quote(item)


@lru_cache(maxsize=1024)
def _expand_names(text: str) -> list[str]:
    names: list[str] = []
    for name in re.findall(r"(?:[^,\s{]|\{[^{}]*+\})+", text[:5000])[:100]:
        choices = [
            _alternatives(part[1:-1]) if part.startswith("{") else [part] for part in re.split(r"(\{[^}]*\})", name)
        ]
        names += map("".join, islice(product(*choices), 100))
    return names[:_MOST_NAMES]


def _alternatives(text: str) -> Iterator[str]:
    for each in text.replace(" ", "").split(","):
        span = re.fullmatch(r"(\d{1,3})-(\d{1,3})", each)
        yield from map(str, range(int(span[1]), int(span[2]) + 1)) if span else [each]


def _for_factors(line: str, env: str) -> str:
    condition = re.match(r"([\w.,!{}-]+): +(.*)", line)
    if not condition:
        return line
    factors = env.split("-")
    wanted = (name.split("-") for name in _expand_names(condition[1])[:_MOST_CONDITIONS])
    return (
        condition[2]
        if any(all((each.lstrip("!") in factors) != each.startswith("!") for each in name) for name in wanted)
        else ""
    )


def _substitute(line: str, posargs: str) -> str:
    def value(match: re.Match[str]) -> str:
        name, _, default = match[1].partition(":")
        name = name.replace("_", "")
        if name == "posargs":
            return posargs or default
        if name == "env":
            return default.partition(":")[2]
        known = {"toxinidir": ".", "toxroot": ".", "envpython": "python", "/": "/", "envname": "tox", "tty": ""}
        return known.get(
            name,
            "/tmp/tox" if name in ("envtmpdir", "envlogdir", "tempdir", "toxworkdir", "workdir", "envdir") else UNKNOWN,
        )

    line = line.replace(" []", " {posargs}")
    for _ in range(3):
        line = re.sub(r"(?<!\\)\{([^{}]*+)\}", value, line, count=20)
    return line


def python_of(env: str) -> str:
    """The version that an environment's name asks for, if any."""
    found = _PYTHON.search(env)
    return f"{found[1]}.{found[2]}" if found else ""


def runs_commands(call: Call) -> bool:
    arguments = call.before_separator().arguments
    return set(arguments).isdisjoint(_RUNS_NOTHING) and "".join(arguments[:1]) not in _OTHER_COMMANDS


def named_environments(call: Call) -> list[str]:
    """Those that `-e` or TOXENV names. Empty if the name is known only at run time."""
    asked = ",".join(call.before_separator().values("-e") or [call.env.get("TOXENV") or call.env.get("TOX_ENV", "")])
    return _expand_names(asked) if asked != "ALL" and "$" not in asked else []


def tox_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    options = call.before_separator()
    directory = join(call.directory, *options.values("-c", "--conf")[:1])
    directory = folder_of(directory) if directory in tree else directory
    if not runs_commands(call):
        return
    if not (tox := read_tox(tree, directory)):
        yield from (Task(name, None) for name in named_environments(call))
        return
    posargs = " ".join(call.words[len(options.words) + 1 :])
    # It is then a guess which of them run.
    guessed = not named_environments(call) and bool(
        call.opaque or call.values("--skip-env") or any(map(_CHOOSING.fullmatch, call.env))
    )
    for name in _selected(tox, options):
        budget.spend(sum(20 * len(tox.lines(name, key)) for key in _KEYS))
        variables = (line.partition("=") for line in tox.setting(name, "set_env"))
        env = {key.strip(): value.strip() for key, _, value in variables if UNKNOWN not in value}
        budget.spend(sum(map(len, env.values())) + 100)
        folder = join(directory, *tox.setting(name, "change_dir")[:1])
        inside = replace(
            call.inside(tox.path),
            directory=folder,
            job=call.inner_job(name),
            env=env,
            conditional=call.conditional or guessed,
        )
        lines = [line for key in _KEYS[:3] for line in tox.setting(name, key, posargs)]
        yield Task(name, [line_of(line, inside) for line in lines])


def _selected(tox: Tox, call: Call) -> list[str]:
    """Where CI computes the environments' names, the usual ones."""
    if named := named_environments(call):
        return named
    if labelled := [name for label in call.values("-m")[:5] for name in tox.labelled(label)]:
        return labelled
    factors = tox.by_python.get(call.job.versions.get("python", "")) or call.values("-f")
    wanted = [set(each.split("-")) for each in factors if "$" not in each]
    return [name for name in tox.env_list if not wanted or any(each <= set(name.split("-")) for each in wanted)]


def asked_pythons(call: Call) -> list[str]:
    return [python_of(name) for name in named_environments(call)]


def prepare(tree: Tree, call: Call) -> list[str] | None:
    if not runs_commands(call) or not (settings := read_tox(tree, call.directory)):
        return None
    options = call.before_separator()
    recreates = {"-r", "--recreate", "--skip-pkg-install"}.intersection(options.arguments)
    if recreates or re.search(r"(?im)^recreate *= *true", tree.text(settings.path)):
        return None
    return [*options.words[1:], "--notest"]


def without_project(tree: Tree, directory: str, script: str, variables: Iterable[str]) -> str:
    """The step then installs the project's own dependencies, for which it reaches only the registries."""
    if not (script.endswith(" --notest") and (settings := read_tox(tree, directory))):
        return script
    files = [settings.path, *(join(directory, name) for name in ("pyproject.toml", "setup.cfg", "setup.py"))]
    if any(_OTHER_SOURCE.search(text) for text in (script, *variables, *map(tree.text, files))):
        return script
    # tox-uv's runner for lock files obeys only the setting. Its section's name depends on the file's format.
    overrides = ";".join(f"{each}.package=skip" for each in ("testenv", "env_run_base", "tool.tox.env_run_base"))
    return f"TOX_OVERRIDE='{overrides}' {script} --skip-pkg-install"


def enter(launch: Launch, call: Call, start: Sequence[str], task: str) -> None:
    settings = [word for path in call.before_separator().values("-c") for word in ("-c", shlex.quote(path))]
    launch.words += [*start, "exec", *settings, "-e", shlex.quote(task), "--"]

"""What tox environments install and run. Each becomes a job of its own."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from runner.source.tree import Tree
from runner.stacks.automation.calls import UNKNOWN, Call, quoted
from runner.stacks.automation.shell import split
from runner.stacks.files import Table, dig, first, join, parse_ini, read_toml, string, strings, table

_PYTHON = re.compile(r"(?:^|-)(?:py)?(3)\.?(\d+)(?:-|$)")
_UNUSUAL = re.compile(r"(?:^|-)(pypy\w*|min\w*|lowest|oldest|\w*(?<!py)dev|\w*main|nightly|\w*\dt)(?:-|$)")
_KEYS = ("deps", "extras", "dependency_groups", "commands_pre", "commands", "set_env", "change_dir", "labels")


@dataclass(frozen=True)
class Tox:
    path: str
    env_list: list[str]
    # By environment; "" holds what all of them share. Each setting is a list of lines.
    sections: dict[str, dict[str, list[str]]]
    by_python: dict[str, list[str]]

    def setting(self, env: str, key: str) -> list[str]:
        own = next(
            (section for name, section in self.sections.items() if key in section and env in _expand_names(name)), None
        )
        lines = (own or self.sections.get("", {})).get(key, [])
        return [
            _substitute(text) for line in islice(self._with_references(lines), 500) if (text := _for_factors(line, env))
        ]

    def labelled(self, label: str) -> list[str]:
        listed = (line.partition("=") for line in self.sections.get("tox", {}).get("labels", []))
        names = [name for key, _, value in listed if key.strip() == label for name in _expand_names(value)]
        own = [name for section in self.sections for name in _expand_names(section)]
        return names + [name for name in dict.fromkeys([*self.env_list, *own]) if label in self.setting(name, "labels")]

    def _with_references(self, lines: list[str], depth: int = 0) -> Iterator[str]:
        for line in lines[:200]:
            reference = re.fullmatch(r"\{\[(?:testenv:?)?([^\]]*)\](\w+)\}", line)
            if reference and depth < 2:
                yield from self._with_references(self.sections.get(reference[1], {}).get(reference[2], []), depth + 1)
            else:
                yield line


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
    by_python = {version: _expand_names(names) for version, names in re.findall(r"(\S+) *[:=] *(.+)", mapping)}
    return Tox(path, _expand_names(core.get("envlist") or core.get("env_list") or "py"), sections, by_python)


def _from_toml(path: str, settings: Table) -> Tox:
    def lines(key: str, value: Any) -> list[str]:
        if key == "set_env":
            return [f"{name}={item}" for name, item in table(value).items() if isinstance(item, str)]
        if key.startswith("commands") and isinstance(value, list):
            return [
                shlex.join(word for item in command for word in strings(item) or strings(item, "default"))
                for command in value
                if isinstance(command, list)
            ]
        return strings(value)

    given = {"": table(settings, "env_run_base"), **table(settings, "env")}
    sections = {
        name: {key: lines(key, dig(each, key)) for key in _KEYS if key in table(each)} for name, each in given.items()
    }
    return Tox(path, strings(settings, "env_list") or ["py"], sections, {})


def _expand_names(text: str) -> list[str]:
    names: list[str] = []
    for name in re.findall(r"(?:[^,\s{]|\{[^}]*\})+", text)[:100]:
        choices = [
            _alternatives(part[1:-1]) if part.startswith("{") else [part] for part in re.split(r"(\{[^}]*\})", name)
        ]
        names += map("".join, islice(product(*choices), 100))
    return names


def _alternatives(text: str) -> Iterator[str]:
    for each in text.replace(" ", "").split(","):
        span = re.fullmatch(r"(\d{1,3})-(\d{1,3})", each)
        yield from map(str, range(int(span[1]), int(span[2]) + 1)) if span else [each]


def _for_factors(line: str, env: str) -> str:
    condition = re.match(r"([\w.,!{}-]+): +(.*)", line)
    if not condition:
        return line
    factors = env.split("-")
    wanted = (name.split("-") for name in _expand_names(condition[1]))
    return (
        condition[2]
        if any(all((each.lstrip("!") in factors) != each.startswith("!") for each in name) for name in wanted)
        else ""
    )


def _substitute(line: str) -> str:
    def value(match: re.Match[str]) -> str:
        name, _, default = match[1].partition(":")
        name = name.replace("_", "")
        if name == "posargs":
            return default
        if name == "env":
            return default.partition(":")[2]
        known = {"toxinidir": ".", "toxroot": ".", "envpython": "python", "/": "/", "envname": "tox", "tty": ""}
        return known.get(
            name,
            "/tmp/tox" if name in ("envtmpdir", "envlogdir", "tempdir", "toxworkdir", "workdir", "envdir") else UNKNOWN,
        )

    for _ in range(3):
        line = re.sub(r"(?<!\\)\{([^{}]*)\}", value, line)
    return line


def tox_calls(tree: Tree, call: Call) -> Iterator[Call]:
    if not (tox := read_tox(tree, call.directory)) or "--notest" in call.arguments:
        return
    # The fullest and newest environment first: the others would skip tests.
    usual = [name for name in reversed(_selected(tox, call)) if not _UNUSUAL.search(name)]
    for name in sorted(usual, key=lambda each: -len(list(_installs(tox, each))))[:60]:
        version = _PYTHON.search(name)
        job = call.inner_job(name, {"python": f"{version[1]}.{version[2]}"} if version else {})
        env = {
            key.strip(): value.strip()
            for line in tox.setting(name, "set_env")
            for key, _, value in [line.partition("=")]
            if UNKNOWN not in value
        }
        template = Call((), call.directory, tox.path, job, env, tolerated=call.tolerated)
        yield replace(template, words=quoted(["pip", "install", *_installs(tox, name)]))
        template = replace(template, directory=join(call.directory, *tox.setting(name, "change_dir")[:1]))
        for line in [*tox.setting(name, "commands_pre"), *tox.setting(name, "commands")]:
            yield from split(line.lstrip("- "), replace(template, tolerated=template.tolerated or line.startswith("-")))


def _selected(tox: Tox, call: Call) -> list[str]:
    """The environments that a call asks for. Where CI computes them, the usual ones."""
    asked = ",".join(call.values("-e") or [call.env.get("TOXENV", "")])
    if asked and asked != "ALL" and "$" not in asked:
        return _expand_names(asked)
    if labelled := [name for label in call.values("-m") for name in tox.labelled(label)]:
        return labelled
    factors = tox.by_python.get(call.job.versions.get("python", "")) or call.values("-f")
    wanted = [set(each.split("-")) for each in factors if "$" not in each]
    return [name for name in tox.env_list if not wanted or any(each <= set(name.split("-")) for each in wanted)]


def _installs(tox: Tox, name: str) -> Iterator[str]:
    for line in filter(None, tox.setting(name, "deps")):
        yield from line.split(maxsplit=1) if line.startswith("-") else [line]
    for group in ",".join(tox.setting(name, "dependency_groups")).replace(",", " ").split():
        yield from ("--group", group)
    if extras := ",".join(filter(None, tox.setting(name, "extras"))).replace(" ", ""):
        yield f".[{extras}]"

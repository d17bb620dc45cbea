"""Reads manifests out of a tree. One that cannot be parsed reads as empty: its own tool will say why."""

import configparser
import json
import posixpath
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from sealrun.config.documents import load_yaml
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.text import unseen_fault
from sealrun.source.tree import Tree
from sealrun.tools.globs import glob_matcher, literal_prefix

Table = dict[str, Any]
# Files beside a manifest that also affect the plan.
SETTINGS_FILES = ("pnpm-workspace.yaml", ".yarnrc.yml", "rust-toolchain.toml", "pyproject.toml")
# A plan reads the same manifest many times, and never alters what it reads.
_yaml = lru_cache(64)(load_yaml)
# json5 is written in Python, and takes up to 50 microseconds a character. Strict JSON has no limit.
LONGEST_JSON5 = 32_000
_MOST_KEY_PARTS = 100
_LONG_KEY = re.compile(
    rf"""(?m)(?:^|[{{,])[ \t\[]*(?:(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){{{_MOST_KEY_PARTS}}}"""
)


@lru_cache(64)
def parse_toml(text: str) -> Table:
    """Refuses a key with very many parts, since tomllib's time grows with their square."""
    if any(line.count(".") >= _MOST_KEY_PARTS and _LONG_KEY.search(line) for line in text.split("\n")):
        raise ValueError(f"a key has more than {_MOST_KEY_PARTS} parts, which is sealrun's limit")
    return tomllib.loads(text)


@lru_cache(64)
def parse_json(text: str) -> Any:
    """Comments and trailing commas are allowed, as in tsconfig.json."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if len(text) > LONGEST_JSON5:
            raise ValueError(f"{error}; sealrun reads comments only in up to {LONGEST_JSON5:,} characters") from None
        # Imported late: few files need it.
        import json5

        value, problem, position = json5.parse(text)
        if problem:
            # The strict parser's message is the clearer one, unless it stopped at a comment before the fault.
            raise (error if position <= error.pos else json.JSONDecodeError("Bad syntax", text, position)) from None
        return value


def join(directory: str, *names: str) -> str:
    return posixpath.normpath(posixpath.join(directory, *names))


def relative(path: str, directory: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{directory}")


def within(path: str, directory: str) -> bool:
    return (
        path == directory
        or path.startswith(f"{directory}/")
        or (directory == "." and path.split("/")[0] not in ("..", ""))
    )


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def upwards(directory: str) -> list[str]:
    """A folder and those above it, ending with the root."""
    folders = [directory]
    while folders[-1] != "." and folders[-1].strip("/"):
        folders.append(folder_of(folders[-1]))
    return folders


def existing(tree: Tree, directory: str, *names: str) -> list[str]:
    return [path for name in names if (path := join(directory, name)) in tree]


def first(tree: Tree, directory: str, *names: str) -> str | None:
    return next(iter(existing(tree, directory, *names)), None)


def matching(tree: Tree, directory: str, *patterns: str) -> list[str]:
    """Files whose path from the folder matches a pattern, in which `*` stops at a slash and `**` does not."""
    start = 0 if directory == "." else len(directory) + 1
    matchers = [glob_matcher(pattern) for pattern in patterns]
    return [path for path in tree.under(directory) if any(matches(path[start:]) for matches in matchers)]


def members_matching(
    tree: Tree, manifest: str, directory: str, include: Iterable[str], exclude: Iterable[str] = ()
) -> list[str]:
    """The folders with such a manifest that a workspace's patterns choose."""
    wanted, unwanted = (_by_start(join(directory, each) for each in patterns) for patterns in (include, exclude))

    def is_in(folder: str, patterns: Mapping[str, list[str]]) -> bool:
        return any(glob_matcher(each)(folder) for start in upwards(folder) for each in patterns.get(start, ()))

    paths = sorted({path for start in wanted for path in _manifests_under(tree, manifest).get(start, ())})
    return [
        each
        for each in map(folder_of, paths)
        if each != directory and is_in(each, wanted) and not is_in(each, unwanted)
    ]


def _by_start(patterns: Iterable[str]) -> dict[str, list[str]]:
    """Patterns by the folder before their first wildcard, so that a path is tried only against those above it."""
    found: dict[str, list[str]] = {}
    for pattern in dict.fromkeys(patterns):
        plain = literal_prefix(pattern)
        found.setdefault(pattern if plain == pattern else folder_of(plain), []).append(pattern)
    return found


@lru_cache(16)
def _manifests_under(tree: Tree, name: str) -> Mapping[str, tuple[str, ...]]:
    return nesting(tree.named(name))


def nesting(paths: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
    """Maps each folder to those of the paths that are below it, at any depth."""
    below: dict[str, list[str]] = {}
    for path in sorted(set(paths)):
        for above in upwards(path)[1:]:
            below.setdefault(above, []).append(path)
    return {above: tuple(inner) for above, inner in below.items()}


def table(value: Any, *keys: str) -> Table:
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def strings(value: Any, *keys: str) -> list[str]:
    found = dig(value, *keys)
    return [item for item in (found if isinstance(found, list) else [found]) if isinstance(item, str)]


def string(value: Any, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def tables(value: Any, *keys: str) -> list[Table]:
    found = dig(value, *keys)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


@lru_cache(256)
def read_toml(tree: Tree, path: str | None) -> Table:
    with suppress(ValueError, RecursionError):
        return parse_toml(tree.text(path or ""))
    return {}


@lru_cache(256)
def read_json(tree: Tree, path: str | None) -> Table:
    with suppress(ValueError, RecursionError):
        return table(parse_json(tree.text(path or "")))
    return {}


@lru_cache(256)
def read_yaml(tree: Tree, path: str | None) -> Table:
    with suppress(UsageError):
        return table(_yaml(path or "", tree.read(path or "") or b"").value)
    return {}


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    with suppress(configparser.Error):
        parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def unreadable(tree: Tree, path: str) -> str | None:
    """Why a manifest or a workflow cannot be parsed, if it cannot."""
    try:
        if path.endswith(".toml"):
            parse_toml(tree.text(path))
        elif path.endswith(".json") and not read_json(tree, path):
            parse_json(tree.text(path))
        elif path.endswith((".yml", ".yaml")):
            _yaml(path, tree.read(path) or b"")
    except UsageError as error:
        return error.cause
    except (ValueError, RecursionError) as error:
        line = re.search(r"\bline (\d+)", str(error))
        hint = unseen_fault(tree.text(path), int(line[1])) if line and "\xa0" in tree.text(path) else ""
        return f"{path} cannot be parsed: {error}{hint}"
    return None


def mentions(tree: Tree, pattern: str, *files: str) -> bool:
    """Whether a file that fits one of these git pathspecs matches an extended regular expression."""
    paths = [f":(top){each}" for each in files]
    return bool(tree.repository.git.ask("grep", "-lE", "-e", pattern, tree.commit.sha, "--", *paths))

"""pre-commit's hooks as plain commands, at the versions that their `rev` pins."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from runner.source.tree import Tree
from runner.stacks.automation.calls import Call, Job, quoted
from runner.stacks.automation.shell import split
from runner.stacks.files import Table, first, read_yaml, string, strings, tables

_PYTHON, _STUBS = ("*.py",), ("*.py", "*.pyi")
# A hook's id: its command, and the files that it is given. With none, the tool finds its own.
_HOOKS: dict[str, tuple[str, tuple[str, ...]]] = {
    "ruff": ("ruff check --force-exclude", _STUBS),
    "ruff-check": ("ruff check --force-exclude", _STUBS),
    "ruff-format": ("ruff format --force-exclude", _STUBS),
    "black": ("black", _STUBS),
    "black-jupyter": ("black", _STUBS),
    "isort": ("isort --filter-files", _STUBS),
    "flake8": ("flake8", _PYTHON),
    "pylint": ("pylint", _PYTHON),
    "mypy": ("mypy", _STUBS),
    "pyright": ("pyright", _STUBS),
    "prettier": ("prettier --check --ignore-unknown", ("*",)),
    "golangci-lint": ("golangci-lint run", ()),
    "golangci-lint-full": ("golangci-lint run", ()),
    "go-fmt": ("gofmt", ()),
    "go-vet": ("go vet ./...", ()),
    "fmt": ("cargo fmt", ()),
    "clippy": ("cargo clippy", ()),
    "rubocop": ("rubocop", ()),
}
_RUN = re.compile(r"(pre[-_]commit|prek)(@\S+)? run$")
_MYPY_DEFAULTS = ["--ignore-missing-imports", "--scripts-are-modules"]


def config_file(tree: Tree) -> str | None:
    return first(tree, ".", ".pre-commit-config.yaml", ".pre-commit-config.yml")


def _hooks(config: Table, ci: Sequence[Call] = ()) -> Iterator[tuple[Table, Table]]:
    """The hooks of the commit stage that CI does not skip, and those of another stage that it asks for."""
    runs = _runs(ci)
    for repository in tables(config, "repos"):
        for hook in tables(repository, "hooks"):
            name = string(hook, "id")
            stages = strings(hook, "stages") or strings(config, "default_stages")
            wanting = [call for call in runs if name not in call.env.get("SKIP", "").split(",")]
            if not stages or {"commit", "pre-commit"}.intersection(stages):
                if wanting or not runs:
                    yield repository, hook
            elif any(_asks_for(call, name, stages) for call in wanting):
                yield repository, hook


def _runs(ci: Sequence[Call]) -> list[Call]:
    return [call for call in ci if call.can_fail and _RUN.match(" ".join([call.program, *call.arguments[:1]]))]


def _asks_for(call: Call, hook: str, stages: list[str]) -> bool:
    named = [word for word in call.without(valued=("--hook-stage", "--color")).arguments[1:] if word[:1] != "-"]
    return not set(stages).isdisjoint(call.values("--hook-stage")) and (hook in named or not named)


def unknown_hooks(tree: Tree) -> list[str]:
    hooks = _hooks(read_yaml(tree, config_file(tree)))
    return [
        string(hook, "id")
        for repository, hook in hooks
        if string(hook, "id") not in _HOOKS and repository.get("repo") != "local"
    ]


def hook_calls(tree: Tree, ci: Sequence[Call] = ()) -> Iterator[Call]:
    if not (path := config_file(tree)):
        return
    config = read_yaml(tree, path)
    for repository, hook in _hooks(config, ci):
        name, local = string(hook, "id"), repository.get("repo") == "local"
        command, patterns = _HOOKS.get(
            name, ("", _PYTHON if "python" in strings(hook, "types") + strings(hook, "types_or") else ())
        )
        command = string(hook, "entry") or command
        if not command or (name not in _HOOKS and not local):
            continue
        tool = command.split()[0]
        version = "" if local else _version(tree.text(path), string(repository, "rev"))
        job = Job(name, versions={tool: version} if version else {}, hook=not local or hook.get("language") == "python")
        template = Call((), ".", path, job)
        if extra := strings(hook, "additional_dependencies"):
            yield replace(template, words=quoted(["pip", "install", *extra]))
        arguments = strings(hook, "args") if "args" in hook or name != "mypy" or local else _MYPY_DEFAULTS
        files = _file_list(patterns, config, hook) if patterns and hook.get("pass_filenames") != "false" else ""
        yield from split(" ".join([command, *quoted(arguments)]), replace(template, files=files))


def is_enforced(tree: Tree, ci: Sequence[Call]) -> bool:
    """Whether CI runs the hooks, itself or through the pre-commit.ci service."""
    return bool(_runs(ci)) or "ci" in read_yaml(tree, config_file(tree))


def _version(text: str, rev: str) -> str:
    frozen = re.search(rf"{re.escape(rev)}['\"]? +# *(?:frozen: *)?(\S+)", text) if len(rev) == 40 else None
    version = re.fullmatch(r"v?(\d+\.\d[\w.-]*)", frozen[1] if frozen else rev)
    return version[1] if version else ""


def _file_list(patterns: tuple[str, ...], config: Table, hook: Table) -> str:
    """The hook's own patterns are a stranger's regular expressions, so they are applied in the sandbox."""
    listing = "git ls-files -z -- " + " ".join(f"'{{directory}}{pattern}'" for pattern in patterns)
    tests = [
        f"{sign}m\x27{pattern.replace(chr(39), '.')}\x27"
        for owner in (config, hook)
        for key, sign in (("files", ""), ("exclude", "!"))
        if (pattern := string(owner, key))
    ]
    program = f'chomp; print "$_\\0" if {" && ".join(tests)}'
    return f"{listing} | perl -0ne {shlex.quote(program)}" if tests else listing

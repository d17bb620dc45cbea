"""Which of pre-commit's hooks a call runs, and which tool each of them is."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call, quoted
from sealrun.tools.files import Table, first, join, read_yaml, string, strings, tables
from sealrun.tools.tasks.task import Budget, Line, Task

_PROGRAM = re.compile(r"(pre[-_]commit(-uv)?|prek)([@=].*)?")
_VALUED = ("--hook-stage", "--stage", "--color", "-c", "--config", "--from-ref", "--to-ref", "-s", "-o", "--skip")
_COMMIT_STAGE = {"commit", "pre-commit"}
# The hooks of other repositories that are known tools.
_COMMANDS = {
    **{name: name for name in ("black", "isort", "flake8", "pylint", "mypy", "pyright", "codespell", "bandit")},
    **{name: name for name in ("prettier", "eslint", "stylelint", "rubocop", "pydocstyle", "pycodestyle")},
    "ruff": "ruff check",
    "ruff-check": "ruff check",
    "ruff-format": "ruff format",
    "black-jupyter": "black",
    "biome-check": "biome check",
    "biome-format": "biome format",
    "golangci-lint": "golangci-lint run",
    "golangci-lint-full": "golangci-lint run",
    "go-fmt": "gofmt",
    "go-imports": "goimports",
    "go-vet": "go vet",
    "fmt": "cargo fmt",
    "clippy": "cargo clippy",
    "cargo-check": "cargo check",
}
_BY_LANGUAGE = {"node": "node", "golang": "go", "rust": "cargo", "ruby": "ruby", "python": "python"}
# Only its own repository says what language a hook is in. These are the well-known ones that are not Python.
_BY_ID = {
    "node": r"prettier|eslint|stylelint|biome-.*|markdownlint(-cli2)?(-fix)?|cspell|doctoc|commitlint|oxlint|pyright",
    "go": r"go-.*|golangci-lint.*|gitleaks|actionlint|yamlfmt|shfmt-src|checkmake|addlicense|buf-.*|keep-sorted",
    "cargo": r"fmt|clippy|cargo-.*|typos-src|stylua",
    "ruby": r"rubocop|standard|mdl",
}


def is_hook_runner(call: Call) -> bool:
    return bool(_PROGRAM.fullmatch(call.program))


def runs_hooks(call: Call) -> bool:
    """Whether it is `pre-commit run`, as against another of its commands."""
    first_word = "".join(call.arguments[:1])
    bare = not first_word or (call.program == "prek" and first_word in ("-a", "--all-files"))
    return is_hook_runner(call) and (first_word == "run" or bare) and "--help" not in call.arguments


def named_hooks(call: Call) -> list[str]:
    arguments = call.without(valued=_VALUED).arguments[1:]
    end = arguments.index("--files") if "--files" in arguments else len(arguments)
    return [word for word in arguments[:end] if not word.startswith("-")]


def runs_every_hook(call: Call) -> bool:
    return runs_hooks(call) and not named_hooks(call) and _stages(call) == _COMMIT_STAGE


def _stages(call: Call) -> set[str]:
    stage = "".join(call.values("--hook-stage", "--stage")[:1]).removeprefix("pre-") or "commit"
    return {stage, f"pre-{stage}"}


def _configuration(tree: Tree, call: Call) -> str | None:
    given = [join(call.directory, name) for name in call.values("-c", "--config")]
    return first(tree, ".", *(given or (".pre-commit-config.yaml", ".pre-commit-config.yml")))


@lru_cache(maxsize=16)
def _hooks(tree: Tree, path: str | None) -> dict[str | None, list[tuple[Table, bool]]]:
    """Each hook, and whether the repository defines it itself: by its id and its alias, and all of them under None."""
    found: dict[str | None, list[tuple[Table, bool]]] = {None: []}
    for repository in tables(read_yaml(tree, path), "repos"):
        for hook in tables(repository, "hooks"):
            for name in {None, string(hook, "id"), string(hook, "alias") or None}:
                found.setdefault(name, []).append((hook, repository.get("repo") == "local"))
    return found


def needed_programs(tree: Tree, call: Call) -> set[str]:
    """What the hooks' languages need."""
    return set(_programs(tree, _configuration(tree, call)))


@lru_cache(maxsize=16)
def _programs(tree: Tree, path: str | None) -> frozenset[str]:
    found = {"python"}
    for hook, local in _hooks(tree, path)[None]:
        if language := string(hook, "language"):
            found.add(_BY_LANGUAGE.get(language, "python"))
        if not local:
            found.update(name for name, ids in _BY_ID.items() if re.fullmatch(ids, string(hook, "id")))
    return frozenset(found)


def hook_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    if not runs_hooks(call) or not (path := _configuration(tree, call)):
        return
    config, stage = read_yaml(tree, path), _stages(call)
    named = [] if call.opaque else named_hooks(call)
    skipped = {name.strip() for name in call.env.get("SKIP", "").split(",")}
    for hook, local in _hooks(tree, path).get(named[0] if len(named) == 1 else None, ()):
        budget.spend(20)
        name, stages = string(hook, "id"), strings(hook, "stages") or strings(config, "default_stages")
        names = {name, string(hook, "alias") or name}
        if (stages and stage.isdisjoint(stages)) or names & skipped or (named and names.isdisjoint(named)):
            continue
        entry = "" if string(hook, "language") in ("pygrep", "fail") else string(hook, "entry")
        command = entry or ("" if local else _COMMANDS.get(name, ""))
        inside = replace(call.inside(path), directory=".", job=call.inner_job(name))
        yield Task(name, [Line(" ".join([command, *quoted(strings(hook, "args"))]), inside)] if command else None)

"""What a project's GitHub workflows run on Linux for an ordinary change."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from typing import Any

from runner.source.tree import Tree
from runner.stacks.automation.calls import UNKNOWN, Call, Job
from runner.stacks.automation.expressions import COMPUTED_MATRIX, holds, substitute
from runner.stacks.automation.shell import split
from runner.stacks.files import (
    Table,
    first,
    join,
    matching,
    read_yaml,
    relative,
    string,
    strings,
    table,
    tables,
    within,
)

_MAX_CELLS = 40
_MAX_DEPTH = 2
CONTEXT = {
    "github.event_name": "pull_request",
    "runner.os": "Linux",
    "github.workspace": ".",
    "github.ref_type": "branch",
    "github.ref": "refs/pull/1/merge",
}
_NOT_A_CHECK = re.compile(
    r"release|publish|deploy|pages|\bdocs?\b|autofix|nightly|downstream|fuzz|bench|codeql|stale", re.IGNORECASE
)
_OTHER_SYSTEM = re.compile(r"windows|macos", re.IGNORECASE)
_SETUP_ACTIONS = {
    "setup-python": ("python", "python-version"),
    "setup-uv": ("python", "python-version"),
    "setup-pdm": ("python", "python-version"),
    "setup-node": ("node", "node-version"),
    "setup-go": ("go", "go-version"),
    "setup-ruby": ("ruby", "ruby-version"),
    "rust-toolchain": ("rust", "toolchain"),
    "setup-rust-toolchain": ("rust", "toolchain"),
    "toolchain": ("rust", "toolchain"),
    "golangci-lint-action": ("golangci-lint", "version"),
    "action-setup": ("pnpm", "version"),
    "pnpm/setup": ("pnpm", "version"),
    "staticcheck-action": ("staticcheck", "version"),
    "setup-bun": ("bun", "bun-version"),
    "ruff-action": ("ruff", "version"),
}
# Actions that stand for a command, and their inputs' defaults.
_COMMAND_ACTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "golangci/golangci-lint-action": ("golangci-lint run {args}", {"args": ""}),
    "pre-commit/action": ("pre-commit run {extra_args}", {"extra_args": "--all-files"}),
    "j178/prek-action": ("pre-commit run --all-files", {}),
    "astral-sh/ruff-action": ("ruff {args} {src}", {"args": "check", "src": "."}),
    "chartboost/ruff-action": ("ruff {args} {src}", {"args": "check", "src": "."}),
    "psf/black": ("black {options} {src}", {"options": "--check --diff", "src": "."}),
    "isort/isort-action": ("isort {configuration} {sort-paths}", {"configuration": "--check", "sort-paths": "."}),
    "py-actions/flake8": ("flake8 {args} {path}", {"args": "", "path": "."}),
    "hynek/build-and-inspect-python-package": ("uv build", {}),
    "dominikh/staticcheck-action": ("staticcheck ./...", {}),
    "coactions/setup-xvfb": ("{run}", {"run": ""}),
    "nick-fields/retry": ("{command}", {"command": ""}),
    "jakebailey/pyright-action": ("pyright", {}),
    "actions-rs/cargo": ("cargo {command} {args}", {"command": "", "args": ""}),
    "actions-rs/clippy-check": ("cargo clippy {args}", {"args": ""}),
    "actions-rust-lang/rustfmt": ("cargo fmt --all --check", {}),
}


def workflow_files(tree: Tree) -> list[str]:
    return matching(tree, ".github/workflows", "*.yml", "*.yaml")


def workflow_calls(tree: Tree) -> Iterator[Call]:
    for path in workflow_files(tree):
        workflow = read_yaml(tree, path)
        if _judges_changes(path, workflow):
            yield from _jobs(tree, path, workflow, {}, depth=0)


def remote_workflows(tree: Tree) -> list[str]:
    workflows = (each for path in workflow_files(tree) if _judges_changes(path, each := read_yaml(tree, path)))
    used = (string(job, "uses").partition("@")[0] for each in workflows for job in table(each, "jobs").values())
    return sorted({name for name in used if name and not name.startswith("./")})


def _judges_changes(path: str, workflow: Table) -> bool:
    events = {*strings(workflow, "on"), *table(workflow, "on")}
    name = path.rpartition("/")[2]
    if _NOT_A_CHECK.search(name) and not re.search(r"test|\bci\b|lint|check", name):
        # A project's only workflow may well be named for the release that ends it.
        return "pull_request" in events and bool(re.search("release|publish|deploy", name))
    push = table(workflow, "on", "push")
    tags_only = "tags" in push and not push.keys() & {"branches", "branches-ignore"}
    return bool(events & {"pull_request", "merge_group"}) or ("push" in events and not tags_only)


def _jobs(tree: Tree, path: str, workflow: Table, inputs: Mapping[str, str], *, depth: int) -> Iterator[Call]:
    events = {*strings(workflow, "on"), *table(workflow, "on")}
    event = {} if depth or "pull_request" in events else {"github.event_name": "push", "github.ref": "refs/heads/main"}
    for name, job in table(workflow, "jobs").items():
        computed = string(job, "strategy", "matrix") or string(job, "strategy", "matrix", "include")
        for cell in matrix_cells(table(job, "strategy", "matrix")):
            context = {**CONTEXT, **event, **inputs, **cell, **(COMPUTED_MATRIX if computed else {})}
            if holds(table(job).get("if"), context) is False or holds(table(job).get("continue-on-error"), context):
                continue
            if _OTHER_SYSTEM.search(substitute(" ".join(strings(job, "runs-on")), context)):
                continue
            if string(job, "uses").startswith("./") and depth < _MAX_DEPTH:
                called = join(".", string(job, "uses"))
                definition = read_yaml(tree, called)
                given = _inputs(table(definition, "on", "workflow_call", "inputs"), table(job, "with"), context)
                yield from _jobs(tree, called, definition, given, depth=depth + 1)
            else:
                yield from _job_calls(tree, path, name, workflow, table(job), context)


def _inputs(declared: Table, given: Table, context: Mapping[str, str]) -> dict[str, str]:
    return {
        f"inputs.{name}": substitute(string(given, name) or string(spec, "default"), context)
        for name, spec in declared.items()
    }


def matrix_cells(matrix: Table) -> list[dict[str, str]]:
    axes = {
        key: value if isinstance(value, list) else [UNKNOWN]
        for key, value in matrix.items()
        if key not in ("include", "exclude")
    }
    cells = [dict(zip(axes, values, strict=True)) for values in islice(product(*axes.values()), 1000)] if axes else []
    cells = [
        cell
        for cell in cells
        if not any(all(cell.get(key) == value for key, value in each.items()) for each in tables(matrix, "exclude"))
    ]
    original = list(cells)
    for extra in tables(matrix, "include")[:200]:
        fitting = [cell for cell in original if all(cell[key] == value for key, value in extra.items() if key in axes)]
        for cell in fitting:
            cell.update(extra)
        cells += [] if fitting else [extra]
    flat = [dict(_flatten("matrix", cell)) for cell in cells]
    return (
        [cell for cell in flat if not _OTHER_SYSTEM.search(cell.get("matrix.os", ""))][-_MAX_CELLS:] if flat else [{}]
    )


def _flatten(prefix: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten(f"{prefix}.{key}", item)
    elif isinstance(value, str):
        yield prefix, value


def known_variables(owner: Table, context: Mapping[str, str]) -> dict[str, str]:
    values = {name: substitute(value, context) for name, value in table(owner, "env").items() if isinstance(value, str)}
    return {name: value for name, value in values.items() if UNKNOWN not in value}


def live_steps(
    tree: Tree, steps: list[Table], context: Mapping[str, str], *, nested: bool = False
) -> Iterator[tuple[Table, Mapping[str, str]]]:
    """The steps that would run, with the repository's own composite actions opened."""
    for step in steps:
        if holds(step.get("if"), context) is False:
            continue
        if string(step, "uses").startswith("./") and not nested:
            action = read_yaml(tree, first(tree, join(".", string(step, "uses")), "action.yml", "action.yaml"))
            inner = {**context, **_inputs(table(action, "inputs"), table(step, "with"), context)}
            yield from live_steps(tree, tables(action, "runs", "steps"), inner, nested=True)
        else:
            yield step, context


def _job_calls(
    tree: Tree, path: str, name: str, workflow: Table, job: Table, context: dict[str, str]
) -> Iterator[Call]:
    env = known_variables(workflow, context) | known_variables(job, context)
    steps = list(live_steps(tree, tables(job, "steps"), context | {f"env.{key}": value for key, value in env.items()}))
    # A job may set a toolchain up twice, once only for its helpers. The one that the matrix names is under test.
    setups = sorted(steps, key=lambda each: "matrix." in str(each[0].get("with")))
    shared = Job(
        name, in_ci=True, versions=dict(found for step, known in setups if (found := setup_version(step, known)))
    )
    defaults = (string(each, "defaults", "run", "working-directory") for each in (job, workflow))
    default, checkout = next(filter(None, defaults), ""), _checkout_folder(steps)
    for step, known in steps:
        script = substitute(_script(step), known)
        own = string(step, "working-directory") or string(step, "with", "working-directory")
        directory = join(".", substitute(own or (default if "run" in step else ""), known))
        tolerated = bool(holds(step.get("continue-on-error"), known))
        for call in split(
            script, Call((), directory, path, shared, env | known_variables(step, known), tolerated=tolerated)
        ):
            # What runs outside the checkout is about another repository.
            if within(call.directory, checkout):
                yield replace(call, directory=relative(call.directory, checkout))
        changed = re.findall(r"\b(\w++)=.*GITHUB_ENV", script[:10_000]) if "GITHUB_ENV" in script else []
        env = {key: value for key, value in env.items() if key not in changed} | _exported(step, script, known)


def _script(step: Table) -> str:
    if action := _COMMAND_ACTIONS.get(string(step, "uses").partition("@")[0]):
        return action[0].format(**{key: string(step, "with", key) or value for key, value in action[1].items()})
    return string(step, "run") if re.match(r"bash|sh\b|\$\{\{", string(step, "shell") or "sh") else ""


def _checkout_folder(steps: list[tuple[Table, Mapping[str, str]]]) -> str:
    own = (
        substitute(string(step, "with", "path"), known)
        for step, known in steps
        if "actions/checkout" in string(step, "uses") and not string(step, "with", "repository")
    )
    return join(".", next(own, ""))


def _exported(step: Table, script: str, context: Mapping[str, str]) -> dict[str, str]:
    """The variables that a step surely leaves for those after it."""
    if "if" in step and not holds(step["if"], context):
        return {}
    if string(step, "uses").startswith("actions-rust-lang/setup-rust-toolchain@"):
        flags = table(step, "with").get("rustflags", "-D warnings")
        return {"RUSTFLAGS": flags} if flags and isinstance(flags, str) and "$" not in flags else {}
    # An indented line is in a branch, which may not be taken.
    return dict(re.findall(r"""(?m)^echo ["']?(\w+)=([^"'$`\n>]*?)["']? *>> *"?\$\{?GITHUB_ENV""", script))


def setup_version(step: Table, context: Mapping[str, str]) -> tuple[str, str] | None:
    action, _, ref = string(step, "uses").partition("@")
    if rustup := re.search(r"rustup (?:default|override set) (\S+)", substitute(string(step, "run"), context)):
        return "rust", rustup[1]
    if not (setup := _SETUP_ACTIONS.get(action) or _SETUP_ACTIONS.get(action.rpartition("/")[2])):
        return None
    tool, key = setup
    version = substitute(string(step, "with", key), context).strip()
    if not version and action.endswith("/rust-toolchain") and re.fullmatch(r"[\d.]+|stable|beta|nightly.*|miri", ref):
        version = ref
    return (
        (tool, version.split()[-1] if "\n" in version else version)
        if version and "${{" not in version and UNKNOWN not in version
        else None
    )

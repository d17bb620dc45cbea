"""Under --full: each stack's usual tools, for the kinds that no step holds. They never decide a verdict."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sealrun.languages.go.linters import format_check
from sealrun.languages.rust.cargo import DEFAULTS
from sealrun.languages.topics.project import lines
from sealrun.model.plan import HOME, Environment, ImageSpec, Install, Kind, Plan, Project, Step, Toolchain
from sealrun.model.step_id import StepId
from sealrun.planning.by_project import by_project
from sealrun.planning.context import PlanContext
from sealrun.planning.environments import own_environments
from sealrun.source.tree import Tree
from sealrun.tools.files import first, join, matching, read_json, table

_ORIGIN = "--full (a stock tool)"
_TOOLS = f"{HOME}/stock"
_PYTHON_TOOLS = ("ruff<=0.17.8", "mypy<=2.5.0")
_NODE_TOOLS = ("eslint@9", "@eslint/js@9", "globals@16", "typescript@5", "typescript-eslint@8", "prettier@3")
_GO_LINTER = Toolchain("golangci-lint", ("2.12.2", "2"))
_ESLINT_SETTINGS = """import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";
export default [
  { ignores: ["**/dist/", "**/build/", "**/vendor/", "**/*.min.js"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser, ...globals.mocha, ...globals.jest } } },
  ...ts.configs.recommended.map((each) => ({ ...each, files: ["**/*.{ts,tsx,mts,cts}"] })),
];"""


@dataclass(frozen=True)
class _Tool:
    kind: Kind
    name: str
    command: str
    # It is installed by sealrun, apart from the project's dependencies.
    apart: bool = False
    uses_dependencies: bool = True
    rewrite: str | None = None


def add_stock_tools(plan: Plan, scene: PlanContext) -> Plan:
    if not scene.options.full:
        return plan
    projects = {each.name: each for each in plan.projects}
    return by_project(plan, projects, lambda part, name: _with_tools(part, scene.tree, projects[name]))


def _with_tools(plan: Plan, tree: Tree, project: Project) -> Plan:
    for stack in project.stacks:
        main = next((each for each in own_environments(plan, project.name) if _has(each, stack)), None)
        # A project's own image need not have the stack's tools.
        if main and not main.image.reference:
            held = _held(plan, project.name, stack)
            for tool in _tools(tree, stack, project.directory):
                if tool.kind not in held:
                    plan = _with_tool(plan, project.name, project.directory, stack, main, tool)
    return plan


def _held(plan: Plan, project: str, stack: str) -> set[Kind]:
    """A step of CI may check any of the project's stacks, whatever its image."""
    return {
        kind
        for step in plan.steps
        if step.project == project
        and (step.job or step.part_of or (step.environment and _has(plan.environment(step), stack)))
        for kind in (step.kind, *step.kinds)
    }


def _has(environment: Environment, stack: str) -> bool:
    return any(each.name == stack for each in environment.image.toolchains)


def _with_tool(plan: Plan, project: str, directory: str, stack: str, main: Environment, tool: _Tool) -> Plan:
    plain = StepId.of(project, tool.kind)
    absent = next((step for step in plan.steps if step.id == plain and step.command is None), None)
    step_id = plain if absent else plain.with_tool(tool.name)
    if (absent and absent.skipped) or (not absent and any(step.id == step_id for step in plan.steps)):
        return plan
    environment = _apart(project, stack, main) if tool.apart else main
    step = replace(
        absent or Step(step_id, project, tool.kind, None),
        command=tool.command,
        origin=_ORIGIN,
        tool=tool.name,
        environment=environment.id,
        directory=directory,
        required=False,
        rewrite=tool.rewrite,
        uses_dependencies=tool.uses_dependencies,
        reason=None,
    )
    steps = [step if each is absent else each for each in plan.steps] if absent else [*plan.steps, step]
    if environment.install and environment not in plan.environments:
        install = Step(
            environment.step_id,
            project,
            Kind.DEPS,
            environment.install.whole,
            _ORIGIN,
            "stock",
            environment.id,
            environment.directory,
            required=False,
        )
        steps.insert(steps.index(step), install)
        plan = replace(plan, environments=(*plan.environments, environment))
    return replace(plan, steps=tuple(steps))


def _apart(project: str, stack: str, main: Environment) -> Environment:
    toolchain: Toolchain = next(each for each in main.image.toolchains if each.name == stack)
    name = StepId.of(project, Kind.DEPS, f"stock-{stack}")
    if stack == "go":
        image = ImageSpec((toolchain, _GO_LINTER), main.image.packages)
        return replace(main, id=name, image=image, tools_only=True)
    if stack == "python":
        command = lines(
            f"uv venv --quiet --no-config --no-project --python python3 {_TOOLS}",
            f"uv pip install --no-config --link-mode copy --python {_TOOLS} {shlex.join(_PYTHON_TOOLS)}",
        )
    else:
        command = lines(
            f"mkdir -p {_TOOLS} && cd {_TOOLS}",
            f"npm install --prefix . --no-audit --no-fund --ignore-scripts {shlex.join(_NODE_TOOLS)}",
            f"printf %s {shlex.quote(_ESLINT_SETTINGS)} > eslint.config.mjs",
        )
    return Environment(
        name,
        main.directory,
        ImageSpec((toolchain,)),
        Install(command, command),
        path=(f"{_TOOLS}/bin", f"{_TOOLS}/node_modules/.bin"),
        tools_only=True,
    )


def _tools(tree: Tree, stack: str, directory: str) -> Iterator[_Tool]:
    if stack == "python":
        sources = "src" if matching(tree, directory, "src/**/*.py") else "."
        yield _Tool(Kind.TYPES, "mypy", f"mypy --ignore-missing-imports --explicit-package-bases {sources}", apart=True)
        yield _Tool(Kind.LINT, "ruff", "ruff check --no-fix --no-fix-only .", apart=True)
        yield _Tool(Kind.FORMAT, "ruff", "ruff format --check --diff .", apart=True)
    elif stack == "node":
        package = read_json(tree, join(directory, "package.json"))
        typed = "typescript" in table(package, "dependencies") | table(package, "devDependencies")
        if typed and (settings := first(tree, directory, "tsconfig.json")):
            yield _Tool(Kind.TYPES, "tsc", "tsc -b" if read_json(tree, settings).get("references") else "tsc --noEmit")
        yield _Tool(Kind.LINT, "eslint", f"eslint --config {_TOOLS}/eslint.config.mjs .", apart=True)
        yield _Tool(Kind.FORMAT, "prettier", "prettier --check .", apart=True, rewrite="prettier --write .")
    elif stack == "rust":
        yield _Tool(Kind.TYPES, "cargo", f"{DEFAULTS[Kind.TYPES]} --workspace")
        yield _Tool(Kind.LINT, "clippy", f"{DEFAULTS[Kind.LINT]} --workspace")
        yield _Tool(Kind.FORMAT, "rustfmt", DEFAULTS[Kind.FORMAT], uses_dependencies=False)
    elif stack == "go" and first(tree, directory, "go.mod"):
        yield _Tool(Kind.TYPES, "vet", "go vet ./...")
        yield _Tool(Kind.LINT, _GO_LINTER.name, f"{_GO_LINTER.name} run --no-config --timeout=1h", apart=True)
        yield _Tool(Kind.FORMAT, "gofmt", format_check(tree, directory, "gofmt -d"), uses_dependencies=False)
    elif stack == "ruby":
        # The project's own settings may need plugins that the image lacks.
        rubocop = "rubocop --force-default-config --disable-pending-cops --cache false"
        yield _Tool(Kind.LINT, "rubocop", f"{rubocop} --only Lint,Security", uses_dependencies=False)
        yield _Tool(Kind.FORMAT, "rubocop", f"{rubocop} --only Layout", uses_dependencies=False)

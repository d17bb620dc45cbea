"""A Python project's checks, and the environments that give each its own tool's version."""

import re
from dataclasses import replace

from runner.model.keys import digest
from runner.model.plan import HOME, Environment, ImageSpec, Install, Kind, Resolution, Toolchain
from runner.stacks import rust
from runner.stacks.adoption import each_tool_on_version, main_test_calls, other_suites
from runner.stacks.base import Draft, Proposal, Survey
from runner.stacks.python import checks, install
from runner.stacks.python.manifest import Manifest, name_of
from runner.stacks.python.needs import Needs, installed_by, pinned, usual, with_tool
from runner.stacks.python.tests import default_tests
from runner.stacks.python.tools import kind_of, tool_of
from runner.stacks.versions import Versions
from runner.tools.system_packages import packages_needed

VERSIONS = Versions("python", "3.13", tuple(f"3.{minor}" for minor in range(8, 16)), (".python-version",))
# These import the project's dependencies; the others only read its files.
_READS_IMPORTS = ("mypy", "pyright", "basedpyright", "ty", "pyrefly", "stubtest", "pylint")
_NOT_PACKAGES = ("unittest", "django", "python", "python3", "uv", "poetry", "pdm", "hatch", "flit", "build")
_PACKAGE_OF = {"stubtest": "mypy"}
_IMPLIED = {" --cov": "pytest-cov", " -m coverage ": "coverage"}
_ENV = {
    "UV_PYTHON": "python3",
    "UV_COMPILE_BYTECODE": "1",
    "UV_LINK_MODE": "copy",
    "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
    "PIPENV_VERBOSITY": "-1",
    "PDM_CHECK_UPDATE": "false",
}
# Ahead of the environment, which may hold another uv that cannot read this one's cache.
_OWN_UV = "/opt/uv"
_OFFLINE = {"UV_OFFLINE": "1", "UV_NO_SYNC": "1", "PIP_RETRIES": "0"}


def propose(survey: Survey) -> Proposal:
    manifest = Manifest(survey)
    by_kind = {kind: [call for call in survey.checks if kind_of(survey.tree, call) is kind] for kind in Kind}
    python = VERSIONS.choose(survey, by_kind[Kind.TESTS], manifest.allowed)
    tests = main_test_calls(by_kind[Kind.TESTS], "python", python.versions[0])
    drafts = list(checks.adopted(manifest, tests)) or list(default_tests(manifest))
    for kind in (Kind.TYPES, Kind.LINT, Kind.FORMAT):
        drafts += checks.adopted(manifest, each_tool_on_version(by_kind[kind], "python", python.versions[0]))
    if not survey.checks:
        drafts += checks.from_settings(manifest)
    if manifest.is_package:
        required = bool(by_kind[Kind.BUILD]) or not survey.has_ci
        drafts.append(Draft(Kind.BUILD, "uv", "uv build", manifest.origin, survey.directory, required=required))
    layout = _Layout(manifest, python, installed_by(manifest, survey.job_calls(tests[0].job)) if tests else Needs())
    drafts = [layout.place(draft) for draft in drafts]
    return Proposal(
        layout.environments(),
        drafts,
        checks.LOOKED_FOR,
        install.prepare(manifest),
        other_suites(by_kind[Kind.TESTS], tests),
    )


class _Layout:
    """Puts each check in the project's environment, or in one of its own where CI keeps them apart."""

    def __init__(self, manifest: Manifest, python: Toolchain, from_ci: Needs) -> None:
        self._manifest = manifest
        self._python = python
        self._from_ci = from_ci
        # CI may name nothing but a runner, and leave the rest to a step that cannot be read.
        self._needs = (
            from_ci
            if from_ci.files or from_ci.groups or from_ci.extras or len(from_ci.packages) > 1
            else from_ci | usual(manifest)
        )
        self._tools: set[str] = set()
        self._others: dict[str, Environment] = {}
        for call in manifest.survey.configured:
            if kind_of(manifest.tree, call):
                self._add(_PACKAGE_OF.get(tool_of(call), tool_of(call)))

    def place(self, draft: Draft) -> Draft:
        manifest, tool, call = self._manifest, _PACKAGE_OF.get(draft.tool, draft.tool), draft.call
        own = installed_by(manifest, manifest.survey.job_calls(call.job)) if call else Needs()
        version = call and (call.job.versions.get(tool) or "".join(re.split("@|==", call.program)[1:2]))
        exact = f"{tool}=={version}" if version and version[0].isdigit() else None
        python = (
            VERSIONS.choose(manifest.survey, [call], manifest.allowed)
            if call and "python" in call.job.versions and tool != "ruff"
            else self._python
        )
        if draft.kind in (Kind.TESTS, Kind.BUILD):
            self._add(tool, *(name for sign, name in _IMPLIED.items() if sign in draft.command))
        elif call and call.job.hook:
            return self._apart(draft, python, [exact or pinned(manifest, tool, manifest.declared), *own.packages], [])
        elif not exact and ((own == self._from_ci and own) or (manifest.lock and tool in manifest.locked)):
            self._needs |= Needs(groups=own.groups, extras=own.extras)
            self._add(tool)
        elif tool not in _READS_IMPORTS:
            listed = own.requirements(manifest) or manifest.declared
            plugins = [
                each
                for each in listed
                if name_of(each).startswith((f"{tool}-", "pep8-")) or (tool == "flake8" and name_of(each) == "darglint")
            ]
            pins = [
                each
                for each in own.requirements(manifest)
                if "==" in each and name_of(each) != tool and "[" not in each
            ]
            return self._apart(
                draft, python, [exact or pinned(manifest, tool, [*listed, *manifest.declared]), *plugins], pins
            )
        elif own:
            needs = with_tool(manifest, own, tool)
            return replace(draft, environment=self._name(tool, self._project(self._python, needs, {tool})))
        else:
            self._add(tool)
        return draft

    def environments(self) -> dict[str, Environment]:
        return {"": self._project(self._python, self._needs, self._tools), **self._others}

    def _add(self, *tools: str) -> None:
        for tool in tools:
            if tool not in _NOT_PACKAGES and not tool.endswith(".py"):
                self._needs = with_tool(self._manifest, self._needs, tool)
                self._tools.add(tool)

    def _apart(self, draft: Draft, python: Toolchain, packages: list[str], constraints: list[str]) -> Draft:
        commands = install.tool_install(self._manifest, list(dict.fromkeys(packages)), constraints)
        environment = replace(self._environment(ImageSpec((python,)), commands), tools_only=True)
        return replace(draft, environment=self._name(draft.tool, environment))

    def _name(self, tool: str, environment: Environment) -> str:
        name = tool if self._others.get(tool, environment) == environment else f"{tool}-{len(self._others) + 1}"
        self._others[name] = environment
        return name

    def _project(self, python: Toolchain, needs: Needs, tools: set[str]) -> Environment:
        manifest = self._manifest
        compiles_rust = bool({"maturin", "setuptools-rust"}.intersection(map(name_of, manifest.build_requirements)))
        commands = install.project_install(manifest, needs, pyright="pyright" in tools, compiles_rust=compiles_rust)
        names = {*manifest.locked, *map(name_of, [*manifest.dependencies, *needs.requirements(manifest)])}
        toolchains = (python, rust.toolchain(manifest.survey)) if compiles_rust else (python,)
        environment = self._environment(ImageSpec(toolchains, packages_needed("python", names)), commands)
        return (
            replace(environment, env={**environment.env, **rust.ENV}, offline_env=_OFFLINE | rust.OFFLINE)
            if compiles_rust
            else environment
        )

    def _environment(self, image: ImageSpec, commands: Install) -> Environment:
        directory = self._manifest.survey.directory
        # Outside the tree, where no linter comes across it.
        venv = f"{HOME}/venv" + ("" if directory == "." else f"-{digest(directory)[:6]}")
        env = {**_ENV, "VIRTUAL_ENV": venv, "UV_PROJECT_ENVIRONMENT": venv}
        resolution = Resolution(
            (f"home/{venv.removeprefix(f'{HOME}/')}.txt", *(f"repo/{path}" for path in self._manifest.generated_lock)),
            f"uv pip freeze --python {venv} --exclude-editable 2>/dev/null | sed '/ @ file:/d' > {venv}.txt",
        )
        return Environment(
            "",
            directory,
            image,
            commands,
            env,
            (_OWN_UV, f"{venv}/bin", install.TOOLS),
            _OFFLINE,
            resolution=resolution,
        )

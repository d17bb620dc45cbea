"""A Python project's checks, and the environments that give each its own tool's version."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.languages.python import install
from sealrun.languages.python.manifest import Manifest, members, name_of
from sealrun.languages.python.manifests import MANIFESTS
from sealrun.languages.python.needs import pinned, usual, with_tool
from sealrun.languages.python.system_packages import NEEDED_BY
from sealrun.languages.python.tests import default_tests, has_tests
from sealrun.languages.python.venv import venv_name
from sealrun.languages.python.versions import VERSIONS
from sealrun.languages.python.wheels import installable
from sealrun.languages.rust import project as rust
from sealrun.languages.tool_checks import tool_checks
from sealrun.languages.topics.project import CheckSpec, Language, ProjectContext, ProjectSpec, lines
from sealrun.model import regex as re
from sealrun.model.plan import HOME, Environment, ImageSpec, Install, Kind, Resolution, Toolchain
from sealrun.tools.calls import Call, Job
from sealrun.tools.catalog import tool_named, union
from sealrun.tools.kinds import identify, main_kind
from sealrun.tools.record import Tool
from sealrun.tools.system_packages import packages_needed
from sealrun.tools.tasks.tox import python_of, read_tox

_LOOKED_FOR = {
    Kind.BUILD: "a build system in pyproject.toml, or setup.py",
    Kind.TYPES: "mypy or pyright in the project's CI, hooks or tasks, or else their settings",
    Kind.LINT: "ruff check, flake8, pylint or sqlfluff in the project's CI, hooks or tasks, or else their settings",
    Kind.FORMAT: "ruff format, black or isort in the project's CI, hooks or tasks, or else their settings",
    Kind.TESTS: "pytest or unittest in the project's CI, hooks or tasks, and files named test_*.py or *_test.py",
}
_ENV = {
    "UV_PYTHON": "python3",
    "UV_COMPILE_BYTECODE": "1",
    "UV_LINK_MODE": "copy",
    "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
    "PIPENV_VERBOSITY": "-1",
    "PDM_CHECK_UPDATE": "false",
}
# First on PATH, since the environment may hold another uv that cannot read this one's cache.
_OWN_UV = "/opt/uv"
_OFFLINE = {"UV_OFFLINE": "1", "UV_NO_SYNC": "1", "PIP_RETRIES": "0"}


def plan_project(project: ProjectContext) -> ProjectSpec:
    manifest = Manifest(project)
    specs = [*default_tests(manifest), *tool_checks(project, "python", manifest.origin, manifest.declares)]
    if manifest.is_package:
        specs.append(
            CheckSpec(Kind.BUILD, "uv", "uv build", manifest.origin, project.directory, required=not project.has_ci)
        )
    layout = _Layout(manifest)
    specs = [layout.place(spec) for spec in specs]
    return ProjectSpec(layout.environments(), specs, _LOOKED_FOR, install.prepare(manifest))


def toolchain(project: ProjectContext) -> Toolchain:
    """Where no CI tests the project, tox's list tells which versions it is tested on."""
    suites = project.suites(PROJECT)
    if not suites and (tox := read_tox(project.tree, project.directory)):
        jobs = (Job(name, versions={"python": python_of(name)}) for name in tox.env_list if python_of(name))
        suites = [Call(("tox",), project.directory, tox.path, job) for job in jobs]
    manifest = Manifest(project)
    is_named = any("python" in call.job.versions for call in suites)
    return VERSIONS.choose(project, suites, manifest.allowed if is_named else installable(manifest, VERSIONS))


def runner_environment(project: ProjectContext, runner: Tool, prepare: Sequence[str]) -> Environment:
    """tox, nox or Hatch, with the environments that `prepare` creates in advance."""
    return _Layout(Manifest(project)).for_runner(runner, prepare)


def _packages_for(call: Call) -> Iterator[str]:
    """What a command of the project's own needs installed."""
    tool, _ = identify(call)
    name = tool.name if tool else ""
    if tool and tool.package and (main_kind(call, "python") or (tool.tasks and tool.tasks.makes_environments)):
        yield tool.package
    if "coverage" in (name, *call.launcher):
        yield "coverage"
    if name == "pytest" and any(word.startswith("--cov") for word in call.arguments):
        yield "pytest-cov"


class _Layout:
    """Puts each check in the project's environment, or in one of its own if it only reads files."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._python = toolchain(manifest.project)
        self._needs = usual(manifest)
        self._tools: set[str] = set()
        self._others: dict[str, Environment] = {}
        for call in (*manifest.project.configured, *manifest.project.static):
            self._add(*_packages_for(call))

    def place(self, spec: CheckSpec) -> CheckSpec:
        manifest, tool = self._manifest, tool_named(spec.tool)
        if not (tool and tool.package):
            return replace(spec, environment="")
        is_locked = manifest.lock and tool.package in manifest.locked
        if spec.kind in (Kind.TESTS, Kind.BUILD) or tool.needs_dependencies or is_locked:
            self._add(tool.package)
            return replace(spec, environment="")
        environment = self._environment(ImageSpec((self._python,)), self._tool_install(tool))
        self._others[tool.name] = replace(environment, tools_only=True)
        return replace(spec, environment=tool.name)

    def for_runner(self, runner: Tool, prepare: Sequence[str]) -> Environment:
        tool, main = self._tool_install(runner), self.environments()[""]
        # If an environment cannot be made, the check itself says why.
        setup = lines(*(f"{{ {each}\n}} || true" for each in prepare))
        return replace(
            main,
            install=Install(lines(tool.whole, setup), tool.fetch, setup=setup or None, setup_online=bool(setup)),
            # `uv sync` inside the tool's environments must not replace the tool.
            env={name: value for name, value in main.env.items() if name != "UV_PROJECT_ENVIRONMENT"},
            tools_only=True,
        )

    def environments(self) -> dict[str, Environment]:
        return {"": self._project(), **self._others}

    def _add(self, *packages: str) -> None:
        for package in packages:
            self._needs = with_tool(self._manifest, self._needs, package)
            self._tools.add(package)

    def _tool_install(self, tool: Tool) -> Install:
        """With the plugins that the project declares, without which it would report less."""
        manifest = self._manifest
        plugin = re.compile(union([f"{re.escape(tool.package)}-.*", tool.plugins]))
        plugins = [each for each in manifest.declared if plugin.fullmatch(name_of(each))]
        own = pinned(manifest, tool.package, manifest.declared)
        return install.tool_install(manifest, list(dict.fromkeys([own, *plugins])))

    def _project(self) -> Environment:
        manifest, python, needs, tools = self._manifest, self._python, self._needs, self._tools
        compiles_rust = bool({"maturin", "setuptools-rust"}.intersection(map(name_of, manifest.build_requirements)))
        commands = install.project_install(manifest, needs, pyright="pyright" in tools, compiles_rust=compiles_rust)
        names = {*manifest.locked, *map(name_of, [*manifest.dependencies, *needs.requirements(manifest)])}
        toolchains = (python, rust.toolchain(manifest.project)) if compiles_rust else (python,)
        environment = self._environment(ImageSpec(toolchains, packages_needed(NEEDED_BY, names)), commands)
        return (
            replace(environment, env={**environment.env, **rust.ENV}, offline_env=_OFFLINE | rust.OFFLINE)
            if compiles_rust
            else environment
        )

    def _environment(self, image: ImageSpec, commands: Install) -> Environment:
        directory = self._manifest.project.directory
        venv = f"{HOME}/{venv_name(directory)}"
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


_MANIFESTS = (*MANIFESTS.files, "tox.ini", "pytest.ini")

PROJECT: Language = Language(
    name="python",
    manifests=_MANIFESTS,
    versions=VERSIONS,
    plan=plan_project,
    has_tests=has_tests,
    members=members,
    package_manifests=("pyproject.toml", "setup.py"),
)

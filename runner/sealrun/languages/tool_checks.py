"""The default checks that the tools' records give a project, and environments for tools that it does not install."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sealrun.languages.registry import record, records
from sealrun.languages.topics.project import CheckSpec, ProjectContext, ProjectSpec, lines
from sealrun.languages.topics.tooling import Tooling
from sealrun.model.plan import Environment, ImageSpec, Install, Kind
from sealrun.source.tree import Tree
from sealrun.tools.catalog import tool_named, tools_of
from sealrun.tools.files import upwards
from sealrun.tools.record import Command, Default, Sign, Tool
from sealrun.tools.settings import settings_file


def tool_checks(
    project: ProjectContext,
    language: str,
    manifest: str = "",
    depends_on: Callable[[str], bool] = lambda _package: False,
) -> list[CheckSpec]:
    """The checks of a language's tools that the project shows signs of, less those that its automation already covers.

    `manifest` is the origin of a check that has no settings file. A check whose tool must be installed for it has
    the tool's name as its environment, which `with_tool_environments` adds unless the language gives one of that name.
    """
    found: list[tuple[tuple[int, ...], Tool, Default, CheckSpec]] = []
    for tool in (each for each in tools_of(language) if each.defaults):
        is_dependency = bool(tool.package) and depends_on(tool.package)
        for number, default in enumerate(tool.defaults):
            kind = default.kind or tool.kind or Kind.CUSTOM
            if _is_left_to_automation(project, default, kind):
                continue
            folders = upwards(project.directory) if default.looks_upwards else [project.directory]
            is_universal = Sign.NONE in default.signs
            files = (settings_file(tool, project.tree, each) for each in folders if not is_universal)
            settings = next(filter(None, files), None)
            shown = (Sign.SETTINGS if settings else Sign.NONE) | (Sign.DEPENDENCY if is_dependency else Sign.NONE)
            if not any(signs in shown for signs in default.signs):
                continue
            if command := command_in(default.command, project.tree, project.directory):
                spec = CheckSpec(
                    kind,
                    tool.name,
                    command,
                    settings or manifest,
                    project.directory,
                    environment="" if is_dependency or default.in_image else tool.name,
                    uses_dependencies=default.uses_dependencies,
                    rewrite=default.rewrite,
                )
                # Tools are installed in this order, and it decides the order of the checks of one kind.
                found.append(((number, not settings, list(Kind).index(kind) if settings else 0), tool, default, spec))
    used = {tool.name for _, tool, _, _ in found}
    found.sort(key=lambda each: each[0])
    return [spec for _, _, default, spec in found if used.isdisjoint(default.yields_to)]


def _is_left_to_automation(project: ProjectContext, default: Default, kind: Kind) -> bool:
    """A project that automates its checks has chosen its linters, and old settings files say nothing against that."""
    if kind in (Kind.BUILD, Kind.TESTS):
        return False
    return project.has_ci if Sign.NONE in default.signs else project.has_automation


def command_in(command: Command, tree: Tree, directory: str) -> str | None:
    return command if isinstance(command, str) else command(tree, directory)


def with_tool_environments(spec: ProjectSpec) -> ProjectSpec:
    """Adds the environments that the checks from `tool_checks` name."""
    environments, checks = dict(spec.environments), []
    for check in spec.checks:
        tool = None if check.environment in environments else tool_named(check.environment)
        if tool and (environment := _environment_for(tool, environments[""])):
            environments[tool.name] = environment
        checks.append(check if check.environment in environments else replace(check, environment=""))
    return replace(spec, environments=environments, checks=checks)


def _environment_for(tool: Tool, main: Environment) -> Environment | None:
    if not tool.package:
        return None
    if tool.language:
        return tool_environment(main, tool.language, [tool.package], with_dependencies=tool.needs_dependencies)
    if tool.needs_dependencies:
        image = replace(main.image, packages=tuple(sorted({*main.image.packages, tool.package})))
        return replace(main, image=image, tools_only=True)
    return Environment("", main.directory, ImageSpec((), (tool.package,)), None, tools_only=True)


def tool_environment(
    main: Environment, language: str, packages: Sequence[str], setup: str = "", *, with_dependencies: bool = False
) -> Environment | None:
    """The project's toolchain with these packages, which stay apart from the project's own dependencies."""
    if not (tooling := record(language, "tooling", Tooling)):
        return None
    command = lines(tooling.install(packages), setup)
    path = tuple(dict.fromkeys(folder for each in records("tooling", Tooling).values() for folder in each.path))
    if not (with_dependencies and main.install):
        toolchains = tuple(each for each in main.image.toolchains if each.name == language)[:1]
        install = Install(command, command)
        return Environment("", main.directory, ImageSpec(toolchains), install, tooling.env, path, tools_only=True)
    own, command = main.install, lines("(", command, ")")
    install = replace(own, whole=lines(own.whole, command), fetch=own.fetch and lines(own.fetch, command), locked=False)
    return replace(main, install=install, env={**tooling.env, **main.env}, path=(*path, *main.path), tools_only=True)

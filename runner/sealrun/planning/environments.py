"""Adapts and joins environments as the configuration asks."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from sealrun.config.schema import SharedSettings
from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.model.plan import Environment, ImageSpec, Install, Kind, Plan, Resolution, Toolchain
from sealrun.model.step_id import StepId
from sealrun.tools.files import relative, upwards
from sealrun.tools.system_packages import well_known


def configured(environment: Environment, *settings: SharedSettings) -> Environment:
    """Later settings win."""
    image, env = environment.image, dict(environment.env)
    for each in settings:
        image = ImageSpec(
            image.toolchains, tuple(sorted({*image.packages, *each.packages})), each.image or image.reference
        )
        env |= each.env
    return replace(environment, image=image, env=env)


def with_packages_of_ci(environment: Environment, context: ProjectContext) -> Environment:
    """The libraries that the project's CI jobs get with apt, where Debian is known to have a package of that name."""
    jobs = {call.job for call in context.checks}
    asked = well_known({word for each in context.calls for job in jobs for word in each.apt_arguments.get(job, ())})
    packages = tuple(dict.fromkeys([*environment.image.packages, *asked]))
    return replace(environment, image=replace(environment.image, packages=packages))


def own_environments(plan: Plan, name: str) -> list[Environment]:
    """The environments of a project's default checks. A workspace member uses those of its workspace."""
    around = (plan.by_folder[folder] for folder in upwards(name) if folder in plan.by_folder)
    project = next((each for each in plan.projects if each.name == name), None) or next(around, None)
    if project is None:
        return []
    stems = {StepId.of(project.name, Kind.DEPS, language) for language in ("", *project.stacks)}
    return [each for each in plan.environments if each.step_id.stem in stems]


def merged(environments: Sequence[Environment], directory: str) -> Environment:
    """One environment with all of their toolchains and dependencies, for a command that may use any."""
    toolchains: dict[str, Toolchain] = {}
    for tool in (tool for each in environments for tool in each.image.toolchains):
        toolchains.setdefault(tool.name, tool)
    packages = tuple(sorted({package for each in environments for package in each.image.packages}))
    reference = next((each.image.reference for each in environments if each.image.reference), None)
    env = {name: value for each in reversed(environments) for name, value in each.env.items()}
    return Environment(
        "",
        directory,
        ImageSpec(tuple(toolchains.values()), packages, reference),
        _merged_install([each for each in environments if each.install], directory, env),
        env,
        tuple(dict.fromkeys(folder for each in environments for folder in each.path)),
        {name: value for each in environments for name, value in each.offline_env.items()},
        resolution=Resolution(
            tuple(path for each in environments for path in each.resolution.files),
            lines(*(each.resolution.record for each in environments)),
        ),
    )


def _merged_install(environments: Sequence[Environment], directory: str, shared: dict[str, str]) -> Install | None:
    def joined(phase: str) -> str | None:
        parts = []
        for each in environments:
            if command := getattr(each.install, phase):
                own = [
                    f"export {name}={shlex.quote(value)}" for name, value in each.env.items() if shared[name] != value
                ]
                folder = relative(each.directory, directory)
                moves = [] if folder == "." else [f"cd ./{shlex.quote(folder)}"]
                parts.append(lines("(", *moves, *own, command, ")") if len(environments) > 1 or moves else command)
        return lines(*parts) or None

    installs = [each.install for each in environments if each.install]
    if not installs:
        return None
    whole = Install(joined("whole") or "", locked=all(each.locked for each in installs))
    if not all(each.fetch for each in installs):
        return whole
    return replace(
        whole,
        fetch=joined("fetch"),
        inputs=tuple(sorted({path for each in installs for path in each.inputs})),
        stubs={path: text for each in installs for path, text in each.stubs.items()},
        setup=joined("setup"),
        setup_online=any(each.setup_online for each in installs),
    )

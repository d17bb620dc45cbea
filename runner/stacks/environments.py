"""Adapts and joins environments as the configuration asks."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from runner.config.schema import Surroundings
from runner.model.plan import Environment, ImageSpec, Install, Resolution, Toolchain
from runner.stacks.base import lines
from runner.stacks.files import relative


def configured(environment: Environment, *settings: Surroundings) -> Environment:
    """Later settings win."""
    image, env = environment.image, dict(environment.env)
    for each in settings:
        image = ImageSpec(
            image.toolchains, tuple(sorted({*image.packages, *each.packages})), each.image or image.reference
        )
        env |= each.env
    return replace(environment, image=image, env=env)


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

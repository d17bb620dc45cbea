"""The image in which a step runs when it is measured."""

from dataclasses import replace

from sealrun.model.plan import Environment, Step, Toolchain


def with_tools(environment: Environment, step: Step) -> Environment:
    """The dependencies stay those of the plain image. Nothing can be added to an image that the project names."""
    if not step.measure or environment.image.reference:
        return environment
    tools = (Toolchain(name, (version,)) for name, version in step.measure.tools.items())
    return replace(environment, image=replace(environment.image, toolchains=(*environment.image.toolchains, *tools)))

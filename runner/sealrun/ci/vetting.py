"""Images are built as root and outside the gate, so an untrusted change may not choose freely what goes into one."""

from collections.abc import Iterable, Sequence

from sealrun.ci.actions.releases import CONDA_PACKAGES, debian_packages
from sealrun.ci.actions.tools import tools
from sealrun.ci.machine.support import package_of_program, supported, tool_of_program
from sealrun.model.plan import ImageSpec
from sealrun.model.releases import FROM_CONDA, package_of
from sealrun.model.text import listing
from sealrun.tools.runner_programs import PROGRAMS_OF_TOOL
from sealrun.tools.system_packages import IN_BASE, debian_names, well_known

TOOL = FROM_CONDA


def unvetted(image: ImageSpec, trusted: Iterable[ImageSpec]) -> list[str]:
    """Its Debian packages, and its tools by their toolchains' names, that are neither well known nor in `trusted`."""
    modules = filter(None, (each.system_modules for each in supported().values()))
    allowed = {
        *IN_BASE,
        *debian_packages(),
        *debian_names(package_of_program().values()),
        *(name for each in modules for name in each.packages.values()),
        *well_known(set(image.packages)),
    }
    allowed |= {name for each in trusted for name in each.packages}
    listed = (each["conda"] for each in tools().values() if "conda" in each)
    known = {TOOL + name for name in (*tool_of_program().values(), *PROGRAMS_OF_TOOL, *listed, *CONDA_PACKAGES)}
    known |= {tool.name for each in trusted for tool in each.toolchains}
    from_conda = (each.name for each in image.toolchains if each.name.startswith(TOOL))
    unknown = (name for name in from_conda if known.isdisjoint((name, TOOL + package_of(name))))
    return [*(name for name in image.packages if name not in allowed), *unknown]


def why_refused(names: Sequence[str]) -> str:
    return (
        f"an untrusted change may not add {listing([name.removeprefix(TOOL) for name in names])} to an image, "
        "which is built as root; list a Debian package under `packages` in the base's .sealrun.yml, "
        "or read the change and run it as your own"
    )

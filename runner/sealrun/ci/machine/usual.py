"""What a hosted runner has and an image may lack, as the lines that ask for it."""

from collections.abc import Iterator

from sealrun.ci.machine.support import package_of_program, supported, tool_of_program
from sealrun.model import regex as re
from sealrun.model.ci import CiJob
from sealrun.model.plan import ImageSpec
from sealrun.model.releases import package_of
from sealrun.model.tasks import positioned
from sealrun.tools.causes import missing_packages
from sealrun.tools.missing_programs import missing_programs
from sealrun.tools.runner_programs import GCC_DIFFERENCES, RUNNER_GCC, RUNNER_LIBRARIES
from sealrun.tools.system_packages import IN_BASE, debian_names


def stand_ins(image: ImageSpec) -> dict[str, str]:
    """By program: the line with which its stand-in asks for it. A language's tool asks for the language first."""
    lines = {name: f"package {package}" for name, package in package_of_program().items()}
    lines |= {name: f"tool {package}" for name, package in tool_of_program().items()}
    present = {each.name for each in image.toolchains}
    for language, support in supported().items():
        if language not in present:
            lines |= dict.fromkeys(support.runner_programs, f"toolchain {language}")
        # A tool such as PDM runs every Python on the path, so a stand-in must go once the image has its version.
        wants = {name: f"toolchain {language} {version}" for name, version in support.versioned_programs.items()}
        lines |= {name: want for name, want in wants.items() if not _has(image, want)}
    return lines


def usual(image: ImageSpec, wants: str) -> list[str]:
    """The lines that a stand-in could have written, less those that the image has already."""
    known = {*stand_ins(image).values(), *(f"package {each}" for each in RUNNER_LIBRARIES)}
    return [line for line in dict.fromkeys(wants.split("\n")) if line in known and not _has(image, line)]


def lacking(image: ImageSpec, log: str, job: CiJob | None) -> str:
    """From a failed step's log. No stand-in catches an absolute path, a step's own PATH, a library or a module."""
    programs = stand_ins(image)
    lines = [programs[name] for name in missing_programs(log) if name in programs]
    if not (job and job.image):
        lines += [f"package {name}" for name in missing_packages(log) if name in RUNNER_LIBRARIES]
    if job and job.system == "github" and not job.image:
        lines += [f"package {name}" for name in _packages_of_missing_modules(log, job)]
        lines += [f"package {RUNNER_GCC}"] if re.search(GCC_DIFFERENCES, log) else []
    return "\n".join(line for line in dict.fromkeys(lines) if not _has(image, line))


def _packages_of_missing_modules(log: str, job: CiJob) -> Iterator[str]:
    for modules in filter(None, (each.system_modules for each in supported().values())):
        if not any(re.search(modules.replaced_by, step.uses) for _, step in positioned(job.steps)):
            yield from filter(None, map(modules.packages.get, re.findall(modules.missing, log)))


def _has(image: ImageSpec, want: str) -> bool:
    """Also true for an image of the project's, to which nothing can be added."""
    kind, name, *version = want.split()
    if image.reference:
        return True
    if kind == "package":
        return {*debian_names([name])} <= {*image.packages, *IN_BASE}
    if version:
        own = (each.versions[0] for each in image.toolchains if each.name.partition("-")[0] == name)
        return any(f"{each}.".startswith(f"{version[0]}.") for each in own)
    return any(name in (each.name, package_of(each.name)) for each in image.toolchains)

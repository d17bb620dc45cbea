"""What a hosted runner has and an image may lack, as the lines that ask for it."""

from sealrun.ci.machine.programs import (
    PACKAGE_OF,
    PACKAGE_OF_MODULE,
    RUNNER_LIBRARIES,
    RUNNER_PYTHON,
    RUNNER_STACK_OF,
    TOOL_OF,
)
from sealrun.model import regex as re
from sealrun.model.ci import CiJob
from sealrun.model.plan import ImageSpec
from sealrun.model.tasks import positioned
from sealrun.tools.causes import missing_packages
from sealrun.tools.missing_programs import missing_programs
from sealrun.tools.system_packages import IN_BASE, debian_names

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")
_OTHER_PYTHON = re.compile(r"setup-(?:python|uv|pdm|miniconda|micromamba|pixi)")


def stand_ins(image: ImageSpec) -> dict[str, str]:
    """By program."""
    names = {each.name for each in image.toolchains}
    return {
        **{name: f"package {package}" for name, package in PACKAGE_OF.items()},
        **{name: f"tool {package}" for name, package in TOOL_OF.items()},
        **{name: f"toolchain {stack}" for name, stack in RUNNER_STACK_OF.items() if stack not in names},
        f"python{RUNNER_PYTHON}": f"toolchain python {RUNNER_PYTHON}",
    }


def usual(image: ImageSpec, wants: str) -> list[str]:
    """The lines that a stand-in could have written, less those that the image has already."""
    known = {*stand_ins(image).values(), *(f"package {each}" for each in RUNNER_LIBRARIES)}
    return [line for line in dict.fromkeys(wants.split("\n")) if line in known and not _has(image, line)]


def lacking(image: ImageSpec, log: str, job: CiJob | None) -> str:
    """No stand-in catches a whole path, a PATH of the step's own, a library, or a module of the runner's own Python."""
    programs = stand_ins(image)
    lines = [programs[name] for name in missing_programs(log) if name in programs]
    if not (job and job.image):
        lines += [f"package {name}" for name in missing_packages(log) if name in RUNNER_LIBRARIES]
    if job and _uses_the_runners_python(job):
        lines += [f"package {PACKAGE_OF_MODULE[each]}" for each in _NO_MODULE.findall(log) if each in PACKAGE_OF_MODULE]
    return "\n".join(line for line in dict.fromkeys(lines) if not _has(image, line))


def _uses_the_runners_python(job: CiJob) -> bool:
    others = (_OTHER_PYTHON.search(step.uses) for _, step in positioned(job.steps))
    return job.system == "github" and not job.image and not any(others)


def _has(image: ImageSpec, want: str) -> bool:
    """Or can never be given it."""
    kind, name, *version = want.split()
    if image.reference:
        return True
    if kind == "package":
        return {*debian_names([name])} <= {*image.packages, *IN_BASE}
    if version:
        own = (each.versions[0] for each in image.toolchains if each.name.partition("-")[0] == name)
        return any(f"{each}.".startswith(f"{version[0]}.") for each in own)
    return any(each.name == (f"conda-{name}" if kind == "tool" else name) for each in image.toolchains)

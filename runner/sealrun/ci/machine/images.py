"""Chooses a job's image from its set-up actions, the programs that it runs, and the image that it names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sealrun.ci.machine.public_images import image_toolchain, image_tools, is_well_known
from sealrun.ci.machine.support import (
    action_runtime,
    language_of_package,
    language_of_program,
    package_of_program,
    supported,
    tool_of_program,
)
from sealrun.ci.machine.toolchains import (
    build_order,
    combined,
    is_sure,
    language_versions,
    tool,
    toolchain,
    unavailable,
)
from sealrun.languages.topics.project import ProjectContext
from sealrun.languages.versions import numbers
from sealrun.model import regex as re
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.releases import FROM_CONDA, package_of, serves
from sealrun.source.tree import Tree
from sealrun.tools.installers import language_of, part_of
from sealrun.tools.runner_programs import PROGRAMS_OF_TOOL
from sealrun.tools.system_packages import IN_BASE, debian_names, is_package_name

# Among a job's programs, it asks for a toolchain that can run JavaScript actions.
ACTION_NODE = "sealrun-action-node"
# The origin of a version that --matrix or the configuration puts in place of CI's own.
FORCED = "--matrix"


def image_for(
    tree: Tree, reference: str, toolchains: Sequence[Toolchain], packages: Sequence[str], programs: Iterable[str]
) -> ImageSpec:
    """`reference` is the image that the job names, if any. What is missed here, the job asks for as it runs."""
    if reference and not is_well_known(reference):
        return ImageSpec(reference=reference)
    programs = set(programs)
    asked = [*filter(None, [image_toolchain(reference)]), *image_tools(reference), *sorted(toolchains, key=_rank)]
    languages = _with_needed(tree, [each for each in asked if language_of(each.name)], programs, packages)
    tools = [tool(tool_of_program()[each], "", "default") for each in sorted(programs & tool_of_program().keys())]
    # A version that is asked for under a name of its own replaces the default too.
    replaced = {FROM_CONDA + package_of(each.name) for each in asked} - {each.name for each in asked}
    tools = [each for each in tools if each.name not in replaced]
    # A tool that is built on a language must come after it.
    implied = [each for support in supported().values() for each in support.implied_toolchains(tree, programs)]
    languages += [each for each in implied if language_of(each.name) and is_sure(each)]
    everything = combined([*languages, *tools, *(each for each in (*asked, *implied) if not language_of(each.name))])
    return ImageSpec(everything, _packages(packages, programs, everything))


def _with_needed(tree: Tree, asked: list[Toolchain], programs: set[str], packages: Sequence[str]) -> list[Toolchain]:
    """The versions that the job sets up, then those that its programs and system packages need."""
    named = sorted({found for each in (*programs, *packages) if (found := _version_in_name(each))})
    versioned = [each for name, version in named if is_sure(each := toolchain(name, version, name + version))]
    set_up = _languages(asked)
    needed = {*map(language_of_program().get, programs), *map(language_of_package().get, packages)}
    needed = (needed | _languages(versioned)) - set_up
    chosen = [*asked, *(_pinned_or_default(tree, name) for name in build_order() if name in needed)]
    for name, support in supported().items():
        # Such a file overrules the version that an action makes the default.
        if name in set_up and any(path in tree for path in support.obeyed_pins):
            chosen.append(_pinned_or_default(tree, name))
    if ACTION_NODE in programs and not action_toolchain(chosen):
        chosen.append(toolchain(action_runtime()[0], "", "default"))
    return [*chosen, *versioned]


def _version_in_name(name: str) -> tuple[str, str] | None:
    """The language and version of a program or package such as `python3.11-venv`."""
    for language, each in supported().items():
        if each.versioned_names and (found := re.fullmatch(each.versioned_names, name)):
            return language, found[1]
    return None


def _packages(named: Sequence[str], programs: set[str], toolchains: Sequence[Toolchain]) -> tuple[str, ...]:
    tools = [each.name.removeprefix("conda-") for each in toolchains]
    lacking = programs - {*tools, *(program for each in tools for program in PROGRAMS_OF_TOOL.get(each, ()))}
    names = [each for each in named if each not in language_of_package() and not _version_in_name(each)]
    names += [package_of_program()[each] for each in lacking & package_of_program().keys()]
    return tuple(sorted(set(debian_names(filter(is_package_name, names))) - IN_BASE))


def is_the_jobs_own(toolchain: Toolchain) -> bool:
    """Its image or the user named it, so it is there before any step asks for it."""
    return toolchain.origin == FORCED or is_well_known(toolchain.origin)


def without(image: ImageSpec, lacking: Toolchain) -> ImageSpec | None:
    """Leaves out a version or a part that is not available, which a step will then ask for. None if no step would."""

    def is_lacking(each: Toolchain) -> bool:
        return lacking.name in (each.name, language_of(each.name)) and each.versions == lacking.versions

    gone = [each for each in image.toolchains if is_lacking(each)]
    if not gone or any(map(is_the_jobs_own, gone)) or not (language_of(lacking.name) or part_of(lacking.name)):
        return None
    left = [each for each in image.toolchains if each not in gone]
    kept = [each for each in left if not part_of(each.name) or any(_holds(other, each) for other in left)]
    for name, support in supported().items():
        if name not in _languages(kept) and any(each.name in support.dependent_recipes for each in kept):
            kept.insert(0, toolchain(name, "", "default"))
    return replace(image, toolchains=combined(kept))


def action_toolchain(toolchains: Iterable[Toolchain]) -> Toolchain | None:
    """The first that can run JavaScript actions."""
    language, runtime = action_runtime()
    own = (each for each in toolchains if language_of(each.name) == language)
    return next((each for each in own if numbers(each.versions[0]) >= runtime.oldest), None)


def _holds(whole: Toolchain, part: Toolchain) -> bool:
    return language_of(whole.name) == part.name.partition("-")[0] and serves(whole.versions[0], part.versions[0])


def _languages(toolchains: Iterable[Toolchain]) -> set[str]:
    return {language_of(each.name) for each in toolchains}


def _rank(toolchain: Toolchain) -> tuple[int, str]:
    """Versions of one language keep their order."""
    language = language_of(toolchain.name)
    return (build_order().index(language), "") if language else (len(build_order()), toolchain.name)


def _pinned_or_default(tree: Tree, language: str) -> Toolchain:
    """Most of a runner's programs ignore a pin, so it is used only if it is sure to be available."""
    project = ProjectContext(tree, ".")
    if read := supported()[language].read_obeyed_pin:
        # If it is not available, the shim that obeys it says so.
        usable = not unavailable(found := read(project))
    else:
        usable = is_sure(found := language_versions()[language].choose(project, ()))
    return found if usable else toolchain(language, "", "default")

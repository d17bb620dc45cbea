"""Chooses a job's image from its set-up actions, the programs that it runs, and the image that it names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sealrun.ci.machine.programs import PACKAGE_OF, STACK_OF, STACK_OF_PACKAGE, TOOL_OF
from sealrun.ci.machine.toolchains import combined, is_sure, language_versions, tool, toolchain, unavailable
from sealrun.languages.go.linters import LINTER
from sealrun.languages.topics.project import ProjectContext
from sealrun.languages.versions import numbers
from sealrun.model import regex as re
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.releases import serves
from sealrun.source.tree import Tree
from sealrun.tools.installers import language_of, part_of
from sealrun.tools.system_packages import IN_BASE, debian_names, is_package_name

# Among a job's programs, it asks for a Node that can run JavaScript actions.
ACTION_NODE = "sealrun-action-node"
_OLDEST_ACTION_NODE = 20
# The origin of a version that --matrix or the configuration puts in place of CI's own.
FORCED = "--matrix"
# The slowest to build comes first, where most images share it.
_ORDER = ("rust", "go", "ruby", "python", "node")
_PYTHON = re.compile(r"python(3\.[0-9]{1,2})(-[a-z]+)?")
_PROGRAMS_OF = {"openjdk": ("java", "javac", "jar", "keytool"), "maven": ("mvn",)}
_LANGUAGES = {"python": "python", "node": "node", "golang": "go", "go": "go", "rust": "rust", "ruby": "ruby"}
_SYSTEMS = ("debian", "ubuntu", "buildpack-deps", "alpine")
# Docker's own images, as they are named directly, through a registry's `library`, or through a mirror.
_OFFICIAL = r"(?:(?:[^/]+/)*(?:library|dependency_proxy/containers)/|[^/]*(?:docker|mirror|proxy|cache)[^/]*\.[^/]*/)?"
_WELL_KNOWN = re.compile(
    rf"(?:{_OFFICIAL}(?P<official>{'|'.join([*_LANGUAGES, *_SYSTEMS])})"
    rf"|(?:[^/]+/)*(?:(?:cimg|circleci)/(?P<circle>{'|'.join(_LANGUAGES)}|base)|astral(?:-sh)?/(?P<uv>uv)))"
    r"(?::(?P<tag>[\w.-]+))?(?:@sha256:[0-9a-f]+)?"
)


def image_for(
    tree: Tree, reference: str, toolchains: Sequence[Toolchain], packages: Sequence[str], programs: Iterable[str]
) -> ImageSpec:
    """`reference` is the image that the job names, if any. What is missed here, the job asks for as it runs."""
    if reference and not _well_known(reference):
        return ImageSpec(reference=reference)
    programs = set(programs)
    asked = [*filter(None, [image_toolchain(reference)]), *sorted(toolchains, key=_rank)]
    stacks = _with_needed(tree, [each for each in asked if stack_of(each)], programs, packages)
    tools = [tool(TOOL_OF[each], "", "default") for each in sorted(programs & TOOL_OF.keys())]
    # A tool that is built on a stack must come after it.
    everything = combined([*stacks, *tools, *(each for each in asked if not stack_of(each))])
    return ImageSpec(everything, _packages(packages, programs, everything))


def _with_needed(tree: Tree, asked: list[Toolchain], programs: set[str], packages: Sequence[str]) -> list[Toolchain]:
    named = sorted({found[1] for each in (*programs, *packages) if (found := _PYTHON.fullmatch(each))})
    pythons = [each for version in named if is_sure(each := toolchain("python", version, f"python{version}"))]
    needed = {*map(STACK_OF.get, programs), *map(STACK_OF_PACKAGE.get, packages), *map(stack_of, pythons)}
    needed -= set(map(stack_of, asked))
    chosen = [*asked, *(_unasked(tree, stack) for stack in _ORDER if stack in needed)]
    if "rust" in map(stack_of, asked) and ("rust-toolchain" in tree or "rust-toolchain.toml" in tree):
        # rustup prefers it to the toolchain that an action makes the default.
        chosen.append(_unasked(tree, "rust"))
    if ACTION_NODE in programs and not action_node(chosen):
        chosen.append(toolchain("node", "", "default"))
    return [*chosen, *pythons]


def _packages(named: Sequence[str], programs: set[str], toolchains: Sequence[Toolchain]) -> tuple[str, ...]:
    tools = [each.name.removeprefix("conda-") for each in toolchains]
    lacking = programs - {*tools, *(program for each in tools for program in _PROGRAMS_OF.get(each, ()))}
    names = [each for each in named if each not in STACK_OF_PACKAGE and not _PYTHON.fullmatch(each)]
    names += [PACKAGE_OF[each] for each in lacking & PACKAGE_OF.keys()]
    return tuple(sorted(set(debian_names(filter(is_package_name, names))) - IN_BASE))


def is_the_jobs_own(toolchain: Toolchain) -> bool:
    """Its image or the user named it, so it is there before any step asks for it."""
    return toolchain.origin == FORCED or bool(_well_known(toolchain.origin))


def without(image: ImageSpec, lacking: Toolchain) -> ImageSpec | None:
    """Leaves out a version or a part that cannot be had, which a step will then ask for. None if no step would."""

    def is_lacking(each: Toolchain) -> bool:
        same = each.name == lacking.name or stack_of(each) == lacking.name
        return same and each.versions == lacking.versions

    gone = [each for each in image.toolchains if is_lacking(each)]
    if not gone or any(map(is_the_jobs_own, gone)) or not (stack_of(lacking) or part_of(lacking.name)):
        return None
    kept = [each for each in image.toolchains if each not in gone]
    rusts = [each.versions[0] for each in kept if stack_of(each) == "rust"]
    kept = [each for each in kept if not part_of(each.name) or any(serves(one, each.versions[0]) for one in rusts)]
    # Its recipe builds on a Go.
    if "go" not in map(stack_of, kept) and any(each.name == LINTER for each in kept):
        kept.insert(0, toolchain("go", "", "default"))
    return replace(image, toolchains=combined(kept))


def action_node(toolchains: Iterable[Toolchain]) -> Toolchain | None:
    nodes = (each for each in toolchains if stack_of(each) == "node")
    return next((each for each in nodes if numbers(each.versions[0]) >= (_OLDEST_ACTION_NODE,)), None)


def image_toolchain(reference: str) -> Toolchain | None:
    if not (found := _well_known(reference)):
        return None
    tag = found["tag"] or ""
    if found["uv"]:
        python = re.search(r"python([0-9.]+)", tag)
        return toolchain("python", python[1] if python else "", reference)
    if not (stack := _LANGUAGES.get(found["official"] or found["circle"])):
        return None
    first = tag.partition("-")[0]
    if stack == "node" and f"lts/{first}" in language_versions()[stack].aliases:
        first = f"lts/{first}"
    return toolchain(stack, first if re.match(r"[0-9]|lts|current|latest|tip|nightly", first) else "", reference)


def stand_in_note(reference: str) -> str | None:
    """What a run should say of a job that names this image."""
    if not _well_known(reference):
        return None
    own = image_toolchain(reference)
    having = f" with {own.name} {own.versions[0]}" if own else ""
    return f"sealrun's own Debian image{having} stands in for {reference}, in which only root could install anything."


def _well_known(reference: str) -> re.Match[str] | None:
    return _WELL_KNOWN.fullmatch(reference) if len(reference) <= 400 else None


def _rank(toolchain: Toolchain) -> tuple[int, str]:
    """Versions of one stack keep their order."""
    stack = stack_of(toolchain)
    return (_ORDER.index(stack), "") if stack else (len(_ORDER), toolchain.name)


def _unasked(tree: Tree, stack: str) -> Toolchain:
    """The repository's pin, or else the default. Where a tool obeys a pin that cannot be had, its shim says so."""
    from sealrun.languages.rust import project as rust

    project = ProjectContext(tree, ".")
    found = rust.toolchain(project) if stack == "rust" else language_versions()[stack].choose(project, ())
    # A runner's cargo obeys the pin, and its other programs do not.
    usable = not unavailable(found) if stack == "rust" else is_sure(found)
    return found if usable else toolchain(stack, "", "default")


def stack_of(toolchain: Toolchain) -> str:
    return language_of(toolchain.name)

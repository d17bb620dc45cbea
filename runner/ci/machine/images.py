"""Chooses a job's image from its set-up actions, the programs that it runs, and the image that it names."""

import re
from collections.abc import Iterable, Sequence

from runner.ci.machine.programs import PACKAGE_OF, STACK_OF, STACK_OF_PACKAGE, TOOL_OF
from runner.ci.machine.toolchains import combined, stack_of, stack_versions, tool, toolchain, unavailable
from runner.model.plan import ImageSpec, Toolchain
from runner.source.tree import Tree
from runner.stacks.base import Survey
from runner.stacks.versions import numbers
from runner.tools.system_packages import debian_names

# Among a job's programs, it asks for a Node that can run JavaScript actions.
ACTION_NODE = "sealrun-action-node"
_OLDEST_ACTION_NODE = 20
# The slowest to build comes first, where most images share it.
_ORDER = ("rust", "go", "ruby", "python", "node")
_PYTHON = re.compile(r"(python3\.[0-9]{1,2})(-[a-z]+)?")
_PROGRAMS_OF = {"conda-openjdk": ("java", "javac", "jar", "keytool"), "conda-maven": ("mvn",)}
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
    if reference and not _well_known(reference):
        return ImageSpec(reference=reference)
    programs = set(programs)
    own = image_toolchain(reference)
    asked = [*([own] if own else []), *sorted(toolchains, key=_rank)]
    stacks = {STACK_OF[each] for each in programs & STACK_OF.keys()}
    stacks |= {STACK_OF_PACKAGE[each] for each in packages if each in STACK_OF_PACKAGE}
    named = sorted({found[1] for each in (*programs, *packages) if (found := _PYTHON.fullmatch(each))})
    pythons = [each for name in named if not unavailable(each := toolchain("python", name[6:], name))]
    stacks |= {"python"} if pythons else set()
    # A tool that is built on a stack must come after it.
    chosen = [each for each in asked if stack_of(each)]
    chosen += [_unasked(tree, stack) for stack in _ORDER if stack in stacks and stack not in map(stack_of, chosen)]
    if "rust" in map(stack_of, chosen) and ("rust-toolchain" in tree or "rust-toolchain.toml" in tree):
        # It comes before the toolchain that an action makes the default.
        chosen.append(_unasked(tree, "rust"))
    if ACTION_NODE in programs and not action_node(chosen):
        chosen.append(toolchain("node", "", "default"))
    tools = [tool(TOOL_OF[each], "", "default") for each in sorted(programs & TOOL_OF.keys())]
    given = [each for each in packages if each not in STACK_OF_PACKAGE and not _PYTHON.fullmatch(each)]
    # `time` is mostly the shell's own, and an action may have set up the others.
    provided = {
        "time",
        *(name for each in toolchains for name in _PROGRAMS_OF.get(each.name, (each.name.removeprefix("conda-"),))),
    }
    needed = set(debian_names([*given, *(PACKAGE_OF[each] for each in (programs - provided) & PACKAGE_OF.keys())]))
    everything = combined([*chosen, *pythons, *tools, *(each for each in asked if not stack_of(each))])
    return ImageSpec(everything, tuple(sorted(needed)))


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
    if stack == "node" and f"lts/{first}" in stack_versions()[stack].aliases:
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
    from runner.stacks import rust

    survey = Survey(tree, ".")
    found = rust.toolchain(survey) if stack == "rust" else stack_versions()[stack].choose(survey, ())
    return toolchain(stack, "", "default") if unavailable(found) else found

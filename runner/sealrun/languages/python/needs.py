"""Which of a project's many dependency sets a check needs: the usual ones, and its tool's."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sealrun.languages.python.manifest import Manifest, name_of, read_requirements
from sealrun.model import regex as re
from sealrun.tools.files import relative

_TEST_NAME = re.compile(r"(^|[-_/])test(s|ing)?($|[-_./])")
_DEV_NAME = re.compile(r"(^|[-_/])dev(el|elop|elopment)?($|[-_./])")


@dataclass(frozen=True)
class Needs:
    packages: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(
            *(
                tuple(dict.fromkeys(mine + theirs))
                for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)
            )
        )

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def requirements(self, manifest: Manifest) -> list[str]:
        sets = [
            *(manifest.groups.get(name, []) for name in self.groups),
            *(manifest.extras.get(name, []) for name in self.extras),
        ]
        sets += read_requirements(manifest.tree, self.files).values()
        return [*self.packages, *(line for each in sets for line in each)]


def usual(manifest: Manifest) -> Needs:
    """The sets named for tests, or else for development. Installing all of them can break the suite."""
    directory = manifest.project.directory
    files = {relative(path, directory): path for path in manifest.requirement_files}
    base = Needs(
        files=tuple(path for name, path in files.items() if name in ("requirements.txt", "requirements/base.txt"))
    )
    for pattern in (_TEST_NAME, _DEV_NAME):
        found = Needs(
            files=tuple(
                path for name, path in files.items() if pattern.search(name) and not re.search("min|doc", name)
            ),
            groups=tuple(name for name in manifest.groups if pattern.fullmatch(name)),
            extras=tuple(name for name in manifest.extras if pattern.fullmatch(name)),
        )
        if found:
            break
    needs = (
        base | found | Needs(packages=tuple(manifest.setup_list("tests_require")), extras=_skipped_without(manifest))
    )
    return needs if manifest.manager == "pip" else replace(needs, files=())


def _skipped_without(manifest: Manifest) -> tuple[str, ...]:
    """The smallest extra for each module whose absence makes tests skip themselves."""
    files = (
        [path for path in manifest.project.files if path.endswith(".py") and "test" in path] if manifest.extras else []
    )
    modules = {
        name_of(module)
        for path in files[:300]
        for module in re.findall(r"""importorskip\(\s*['"](\w+)""", manifest.tree.text(path))
    }
    smallest_first = sorted(manifest.extras.items(), key=lambda each: len(each[1]))
    chosen = (
        next((extra for extra, listed in smallest_first if names.intersection(map(name_of, listed))), None)
        for names in ({module, f"py{module}", f"python-{module}"} for module in sorted(modules))
    )
    return tuple(dict.fromkeys(filter(None, chosen)))


def with_tool(manifest: Manifest, needs: Needs, tool: str) -> Needs:
    """Adds a tool at the project's own version: through the group or extra that declares it, or else by name."""
    if tool in map(name_of, [*manifest.dependencies, *needs.requirements(manifest)]):
        return needs
    for field, sets in (("groups", manifest.groups), ("extras", manifest.extras)):
        if declaring := [name for name, requirements in sets.items() if tool in map(name_of, requirements)]:
            return needs | replace(Needs(), **{field: (min(declaring, key=lambda name: len(sets[name])),)})
    return needs | Needs(packages=(pinned(manifest, tool, manifest.declared),))


def pinned(manifest: Manifest, tool: str, requirements: Iterable[str]) -> str:
    if version := manifest.locked.get(tool):
        return f"{tool}=={version}"
    return next((each for each in requirements if name_of(each) == tool and re.search(r"[=<>~\[]", each)), tool)

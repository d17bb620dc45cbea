"""Which of a project's many dependency sets a check needs: those that its CI job installs, or the usual ones."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from runner.stacks.automation.calls import Call, flag_values
from runner.stacks.files import join, relative
from runner.stacks.python.manifest import Manifest, is_local, name_of, read_requirements

# What CI installs in order to run CI.
_CI_TOOLS = re.compile(
    r"pip|pipx|uv|(tox|nox|poetry|pdm|pre-commit|hatch)(-.*)?|pipenv|coveralls|codecov|twine|build|virtualenv"
)
_VALUED = (
    "-r",
    "--requirement",
    "-c",
    "--constraint",
    "--group",
    "--extra",
    "-i",
    "--index-url",
    "--extra-index-url",
    "-f",
    "--find-links",
    "--python",
    "-p",
    "--only-binary",
    "--no-binary",
    "--upgrade-strategy",
    "--resolution",
    "-C",
)
_TEST_NAME = re.compile(r"(^|[-_/])test(s|ing)?($|[-_./])")
_DEV_NAME = re.compile(r"(^|[-_/])dev(el|elop|elopment)?($|[-_./])")


@dataclass(frozen=True)
class Needs:
    packages: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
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


def installed_by(manifest: Manifest, calls: Iterable[Call]) -> Needs:
    needs = Needs()
    for call in calls:
        if (
            (re.fullmatch(r"pip[\d.]*", call.program) and call.arguments[:1] == ["install"])
            or call.starts("uv", "pip", "install")
            or call.starts("uv", "pip", "sync")
        ):
            needs |= _pip_install(manifest, call)
        elif call.program in ("uv", "poetry", "pdm") and {"sync", "install"}.intersection(call.arguments[:1]):
            needs |= _manager_flags(manifest, call.arguments, call.program)
        if call.launcher[:1] in (("uv",), ("uvx",), ("pipx",)):
            needs |= _manager_flags(manifest, list(call.launcher), "uv")
        if manifest.manager == "pip" and "dev" in manifest.groups and _syncs_dev_group(call):
            needs |= Needs(groups=("dev",))
    return needs


def _syncs_dev_group(call: Call) -> bool:
    """uv installs it unasked, with or without a lock file."""
    words = call.argv if call.starts("uv", "sync") else list(call.launcher)
    declines = any(
        word.startswith(("--no-dev", "--no-default-groups", "--only-group", "--no-project")) for word in words
    )
    return words[:2] in (["uv", "sync"], ["uv", "run"]) and not declines


def _pip_install(manifest: Manifest, call: Call) -> Needs:
    def paths(*flags: str) -> tuple[str, ...]:
        return tuple(path for name in call.values(*flags) if (path := join(call.directory, name)) in manifest.tree)

    words = [re.sub(r"^(-e|--editable=)(?=\.)", "", word) for word in call.without(valued=_VALUED).arguments]
    given = [
        word
        for word in words[words.index("install") + 1 if "install" in words else 2 :]
        if not word.startswith("-") and "$" not in word
    ]
    local = [word for word in given if is_local(word)]
    extras = [
        *call.values("--extra"),
        *(each for word in local for each in re.findall(r"[\w-]+", word.partition("[")[2])),
    ]
    folders = [join(call.directory, word.partition("[")[0]) for word in local]
    others = [
        f"./{relative(each, manifest.survey.directory)}"
        for each in folders
        if each != manifest.survey.directory and manifest.tree.under(each)
    ]
    packages = [word for word in given if word not in local and not _CI_TOOLS.fullmatch(name_of(word))]
    files = paths("-r", "--requirement") + tuple(
        path
        for word in local + packages
        if (path := join(call.directory, word)).endswith(".txt") and path in manifest.tree
    )
    return Needs(
        (*(each for each in packages if not each.endswith(".txt")), *others),
        tuple(path for path in files if not path.endswith(".toml")),
        paths("-c", "--constraint"),
        tuple(group for group in call.values("--group") if group in manifest.groups),
        tuple(manifest.extras if "--all-extras" in call.arguments else extras),
    )


def _manager_flags(manifest: Manifest, argv: list[str], manager: str) -> Needs:
    def names(*flags: str) -> list[str]:
        return [name for value in flag_values(argv, *flags) for name in re.split("[, ]", value)]

    groups = names("--group", "--only-group", "-G", *(("--with", "--only") if manager == "poetry" else ()))
    extras = names("--extra", "--extras", "-E", "-G")
    return Needs(
        packages=tuple(
            each
            for each in flag_values(argv, "--with", "--from", "--spec")
            if manager == "uv" and not _CI_TOOLS.fullmatch(name_of(each))
        ),
        groups=tuple(each for each in manifest.groups if each in groups or "--all-groups" in argv or ":all" in groups),
        extras=tuple(each for each in manifest.extras if each in extras or "--all-extras" in argv or ":all" in extras),
    )


def usual(manifest: Manifest) -> Needs:
    """The sets named for tests, or else for development. Installing all of them can break the suite."""
    directory = manifest.survey.directory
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
        [path for path in manifest.survey.files if path.endswith(".py") and "test" in path] if manifest.extras else []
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
    """Adds a tool at the project's own version: through the set that declares it, or else by itself."""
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

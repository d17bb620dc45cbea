"""The commands that a contributor would run in a folder that has no CI."""

import shlex
from collections.abc import Iterator, Mapping

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.catalog import all_tools
from sealrun.tools.files import folder_of, join, table
from sealrun.tools.tasks import hatch, make, nox, tox

_STATIC = re.compile(
    r"lint(ers?|ing)?|style|flake8|ruff|pep8|type-?check(ing)?|types?|typing|mypy|pyright|vet"
    r"|(fmt|format)[-_]check|check[-_](fmt|format)"
)
_TESTS = re.compile(r"(unit[-_]?)?tests?|pytest|unit")
_UNUSUAL = re.compile(r"(?:^|-)(pypy\w*|min\w*|lowest|oldest|\w*dev|\w*main|nightly|docs?|\w*\dt)(?:-|$)")
_PYTHON_FACTOR = re.compile(r"(py)?3\.?\d+|py3?")


def local_commands(tree: Tree, directory: str, versions: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each command, and the file that it comes from.

    `versions` gives the version of each language that the folder has a project of. Other languages' task runners are
    left out. Those that make their own environments come first.
    """
    runners = [(tool, tool.tasks) for tool in all_tools() if tool.tasks and tool.language in ("", *versions)]
    return [
        found
        for tool, tasks in sorted(runners, key=lambda each: not each[1].makes_environments)
        if tasks.local_commands
        for found in tasks.local_commands(tree, directory, ".".join(versions.get(tool.language, "").split(".")[:2]))
    ]


def tox_commands(tree: Tree, directory: str, python: str) -> Iterator[tuple[str, str]]:
    if not (settings := tox.read_tox(tree, directory)):
        return
    static = [name for name in settings.env_list if any(map(_STATIC.fullmatch, [name, *name.split("-")]))]
    suites = [
        name
        for name in settings.env_list
        if name not in static
        and not _UNUSUAL.search(name)
        and any(_PYTHON_FACTOR.fullmatch(factor) or _TESTS.fullmatch(factor) for factor in name.split("-"))
    ]
    # A list runs from old to new, and the fewest factors are the plainest run.
    suites.reverse()
    ranked = sorted(suites, key=lambda name: (tox.python_of(name) not in (python, ""), name.count("-")))
    for name in dict.fromkeys(_on_python(name, python) for name in [*(ranked[:1] or ["py"]), *static]):
        if settings.setting(name, "commands"):
            yield f"tox -e {shlex.quote(name)}", settings.path


def _on_python(name: str, python: str) -> str:
    """tox makes an environment for any Python, listed or not."""
    if not python or tox.python_of(name) in (python, ""):
        return name
    own = f"py{python.replace('.', '')}"
    return "-".join(own if _PYTHON_FACTOR.fullmatch(factor) else factor for factor in name.split("-"))


def nox_commands(tree: Tree, directory: str, python: str) -> Iterator[tuple[str, str]]:
    if not (noxfile := nox.read_noxfile(tree, join(directory, "noxfile.py"))):
        return
    suites = list(filter(_TESTS.fullmatch, noxfile.sessions))[:1]
    static = [name for name, session in noxfile.sessions.items() if session.default and _STATIC.fullmatch(name)]
    for name in [*suites, *static]:
        # nox skips a session whose Python is missing, and then passes.
        forced = f" --force-python {python}" if python and noxfile.sessions[name].pythons else ""
        yield f"nox -s {name}{forced}", noxfile.path


def hatch_commands(tree: Tree, directory: str, _python: str) -> Iterator[tuple[str, str]]:
    path, known = hatch.environments(tree, directory)
    usual = (("default", "test"), ("test", "test"), ("test", "run"))
    suites = [f"hatch run {name}:{script}" for name, script in usual if script in table(known, name, "scripts")]
    yield from ((command, path) for command in (["hatch test"] if hatch.TEST in known else suites[:1]))
    for name in filter(re.compile(r"[\w-]+").fullmatch, known):
        for script in table(known, name, "scripts"):
            if _STATIC.fullmatch(script) or (script == "check" and _STATIC.fullmatch(name)):
                yield f"hatch run {name}:{script}", path


def make_commands(tree: Tree, directory: str, _version: str) -> Iterator[tuple[str, str]]:
    return _targets(tree, directory, "make")


def just_commands(tree: Tree, directory: str, _version: str) -> Iterator[tuple[str, str]]:
    return _targets(tree, directory, "just")


def _targets(tree: Tree, directory: str, program: str) -> Iterator[tuple[str, str]]:
    targets = make.read_targets(tree, program, directory)
    if not targets or folder_of(targets.path) != directory:
        return
    names = [name for name in targets.recipes if name in ("test", "tests") or _STATIC.fullmatch(name)]
    # `check` mostly runs the others again.
    if "check" in targets.recipes and not (names and set(targets.prerequisites["check"]) & set(names)):
        names.append("check")
    yield from ((f"{program} {name}", targets.path) for name in names)

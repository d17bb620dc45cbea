"""A Python project's default test command, as its files suggest."""

import shlex
from collections.abc import Iterator, Sequence

from sealrun.languages.python.manifest import Manifest
from sealrun.languages.python.sources import SOURCES
from sealrun.languages.topics.project import CheckSpec
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, parse_ini, relative, string

_TEST_FILE = re.compile(SOURCES.test_files)
_NOT_OWN = re.compile(r"(^|/)(examples?|docs?|fixtures|vendor|node_modules|\.[^/]+)/")


def has_tests(_tree: Tree, directory: str, files: Sequence[str]) -> bool:
    return bool(_test_files(directory, files))


def _test_files(directory: str, files: Sequence[str]) -> list[str]:
    return [path for path in files if _TEST_FILE.search(path) and not _NOT_OWN.search(relative(path, directory))]


def _pytest_settings(manifest: Manifest) -> str | None:
    project = manifest.project
    shared = {
        "pyproject.toml": "pytest" in manifest.tool,
        "setup.cfg": "tool:pytest" in manifest.setup_cfg,
        "tox.ini": "pytest" in parse_ini(manifest.tree.text(project.path("tox.ini"))),
    }
    own = ("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")
    return project.first(*own, *(name for name, has_section in shared.items() if has_section))


def default_tests(manifest: Manifest) -> Iterator[CheckSpec]:
    project, tree = manifest.project, manifest.tree
    files = _test_files(project.directory, project.files)
    settings = _pytest_settings(manifest)
    if not files and not (settings and any(path.endswith(".py") for path in project.files)):
        return
    sources = [tree.text(path) for path in files[:50]]
    plain = all(
        "unittest" in text and not re.search(r"pytest|^(async )?def test", text, re.MULTILINE) for text in sources
    )
    # unittest would not discover a file named `*_test.py`.
    plain = plain and all(path.rpartition("/")[2].startswith("test") for path in files)
    if settings or manifest.declares("pytest"):
        tool = "pytest"
    else:
        tool = "django" if project.first("manage.py") else "unittest" if plain else "pytest"
    yield CheckSpec(Kind.TESTS, tool, _default_tests(manifest, tool), settings or files[0], project.directory)


def _default_tests(manifest: Manifest, tool: str) -> str:
    project = manifest.project
    if tool == "django":
        return "python manage.py test"
    folders = {relative(folder_of(path), project.directory) for path in _test_files(project.directory, project.files)}
    if tool == "unittest":
        hidden = [
            each
            for each in sorted(folders)
            if each != "." and join(project.directory, each, "__init__.py") not in manifest.tree
        ]
        found_alone = ["python -m unittest"] if len(hidden) < len(folders) or not folders else []
        # Discovery does not enter a folder that is not a package.
        return "\n".join([*found_alone, *(f"python -m unittest discover -s {shlex.quote(each)}" for each in hidden)])
    inner = {folder_of(path) for path in project.files if path.endswith(("/pyproject.toml", "/setup.py"))}
    foreign = {*project.nested, *(inner - {project.directory, *project.members})}
    ignored = "".join(f" --ignore={shlex.quote(relative(each, project.directory))}" for each in sorted(foreign)[:30])
    return "python -m pytest" + ("" if string(manifest.tool, "pytest", "ini_options", "testpaths") else ignored)

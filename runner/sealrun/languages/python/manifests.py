"""Python's manifests and lock files."""

from collections.abc import Iterator

from sealrun.languages.topics.manifests import (
    VERSION_NUMBER,
    LockFile,
    Manifests,
    by_pattern,
    folders_by_name,
    toml_packages,
)
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import join, read_toml, string, table

# By the package manager that writes it.
LOCK_FILES = {
    "uv": LockFile("uv.lock", toml_packages, "toml"),
    "poetry": LockFile("poetry.lock", toml_packages, "toml"),
    "pdm": LockFile("pdm.lock", toml_packages, "toml"),
    "pipenv": LockFile("Pipfile.lock", syntax="json"),
}


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _project_name(tree: Tree, path: str) -> str:
    return normalised(string(read_toml(tree, path), "project", "name"))


def _workspace_dependencies(tree: Tree, folder: str) -> Iterator[str]:
    for name, source in table(read_toml(tree, join(folder, "pyproject.toml")), "tool", "uv", "sources").items():
        if table(source).get("workspace"):
            yield from folders_by_name(tree, "pyproject.toml", _project_name).get(normalised(name), ())


MANIFESTS = Manifests(
    files=("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements*.txt"),
    lock_files=tuple(LOCK_FILES.values()),
    installed=(LockFile("*.txt", by_pattern(r"^([\w.-]+)(?:==| @ )(\S+)")),),
    package_lists=r"(^|/)(requirements|constraints)[\w./-]*\.(txt|in)$|[-_]requirements\.txt$",
    vendored=("site-packages",),
    generated=("__pycache__/", "*.pyc", ".*_cache/", ".hypothesis/", ".coverage", ".venv/", ".tox/", "*.egg-info/"),
    path_settings=("requirements/*.txt",),
    named_dependencies=_workspace_dependencies,
    inherited=("conftest.py", "pylintrc", "mypyrc"),
    build_files=("pyproject.toml", "setup.py"),
    native_builders=("scikit", "skbuild", "mesonpy"),
    version_keys={"pyproject.toml": (("project", "version"), ("tool", "poetry", "version"))},
    version_numbers={
        r"requirements[\w.-]*\.txt": rf"(?m)(?<=[=<>~]=){VERSION_NUMBER}(?=[ \t]*(?:[,#\\]|$))"
        r"|(?<!\s)(?:\s*+\\\n\s*+--hash=\S+)+",
        r"_*(version|about|init)_*\.py": rf"""(?<=__version__ = ["']){VERSION_NUMBER}"""
        rf"""|(?<=VERSION = ["']){VERSION_NUMBER}""",
    },
)

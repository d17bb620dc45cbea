"""Selects tests in pytest, unittest and Django."""

import ast
import shlex
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import folder_of, join, parse_ini, read_toml, relative, strings, table, upwards
from sealrun.tools.selectors.base import Invocation, Pick, dropping, operands

_PYTEST_VALUED = (
    "-m", "-k", "-c", "-p", "-o", "-W", "-n", "--ignore", "--ignore-glob", "--deselect", "--cov", "--cov-config",
    "--cov-report", "--junitxml", "--junit-xml", "--basetemp", "--rootdir", "--confcutdir", "--config-file",
)  # fmt: skip
_COVERAGE_SETTINGS = ("pyproject.toml", ".coveragerc", "setup.cfg", "tox.ini")
_DISCOVERY = ("-s", "-p", "-t", "-k", "--start-directory", "--pattern", "--top-level-directory")
_DJANGO_VALUED = ("--settings", "--pythonpath", "--parallel", "--tag", "--exclude-tag", "--testrunner", "-v", "-k")


def _qualified(tree: Tree, pick: Pick) -> list[str]:
    """`Class::test` for each test of that name in the file, where the pick gives only `test`."""

    def walk(node: ast.Module | ast.ClassDef, prefix: str) -> Iterator[str]:
        for each in node.body:
            if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and each.name == pick.name:
                yield prefix + each.name
            elif isinstance(each, ast.ClassDef):
                yield from walk(each, f"{prefix}{each.name}::")

    try:
        with warnings.catch_warnings(action="ignore"):
            return list(walk(ast.parse(tree.text(pick.file)), "")) or [pick.name]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [pick.name]


def _added_options(found: Invocation) -> Iterator[str]:
    """pytest's `addopts`. Elsewhere in these files, an option may be for a plugin that this step lacks."""
    for name in ("pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg"):
        sections = parse_ini(found.settings(name))
        yield from (sections.get(section, {}).get("addopts", "") for section in ("pytest", "tool:pytest"))
    project, own = (
        read_toml(found.tree, join(found.call.directory, name)) for name in ("pyproject.toml", "pytest.toml")
    )
    for section in (table(project, "tool", "pytest"), table(own, "pytest")):
        yield from strings(section, "addopts") + strings(section, "ini_options", "addopts")


def pytest(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith(".py") for each in picks):
        return None
    call = found.call
    call = dropping(call, [at for at in operands(call, _PYTEST_VALUED) if found.is_tracked(call.argv[at])])
    ids = [
        "::".join(filter(None, [found.path(each.file), name]))
        for each in picks
        for name in _qualified(found.tree, each)
    ]
    texts = [*found.launcher, call.text, call.env.get("PYTEST_ADDOPTS", ""), *_added_options(found)]
    # A part of the suite covers less than a threshold asks.
    return found.command(call, *(["--no-cov"] if any("--cov" in text for text in texts) else []), *dict.fromkeys(ids))


def _labels(found: Invocation, picks: Sequence[Pick]) -> tuple[Invocation, list[str]]:
    """Dotted names, and the folders that they start from put on the import path."""
    labels, roots = [], []
    for pick in picks:
        folders = upwards(folder_of(pick.file))
        root = next((each for each in folders if join(each, "__init__.py") not in found.tree), ".")
        module = relative(pick.file, root).removesuffix(".py").replace("/", ".")
        labels += [f"{module}.{name.replace('::', '.')}".rstrip(".") for name in _qualified(found.tree, pick)]
        roots += [shlex.quote(found.path(root))] if root != found.call.directory else []
    if roots:
        path = f"export PYTHONPATH={':'.join(dict.fromkeys(roots))}${{PYTHONPATH:+:$PYTHONPATH}}\n"
        found = replace(found, launcher=(path + " ".join(found.launcher),))
    return found, list(dict.fromkeys(labels))


def unittest(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith(".py") for each in picks):
        return None
    call = found.call.without(valued=_DISCOVERY)
    found, labels = _labels(found, picks)
    return found.command(dropping(call, operands(call, ())), *labels)


def django(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith(".py") for each in picks):
        return None
    call = found.call
    found, labels = _labels(found, picks)
    return found.command(dropping(call, operands(call, _DJANGO_VALUED, call.argv.index("test") + 1)), *labels)


def read_dotted_name(label: str, tree: Tree, directory: str) -> Pick | None:
    """unittest's `package.module.Class.test`, which may start below the step's folder."""
    if not re.fullmatch(r"\w+(\.\w+)+", label):
        return None
    parts = label.removeprefix("unittest.loader._FailedTest.").split(".")
    for count in range(len(parts), 0, -1):
        tail = "/".join(parts[:count]) + ".py"
        files = [path for path in tree.under(directory) if f"/{path}".endswith(f"/{tail}")]
        if files:
            return Pick(min(files, key=len), "::".join(parts[count:]))
    return None


def usual_command(tree: Tree, file: str) -> str:
    has_pytest = any("pytest" in tree.text(path) for path in tree.named("pyproject.toml", "requirements.txt"))
    return "python3 -m unittest" if "TestCase" in tree.text(file) and not has_pytest else "python3 -m pytest"


def has_no_threshold(tree: Tree, call: Call) -> bool:
    """Whether a call of coverage.py only reports, whatever the figure."""
    texts = [call.text, *(tree.text(join(call.directory, name)) for name in _COVERAGE_SETTINGS)]
    return call.subcommand != "run" and not any(re.search("fail[-_]under", text) for text in texts)

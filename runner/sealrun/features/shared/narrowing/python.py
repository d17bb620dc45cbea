"""Selects tests in pytest, unittest and Django."""

import ast
import shlex
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.features.shared.narrowing.invocation import Invocation, Selector, dropping, operands
from sealrun.features.shared.narrowing.picks import Pick
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, parse_ini, read_toml, relative, strings, table, upwards

_PYTEST_VALUED = (
    "-m", "-k", "-c", "-p", "-o", "-W", "-n", "--ignore", "--ignore-glob", "--deselect", "--cov", "--cov-config",
    "--cov-report", "--junitxml", "--junit-xml", "--basetemp", "--rootdir", "--confcutdir", "--config-file",
)  # fmt: skip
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


def _pytest(found: Invocation, picks: Sequence[Pick]) -> str | None:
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


def _unittest(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith(".py") for each in picks):
        return None
    call = found.call.without(valued=_DISCOVERY)
    found, labels = _labels(found, picks)
    return found.command(dropping(call, operands(call, ())), *labels)


def _django(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith(".py") for each in picks):
        return None
    call = found.call
    found, labels = _labels(found, picks)
    return found.command(dropping(call, operands(call, _DJANGO_VALUED, call.argv.index("test") + 1)), *labels)


SELECTORS: dict[str, Selector] = {"pytest": _pytest, "unittest": _unittest, "django test": _django}

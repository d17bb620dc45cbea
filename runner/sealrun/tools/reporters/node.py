"""Reads the JUnit XML of `bun test`. The hooks of Node's other runners write the lines that `lines.py` reads."""

import posixpath
from functools import lru_cache

from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.model.workspace import REPO
from sealrun.source.tree import Tree
from sealrun.tools.files import mentions
from sealrun.tools.reporters.junit import read_testcases

# Every id repeats its folder and its groups, which the XML gives only once.
_LONGEST_PART = 1000
_CHANGES_OPTIONS = (
    'NODE_OPTIONS|node-options|nodeOptions|"turbo"|env -i|--(experimental-)?(permission|policy)|--build-snapshot'
)
_STARTS_NODE = (
    "*package.json",
    "*project.json",
    "*.yml",
    "*.yaml",
    "*.toml",
    "*.sh",
    "*akefile",
    "*ustfile",
    "*.npmrc",
    "*.env*",
    "scripts/*",
    "script/*",
    "bin/*",
)


@lru_cache(maxsize=4)
def flags(tree: Tree) -> tuple[str, ...]:
    """Whether the project may replace or drop NODE_OPTIONS, or start Node so that it cannot load the preload."""
    return ("node.wrapped",) if mentions(tree, _CHANGES_OPTIONS, *_STARTS_NODE) else ()


def read_bun(report: bytes) -> list[Case]:
    """Before the XML come the folder that Bun ran in, and a `file:line` for each line that holds `.failing`."""
    header, start, rest = report.partition(b"<?xml")
    folder, *places = header.decode(errors="replace").split("\n")
    failing, cases = set(places), []
    for each in read_testcases(start + rest):
        file, name = each.attributes.get("file", ""), each.attributes.get("name", "")
        path = posixpath.normpath(posixpath.join(folder[:_LONGEST_PART], file)) if file else ""
        # The outermost suite is the file.
        groups = [suite.get("name", "")[:_LONGEST_PART] for suite in each.suites[1:]]
        is_excused = each.outcome is CaseOutcome.PASSED and f"{file}:{each.attributes.get('line')}" in failing
        test = " > ".join(filter(None, (path.removeprefix(f"{REPO}/"), *groups, name)))
        cases.append(Case(test, CaseOutcome.SKIPPED if is_excused else each.outcome, name, path))
    return cases

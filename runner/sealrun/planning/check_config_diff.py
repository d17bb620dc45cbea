"""The judge is whatever decides if checks pass. This finds what a change does to it, and how to undo that."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import tomli_w

from sealrun.model import regex as re
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import JudgeChange
from sealrun.planning.check_scripts import script_finder
from sealrun.source.tree import EXECUTABLE, FILE, SYMLINK, Tree
from sealrun.source.uncommitted import Replacement
from sealrun.tools.files import Table, dig, parse_ini, read_json, read_toml, table

_ALL = tuple(Kind)
_STYLE = (Kind.LINT, Kind.FORMAT, Kind.TESTS, Kind.CUSTOM)
_TESTS = (Kind.TESTS, Kind.CUSTOM)
# A category, the kinds of check that it can sway, and its files. Workflows sway checks only through the plan.
_FILES: tuple[tuple[str, Sequence[Kind], str], ...] = (
    (
        "ci",
        (),
        ".github/workflows/* .sealrun/workflows/* .gitlab-ci.yml .circleci/* .travis.yml .sealrun.y*ml .crefft/*",
    ),
    ("ci", _ALL, ".github/actions/* .pre-commit-config.y*ml"),
    ("conftest", _TESTS, "conftest.py spec_helper.rb rails_helper.rb test_helper.rb jest.setup.* vitest.setup.*"),
    (
        "script",
        _ALL,
        "[Mm]akefile GNUmakefile *.mk [Jj]ustfile .justfile [Rr]akefile *.rake noxfile.py tox.ini tox.toml verify.sh",
    ),
    # Python imports these in place of, or ahead of, the runner.
    (
        "script",
        _ALL,
        "sitecustomize.py usercustomize.py *.pth pytest.py unittest.py pytest/__*__.py "
        "unittest/__*__.py node_modules/.bin/*",
    ),
    ("ignore", _ALL, ".*ignore"),
    (
        "settings",
        _TESTS,
        "pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc jest.config.* vitest.config.* "
        "vitest.workspace.* .mocharc* mocha.opts ava.config.* .taprc .nycrc* .c8rc* .rspec .simplecov",
    ),
    (
        "settings",
        _STYLE,
        "ruff.toml .ruff.toml .flake8 *pylintrc .isort.cfg eslint.config.* .eslintrc* .prettierrc* "
        "prettier.config.* biome.json* .editorconfig *rustfmt.toml *clippy.toml .golangci.* .rubocop* "
        ".standard*.yml xo.config.* .oxlintrc* .stylelintrc* dprint.json",
    ),
    (
        "settings",
        (Kind.SECURITY,),
        ".gitleaks.toml osv-scanner.toml .semgrep.y*ml semgrep.y*ml .semgrep/* .cargo/audit.toml .bundler-audit.yml",
    ),
    (
        "settings",
        _ALL,
        "mypy.ini .mypy.ini pyrightconfig.json tsconfig*.json jsconfig.json .flowconfig sorbet/config "
        "vite.config.* babel.config.* .babelrc* turbo.json nx.json .npmrc .yarnrc* .yarn/releases/* "
        ".yarn/plugins/* .pnpmfile.* pnpm-workspace.yaml bunfig.toml uv.toml .cargo/config* .bundle/config go.work",
    ),
    (
        "settings",
        _ALL,
        ".python-version .nvmrc .node-version rust-toolchain* .ruby-version .go-version .tool-versions *mise.toml "
        ".python-versions runtime.txt .n-node-version .rbenv-version .rvmrc .rtx.toml .prototools devbox.json",
    ),
)
# The parts of a manifest that belong to the judge. Its dependencies stay the head's.
_SECTIONS = {
    "package.json": "scripts config workspaces jest mocha ava tap c8 nyc eslintConfig eslintIgnore "
    "prettier xo standard tsd babel wireit",
    "pyproject.toml": "tool.pytest tool.mypy tool.pyright tool.basedpyright tool.ruff "
    "tool.black tool.isort tool.pylint "
    "tool.flake8 tool.coverage tool.tox project.entry-points.pytest11",
    "Cargo.toml": "lints workspace.lints workspace.default-members workspace.exclude profile test package.autotests "
    "lib.test lib.doctest lib.harness features.default",
}
_PACKAGING_SECTIONS = re.compile(r"metadata|options.*")


@dataclass
class CheckConfigDiff:
    changes: list[JudgeChange] = field(default_factory=list)
    # What to put in the head's tree to give it the base's judge.
    restored: dict[str, Replacement] = field(default_factory=dict)
    kinds: set[Kind] = field(default_factory=set)


def changed_paths(base: Tree, head: Tree) -> list[str]:
    def state(tree: Tree, path: str) -> tuple[int, str] | None:
        return (tree.entries[path].mode, tree.entries[path].oid) if path in tree else None

    return sorted(path for path in base.entries.keys() | head.entries.keys() if state(base, path) != state(head, path))


def compare_judges(base: Tree, head: Tree, base_plan: Plan) -> CheckConfigDiff:
    judge = CheckConfigDiff()
    is_script = script_finder(base, head, base_plan)
    # A judge's file may be a link, whose target is then the judge.
    relinked = {
        path
        for path in base.entries
        if base.entries[path].mode == SYMLINK and _classify(path) and base.read(path) != head.read(path)
    }
    for path in sorted({*changed_paths(base, head), *relinked}):
        name = path.rpartition("/")[2]
        change = "added" if path not in base else "removed" if path not in head else "changed"
        if found := ("script", _ALL) if is_script(path) else _classify(path):
            judge.changes.append(JudgeChange(path, found[0], change))
            judge.kinds.update(found[1])
            judge.restored[path] = _whole(base, path)
        elif name in (*_SECTIONS, "setup.cfg"):
            sections, content = (
                _restore_ini(base, head, path)
                if name == "setup.cfg"
                else _restore_sections(base, head, path, _SECTIONS[name].split())
            )
            judge.changes += [
                JudgeChange(path, "script" if each == "scripts" else "settings", change, each) for each in sections
            ]
            if sections:
                judge.kinds.update(_ALL)
                judge.restored[path] = (FILE, content.encode()) if path in head else _whole(base, path)
    return judge


def restore(judge: CheckConfigDiff, base: Tree, head: Tree, path: str) -> None:
    """Adds a file that a condition of CI looks for."""
    change = "added" if path not in base else "removed" if path not in head else "changed"
    judge.changes.append(JudgeChange(path, "ci", change))
    judge.restored[path] = _whole(base, path)


def _whole(base: Tree, path: str) -> Replacement:
    content = base.read(path)
    if content is None and path in base:  # a link to a folder
        return SYMLINK, base.entries[path].blobs.read(base.entries[path].oid)
    return None if content is None else (EXECUTABLE if base.entries[path].mode == EXECUTABLE else FILE, content)


def _classify(path: str) -> tuple[str, Sequence[Kind]] | None:
    name = path.rpartition("/")[2]
    for category, kinds, patterns in _FILES:
        if any(
            fnmatchcase(f"/{path}", f"*/{each}") if "/" in each else fnmatchcase(name, each)
            for each in patterns.split()
        ):
            return category, kinds
    return None


def _restore_sections(base: Tree, head: Tree, path: str, sections: list[str]) -> tuple[list[str], str]:
    read = read_json if path.endswith(".json") else read_toml
    theirs, ours = read(base, path), deepcopy(read(head, path))
    differing = [each for each in sections if dig(theirs, *each.split(".")) != dig(ours, *each.split("."))]
    for section in differing:
        _put(ours, section.split("."), dig(theirs, *section.split(".")))
    if read is read_json:
        indent = re.search(r"^[ \t]+", head.text(path), re.MULTILINE)
        return differing, json.dumps(ours, indent=indent[0] if indent else 2, ensure_ascii=False).encode(
            errors="replace"
        ).decode() + "\n"
    return differing, tomli_w.dumps(ours)


def _put(document: Table, keys: list[str], value: Any) -> None:
    for key in keys[:-1]:
        document[key] = table(document, key)
        document = document[key]
    if value is None:
        document.pop(keys[-1], None)
    else:
        document[keys[-1]] = value


def _restore_ini(base: Tree, head: Tree, path: str) -> tuple[list[str], str]:
    theirs, ours = parse_ini(base.text(path)), parse_ini(head.text(path))
    differing = [
        name for name in theirs | ours if not _PACKAGING_SECTIONS.fullmatch(name) and theirs.get(name) != ours.get(name)
    ]

    def blocks(tree: Tree, *, packaging: bool) -> list[str]:
        found = re.findall(r"(?ms)^(\[([^\]\n]+)\].*?)(?=^\[|\Z)", tree.text(path) + "\n")
        return [block for block, name in found if bool(_PACKAGING_SECTIONS.fullmatch(name)) == packaging]

    return differing, "".join(blocks(head, packaging=True) + blocks(base, packaging=False))

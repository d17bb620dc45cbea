"""Brings a stale lock file up to its manifest, with the project's own manager, and upgrades nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.ci.inspection.plumbing import describes
from sealrun.features.fix.fixers.base import Fixer, Site, after, sites_of
from sealrun.model import regex as re
from sealrun.model.plan import Environment, Step
from sealrun.source.tree import Tree
from sealrun.tools.files import first, folder_of, join, upwards


@dataclass(frozen=True)
class _Manager:
    name: str
    # What it says of a stale lock file.
    complaint: str
    # The start of its line in the install; the lines before that get the manager itself.
    installs: str
    command: str
    # The first is the one that must exist.
    files: tuple[str, ...]


_MANAGERS = (
    _Manager(
        "npm",
        r"package\.json and package-lock\.json.* are in sync",
        r"npm ci",
        "npm install --package-lock-only --ignore-scripts{legacy}",
        ("package.json", "package-lock.json", "npm-shrinkwrap.json"),
    ),
    _Manager(
        "pnpm",
        r"ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)",
        r"pnpm install",
        "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
        ("pnpm-lock.yaml",),
    ),
    _Manager(
        "yarn",
        r"Your lockfile needs to be updated",
        r"yarn install",
        "yarn install --non-interactive --ignore-scripts",
        ("yarn.lock",),
    ),
    _Manager(
        "yarn",
        r"The lockfile would have been modified",
        r"yarn install",
        # Yarn 2 has no `--mode`.
        "yarn install --no-immutable --mode=update-lockfile || yarn install --no-immutable --skip-builds",
        ("yarn.lock",),
    ),
    _Manager(
        "bun",
        r"lockfile had changes, but lockfile is frozen",
        r"bun install",
        "bun install --lockfile-only --ignore-scripts",
        ("package.json", "bun.lock", "bun.lockb"),
    ),
    _Manager("uv", r"lockfile at `uv\.lock` needs to be updated", r"uv sync", "uv lock", ("uv.lock",)),
    _Manager(
        "poetry",
        r"pyproject\.toml changed significantly|poetry\.lock is not consistent",
        r"poetry install",
        "poetry lock --no-update 2>/dev/null || poetry lock",
        ("poetry.lock",),
    ),
    _Manager(
        "pdm",
        r"Lockfile (hash doesn't match|does not satisfy|is out of date)",
        r"pdm (install|sync)",
        "pdm lock --update-reuse",
        ("pdm.lock",),
    ),
    _Manager("pipenv", r"Pipfile\.lock \(\w+\) is out of\s+date", r"pipenv install", "pipenv lock", ("Pipfile.lock",)),
    _Manager(
        "cargo",
        r"lock file .* because --(locked|frozen) was passed|lock file .* needs to be updated",
        r"",
        "cargo update --workspace",
        ("Cargo.lock",),
    ),
    _Manager(
        "bundler",
        r"frozen mode|in deployment mode after changing",
        r"",
        "export BUNDLE_FROZEN=false BUNDLE_DEPLOYMENT=false BUNDLE_IGNORE_CONFIG=1\n"
        "bundle lock --local 2>/dev/null || bundle lock",
        ("Gemfile.lock",),
    ),
    _Manager(
        "go",
        r"missing go\.sum entry|updates to go\.(mod|sum) needed|no required module provides package|\tgo mod tidy"
        r"|diff current/go\.(mod|sum)|is not used in this module",
        r"",
        "go mod tidy",
        ("go.mod", "go.sum"),
    ),
)
_NAMES = {"go": "go mod tidy"}
# A manifest that only marks the place is never taken.
_MARKERS = ("package.json",)


def lock_fixers(tree: Tree, step: Step, environment: Environment, log: str) -> Iterator[Fixer]:
    install = environment.install.whole if environment.install else (step.job and step.command) or ""
    for manager in (each for each in _MANAGERS if re.search(each.complaint, log)):
        # A step of CI may itself get the manager, or go to the project's folder.
        site = next((each for each in sites_of(tree, step) if _starts(each, manager)), None) if step.job else None
        folders = upwards(site.started.call.directory if site else step.directory)
        if not (place := next(filter(None, (first(tree, each, manager.files[0]) for each in folders)), None)):
            continue
        own_line = None if step.job else re.search(rf"(?m)^{manager.installs}", install)
        legacy = " --legacy-peer-deps" if "--legacy-peer-deps" in install else ""
        command = install[: own_line.start() if own_line else 0] + manager.command.format(legacy=legacy)
        files = tuple(join(folder_of(place), name) for name in manager.files if name not in _MARKERS)
        fixer = Fixer(_NAMES.get(manager.name, f"{manager.name} lock"), command, folder_of(place), files)
        yield after(site.setup if site else (), fixer, step)


def _starts(site: Site, manager: _Manager) -> bool:
    call = site.started.call
    program = "bundle" if manager.name == "bundler" else manager.name
    return program in (call.program, *call.launcher[:1]) and not describes(call)

"""A Node project's version, environment and checks."""

import re
from dataclasses import replace

from runner.model.plan import REPO, Environment, ImageSpec, Kind
from runner.stacks.adoption import main_test_calls, other_suites
from runner.stacks.automation.calls import Call
from runner.stacks.base import Build, Draft, Proposal, Survey, lock_files
from runner.stacks.files import join, string
from runner.stacks.node.checks import Checks
from runner.stacks.node.install import TOOLS, find_manager, install, prepare
from runner.stacks.node.package import Package, package_at
from runner.stacks.node.scripts import kind_of
from runner.stacks.versions import Range, Versions
from runner.tools.system_packages import packages_needed

_LONG_TERM = {
    "fermium": "14",
    "gallium": "16",
    "hydrogen": "18",
    "iron": "20",
    "jod": "22",
    "krypton": "24",
    "-1": "24",
    "*": "26",
}
_ALIASES = {f"lts/{name}": major for name, major in _LONG_TERM.items()} | dict.fromkeys(
    ("lts", "node", "latest", "current"), "26"
)
VERSIONS = Versions(
    "node", "24", ("16", "18", "20", "22", "24", "26"), (".nvmrc", ".node-version"), ("nodejs",), _ALIASES
)
_OTHERS = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT)
# Tools whose package has the program's name.
_BY_NPX = ("prettier", "eslint", "standard", "xo", "oxlint", "dprint", "knip", "cspell", "markdownlint-cli2")
_LOOKED_FOR = {
    Kind.BUILD: "a `build` script",
    Kind.TYPES: "a script that checks types, or typescript with a tsconfig.json where there is no CI",
    Kind.LINT: "a script that lints, or eslint, biome, standard or xo where there is no CI",
    Kind.FORMAT: "a script that checks formatting, or prettier or biome where there is no CI",
    Kind.TESTS: "a script that runs tests, or test files and their runner",
}


def propose(survey: Survey) -> Proposal:
    tree, root = survey.tree, package_at(survey.tree, survey.directory)
    manager = find_manager(survey)
    checks = Checks(survey, manager)
    suites = [call for call in survey.checks if kind_of(tree, call) is Kind.TESTS]
    volta = string(root.json, "volta", "node")
    node = VERSIONS.choose(survey, suites, _allowed(root), (volta, root.path) if volta else None)
    tests = _main_suites(survey, suites, node.versions[0])
    drafts = list(checks.from_calls([*tests, *(call for call in survey.checks if call not in suites)]))
    for kind in (Kind.TESTS, *_OTHERS):
        if not any(draft.kind is kind and not draft.member for draft in drafts):
            drafts += _unnamed_by_ci(survey, checks, kind, drafts)
    tools = _undeclared_tools(survey, root)
    image = ImageSpec((node,), packages_needed("node", set(root.dependencies)))
    path = ("node_modules/.bin", join(REPO, survey.directory, "node_modules/.bin"), f"{TOOLS}/bin")
    environment = Environment(
        "",
        survey.directory,
        image,
        install(survey, manager, tools),
        manager.env,
        path,
        {"npm_config_offline": "true"},
        resolution=lock_files(survey, *manager.lock_names),
    )
    return Proposal(
        {"": environment},
        checks.without_repeats(drafts),
        _LOOKED_FOR,
        prepare(manager, tools),
        other_suites(suites, tests),
    )


def _main_suites(survey: Survey, suites: list[Call], version: str) -> list[Call]:
    """A workspace's CI may give each member a job of its own."""
    by_member: dict[tuple[str, ...], list[Call]] = {}
    for call in suites if survey.members else ():
        named = call.values("--filter", "--workspace", "--prefix", "--cwd", "--dir") if not call.opaque else []
        by_member.setdefault((package_at(survey.tree, call.directory).directory, *named), []).append(call)
    groups = by_member.values() if by_member and (survey.directory,) not in by_member else [suites]
    chosen = (main_test_calls(group, "node", version) for group in groups)
    return [
        call
        for calls in chosen
        for index, call in enumerate(calls)
        if index == 0 or not re.search(r"cov|perf|bench", call.text)
    ]


def _undeclared_tools(survey: Survey, root: Package) -> list[str]:
    """A hook brings its own tool at its own version, and `npx` downloads one that the project lacks."""
    tools = []
    for call in survey.checks:
        name, _, version = call.program.partition("@")
        declared = name in root.dependencies or name in package_at(survey.tree, call.directory).dependencies
        if not declared and (call.job.hook or (call.launcher[:1] in (("npx",), ("bunx",)) and name in _BY_NPX)):
            tools.append(f"{name}@{version or call.job.versions.get(name, 'latest')}")
    return list(dict.fromkeys(tools))


def _unnamed_by_ci(survey: Survey, checks: Checks, kind: Kind, chosen: list[Draft]) -> list[Draft]:
    """Tests always count. Another script that the project's CI leaves out is run, but not required."""
    drafts = checks.from_scripts(kind)
    already = any(draft.rewrite for draft in chosen) and kind is Kind.FORMAT
    if not drafts and (kind is Kind.TESTS or not (survey.has_ci or already)):
        drafts = list(checks.from_settings(kind))
    if kind is Kind.TESTS:
        build = Build.NEEDED if checks.tests_use_build() and not survey.has_ci else Build.SEEN
        return [replace(draft, build=build) if draft.kind is kind else draft for draft in drafts]
    if survey.has_ci:
        left_out = [draft for draft in drafts if draft.kind is kind and not checks.already_run(draft, chosen)]
        return [] if already else [replace(draft, required=False) for draft in left_out]
    # A member's types come from what the others build.
    return [
        replace(draft, build=Build.NEEDED) if survey.members and draft.kind is Kind.TYPES else draft for draft in drafts
    ]


def _allowed(root: Package) -> Range | None:
    from semantic_version import NpmSpec, Version

    text = string(root.json, "engines", "node").strip()[:200]
    try:
        spec = NpmSpec(re.sub(r"(?<=[<>=^~]) +", "", text))
    except ValueError:
        return None
    return Range(text, root.path, lambda major: bool(spec.match(Version(f"{major}.99.0")))) if text else None

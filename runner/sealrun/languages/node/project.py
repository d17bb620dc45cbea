"""A Node project's version, environment and checks."""

from dataclasses import replace

from sealrun.languages.node.checks import Checks
from sealrun.languages.node.install import TOOLS, find_manager, install, prepare
from sealrun.languages.node.package import Package, members, package_at
from sealrun.languages.node.scripts import has_tests, kind_of
from sealrun.languages.topics.project import Build, Draft, Language, ProjectContext, Proposal, lock_files
from sealrun.languages.versions import Range, Versions
from sealrun.model import regex as re
from sealrun.model.plan import REPO, Environment, ImageSpec, Kind
from sealrun.tools.files import join, string
from sealrun.tools.system_packages import packages_needed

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
VERSIONS = Versions("node", "24", ("16", "18", "20", "22", "24", "26"), _ALIASES)
_OTHERS = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT)
_LOOKED_FOR = {
    Kind.BUILD: "a `build` script",
    Kind.TYPES: "a script that checks types, or typescript with a tsconfig.json where there is no CI",
    Kind.LINT: "a script that lints, or eslint, biome, standard or xo where there is no CI",
    Kind.FORMAT: "a script that checks formatting, or prettier or biome where there is no CI",
    Kind.TESTS: "a script that runs tests, or test files and their runner",
}


def propose(survey: ProjectContext) -> Proposal:
    root = package_at(survey.tree, survey.directory)
    manager = find_manager(survey)
    checks = Checks(survey, manager)
    volta = string(root.json, "volta", "node")
    node = VERSIONS.choose(survey, survey.suites(kind_of), _allowed(root), (volta, root.path) if volta else None)
    drafts: list[Draft] = []
    for kind in (Kind.TESTS, *_OTHERS):
        # Other checks may need the build, even where CI has its own.
        is_open = kind is Kind.BUILD or kind not in survey.held
        if is_open and not any(draft.kind is kind and not draft.member for draft in drafts):
            drafts += _defaults(survey, checks, kind, drafts)
    drafts = [replace(draft, leaves_output=draft.kind is Kind.BUILD) for draft in checks.without_repeats(drafts)]
    image = ImageSpec((node,), packages_needed("node", set(root.dependencies)))
    path = ("node_modules/.bin", join(REPO, survey.directory, "node_modules/.bin"), f"{TOOLS}/bin")
    environment = Environment(
        "",
        survey.directory,
        image,
        install(survey, manager),
        manager.env,
        path,
        {"npm_config_offline": "true"},
        resolution=lock_files(survey, *manager.lock_names),
    )
    return Proposal({"": environment}, drafts, _LOOKED_FOR, prepare(manager))


def _defaults(survey: ProjectContext, checks: Checks, kind: Kind, chosen: list[Draft]) -> list[Draft]:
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


PROJECT = Language("node", ("package.json",), VERSIONS, propose, kind_of, has_tests, members)

"""A Node project's version, environment and checks."""

from dataclasses import replace

from sealrun.languages.node.checks import Checks
from sealrun.languages.node.install import TOOLS, find_manager, install, prepare
from sealrun.languages.node.manifests import MANIFESTS
from sealrun.languages.node.scripts import has_tests, kind_of
from sealrun.languages.node.system_packages import NEEDED_BY
from sealrun.languages.node.versions import VERSIONS
from sealrun.languages.topics.project import Build, CheckSpec, Language, ProjectContext, ProjectSpec, lock_files
from sealrun.languages.versions import Range
from sealrun.model import regex as re
from sealrun.model.plan import REPO, Environment, ImageSpec, Kind
from sealrun.tools.files import join, string
from sealrun.tools.package_json import Package, members, package_at
from sealrun.tools.system_packages import packages_needed

_OTHERS = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT)
_LOOKED_FOR = {
    Kind.BUILD: "a `build` script",
    Kind.TYPES: "a script that checks types, or typescript with a tsconfig.json where there is no CI",
    Kind.LINT: "a script that lints, or eslint, biome, standard or xo where there is no CI",
    Kind.FORMAT: "a script that checks formatting, or prettier or biome where there is no CI",
    Kind.TESTS: "a script that runs tests, or test files and their runner",
}


def plan_project(project: ProjectContext) -> ProjectSpec:
    root = package_at(project.tree, project.directory)
    manager = find_manager(project)
    checks = Checks(project, manager)
    volta = string(root.json, "volta", "node")
    node = VERSIONS.choose(project, project.suites(PROJECT), _allowed(root), (volta, root.path) if volta else None)
    specs: list[CheckSpec] = []
    for kind in (Kind.TESTS, *_OTHERS):
        # Other checks may need the build, even where CI has its own.
        is_open = kind is Kind.BUILD or kind not in project.covered_kinds
        if is_open and not any(spec.kind is kind and not spec.member for spec in specs):
            specs += _defaults(project, checks, kind, specs)
    specs = [replace(spec, leaves_output=spec.kind is Kind.BUILD) for spec in checks.without_repeats(specs)]
    image = ImageSpec((node,), packages_needed(NEEDED_BY, set(root.dependencies)))
    path = ("node_modules/.bin", join(REPO, project.directory, "node_modules/.bin"), f"{TOOLS}/bin")
    environment = Environment(
        "",
        project.directory,
        image,
        install(project, manager),
        manager.env,
        path,
        {"npm_config_offline": "true"},
        resolution=lock_files(project, *manager.lock_names),
    )
    return ProjectSpec({"": environment}, specs, _LOOKED_FOR, prepare(manager))


def _defaults(project: ProjectContext, checks: Checks, kind: Kind, chosen: list[CheckSpec]) -> list[CheckSpec]:
    """Tests are always required. Any other script that the project's CI leaves out is run, but optional."""
    specs = checks.from_scripts(kind)
    already = any(spec.rewrite for spec in chosen) and kind is Kind.FORMAT
    if not specs and (kind is Kind.TESTS or not (project.has_ci or already)):
        specs = checks.from_settings(kind)
    if kind is Kind.TESTS:
        build = Build.NEEDED if checks.tests_use_build() and not project.has_ci else Build.SEEN
        return [replace(spec, build=build) if spec.kind is kind else spec for spec in specs]
    if project.has_ci:
        left_out = [spec for spec in specs if spec.kind is kind and not checks.already_run(spec, chosen)]
        return [] if already else [replace(spec, required=False) for spec in left_out]
    # A member's types come from what the others build.
    return [
        replace(spec, build=Build.NEEDED) if project.members and spec.kind is Kind.TYPES else spec for spec in specs
    ]


def _allowed(root: Package) -> Range | None:
    from semantic_version import NpmSpec, Version  # other languages' plans would pay about 30 ms for it

    text = string(root.json, "engines", "node").strip()[:200]
    try:
        spec = NpmSpec(re.sub(r"(?<=[<>=^~]) +", "", text))
    except ValueError:
        return None
    return Range(text, root.path, lambda major: bool(spec.match(Version(f"{major}.99.0")))) if text else None


PROJECT: Language = Language(
    name="node",
    manifests=MANIFESTS.files,
    versions=VERSIONS,
    plan=plan_project,
    kind_through_scripts=kind_of,
    has_tests=has_tests,
    members=members,
)

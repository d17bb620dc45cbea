"""The audit of each project's dependencies: osv-scanner, or the tool that the project chose."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sealrun.checks.security.targets import Target, declares_dependencies, installed, listings, targets
from sealrun.config.security import Security
from sealrun.languages.node.versions import VERSIONS as NODE_VERSIONS
from sealrun.languages.ruby.versions import VERSIONS as RUBY_VERSIONS
from sealrun.languages.topics.project import lines
from sealrun.model.plan import DOWNLOADS, REPO, Environment, ImageSpec, Kind, Plan, Step, Toolchain
from sealrun.model.security import DEPENDENCIES, Listing, Scan
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.source.tree import Tree
from sealrun.tools.files import first, folder_of, relative
from sealrun.tools.security.listings import places

ADVISORIES = f"{DOWNLOADS}/advisories"
_OSV = "osv-scanner"
_ECOSYSTEMS = {"node": "npm", "python": "PyPI", "rust": "crates.io", "go": "Go", "ruby": "RubyGems"}
_OWN_AUDITORS = {
    "node": "npm-audit",
    "python": "pip-audit",
    "rust": "cargo-audit",
    "go": "govulncheck",
    "ruby": "bundle-audit",
}
_DATABASES = {"cargo-audit": "rustsec", "govulncheck": "govulndb", "bundle-audit": "rubysec"}
_SERVICES = {"npm-audit": "npm", "pip-audit": "pip_audit"}
_TOOLCHAINS = {
    _OSV: {_OSV: "2"},
    "npm-audit": {"node": NODE_VERSIONS.default},
    "pip-audit": {"pip-audit": "2.10.1"},
    "cargo-audit": {"cargo-audit": "0"},
    "govulncheck": {"govulncheck": "1"},
    "bundle-audit": {"ruby": RUBY_VERSIONS.default, "bundle-audit": "0.9.3"},
}


def audits(plan: Plan, scene: PlanContext) -> Iterator[tuple[Step, Environment]]:
    settings = scene.config.verify.security or Security()
    by_own_command = {(step.project, step.scan.tool) for step in plan.steps if step.scan and step.required}
    chosen = [
        (target, own if own in settings.audit_tool else _OSV)
        for target in targets(plan, scene)
        if (target.project, own := _OWN_AUDITORS[target.stack]) not in by_own_command
    ]
    uses = Counter((target.project, tool) for target, tool in chosen)
    for target, tool in chosen:
        name = tool if uses[target.project, tool] == 1 else f"{tool}-{target.stack}"
        step, environment = _audit(scene.tree, target, tool, StepId.of(target.project, Kind.SECURITY, name), settings)
        yield (step if tool == _OSV else replace(step, origin=scene.config_file)), environment


def _audit(tree: Tree, target: Target, tool: str, step_id: StepId, settings: Security) -> tuple[Step, Environment]:
    listed = _listed(tree, target, tool)
    command = _command(tree, target, tool, listed) if listed else tool
    scan = Scan(
        tool,
        DEPENDENCIES,
        command,
        settings.fails_at,
        listed,
        declares_dependencies(tree, target),
        _ECOSYSTEMS[target.stack] if tool == _OSV else _DATABASES.get(tool, ""),
        _SERVICES.get(tool, ""),
        settings.max_database_age,
    )
    environment = _environment(target, tool, step_id)
    needs_install = tool == "govulncheck" or any(each.resolved for each in listed)
    step = Step(
        step_id,
        target.project,
        Kind.SECURITY,
        command,
        listed[0].path if listed else target.manifest,
        tool,
        environment.id,
        target.directory,
        builds_on=target.environment.id
        if needs_install and target.environment and target.environment.install
        else None,
        uses_dependencies=False,
        unsupported=None if listed else "npm audit reads only npm's lock file; leave it out of `audit_tool`",
        scan=scan,
    )
    return step, environment


def _listed(tree: Tree, target: Target, tool: str) -> tuple[Listing, ...]:
    if tool == "pip-audit":
        return (installed(tree, target),)
    found = listings(tree, target)
    if tool in (_OSV, "govulncheck"):
        return found
    own = [each for each in found if each.resolved or folder_of(each.path) == target.directory]
    return tuple(each for each in own if tool != "npm-audit" or each.form == "package-lock.json")[:1]


def _environment(target: Target, tool: str, step_id: StepId) -> Environment:
    """A scanner has an image of its own, in which nothing of the project's is installed."""
    toolchains = tuple(Toolchain(name, (version,)) for name, version in _TOOLCHAINS[tool].items())
    if tool == "govulncheck" and (project := target.environment):
        go = tuple(each for each in project.image.toolchains if each.name == "go")
        image = ImageSpec((*go, *toolchains), project.image.packages)
        return replace(Environment(step_id, target.directory, image, env=project.env), offline_env=project.offline_env)
    return Environment(tool, ".", ImageSpec(toolchains))


def _command(tree: Tree, target: Target, tool: str, listed: tuple[Listing, ...]) -> str:
    files = [
        relative(path.removeprefix(f"{REPO}/"), target.directory) if path.startswith(f"{REPO}/") else path
        for path in places(listed)
    ]
    lock = shlex.quote(files[0])
    if tool == _OSV:
        config = ["--config", "osv-scanner.toml"] if first(tree, target.directory, "osv-scanner.toml") else []
        named = [word for each, file in zip(listed, files, strict=True) for word in ("-L", f"{each.form}:{file}")]
        options = ["--offline", "--no-resolve", "--format", "json", "--all-packages", "--all-vulns", *config]
        return shlex.join(["with-advisories", _ECOSYSTEMS[target.stack], _OSV, "scan", "source", *options, *named])
    if tool == "govulncheck":
        folders = (shlex.quote(f"./{folder_of(file)}") for file in files)
        return lines(*(f"govulncheck -C {each} -db file://{ADVISORIES}/govulndb -json ./..." for each in folders))
    if tool == "npm-audit":
        # The options overrule an .npmrc that would make it pass without asking, or leave packages out.
        return lines(
            f"cp {lock} package-lock.json" if listed[0].resolved else None,
            "npm audit --json --package-lock-only --no-offline --audit --include=dev --include=optional --include=peer",
        )
    if tool == "pip-audit":
        # With no resolving, no package's code runs.
        return (
            f"pip-audit --format json --progress-spinner off --no-deps --disable-pip -r {lock} "
            + '-s osv --osv-url "$PIP_AUDIT_OSV_URL"'
        )
    if tool == "cargo-audit":
        return f"cargo-audit audit --json --no-fetch --stale --db {ADVISORIES}/rustsec --file {lock}"
    return lines(
        f"cp {lock} {listed[0].form}" if listed[0].resolved else None,
        f"bundle-audit check --format json --database {ADVISORIES}/rubysec"
        + ("" if listed[0].resolved else f" --gemfile-lock {lock}"),
    )

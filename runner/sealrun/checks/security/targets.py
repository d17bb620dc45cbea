"""What there is to audit: each project in each of its languages, and the files that list its packages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sealrun.languages.manifests import lock_file_at
from sealrun.languages.registry import languages, records
from sealrun.languages.topics.audit import Audit, AuditedProject
from sealrun.languages.topics.project import ProjectContext
from sealrun.model.plan import Environment, Install, Kind, Plan, Resolution
from sealrun.model.security import Listing
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.planning.discovery import DiscoveredProject, discover
from sealrun.planning.environments import configured
from sealrun.tools.files import existing, first, join

# The tool in the id of an install that only lists a project's packages.
LISTING = "list"


@dataclass(frozen=True)
class Target:
    # The project's name in the plan.
    name: str
    project: AuditedProject
    language: str
    audit: Audit
    # The environment that installs its dependencies, or only lists them.
    environment: Environment | None

    def listings(self) -> tuple[Listing, ...]:
        """The commit's lock files, or else what the install resolved."""
        project, audit = self.project, self.audit
        own = existing(project.tree, project.directory, *audit.lock_files)
        members = [path for folder in project.members for path in existing(project.tree, folder, *audit.lock_files)]
        committed = (*(Listing(path, _format_of(path)) for path in (*own, *members)), *audit.other_listings(project))
        return committed if own or (members and audit.members_have_locks) else (*committed, self.installed())

    def installed(self) -> Listing:
        candidates = _resolved(self.audit, self.project)
        written = self.environment.resolution.files if self.environment else ()
        return next((each for each in candidates if each.resolved in written), candidates[0])


def targets(plan: Plan, context: PlanContext) -> Iterator[Target]:
    tree, audits = context.tree, records("audit", Audit)
    names = {project.directory: project.name for project in plan.projects}
    by_id = {each.id: each for each in plan.environments}
    for found in _projects(plan, context):
        if not (audit := audits.get(found.language.name)):
            continue
        manifest = first(tree, found.directory, *found.language.manifests) or found.manifest
        project = AuditedProject(tree, found.directory, manifest, found.members)
        folders = (replace(project, directory=folder) for folder in (found.directory, *found.members))
        files = {listing.resolved for each in folders for listing in _resolved(audit, each)}
        installing = (each for each in plan.environments if not each.tools_only and files & set(each.resolution.files))
        target = Target(names.get(found.directory, found.directory), project, found.language.name, audit, None)
        if audit.list_packages:
            own = _own_environment(target.name, found, by_id, context)
            yield replace(target, environment=_listing_environment(target, own, audit.list_packages(project)))
        else:
            yield replace(target, environment=next(installing, None))


def _own_environment(
    name: str, found: DiscoveredProject, by_id: Mapping[str, Environment], context: PlanContext
) -> Environment:
    """The plan has none for a project that only verify.sh or a command at the root checks."""
    language = found.language.name
    for each in (by_id.get(StepId.of(name, Kind.DEPS, tool)) for tool in (language, None)):
        if each and any(toolchain.name == language for toolchain in each.image.toolchains):
            return each
    spec = found.language.plan(ProjectContext(context.tree, found.directory, found.members))
    return configured(spec.environments[""], context.config)


def _listing_environment(target: Target, own: Environment, script: str) -> Environment:
    """The script is sealrun's choice, so its failure is not the project's."""
    return replace(
        own,
        id=StepId.of(target.name, Kind.DEPS, f"{LISTING}-{target.language}"),
        directory=target.project.directory,
        install=Install(script),
        tools_only=True,
        resolution=Resolution((target.installed().resolved,)),
    )


def _projects(plan: Plan, context: PlanContext) -> list[DiscoveredProject]:
    """The plan lacks a project that only verify.sh checks, and discovery lacks one that only CI makes a project."""
    found = [] if context.config.projects else discover(context.tree, languages(), ())[0]
    discovered = {(each.directory, each.language.name) for each in found}
    return found + [
        DiscoveredProject(each.directory, language, each.origin, tuple(language.members(context.tree, each.directory)))
        for each in plan.projects
        for language in languages()
        if language.name in each.stacks and (each.directory, language.name) not in discovered
    ]


def _resolved(audit: Audit, project: AuditedProject) -> Sequence[Listing]:
    if audit.resolved:
        return audit.resolved(project)
    paths = (f"repo/{join(project.directory, name)}" for name in audit.lock_files)
    return [Listing(project.manifest, _format_of(path), path) for path in paths]


def _format_of(path: str) -> str:
    lock = lock_file_at(path)
    return (lock and lock.same_format_as) or path.rpartition("/")[2]

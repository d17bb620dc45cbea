"""Plans the audit of each project's dependencies: by osv-scanner, or by the auditor that the project chose."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sealrun.checks.security.targets import LISTING, Target, targets
from sealrun.config.security import Security
from sealrun.languages.registry import records
from sealrun.languages.topics.audit import Audit
from sealrun.languages.topics.versions import Versions
from sealrun.model.plan import REPO, Environment, ImageSpec, Kind, Plan, Step, Toolchain
from sealrun.model.security import DEPENDENCIES, Listing, Scan
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.tools.files import first, folder_of, relative
from sealrun.tools.security import osv
from sealrun.tools.security.listings import places
from sealrun.tools.security.records import Auditor, Scope

_OSV_ENVIRONMENT = Environment(osv.NAME, ".", ImageSpec((Toolchain(osv.NAME, (osv.VERSION,)),)))


def audits(plan: Plan, context: PlanContext) -> Iterator[tuple[Step, Environment]]:
    settings = context.config.verify.security or Security()
    by_own_command = {(step.project, step.scan.tool) for step in plan.steps if step.scan and step.required}
    chosen: list[tuple[Target, str]] = []
    for target in targets(plan, context):
        own = target.audit.auditor.name if target.audit.auditor else osv.NAME
        if (target.name, own) not in by_own_command:
            chosen.append((target, own if own in settings.audit_tool else osv.NAME))
    uses = Counter((target.name, tool) for target, tool in chosen)
    for target, tool in chosen:
        suffix = "" if uses[target.name, tool] == 1 else f"-{target.language}"
        step_id = StepId.of(target.name, Kind.SECURITY, tool + suffix)
        scan = Scan(
            tool,
            DEPENDENCIES,
            fails_at=settings.fails_at,
            expects_packages=target.audit.has_packages(target.project),
            max_age_days=settings.max_database_age,
        )
        if (auditor := target.audit.auditor) and auditor.name == tool:
            step, environment = _by_auditor(target, auditor, step_id, scan, context.config_file)
        else:
            step, environment = _by_osv_scanner(target, step_id, scan), _OSV_ENVIRONMENT
        if target.audit.list_packages and target.environment and step.builds_on and step.id not in plan.by_id:
            yield _listing_step(target, target.environment), target.environment
        yield step, environment


def _listing_step(target: Target, environment: Environment) -> Step:
    """It is optional, since the audit is an error without its list."""
    assert environment.install
    return Step(
        environment.step_id,
        target.name,
        Kind.DEPS,
        environment.install.whole,
        target.project.manifest,
        LISTING,
        environment.id,
        environment.directory,
        required=False,
    )


def unaudited(plan: Plan) -> Iterator[Step]:
    """A language without the topic `audit` is listed as not applicable, so that the gap shows."""
    for project in plan.projects:
        for language in (each for each in project.stacks if each not in records("audit", Audit)):
            step_id = StepId.of(project.name, Kind.SECURITY, f"{osv.NAME}-{language}")
            reason = f"there is no dependency audit for {language}"
            yield Step(step_id, project.name, Kind.SECURITY, None, required=False, reason=reason)


def _by_osv_scanner(target: Target, step_id: StepId, scan: Scan) -> Step:
    listings, ecosystem = target.listings(), target.audit.ecosystem
    has_settings = bool(first(target.project.tree, target.project.directory, osv.SETTINGS_FILE))
    command = osv.command(ecosystem, listings, _paths(target, listings), has_settings=has_settings)
    scan = replace(scan, command=command, listings=listings, database=ecosystem)
    return _step(target, step_id, scan, _OSV_ENVIRONMENT)


def _by_auditor(target: Target, auditor: Auditor, step_id: StepId, scan: Scan, origin: str) -> tuple[Step, Environment]:
    listings, environment = _listings_for(target, auditor), _environment(target, auditor, step_id)
    scan = replace(
        scan,
        command=auditor.command(listings, _paths(target, listings)) if listings else auditor.name,
        listings=listings,
        database=auditor.database.name if auditor.database else "",
        service=auditor.service.name if auditor.service else auditor.registry,
    )
    unreadable = auditor.wrong_format or f"{auditor.name} cannot read any of the project's lock files"
    unsupported = None if listings else unreadable
    step = _step(target, step_id, scan, environment, origin, reads_code=auditor.reads_code, unsupported=unsupported)
    return step, environment


def _step(
    target: Target,
    step_id: StepId,
    scan: Scan,
    environment: Environment,
    origin: str = "",
    *,
    reads_code: bool = False,
    unsupported: str | None = None,
) -> Step:
    needs_install = reads_code or any(each.resolved for each in scan.listings)
    installed = target.environment
    return Step(
        step_id,
        target.name,
        Kind.SECURITY,
        scan.command,
        origin or (scan.listings[0].path if scan.listings else target.project.manifest),
        scan.tool,
        environment.id,
        target.project.directory,
        builds_on=installed.id if needs_install and installed and installed.install else None,
        uses_dependencies=False,
        unsupported=unsupported,
        scan=scan,
    )


def _listings_for(target: Target, auditor: Auditor) -> tuple[Listing, ...]:
    if auditor.scope is Scope.INSTALLED:
        return (target.installed(),)
    if auditor.scope is Scope.ALL:
        return target.listings()
    own = (each for each in target.listings() if each.resolved or folder_of(each.path) == target.project.directory)
    return tuple(each for each in own if auditor.lock_format in ("", each.form))[:1]


def _paths(target: Target, listings: tuple[Listing, ...]) -> list[str]:
    """As the scanner's command names them, from the project's folder."""
    return [
        relative(path.removeprefix(f"{REPO}/"), target.project.directory) if path.startswith(f"{REPO}/") else path
        for path in places(listings)
    ]


def _environment(target: Target, auditor: Auditor, step_id: StepId) -> Environment:
    """An auditor has an image of its own, in which nothing of the project's is installed."""
    own: tuple[Toolchain, ...] = (Toolchain(auditor.name, (auditor.version,)),) if auditor.version else ()
    if auditor.reads_code and (project := target.environment):
        language = tuple(each for each in project.image.toolchains if each.name == target.language)
        image = ImageSpec((*language, *own), project.image.packages)
        return Environment(step_id, target.project.directory, image, env=project.env, offline_env=project.offline_env)
    if auditor.needs_toolchain:
        own = (Toolchain(target.language, (records("versions", Versions)[target.language].default,)), *own)
    return Environment(auditor.name, ".", ImageSpec(own))

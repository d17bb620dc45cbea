"""The services that the configuration names, and the checks that get each."""

from dataclasses import replace

from sealrun.config.services import ServiceSettings
from sealrun.config.values import suggestion
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.services import Service, StandIn
from sealrun.planning.context import PlanContext
from sealrun.tools.compose.files import committed, compose_files
from sealrun.tools.compose.group import in_order, with_step_services
from sealrun.tools.compose.presets import OTHER_NAMES, presets, with_stand_in

_SHELL = ("/bin/sh", "-c")


def with_configured(plan: Plan, context: PlanContext) -> Plan:
    config, config_file = context.config, context.config_file
    named = config.services or {}
    catalogue = _Catalogue(context, named)
    targets = sorted({"test", *Kind, *(name for step in plan.steps for name in _names(step))} - {Kind.DEPS})
    for name, settings in named.items():
        catalogue.add(name, settings)
        # A runtime check is in the plan only when it is asked for.
        if lost := [each for each in settings.checks if each not in targets and ":runtime" not in each]:
            raise UsageError(
                f"{config_file}: the service `{name}` is for `{lost[0]}`, which is not a check that can have a service",
                suggestion(lost[0], targets),
            )

    def with_own(step: Step) -> Step:
        wanted = [name for name, settings in named.items() if _is_for(step, settings)]
        if not wanted:
            return step
        services = in_order(wanted, catalogue.services)
        exports = {key: value for each in reversed(services) for key, value in catalogue.exports[each.name].items()}
        return with_step_services(plan, step, services, exports)

    return replace(plan, steps=tuple(map(with_own, plan.steps)))


def _names(step: Step) -> set[str]:
    own = [*(["test"] if step.kind is Kind.TESTS else []), *filter(None, [step.tool])]
    return set() if step.kind is Kind.DEPS else {step.kind, step.id, step.id.stem, *own}


def _is_for(step: Step, settings: ServiceSettings) -> bool:
    if not step.command or step.unsupported or (step.kind is Kind.RUNTIME and not _runs_the_program(step)):
        return False
    return not _names(step).isdisjoint(settings.checks or (Kind.TESTS, Kind.RUNTIME, Kind.CUSTOM))


def _runs_the_program(step: Step) -> bool:
    return step.launch.form not in ("install", "site") if step.launch else not step.measure


class _Catalogue:
    def __init__(self, context: PlanContext, named: dict[str, ServiceSettings]) -> None:
        self.services: dict[str, Service] = {}
        self.exports: dict[str, dict[str, str]] = {}
        self._tree = context.tree
        self._jobs = context.ci_jobs
        self._named = named
        self._file = context.config_file

    def add(self, name: str, settings: ServiceSettings) -> None:
        if name in self.services:
            return
        found, preset = self._find(name, settings), None
        if isinstance(found, str):
            preset = presets()[found]
            found = preset.named(name, settings.port)
        self.services[name] = service = _adjusted(found, settings)
        self.exports[name] = preset.exports(service) if preset else {}
        for other in service.after:
            beside = ServiceSettings(compose=found.origin) if other in found.after else ServiceSettings()
            self.add(other, self._named.get(other, beside))

    def _find(self, name: str, settings: ServiceSettings) -> Service | str:
        """The service, or its preset's name."""
        where = f"{self._file}: the service `{name}`"
        if settings.image:
            return Service(name, self._file, settings.image)
        if settings.packages:
            return Service(name, self._file, debian=StandIn(settings.packages))
        if settings.compose and settings.compose not in self._tree:
            raise UsageError(
                f"{where} is in {settings.compose}, and the commit has no such file",
                "Correct `compose`, or commit the file.",
            )
        anywhere = not (settings.preset or settings.compose or settings.ci)
        known: list[str] = []
        for path in compose_files(self._tree) if anywhere else filter(None, [settings.compose]):
            file = committed(self._tree, path)
            known += file.names
            if name in file.names:
                return file.service(name)
        jobs = [job for job in self._jobs if anywhere or settings.ci in (job.group, job.group.partition(":")[2])]
        for service in (each for job in jobs for each in job.services):
            if service.name == name:
                return service
            known.append(service.name)
        wanted = settings.preset or name.lower()
        if anywhere or settings.preset:
            known += presets()
            if (preset := OTHER_NAMES.get(wanted, wanted)) in presets():
                return preset
        if anywhere and settings.command:
            return Service(name, self._file, debian=StandIn())
        source = settings.compose or (f"the CI job `{settings.ci}`" if settings.ci else "the presets")
        problem = "is in no Compose file, CI job or preset" if anywhere else f"is not found in {source}"
        raise UsageError(f"{where} {problem}", suggestion(wanted, known) if known else "Give it an `image`.")


def _adjusted(service: Service, settings: ServiceSettings) -> Service:
    if settings.command:
        debian = service.debian and replace(service.debian, entrypoint=None)
        service = replace(service, entrypoint=(*_SHELL, settings.command), arguments=(), debian=debian)
    if settings.port:
        service = replace(service, ports=((settings.port, settings.port),), awaited=(settings.port,))
    service = replace(
        service,
        env={**service.env, **settings.env},
        health=(*_SHELL, settings.health) if settings.health else service.health,
        patience=settings.timeout or service.patience,
        writable=(*service.writable, *settings.writable),
        after=tuple(dict.fromkeys((*service.after, *settings.depends_on))),
    )
    if not (service.image or service.health or service.awaited):
        raise UsageError(
            f"{service.origin}: nothing tells when the service `{service.name}` is ready",
            "Give it a `port` or `health`.",
        )
    return with_stand_in(service)

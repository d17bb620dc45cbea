"""The services that the configuration names, and the checks that get each."""

from collections.abc import Iterator
from dataclasses import replace

from runner.config.schema import Config
from runner.config.services import ServiceSettings
from runner.config.values import suggestion
from runner.model.errors import UsageError
from runner.model.plan import Kind, Plan, Step
from runner.model.services import Debian, Service
from runner.source.tree import Tree
from runner.stacks.automation import github
from runner.stacks.files import Table, read_yaml, string, table
from runner.stacks.services.ci import job_context, job_service
from runner.stacks.services.compose import ComposeFile, compose_files
from runner.stacks.services.group import in_order, served
from runner.stacks.services.presets import OTHER_NAMES, presets, with_stand_in

_SHELL = ("/bin/sh", "-c")


def with_configured(plan: Plan, tree: Tree, config: Config, config_file: str) -> Plan:
    named = config.services or {}
    catalogue = _Catalogue(tree, named, config_file)
    targets = sorted({"test", *Kind, *(name for step in plan.steps for name in _names(step))} - {Kind.DEPS})
    for name, settings in named.items():
        catalogue.add(name, settings)
        # A runtime check is in the plan only when it is asked for.
        if lost := [each for each in settings.checks if each not in targets and ":runtime" not in each]:
            raise UsageError(
                f"{config_file}: the service `{name}` is for `{lost[0]}`, which is no check that can have one",
                suggestion(lost[0], targets),
            )

    def with_own(step: Step) -> Step:
        wanted = [name for name, settings in named.items() if _is_for(step, settings)]
        if not wanted:
            return step
        services = in_order(wanted, catalogue.services)
        exports = {key: value for each in reversed(services) for key, value in catalogue.exports[each.name].items()}
        return served(plan, step, services, exports)

    return replace(plan, steps=tuple(map(with_own, plan.steps)))


def all_configured(tree: Tree, config: Config, config_file: str) -> tuple[Service, ...]:
    catalogue = _Catalogue(tree, config.services or {}, config_file)
    for name, settings in (config.services or {}).items():
        catalogue.add(name, settings)
    return in_order(catalogue.services, catalogue.services)


def _names(step: Step) -> set[str]:
    own = [*(["test"] if step.kind is Kind.TESTS else []), *filter(None, [step.tool])]
    return set() if step.kind is Kind.DEPS else {step.kind, step.id, step.id.partition("@")[0], *own}


def _is_for(step: Step, settings: ServiceSettings) -> bool:
    if not step.command or step.unsupported or (step.kind is Kind.RUNTIME and not _runs_the_program(step)):
        return False
    return not _names(step).isdisjoint(settings.checks or (Kind.TESTS, Kind.RUNTIME, Kind.CUSTOM))


def _runs_the_program(step: Step) -> bool:
    return step.launch.form not in ("install", "site") if step.launch else not step.measure


class _Catalogue:
    def __init__(self, tree: Tree, named: dict[str, ServiceSettings], config_file: str) -> None:
        self.services: dict[str, Service] = {}
        self.exports: dict[str, dict[str, str]] = {}
        self._tree = tree
        self._named = named
        self._file = config_file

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
            return Service(name, self._file, debian=Debian(settings.packages))
        if settings.compose and settings.compose not in self._tree:
            raise UsageError(f"{where} is in {settings.compose}, and the commit has no such file")
        anywhere = not (settings.preset or settings.compose or settings.ci)
        known: list[str] = []
        for path in compose_files(self._tree) if anywhere else filter(None, [settings.compose]):
            file = ComposeFile(self._tree, path)
            known += file.names
            if name in file.names:
                return file.service(name)
        for path, workflow, job in self._jobs(settings.ci) if anywhere or settings.ci else ():
            known += table(job, "services")
            if name in known and (service := job_service(name, job, job_context(workflow, job), path)):
                return service
            known = [each for each in known if each != name]
        wanted = settings.preset or name.lower()
        if anywhere or settings.preset:
            known += presets()
            if (preset := OTHER_NAMES.get(wanted, wanted)) in presets():
                return preset
        if anywhere and settings.command:
            return Service(name, self._file, debian=Debian())
        source = settings.compose or (f"the CI job `{settings.ci}`" if settings.ci else "the presets")
        problem = "is in no Compose file, CI job or preset" if anywhere else f"is not found in {source}"
        raise UsageError(f"{where} {problem}", suggestion(wanted, known) if known else "Give it an `image`.")

    def _jobs(self, wanted: str | None) -> Iterator[tuple[str, Table, Table]]:
        for path in github.workflow_files(self._tree):
            workflow = read_yaml(self._tree, path)
            for key, job in table(workflow, "jobs").items():
                if wanted is None or wanted in (key, f"{path.rpartition('/')[2]}:{key}", string(job, "name")):
                    yield path, workflow, table(job)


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

"""A Compose project as a step names it: its files, its variables, and the containers of its services."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from sealrun.ci.docker.session import Session
from sealrun.ci.docker.specs import refuse_other_processor, spec_of
from sealrun.model import regex as re
from sealrun.model.containers import Build, Container, ContainerSpec, DockerError
from sealrun.model.errors import SealrunError
from sealrun.model.services import HOST_NAME
from sealrun.model.text import decode
from sealrun.model.workspace import REPO
from sealrun.tools.compose.definition import variables
from sealrun.tools.compose.files import ComposeFiles
from sealrun.tools.compose.options import Options
from sealrun.tools.compose.variables import Variables
from sealrun.tools.files import Table, join, string, strings, table

_USUAL = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_MOST_SERVICES, _MOST_FILES = 200, 32
_BUILD_KEYS = {
    "context",
    "dockerfile",
    "args",
    "target",
    "cache_from",
    "cache_to",
    "labels",
    "tags",
    "pull",
    "no_cache",
}
STARTED, HEALTHY, COMPLETED = "service_started", "service_healthy", "service_completed_successfully"


class Project:
    def __init__(self, session: Session, options: Options) -> None:
        self._session = session
        self._texts: dict[str, bytes | None] = {}
        caller = session.caller
        given = options["project-directory"] and join(caller.directory, options["project-directory"])
        paths = options.all("file")
        start = given or (posixpath.dirname(join(caller.directory, paths[0])) if paths else caller.directory)
        known = self._variables(options, start)
        paths = paths or list(filter(None, known.get("COMPOSE_FILE", "").split(":")))
        paths = [join(caller.directory, each) for each in paths] or self._usual_files(start)
        self.folder = given or posixpath.dirname(paths[0])
        known = self._variables(options, self.folder) | known
        self.files = ComposeFiles(self._read, paths, self.folder, Variables(known))
        if len(self.files.names) > _MOST_SERVICES:
            raise SealrunError(f"{paths[0]} has more than {_MOST_SERVICES} services")
        self.name = self._name(options["project-name"] or known.get("COMPOSE_PROJECT_NAME", ""))
        self.files.variables.known.setdefault("COMPOSE_PROJECT_NAME", self.name)
        self.files.check_variables()
        self._profiles = {*options.all("profile")} or {*known.get("COMPOSE_PROFILES", "").split(",")}
        self._definitions: dict[str, Table] = {}

    @property
    def enabled(self) -> list[str]:
        def is_on(profiles: list[str]) -> bool:
            return not profiles or "*" in self._profiles or not self._profiles.isdisjoint(profiles)

        return [name for name in self.files.names if is_on(self.files.profiles(name))]

    @property
    def volumes(self) -> list[str]:
        return [self._volume(name) for name in table(self.files.document, "volumes")]

    def chosen(self, names: Sequence[str]) -> list[str]:
        if unknown := {*names} - {*self.files.names}:
            raise DockerError(f"no such service: {min(unknown)}")
        return list(dict.fromkeys(names)) or self.enabled

    def containers(self, names: Sequence[str] = ()) -> list[Container]:
        wanted = self.chosen(names) if names else None
        own = (each for each in self._session.containers() if each.spec.project == self.name)
        return [each for each in own if wanted is None or each.spec.service.name in wanted]

    def container(self, name: str) -> Container | None:
        return next((each for each in self.containers([name]) if each.spec.name == self._container_name(name)), None)

    def definition(self, name: str) -> Table:
        if name not in self._definitions:
            self._definitions[name] = self.files.definition(name)
        return self._definitions[name]

    def dependencies(self, name: str) -> dict[str, str]:
        """The services that it depends on, each with the condition that it must meet."""
        definition, found = self.definition(name), {}
        shared = string(definition, "network_mode").partition("service:")[2]
        linked = [each.partition(":")[0] for each in (*strings(definition, "links"), shared) if each]
        for other, how in (dict.fromkeys(linked) | table(definition, "depends_on")).items():
            if string(how, "required").lower() == "false" and other not in self.enabled:
                continue
            if other not in self.files.names:
                raise DockerError(f'service "{name}" depends on undefined service "{other}": invalid compose project')
            found[other] = string(how, "condition") or STARTED
        return found

    def in_order(self, names: Iterable[str]) -> list[str]:
        """The named services and all that they depend on, in starting order."""
        needs: dict[str, Iterable[str]] = {}
        waiting = list(names)[::-1]
        while waiting:
            if (name := waiting.pop()) not in needs:
                needs[name] = self.dependencies(name)
                waiting += needs[name]
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise DockerError(f"dependency cycle detected: {' -> '.join(error.args[1])}") from None

    def image(self, name: str) -> str:
        return string(self.definition(name), "image").removesuffix(":latest") or f"{self.name}-{name}".lower()

    def build(self, name: str) -> Build | None:
        if not (given := table(self.definition(name), "build")):
            return None
        if unknown := [key for key in given.keys() - _BUILD_KEYS if not key.startswith("x-")]:
            raise SealrunError(f"the service `{name}` is built with `{min(unknown)}`, which sealrun does not support")
        if not (context := string(given, "context") or self.folder).startswith("/"):
            raise SealrunError(f"the service `{name}` is built from {context}, which is not in the job")
        arguments = variables(given.get("args"), self.files.variables.known)
        return Build(
            context, join(context, string(given, "dockerfile") or "Dockerfile"), string(given, "target"), arguments
        )

    def spec(self, name: str, changes: Table | None = None) -> ContainerSpec:
        definition, document = self.definition(name) | (changes or {}), self.files.document
        if not (definition.get("image") or definition.get("build")):
            raise DockerError(f'service "{name}" has neither an image nor a build context specified')
        built = "build" in definition or self._session.host.has_built(self.image(name))
        definition |= {"image": self.image(name)} if built else {}
        # An external network that the job made itself is none of the host's.
        declared = {key: each for key, each in table(document, "networks").items() if not self._is_the_jobs(key)}
        origin = posixpath.relpath(self.files.origin, REPO)
        refuse_other_processor(name, definition, self._session.host.processor)
        spec = spec_of(
            name, definition, origin, document | {"networks": declared}, self.files.variables.known, built=built
        )
        if lost := [each for each in spec.volumes if each not in table(document, "volumes")]:
            raise DockerError(f'service "{name}" refers to undefined volume {lost[0]}: invalid compose project')
        links = (each.split(":") for other in self._definitions.values() for each in strings(other, "links"))
        aliases = [self._container_name(name), *(each[-1] for each in links if each[0] == name)]
        aliases = [each for each in (*spec.service.aliases, *aliases) if HOST_NAME.fullmatch(each) and each != name]
        shared = string(definition, "network_mode").partition("service:")[2]
        return replace(
            spec,
            shares=shared and self._container_name(shared),
            name=self._container_name(name),
            service=replace(spec.service, aliases=tuple(dict.fromkeys(aliases))),
            network="" if string(definition, "network_mode") in ("none", "bridge") else self.network,
            neighbours=tuple(filter(HOST_NAME.fullmatch, self.files.names)),
            volumes=tuple(map(self._volume, spec.volumes)),
            project=self.name,
        )

    @property
    def network(self) -> str:
        """All of the project's networks are treated as one."""
        declared = table(self.files.document, "networks")
        names = [string(declared, key, "name") or key for key in declared if self._is_the_jobs(key)]
        return next(iter(names), string(declared, "default", "name") or f"{self.name}_default")

    def _is_the_jobs(self, key: str) -> bool:
        declared = table(self.files.document, "networks", key)
        return "external" in declared and (string(declared, "name") or key) in self._session.names.networks

    def _container_name(self, name: str) -> str:
        return string(self.definition(name), "container_name") or f"{self.name}-{name}-1"

    def _volume(self, name: str) -> str:
        return string(self.files.document, "volumes", name, "name") or f"{self.name}_{name}"

    def _name(self, given: str) -> str:
        name = given or string(self.files.document, "name")
        is_guess = not name and self.folder == REPO
        if is_guess:
            env = self._session.caller.env
            name = env.get("CI_PROJECT_NAME") or env.get("GITHUB_REPOSITORY", "").rpartition("/")[2]
        name = (
            re.sub(r"[^a-z0-9_-]", "", (name or posixpath.basename(self.folder)).lower()[:100]).lstrip("_-") or "repo"
        )
        if is_guess:
            self._session.names.guessed = {name}
        return name

    def _read(self, path: str) -> bytes | None:
        if path not in self._texts:
            self._texts[path] = self._session.caller.read("/dev/stdin" if path.endswith("/-") else path)
        return self._texts[path]

    def _variables(self, options: Options, folder: str) -> dict[str, str]:
        """The variables for interpolation. The step's own override those of the `.env` files."""
        caller, found = self._session.caller, dict[str, str]()
        named = [join(caller.directory, each) for each in options.all("env-file")[:_MOST_FILES]]
        for path in named or [join(folder, ".env")]:
            if (data := self._read(path)) is None and named:
                raise DockerError(f"couldn't find env file: {path}")
            found |= Variables(found | caller.env).of_file(decode(data or b""), path)
        return found | caller.env

    def _usual_files(self, folder: str) -> list[str]:
        """The nearest Compose file in this folder or above, and its override file."""
        for _ in range(_MOST_FILES):
            paths = (join(folder, name) for name in _USUAL)
            if path := next((each for each in paths if self._read(each) is not None), None):
                overrides = (f"{path.rpartition('.')[0]}.override.{ending}" for ending in ("yml", "yaml"))
                return [path, *[each for each in overrides if self._read(each) is not None][:1]]
            if folder in (REPO, "/"):
                break
            folder = posixpath.dirname(folder)
        raise DockerError("no configuration file provided: not found")

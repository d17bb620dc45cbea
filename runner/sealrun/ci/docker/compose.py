"""The commands of `docker compose`."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from sealrun.ci.docker import formats
from sealrun.ci.docker.project import COMPLETED, HEALTHY, Project
from sealrun.ci.docker.session import Session
from sealrun.model.containers import STDOUT, Container, ContainerSpec, DockerError
from sealrun.model.errors import SealrunError
from sealrun.tools.compose.definition import items, words_of
from sealrun.tools.compose.files import mount_of
from sealrun.tools.compose.options import Options
from sealrun.tools.files import Table, table

_VERSION = "2.38.0"
_COMMON = "file,f= project-name,p= project-directory= env-file= profile= ansi= progress= parallel= compatibility"
_UP = (
    "detach,d wait wait-timeout= build no-build no-deps no-start force-recreate no-recreate always-recreate-deps "
    "renew-anon-volumes,V remove-orphans quiet-pull quiet-build pull= no-color no-log-prefix timestamps timeout,t= "
    "yes,y abort-on-container-exit abort-on-container-failure exit-code-from= attach= no-attach= attach-dependencies"
)
_RUN = (
    "detach,d rm no-deps env,e= user,u= workdir,w= entrypoint= name= volume,v= publish,p= service-ports,P use-aliases "
    "no-TTY,no-tty,T tty,t interactive,i build quiet,q quiet-pull quiet-build pull= remove-orphans label,l="
)


def compose(session: Session, words: Sequence[str]) -> int | None:
    common = Options("it", words, f"{_COMMON} version,v", mixed=False)
    name, *rest = common.operands or ["version"]
    if name == "version":
        session.say(_VERSION if "--short" in rest else f"Docker Compose version v{_VERSION}")
        return 0
    if name not in _COMMANDS:
        raise SealrunError(f"sealrun does not support `compose {name}`")
    known, command = _COMMANDS[name]
    options = Options("it", rest, known, mixed=name not in ("run", "exec"))
    return command(_Compose(session, Project(session, common), options))


class _Compose:
    def __init__(self, session: Session, project: Project, options: Options) -> None:
        self._session = session
        self._project = project
        self._options = options

    def up(self) -> int:
        project, options, session = self._project, self._options, self._session
        names = project.chosen(options.operands)
        if not names:
            raise DockerError("no service selected")
        containers = self._create(names if "no-deps" in options else project.in_order(names))
        if "no-start" in options:
            return 0
        if "detach" not in options and "wait" not in options:
            return self._run_attached(containers)
        self._start(containers)
        awaited = self._run_to_their_end(containers)
        for name, container in containers.items() if "wait" in options else ():
            self._await(container, COMPLETED if name in awaited else HEALTHY, lenient=True)
            session.tell(f" Container {container.spec.name}  Healthy")
        return 0

    def create(self) -> None:
        self._create(self._project.in_order(self._project.chosen(self._options.operands)))

    def run(self) -> int:
        project, options, session = self._project, self._options, self._session
        if not options.operands:
            raise DockerError("a service must be named")
        name, *command = options.operands
        own = project.definition(project.chosen([name])[0])
        given = [mount_of(each, session.caller.directory) for each in options.all("volume")]
        changes: Table = {
            "environment": table(own, "environment") | session.variables(options.all("env")),
            "ports": own.get("ports") if "service-ports" in options else options.all("publish"),
            "volumes": [*items(own.get("volumes")), *given],
            "restart": None,
        }
        if options.all("entrypoint"):
            changes |= {"entrypoint": list(words_of("it", options["entrypoint"]) or ()), "command": None}
        changes |= {"command": command} if command else {}
        spec = project.spec(name, changes | ({"working_dir": options["workdir"]} if options["workdir"] else {}))
        needed = [] if "no-deps" in options else [each for each in project.in_order([name]) if each != name]
        self._build(name)
        containers = self._create(needed)
        self._start(containers)
        self._await_dependencies(name, containers)
        spec = replace(spec, name=options["name"] or f"{project.name}-{name}-run-{secrets.token_hex(6)}")
        container = self._new(replace(spec, one_off="detach" not in options, auto_remove="rm" in options))
        if "detach" not in options:
            return session.run_attached(container, interactive=options["interactive"] != "false")
        container.start()
        container.settle(session.caller)
        session.say(container.spec.name)
        return 0

    def execute(self) -> int:
        name, *argv = self._options.operands or [""]
        interactive = self._options["interactive"] != "false"
        return self._session.execute(self._running(name), self._options, argv, interactive=interactive)

    def build(self) -> None:
        for name in self._project.chosen(self._options.operands):
            self._build(name, again=True)

    def pull(self) -> None:
        for name in self._project.chosen(self._options.operands):
            if not self._project.build(name):
                self._session.host.pull(self._project.spec(name).service)

    def down(self) -> None:
        project, options = self._project, self._options
        wanted = options.operands or (() if "remove-orphans" in options else project.enabled)
        for container in reversed(project.containers(wanted)):
            self._session.host.remove(container)
        if not project.containers() and project.network == f"{project.name}_default":
            self._session.names.networks.discard(project.network)
        if "volumes" in options:
            self._session.host.forget_volumes(project.volumes)

    def start(self) -> None:
        self._start({each.spec.service.name: each for each in self._named()})

    def stop(self, patience: int = 10) -> None:
        for container in reversed(self._named()):
            container.stop(patience)

    def restart(self) -> None:
        self.stop()
        self.start()

    def remove(self) -> None:
        for container in self._named():
            if "force" in self._options and (container.state != "running" or "stop" in self._options):
                self._session.host.remove(container)

    def wait(self) -> int:
        return max(map(self._session.wait_for, self._named()), default=0)

    def logs(self) -> None:
        containers = self._named()
        if "follow" in self._options and len(containers) > 1:
            return self._session.follow(containers, self._prefixed)
        for each in containers:
            self._session.show_logs(each, self._options, partial(self._prefixed, each))
        return None

    def ps(self) -> None:
        options = self._options
        states = [*options.all("status"), *(each.removeprefix("status=") for each in options.all("filter"))]
        shown = [
            each for each in self._named() if each.state in (states or ["running"]) or ("all" in options and not states)
        ]
        if "quiet" in options or "services" in options:
            return self._session.say(*(each.id if "quiet" in options else each.spec.service.name for each in shown))
        usual = "table {{.Name}}   {{.Image}}   {{.Service}}   {{.Status}}   {{.Ports}}"
        return self._session.say(*formats.table_of(list(map(formats.listed, shown)), options["format"] or usual))

    def port(self) -> None:
        name, port = [*self._options.operands, "", ""][:2]
        self._session.say_port(self._running(name).ports, port)

    def copy(self) -> None:
        self._session.copy(self._options.operands, self._running)

    def config(self) -> None:
        if "services" not in self._options:
            raise SealrunError("sealrun does not check a Compose file as Compose does")
        self._session.say(*self._project.enabled)

    def _named(self) -> list[Container]:
        return [each for each in self._project.containers(self._options.operands) if not each.spec.one_off]

    def _running(self, name: str) -> Container:
        if not (container := self._project.container(name)) or container.state != "running":
            raise DockerError(f'service "{name}" is not running')
        return container

    def _build(self, name: str, *, again: bool = False) -> None:
        session, image, options = self._session, self._project.image(name), self._options
        if (build := self._project.build(name)) and (again or "build" in options or not session.host.has_built(image)):
            arguments = {**build.arguments, **session.variables(options.all("build-arg"))}
            session.host.build(session.caller, image, replace(build, arguments=arguments))

    def _new(self, spec: ContainerSpec) -> Container:
        if spec.network:
            self._session.names.add_network(spec.network)
        return self._session.host.create(spec)

    def _create(self, names: Sequence[str]) -> dict[str, Container]:
        """Nothing is made unless every definition can be followed."""
        project, options, containers = self._project, self._options, {}
        for name in names:
            project.spec(name)
        for name in names:
            self._build(name)
        for name in names:
            spec, old = project.spec(name), project.container(name)
            renewed = "force-recreate" in options or ("build" in options and project.build(name))
            if old and (renewed or old.spec != spec) and "no-recreate" not in options:
                self._session.host.remove(old)
                old = None
            containers[name] = old or self._new(spec)
        return containers

    def _start(self, containers: dict[str, Container], *, attached: bool = False) -> None:
        """Servers come first, so that no client has to try again."""
        session, started = self._session, list[Container]()
        first = [
            name
            for name, each in containers.items()
            if each.spec.service.debian and not self._project.dependencies(name)
        ]
        for name in dict.fromkeys([*first, *containers]):
            container = containers[name]
            for each in () if name in first else started:
                each.settle(session.caller)
            self._await_dependencies(name, containers)
            container.start(partial(self._prefixed, container) if attached else None)
            started.append(container)
            session.tell(f" Container {container.spec.name}  Started")
        for each in started:
            each.settle(session.caller)

    def _run_to_their_end(self, names: Iterable[str]) -> set[str]:
        conditions = (each for name in names for each in self._project.dependencies(name).items())
        return {name for name, condition in conditions if condition == COMPLETED}

    def _await_dependencies(self, name: str, containers: dict[str, Container]) -> None:
        for other, condition in self._project.dependencies(name).items():
            if other in containers and condition in (HEALTHY, COMPLETED):
                self._await(containers[other], condition)

    def _await(self, container: Container, condition: str, *, lenient: bool = False) -> None:
        """If it is `lenient`, running will do for a container with no health check."""
        name = container.spec.name
        if condition == COMPLETED:
            if status := self._session.wait_for(container):
                raise DockerError(
                    f'service "{container.spec.service.name}" didn\'t complete successfully: exit {status}'
                )
            return
        while (health := container.health()) == "starting" and self._session.pause():
            pass
        if container.state != "running":
            raise DockerError(f"container {name} exited ({container.exit_code})")
        if health != "healthy" and (health or not lenient):
            raise DockerError(f"container {name} " + ("is unhealthy" if health else "has no healthcheck configured"))

    def _run_attached(self, containers: dict[str, Container]) -> int:
        options, exit_service = self._options, self._options["exit-code-from"]
        if exit_service and exit_service not in containers:
            raise DockerError(f"no such service: {exit_service}")
        awaited = self._run_to_their_end(containers)
        self._start(containers, attached=True)
        stops_at_any = bool(exit_service) or "abort-on-container-exit" in options
        first: list[Container] = []
        while not first and any(each.state == "running" for each in containers.values()) and self._session.pause():
            first = self._ended(containers, awaited, stops_at_any)
        first = first or self._ended(containers, awaited, stops_at_any)
        for each in reversed(containers.values()):
            each.stop(10)
        return (containers[exit_service].exit_code if exit_service else first[0].exit_code if first else 0) or 0

    def _ended(self, containers: dict[str, Container], awaited: set[str], at_any: bool) -> list[Container]:
        """The containers that have ended and so stop the others, failures first."""
        at_failure = "abort-on-container-failure" in self._options
        ended = [each for name, each in containers.items() if each.state == "exited" and name not in awaited]
        return sorted(
            (each for each in ended if at_any or (at_failure and each.exit_code)), key=lambda each: not each.exit_code
        )

    def _prefixed(self, container: Container, _stream: int, data: bytes) -> None:
        prefix = b"" if "no-log-prefix" in self._options else f"{container.spec.service.name}-1  | ".encode()
        self._session.caller.write(STDOUT, b"".join(prefix + line for line in data.splitlines(keepends=True)))


_COMMANDS: dict[str, tuple[str, Callable[[_Compose], int | None]]] = {
    "up": (_UP, _Compose.up),
    "create": ("build no-build force-recreate no-recreate remove-orphans quiet-pull pull=", _Compose.create),
    "run": (_RUN, _Compose.run),
    "exec": ("detach,d env,e= user,u= workdir,w= no-TTY,no-tty,T tty,t interactive,i", _Compose.execute),
    "build": ("build-arg= no-cache pull quiet,q parallel progress= force-rm", _Compose.build),
    "pull": ("quiet,q ignore-buildable include-deps ignore-pull-failures policy=", _Compose.pull),
    "down": ("volumes,v remove-orphans rmi= timeout,t=", _Compose.down),
    "start": ("", _Compose.start),
    "stop": ("timeout,t=", _Compose.stop),
    "kill": ("remove-orphans", lambda command: command.stop(0)),
    "restart": ("timeout,t= no-deps", _Compose.restart),
    "rm": ("force,f stop,s volumes,v", _Compose.remove),
    "wait": ("", _Compose.wait),
    "logs": ("follow,f tail,n= timestamps,t no-color no-log-prefix", _Compose.logs),
    "ps": ("all,a quiet,q services status= filter= format= no-trunc", _Compose.ps),
    "port": ("", _Compose.port),
    "cp": ("archive,a", _Compose.copy),
    "config": ("services quiet,q", _Compose.config),
}

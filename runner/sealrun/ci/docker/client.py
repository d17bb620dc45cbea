"""The commands of `docker` itself."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from sealrun.ci.docker import formats
from sealrun.ci.docker.compose import compose
from sealrun.ci.docker.session import Names, Session
from sealrun.ci.docker.specs import refuse_other_processor, spec_of
from sealrun.model import regex as re
from sealrun.model.containers import Caller, Container, ContainerHost, DockerError
from sealrun.model.errors import SealrunError
from sealrun.model.services import HOST_NAME
from sealrun.model.text import decode
from sealrun.tools.compose.definition import items
from sealrun.tools.compose.files import mount_of
from sealrun.tools.compose.options import CREATE, Options, with_options
from sealrun.tools.compose.variables import ComposeError
from sealrun.tools.files import Table

_VERSION = "28.0.0"
_WHERE = "it"
_RUN = f"{CREATE} detach,d publish-all,P env-file= workdir,w= network-alias,net-alias= platform="
_OTHER_NAMES = {"ls": "ps", "list": "ps", "remove": "rm"}


class Client:
    """Serves one job."""

    def __init__(self, host: ContainerHost) -> None:
        self._host = host
        self._names = Names()

    def __call__(self, caller: Caller, argv: Sequence[str]) -> int:
        session, words = Session(caller, self._host, self._names), list(argv[1:])
        if argv[0] == "docker-compose":
            words = ["compose", *words]
        elif words[:1] == ["container"]:
            words = [*(_OTHER_NAMES.get(each, each) for each in words[1:2]), *words[2:]]
        elif words[:2] == ["image", "pull"]:
            words = words[1:]
        if not (command := _COMMANDS.get(words[0] if words else "version")):
            raise SealrunError("a job gets no container engine, and sealrun stands in only for running containers")
        try:
            return command(session, words[1:]) or 0
        except ComposeError as error:
            raise DockerError(error.cause) from None


def _new_container(session: Session, options: Options, *, one_off: bool) -> Container:
    if not options.operands:
        raise DockerError("an image must be named")
    image, *command = options.operands
    definition: Table = with_options({"image": image, **({"command": command} if command else {})}, options)
    folder, listed = session.caller.directory, list[str]()
    for path in options.all("env-file"):
        if (data := session.caller.read(path)) is None:
            raise DockerError(f"open {path}: no such file or directory")
        listed += [line for each in decode(data).splitlines() if (line := each.lstrip()) and not line.startswith("#")]
    name = options["name"] or f"container-{secrets.token_hex(4)}"
    network = "" if options["network"] in ("", "bridge", "default", "none", "host") else options["network"]
    if network and not network.startswith("container:"):
        network, definition["network_mode"] = session.network(network), None
    definition |= {
        "environment": session.variables([*listed, *options.all("env")]),
        "volumes": [mount_of(each, folder) for each in items(definition.get("volumes"))],
        "container_name": options.all("network-alias"),
        "working_dir": options["workdir"],
        "platform": options["platform"],
        "restart": options["restart"],
        "stdin_open": options["interactive"] or options["tty"],
    }
    refuse_other_processor(image, definition, session.host.processor)
    spec = spec_of(name if HOST_NAME.fullmatch(name) else "container", definition, "docker run", {}, {})
    published = spec.published
    if "publish-all" in options:
        if not spec.service.ports:
            raise SealrunError(f"-P needs the ports of {image}; name them with -p")
        published += tuple(
            (0, inner) for _, inner in spec.service.ports if inner not in (each for _, each in published)
        )
    return session.host.create(
        replace(spec, name=name, network=network, published=published, one_off=one_off, auto_remove="rm" in options)
    )


def _refuse_terminal(options: Options) -> None:
    if "tty" in options and "interactive" in options and "detach" not in options:
        raise DockerError("the input device is not a TTY")


def _run(session: Session, words: Sequence[str]) -> int:
    options = Options(_WHERE, words, _RUN, mixed=False)
    _refuse_terminal(options)
    # In the foreground, only a server publishes a port.
    container = _new_container(
        session, options, one_off=not any(each in options for each in ("detach", "publish", "publish-all"))
    )
    if "detach" not in options:
        return session.run_attached(container, interactive="interactive" in options)
    container.start()
    container.settle(session.caller)
    session.say(container.id)
    return 0


def _create(session: Session, words: Sequence[str]) -> None:
    session.say(_new_container(session, Options(_WHERE, words, _RUN, mixed=False), one_off=False).id)


def _exec(session: Session, words: Sequence[str]) -> int:
    options = Options(_WHERE, words, "detach,d interactive,i tty,t env,e= user,u= workdir,w=", mixed=False)
    _refuse_terminal(options)
    name, *argv = options.operands or [""]
    return session.execute(session.find(name), options, argv, interactive="interactive" in options)


def _each(known: str, action: Callable[[Session, Container, Options], object]) -> "_Command":
    """A command for any number of containers, which names each as it is done."""

    def command(session: Session, words: Sequence[str]) -> int:
        options, status = Options(_WHERE, words, known), 0
        if not options.operands:
            raise DockerError("a container must be named")
        for name in options.operands:
            try:
                container = session.find(name)
            except DockerError as error:
                session.tell(f"Error response from daemon: {error.cause}")
                status = status or int("force" not in options)
            else:
                said = action(session, container, options)
                session.say(name if said is None else str(said))
        return status

    return command


def _start(session: Session, container: Container, _: Options) -> None:
    container.start()
    container.settle(session.caller)


def _restart(session: Session, container: Container, options: Options) -> None:
    container.stop(10)
    _start(session, container, options)


def _rm(session: Session, container: Container, options: Options) -> None:
    if container.state == "running" and "force" not in options:
        raise DockerError(f'cannot remove container "/{container.spec.name}": container is running')
    session.host.remove(container)


def _logs(session: Session, words: Sequence[str]) -> None:
    options = Options(_WHERE, words, "follow,f tail,n= timestamps,t details")
    container = session.find("".join(options.operands[:1]))
    session.show_logs(container, options, session.caller.write)


def _inspect(session: Session, words: Sequence[str]) -> None:
    options = Options(_WHERE, words, "format,f= type=")
    try:
        found = [formats.described(session.find(name)) for name in options.operands]
    except DockerError:
        if options["type"] == "container" or not re.search("[:/]", " ".join(options.operands)):
            raise
        raise SealrunError("sealrun describes only containers") from None
    template = options["format"]
    session.say(*([formats.rendered(template, each) for each in found] if template else [json.dumps(found, indent=4)]))


def _ps(session: Session, words: Sequence[str]) -> None:
    options = Options(_WHERE, words, "all,a quiet,q filter,f= format= no-trunc")
    wanted: dict[str, list[str]] = {}
    for key, _, value in (each.partition("=") for each in options.all("filter")):
        if key not in _FILTERS or len(value) > 100:
            raise SealrunError(f"sealrun has no filter `{key}`")
        wanted.setdefault(key, []).append(value)
    everything = "all" in options or "status" in wanted
    shown = [
        each
        for each in session.containers()
        if (everything or each.state == "running")
        and all(any(_FILTERS[key](each, value) for value in values) for key, values in wanted.items())
    ]
    if "quiet" in options:
        return session.say(*(each.id[:12] for each in shown))
    return session.say(*formats.table_of(list(map(formats.listed, shown)), options["format"]))


def _has_name(container: Container, pattern: str) -> bool:
    """Docker takes a regular expression here, of which only `^` and `$` are understood."""
    text = pattern.removeprefix("^").removeprefix("/").removesuffix("$")
    if re.search(r"[^\w.-]", text):
        raise SealrunError(f"sealrun cannot filter by the pattern {pattern}")
    name = container.spec.name
    return text in name and name.startswith(text * ("^" in pattern)) and name.endswith(text * ("$" in pattern))


_FILTERS: dict[str, Callable[[Container, str], bool]] = {
    "name": _has_name,
    "id": lambda container, value: container.id.startswith(value),
    "status": lambda container, value: container.state == value,
    "health": lambda container, value: (container.health() or "none") == value,
    "ancestor": lambda container, value: container.spec.service.image in (value, f"{value}:latest"),
}


def _port(session: Session, words: Sequence[str]) -> None:
    ports = session.find("".join(words[:1])).ports
    if not words[1:]:
        return session.say(*(f"{inner}/tcp -> 0.0.0.0:{outer}" for inner, outer in ports.items()))
    return session.say_port(ports, words[1])


def _pull(session: Session, words: Sequence[str]) -> None:
    options = Options(_WHERE, words, "quiet,q platform=")
    definition = {"image": "".join(options.operands[:1]), "platform": options["platform"]}
    session.host.pull(spec_of("image", definition, "docker pull", {}, {}).service)


def _cp(session: Session, words: Sequence[str]) -> None:
    session.copy(Options(_WHERE, words, "archive,a quiet,q").operands, session.find)


def _network(session: Session, words: Sequence[str]) -> None:
    options, networks = Options(_WHERE, words, "driver,d= attachable label= force,f"), session.names.networks
    match options.operands:
        case ["create", name] if options["driver"] in ("", "bridge") and name != "host":
            if name in networks:
                raise DockerError(f"network with name {name} already exists")
            session.names.add_network(name)
            session.say(secrets.token_hex(32))
        case ["inspect", name]:
            session.say(json.dumps([{"Name": session.network(name)}]))
        case ["ls" | "list"]:
            session.say("NAME", *sorted(networks))
        case ["rm" | "remove", *names]:
            networks.difference_update(names)
        case ["prune"]:
            pass
        case _:
            raise SealrunError("sealrun only creates, lists and removes bridge networks")


def _volume(session: Session, words: Sequence[str]) -> None:
    match Options(_WHERE, words, "force,f all,a label=").operands:
        case ["create", name]:
            session.say(name)
        case ["rm" | "remove", *names]:
            session.host.forget_volumes(names)
        case ["prune"]:
            session.host.forget_volumes(None)
        case _:
            raise SealrunError("sealrun only creates and removes volumes")


def _prune(session: Session, words: Sequence[str]) -> None:
    """Accepts the commands with which jobs free disk space on their runner."""
    if words[:1] not in (["prune"], ["df"]):
        raise SealrunError("a job gets no container engine, and sealrun stands in only for running containers")
    session.say("Total reclaimed space: 0B")


def _version(session: Session, words: Sequence[str]) -> None:
    Options(_WHERE, words, "")
    session.say(f"Docker version {_VERSION}, build sealrun")


_Command = Callable[[Session, Sequence[str]], int | None]
_COMMANDS: dict[str, _Command] = {
    "compose": compose,
    "run": _run,
    "create": _create,
    "exec": _exec,
    "start": _each("", _start),
    "restart": _each("time,timeout,t=", _restart),
    "stop": _each("time,timeout,t=", lambda _, container, __: container.stop(10)),
    "kill": _each("", lambda _, container, __: container.stop(0)),
    "rm": _each("force,f volumes,v", _rm),
    "wait": _each("", lambda session, container, _: session.wait_for(container)),
    "logs": _logs,
    "inspect": _inspect,
    "ps": _ps,
    "port": _port,
    "pull": _pull,
    "cp": _cp,
    "network": _network,
    "volume": _volume,
    **dict.fromkeys(("system", "image", "builder"), _prune),
    **dict.fromkeys(("version", "--version", "-v", "info"), _version),
}

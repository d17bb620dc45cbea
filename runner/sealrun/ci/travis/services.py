"""The servers that Travis starts on a job's own machine, as services on the job's loopback."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sealrun.ci.gitlab.documents import Map, text
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, JobStep, Ruling
from sealrun.model.services import Service
from sealrun.tools.compose.definition import read_service
from sealrun.tools.compose.presets import presets, with_stand_in


@dataclass(frozen=True)
class _Server:
    preset: str
    # For the server, and for the job.
    env: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    # Makes the user `travis`, and lets clients connect with no options.
    set_up: str = ""
    other_port: int = 0


_POSTGRESQL = _Server(
    "postgres",
    {"POSTGRES_HOST_AUTH_METHOD": "trust"},
    {"PGHOST": "localhost", "PGUSER": "travis"},
    "psql -qX -v ON_ERROR_STOP=1 -U postgres -c 'CREATE USER travis SUPERUSER' -c 'CREATE DATABASE travis'",
    # Travis's later series listen there.
    other_port=5433,
)
_MYSQL = _Server(
    "mysql",
    {"MYSQL_ALLOW_EMPTY_PASSWORD": "yes"},
    # To MySQL's clients, `localhost` means a socket.
    {"MYSQL_UNIX_PORT": "/tmp/mysql.sock"},
    r"""sudo apt-get install -y socat default-mysql-client
socat "UNIX-LISTEN:$MYSQL_UNIX_PORT,fork,unlink-early" TCP:127.0.0.1:3306 > /dev/null 2>&1 &
until [ -S "$MYSQL_UNIX_PORT" ]; do kill -0 $!; sleep 0.1; done
printf '[client]\nuser=root\nsocket=%s\nloose-ssl-verify-server-cert=0\n' "$MYSQL_UNIX_PORT" > ~/.my.cnf
mysql -e 'CREATE USER travis; GRANT ALL ON *.* TO travis'""",
)
_SERVERS = {
    "postgresql": _POSTGRESQL,
    "postgres": _POSTGRESQL,
    "mysql": _MYSQL,
    "mariadb": replace(_MYSQL, preset="mariadb"),
    "mongodb": _Server("mongo"),
    "redis": _Server("redis"),
    "redis-server": _Server("redis"),
    "rabbitmq": _Server("rabbitmq"),
    "memcached": _Server("memcached"),
}
_ADDONS = ("postgresql", "mariadb")


@dataclass
class Servers:
    services: list[Service] = field(default_factory=list)
    steps: list[JobStep] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    # The entries of `services` and `addons` that these account for.
    names: set[str] = field(default_factory=set)


def servers_of(keys: Map) -> Servers:
    addons, found = keys.map("addons"), Servers()
    versions = {name: text(addons[name]) for name in _ADDONS if name in addons}
    versions = {name: each for name, each in versions.items() if re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,3}){0,2}", each)}
    ports: set[int] = set()
    # An addon comes first, since it replaces the machine's own server on that port.
    for name in [*versions, *keys.texts("services")]:
        if not (server := _SERVERS.get(name)) or (name in addons and name not in versions):
            continue
        found.names.add(name)
        if (port := presets()[server.preset].port) in ports:
            continue
        ports.add(port)
        place = keys.at("addons" if name in versions else "services")
        found.services.append(_service(server, versions.get(name, ""), place.path))
        found.variables |= server.variables
        if server.set_up:
            ruling = Ruling(Disposition.PROVIDED, "sealrun makes the user that Travis's server has")
            found.steps.append(JobStep(str(place), name, script=server.set_up, shell="bash -e {0}", ruling=ruling))
    if "mariadb" in versions:
        found.variables["TRAVIS_MARIADB_VERSION"] = versions["mariadb"]
    return found


def _service(server: _Server, version: str, origin: str) -> Service:
    preset = presets()[server.preset]
    if version:
        service = with_stand_in(read_service(server.preset, {"image": f"{server.preset}:{version}"}, origin))
    else:
        service = preset.named(server.preset, None)
    others = [(server.other_port, preset.port)] if server.other_port else []
    return replace(service, origin=origin, env=server.env, ports=(*service.ports, *others))

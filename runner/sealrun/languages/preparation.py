"""What an application needs before its checks, and the files in which any framework's application says so."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.services import HOST_NAME, Service
from sealrun.source.tree import Tree
from sealrun.tools.compose.presets import presets
from sealrun.tools.compose.variables import Variables
from sealrun.tools.files import Table, existing, first, read_json, relative, string, strings, table, tables

_EXAMPLES = (
    ".env.test.example .env.example .env.sample .env.template .env.dist env.example env.sample example.env sample.env"
)
_SCRIPTS = (
    "Procfile app.json bin/setup bin/release bin/post_compile script/setup script/bootstrap build.sh release.sh "
    "entrypoint.sh docker-entrypoint.sh Dockerfile Makefile justfile render.yaml fly.toml railway.json"
)
_MARKS = ("example", "sample", "template", "dist")
_SERVERS = {"postgis": "postgis", "postgres": "postgres", "psql": "postgres", "mysql": "mysql", "trilogy": "mysql"}
_LOOPBACK = ("", "localhost", "127.0.0.1", "::1")
_LARGEST = 1 << 18
# Stands for a secret that a platform would generate.
MADE_UP_SECRET = "not-a-secret-" + "0123456789abcdef" * 4


@dataclass(frozen=True)
class Database:
    """A database as the application's settings give it. What they leave out is empty."""

    engine: str
    host: str = ""
    port: str = ""
    user: str = ""
    password: str = ""
    name: str = ""

    @staticmethod
    def at(url: str) -> "Database | None":
        with suppress(ValueError):
            parts = urlsplit(url)
            words = (parts.hostname, str(parts.port or ""), parts.username, parts.password, parts.path[1:])
            return Database(parts.scheme, *(unquote(each or "") for each in words))
        return None

    @property
    def server(self) -> str | None:
        """The name of the service preset that provides it."""
        return (
            "redis"
            if self.engine == "redis"
            else next((_SERVERS[each] for each in _SERVERS if each in self.engine), None)
        )


@dataclass
class Preparation:
    """What an application needs before its tests can run."""

    env: dict[str, str] = field(default_factory=dict)
    # Commands that make settings files from their examples.
    copies: list[str] = field(default_factory=list)
    # Commands that run after those, and only before a test suite.
    commands: list[str] = field(default_factory=list)
    # By tool, arguments to add to its test command.
    arguments: dict[str, str] = field(default_factory=dict)
    # Debian packages for the image.
    packages: list[str] = field(default_factory=list)
    services: list[Service] = field(default_factory=list)
    # Variables that are set only if the services are started.
    service_env: dict[str, str] = field(default_factory=dict)

    def copy(self, source: str, target: str, directory: str) -> None:
        self.copies.append(shlex.join(["cp", "--", relative(source, directory), relative(target, directory)]))

    def serve(self, database: Database | None) -> None:
        """Adds a server for the database, with its host, port and user, unless there is one of that kind."""
        if not (database and (kind := database.server)):
            return
        port = int(database.port) if re.fullmatch(r"[1-9][0-9]{3,4}", database.port) else 0
        service = presets()[kind].named(kind, port if 1023 < port < 65536 else None)
        if any(each.name == kind or each.ports == service.ports for each in self.services):
            return
        env, user = dict[str, str](), database.user
        if kind == "mysql":
            is_root = user in ("", "root")
            env = {"MYSQL_DATABASE": database.name or "test", "MYSQL_ROOT_PASSWORD": database.password * is_root}
            env |= {} if is_root else {"MYSQL_USER": user, "MYSQL_PASSWORD": database.password}
            self.service_env |= {"MYSQL_HOST": "127.0.0.1"}
        elif kind != "redis":
            user = user or "postgres"
            env = {"POSTGRES_USER": user, "POSTGRES_DB": database.name or user, "POSTGRES_HOST_AUTH_METHOD": "trust"}
            self.service_env |= {"PGHOST": "localhost", "PGPORT": str(service.awaited[0]), "PGUSER": user}
        taken = {*_LOOPBACK, kind, *(name for each in self.services for name in (each.name, *each.aliases))}
        aliases = (database.host,) if database.host not in taken and HOST_NAME.fullmatch(database.host) else ()
        self.services.append(replace(service, env={**service.env, **env}, aliases=aliases))


class ApplicationFiles:
    """An application's deployment scripts, `.env` files and app.json. They may not set `reserved` variables."""

    def __init__(self, tree: Tree, directory: str, reserved: tuple[str, ...] = ()) -> None:
        self._reserved = reserved
        self._tree = tree
        self._folders = list(dict.fromkeys([directory, "."]))
        self._app: Table = read_json(tree, first(tree, directory, "app.json"))
        paths = (path for folder in self._folders for path in existing(tree, folder, *_SCRIPTS.split()))
        # What its set-up and its deployment run.
        self.scripts = re.sub(r"(?m)^[ \t]*#.*", "", "\n".join(map(self.text, paths)))
        self.example = next(filter(None, (first(tree, each, *_EXAMPLES.split()) for each in self._folders)), "")
        self.committed = self._variables(first(tree, directory, ".env") or "")
        self.example_variables = {} if self.committed else self._variables(self.example)

    def text(self, path: str) -> str:
        return self._tree.text(path) if path in self._tree and self._tree.entries[path].size < _LARGEST else ""

    def test_script(self, name: str) -> str:
        return string(self._app, "environments", "test", "scripts", name)

    def platform_variables(self, *, testing: bool) -> dict[str, str]:
        """The secrets that app.json has generated, and what it sets for tests."""
        found = {name: MADE_UP_SECRET for name, how in table(self._app, "env").items() if string(how, "generator")}
        for name, how in table(self._app, "environments", "test", "env").items() if testing else ():
            found[name] = MADE_UP_SECRET if string(how, "generator") else string(how) or string(how, "value")
        return {name: value for name, value in found.items() if self._is_usable(name, value)}

    def has_add_on(self, word: str) -> bool:
        places = (self._app, table(self._app, "environments", "test"))
        names = [name for each in places for name in strings(each, "addons")]
        names += [string(entry, "plan") for each in places for entry in tables(each, "addons")]
        return any(word in each for each in names)

    def example_of(self, path: str) -> str | None:
        """The example from which a file that is not committed is to be made."""
        return None if path in self._tree else next((each for each in _example_names(path) if each in self._tree), None)

    def _variables(self, path: str) -> dict[str, str]:
        with suppress(UsageError):
            found = Variables({}).of_file(self.text(path), path)
            return {name: value for name, value in list(found.items())[:500] if self._is_usable(name, value)}
        return {}

    def _is_usable(self, name: str, value: str) -> bool:
        """The application may not set the variables that the sandbox depends on."""
        reserved = re.fullmatch(r"(?i)PATH|HOME|USER|CI|PORT|LD_\w+|\w+_proxy", name) or name.upper() in self._reserved
        return name.isidentifier() and not reserved and "\0" not in value and len(value) < 10_000


def _example_names(path: str) -> Iterator[str]:
    stem, _, ending = path.rpartition(".")
    for mark in _MARKS:
        yield from (f"{path}.{mark}", f"{path}-{mark}", f"{stem}.{mark}.{ending}", f"{stem}_{mark}.{ending}")

"""The state that one command sees: its caller, and the job's containers, networks and Compose projects."""

import os
import posixpath
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from sealrun.model import regex as re
from sealrun.model.containers import STDERR, STDOUT, Caller, Container, ContainerHost, DockerError, Output
from sealrun.model.errors import SealrunError
from sealrun.tools.compose.options import Options

_POLL_SECONDS = 0.25
_MOST_NAMES = 1000


@dataclass
class Names:
    networks: set[str] = field(default_factory=set)
    # Projects that are named for the checkout's folder, whose name in CI is only a guess.
    guessed: set[str] = field(default_factory=set)

    def add_network(self, name: str) -> None:
        if len(self.networks) >= _MOST_NAMES:
            raise SealrunError(f"a job can have at most {_MOST_NAMES} networks")
        self.networks.add(name)


@dataclass(frozen=True)
class Session:
    caller: Caller
    host: ContainerHost
    names: Names

    def say(self, *lines: str) -> None:
        self.caller.write(STDOUT, os.fsencode("".join(f"{line}\n" for line in lines)))

    def tell(self, line: str) -> None:
        self.caller.write(STDERR, os.fsencode(f"{line}\n"))

    def pause(self) -> bool:
        """False once the caller has gone."""
        return not self.caller.gone.wait(_POLL_SECONDS)

    def containers(self) -> list[Container]:
        for each in self.host.containers.values():
            if each.spec.auto_remove and each.state == "exited" and not each.spec.one_off:
                self.host.remove(each)
        return list(self.host.containers.values())

    def find(self, name: str) -> Container:
        known = self.containers()
        found = [each for each in known if each.spec.name == name.removeprefix("/")]
        found += [each for each in known if name and each.id.startswith(name)]
        found += [
            each
            for each in known
            if each.spec.project in self.names.guessed
            and re.fullmatch(rf".+[-_]{re.escape(each.spec.service.name)}[-_]1", name)
        ]
        if not found:
            raise DockerError(f"No such container: {name}")
        return found[0]

    def network(self, name: str) -> str:
        if name in self.names.networks:
            return name
        guesses = (f"{each}_default" for each in sorted(self.names.guessed) if name.endswith("_default"))
        if not (found := next((each for each in guesses if each in self.names.networks), None)):
            raise DockerError(f"network {name} not found")
        return found

    def variables(self, given: Sequence[str]) -> dict[str, str]:
        """A name with no value takes the caller's value."""
        parts = (each.partition("=") for each in given)
        env = self.caller.env
        return {name: value if equals else env[name] for name, equals, value in parts if equals or name in env}

    def wait_for(self, container: Container) -> int:
        while container.state == "running" and not self.caller.gone.wait(0.05):
            pass
        return container.exit_code or 0

    def execute(self, container: Container, options: Options, argv: Sequence[str], *, interactive: bool) -> int:
        if not argv:
            raise DockerError("exec needs a container and a command")
        # Every program runs as the job's user. The name is what PostgreSQL's clients would have gone by.
        user = options["user"].partition(":")[0]
        env = {"PGUSER": user} if user.isidentifier() and "PGUSER" not in container.spec.service.env else {}
        mode = "detached" if "detach" in options else "interactive" if interactive else ""
        return container.execute(self.caller, argv, env | self.variables(options.all("env")), options["workdir"], mode)

    def show_logs(self, container: Container, options: Options, output: Output) -> None:
        if not re.fullmatch(r"[0-9]{1,9}", tail := options["tail"]) or "follow" in options:
            return container.logs(output, self.caller if "follow" in options else None)
        chunks: list[bytes] = []
        container.logs(lambda _, data: chunks.append(data))
        lines = b"".join(chunks).splitlines(keepends=True)
        return output(STDOUT, b"".join(lines[max(0, len(lines) - int(tail)) :]))

    def follow(self, containers: Sequence[Container], output: Callable[[Container, int, bytes], None]) -> None:
        with ThreadPoolExecutor(len(containers)) as pool:
            list(pool.map(lambda each: each.logs(partial(output, each), self.caller), containers))

    def say_port(self, ports: Mapping[int, int], port: str) -> None:
        if not (found := [outer for inner, outer in ports.items() if port in (str(inner), f"{inner}/tcp")]):
            raise DockerError(f"no public port '{port}' published")
        self.say(f"0.0.0.0:{found[0]}")

    def copy(self, operands: Sequence[str], find: Callable[[str], Container]) -> None:
        remote = [re.fullmatch(r"(\w[\w.-]*):(.+)", each) for each in operands]
        if len(remote) != 2 or remote.count(None) != 1 or "-" in operands:
            raise SealrunError("sealrun copies only between the job and a container")
        source, target = (
            posixpath.join("/", found[2]) if found else posixpath.join(self.caller.directory, each)
            for each, found in zip(operands, remote, strict=True)
        )
        find(next(filter(None, remote))[1]).copy(source, target, inward=not remote[0])

    def run_attached(self, container: Container, *, interactive: bool) -> int:
        """Runs it in the foreground."""
        try:
            container.start(self.caller.write, self.caller if interactive else None)
            return self.wait_for(container)
        finally:
            container.stop(0)
            if container.spec.auto_remove:
                self.host.remove(container)

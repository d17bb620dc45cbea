"""The Compose files under `compose/` that say how Debian's packages make a service."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from runner.config.documents import load_yaml
from runner.model.services import Debian, Service
from runner.stacks.files import Table, string, strings, table
from runner.stacks.services.compose import interpolated
from runner.stacks.services.definition import read_service

_PACKAGE = Path(__file__).parents[2]
_FOLDER = _PACKAGE / "_compose" if (_PACKAGE / "_compose").is_dir() else _PACKAGE.parent / "compose"
OTHER_NAMES = {"postgresql": "postgres"}


@dataclass(frozen=True)
class Preset:
    service: Service
    own: Table

    @property
    def port(self) -> int:
        return self.service.ports[0][1]

    @property
    def debian(self) -> Debian:
        entrypoint = ("/bin/sh", "-ec", string(self.own, "entrypoint"), self.service.name)
        return Debian(tuple(strings(self.own, "packages")), entrypoint, string(self.own, "description"))

    def named(self, name: str, port: int | None) -> Service:
        port = port or self.port
        env = {**self.service.env, "SERVICE_PORT": str(port)}
        return replace(
            self.service, name=name, image=None, debian=self.debian, env=env, ports=((port, port),), awaited=(port,)
        )

    def exports(self, service: Service) -> dict[str, str]:
        """The variables that tell a check where it is."""
        return dict(interpolated(table(self.own, "exports"), {**service.env, "SERVICE_HOST": service.name}))


@cache
def presets() -> dict[str, Preset]:
    found = {}
    for file in sorted(_FOLDER.glob("*.yml")):
        for name, definition in table(load_yaml(file.name, file.read_bytes()).value, "services").items():
            if own := table(definition, "x-sealrun"):
                found[name] = Preset(read_service(name, interpolated(definition, {}), f"the preset {name}"), own)
    return found


def _name_and_series(image: str) -> tuple[str, list[str]]:
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    return name, [each for each in tag.partition("-")[0].split(".") if each.isdecimal()]


def with_stand_in(service: Service) -> Service:
    """A well-known image gets its preset to fall back on, and is not taken for healthy before its port is open."""
    name, series = _name_and_series(service.image or "")
    preset = next((each for each in presets().values() if name in strings(each.own, "images")), None)
    if preset is None:
        return service
    own = _name_and_series(preset.service.image or "")[1]
    debian = replace(preset.debian, same_series=all(ours == asked for ours, asked in zip(own, series, strict=False)))
    service = replace(service, debian=replace(debian, entrypoint=service.entrypoint or debian.entrypoint))
    moved = "port" in " ".join([*service.env, *(service.arguments or ())]).lower() or "-p" in (service.arguments or ())
    ports = service.ports or (() if moved else preset.service.ports)
    # PostgreSQL's image passes `pg_isready` while it still initialises, on its socket alone.
    return replace(service, ports=ports, awaited=service.awaited or tuple(inner for _, inner in ports[:1]))

"""The Compose files under `compose/` that say how Debian's or conda-forge's packages make a service."""

import shlex
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from sealrun.config.documents import load_yaml
from sealrun.model import regex as re
from sealrun.model.services import Service, StandIn
from sealrun.tools.compose.definition import read_service
from sealrun.tools.compose.variables import Variables
from sealrun.tools.files import Table, string, strings, table

_PACKAGE = Path(__file__).parents[2]
_FOLDER = _PACKAGE / "_compose" if (_PACKAGE / "_compose").is_dir() else _PACKAGE.parents[1] / "compose"
OTHER_NAMES = {"postgresql": "postgres", "mongodb": "mongo"}
# Programs that health checks expect of Alpine images, and that a stand-in lacks.
_IN_NO_STAND_IN = ("wget", "nc")
_PORT_ARGUMENT = re.compile(r"(?:^| )(?:-p ?|(?:--)?port[ =])([0-9]{1,5})\b")
_PORT_VARIABLES = {5432: "PGPORT", 3306: "MYSQL_TCP_PORT"}


@dataclass(frozen=True)
class Preset:
    service: Service
    own: Table

    @property
    def port(self) -> int:
        return self.service.ports[0][1]

    @property
    def series(self) -> str:
        return string(self.own, "series")

    def stand_in(self, image: str = "", series: str = "") -> StandIn:
        """Any other `series` than its own comes from conda-forge."""
        packages = () if series else tuple(strings(self.own, "packages"))
        series = series or self.series
        facts = f"image={shlex.quote(image)} official={'1' * self.is_official(image)}"
        script = "\n".join(["set -eo pipefail", facts, _shared_script(), string(self.own, "entrypoint")])
        return StandIn(
            packages,
            ("/bin/bash", "-c", script, self.service.name),
            f"{'Debian' if packages else 'conda-forge'}'s {string(self.own, 'title')} {series}",
            conda=() if packages else (series, *strings(self.own, "conda")),
            lacks=(*_IN_NO_STAND_IN, *strings(self.own, "lacks")),
        )

    def is_official(self, image: str) -> bool:
        """Whether it is the official image, directly or through a mirror.

        Another publisher's may hold more than the server.
        """
        *folders, name = _path_and_tag(image)[0].split("/")
        owner = folders[-1] if folders else "library"
        plain = owner in ("library", "containers") or (len(folders) == 1 and "." in owner)
        return (name if plain else f"{owner}/{name}") in strings(self.own, "images")

    def named(self, name: str, port: int | None) -> Service:
        port = port or self.port
        env = {**self.service.env, "SERVICE_PORT": str(port)}
        return replace(
            self.service, name=name, image=None, debian=self.stand_in(), env=env, ports=((port, port),), awaited=(port,)
        )

    def exports(self, service: Service) -> dict[str, str]:
        """The variables that tell a check where it is."""
        return dict(Variables({**service.env, "SERVICE_HOST": service.name}).fill(table(self.own, "exports")))


@cache
def _shared_script() -> str:
    return (_FOLDER / "stand-in.sh").read_text()


@cache
def presets() -> dict[str, Preset]:
    defined: Table = {}
    for file in sorted(_FOLDER.glob("*.yml")):
        defined |= table(load_yaml(file.name, file.read_bytes()).value, "services")
    return {
        name: Preset(
            read_service(name, Variables({}).fill(definition | {"x-sealrun": None}), f"the preset {name}"),
            table(defined, string(own, "like"), "x-sealrun") | own,
        )
        for name, definition in defined.items()
        if (own := table(definition, "x-sealrun"))
    }


def _path_and_tag(image: str) -> tuple[str, str]:
    folder, slash, last = image.partition("@")[0].rpartition("/")
    name, _, tag = last.partition(":")
    return folder + slash + name, tag


def preset_for(image: str) -> Preset | None:
    name = _path_and_tag(image)[0].rpartition("/")[2]
    names = {each.rpartition("/")[2]: one for one in presets().values() for each in strings(one.own, "images")}
    return names.get(name)


def _asked_series(preset: Preset, tag: str) -> list[str]:
    """The version that the tag asks for, cut to as many parts as the preset's series has."""
    found = re.search(r"pg([0-9]{1,3})", tag) or re.match(r"v?([1-9][0-9]{0,2}(?:\.[0-9]{1,3})?)", tag)
    series = found[1] if found else string(preset.own, "latest") or preset.series
    return series.split(".")[: preset.series.count(".") + 1]


def with_stand_in(service: Service) -> Service:
    """Gives a well-known image its preset as a fallback, and makes its health wait for its port."""
    if not service.image or not (preset := preset_for(service.image)):
        return service
    asked, official = _asked_series(preset, _path_and_tag(service.image)[1]), preset.is_official(service.image)
    fits = asked == preset.series.split(".")[: len(asked)]
    usual, closer = preset.stand_in(service.image), None
    usual = replace(usual, same_series=fits and official, entrypoint=service.entrypoint or usual.entrypoint)
    if not fits and preset.own.get("conda"):
        closer = replace(preset.stand_in(series=".".join(asked)), same_series=official, entrypoint=None)
    moved = _PORT_ARGUMENT.search(" ".join(service.arguments or ()))
    text = moved[1] if moved else service.env.get(_PORT_VARIABLES.get(preset.port, ""), "")
    port = int(text) if re.fullmatch(r"[1-9][0-9]{0,4}", text) else preset.port
    ports = service.ports or ((port, port),)
    # PostgreSQL's image passes `pg_isready` while it still initialises, on its socket alone.
    return replace(service, debian=usual, closer=closer, ports=ports, awaited=service.awaited or (ports[0][1],))

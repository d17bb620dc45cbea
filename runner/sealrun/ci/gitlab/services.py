"""A job's image and its services."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import UnsupportedError
from sealrun.ci.gitlab.pipeline import Job
from sealrun.ci.gitlab.variables import declared, reaching
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.services import HOST_NAME, MOST_SERVICES, Service
from sealrun.tools.compose.definition import read_service
from sealrun.tools.compose.presets import with_stand_in


def written_images(job: Job) -> list[str]:
    return [_written(each) for key in ("image", "services") for each in flat(job.keys.get(key))]


def image(job: Job, key: str, given: Any) -> str:
    written = _written(given)
    # The dependency proxy only caches the public images.
    name = job.text(written).strip().removeprefix(f"{job.context.image_proxy}/")
    if (name and not re.fullmatch(r"[A-Za-z0-9][\w./:@-]{0,254}(?<![:/@-])", name, re.ASCII)) or "//" in name:
        unset = sorted(reaching([written], job.variables) - job.variables.keys() - job.predefined.keys())
        cause = f"uses ${unset[0]}, which no file sets" if unset else "is not the name of an image"
        raise UnsupportedError(job.keys.at(key), f"`{written}` {cause}")
    return name


def services(job: Job) -> Iterator[Service]:
    place, listed = job.keys.at("services"), flat(job.keys.get("services"))
    if len(listed) > MOST_SERVICES:
        raise UnsupportedError(place, f"it has more than {MOST_SERVICES} services, which is sealrun's limit")
    taken: set[str] = set()
    for number, given in enumerate(listed, 1):
        keys = given if isinstance(given, Map) else Map(place)
        name = image(job, "services", given)
        if "dind" in name.rpartition("/")[2]:
            raise UnsupportedError(place, f"its service {name} is a Docker engine, which a sandbox cannot have")
        # Of two services that ask for one name, the first has it.
        hosts = [each for each in _host_names(name, job.text(keys.get("alias"))) if each not in taken]
        hosts = hosts or [f"service-{number}"]
        taken.update(hosts)
        own = {key: job.text(value) for key, value in declared(keys).items()}
        definition: dict[str, Any] = {"image": name, "environment": own, "hostname": hosts[1:]}
        definition |= {
            key: [job.text(word) for word in keys.texts(key)] for key in ("command", "entrypoint") if key in keys
        }
        if definition.get("entrypoint") == [""]:
            definition["entrypoint"] = []
        try:
            service = with_stand_in(read_service(hosts[0], definition, place.path))
        except UsageError as error:
            raise UnsupportedError(place, error.cause) from None
        yield replace(service, env={key: str(value) for key, value in (job.expanded | own).items()})


def _written(given: Any) -> str:
    return text(given.get("name") if isinstance(given, Map) else given)


def _host_names(name: str, aliases: str) -> list[str]:
    """Its aliases, then its image without the tag, with `-` and with `__` for each slash."""
    path = re.sub(r":[^/]*", "", name.partition("@")[0])
    names = [*aliases.replace(",", " ").split(), path.replace("/", "-"), path.replace("/", "__")]
    return [each for each in dict.fromkeys(names) if HOST_NAME.fullmatch(each)]

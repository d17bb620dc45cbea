"""What `inspect` and `ps` say of a container, and the part of Go's templates that scripts use with `--format`."""

import json
from collections.abc import Iterator
from typing import Any

from sealrun.model import regex as re
from sealrun.model.containers import Container, DockerError
from sealrun.model.errors import SealrunError

_LONGEST_TEMPLATE = 1000
_WORD = re.compile(r'"[^"]*"|[()]|[^\s()]+')


def described(container: Container) -> dict[str, Any]:
    spec, health, running = container.spec, container.health(), container.state == "running"
    state = {"Status": container.state, "Running": running, "Restarting": False, "ExitCode": container.exit_code or 0}
    ports = {
        f"{inner}/tcp": [{"HostIp": "0.0.0.0", "HostPort": str(outer)}] for inner, outer in container.ports.items()
    }
    return {
        "Id": container.id,
        "Name": f"/{spec.name}",
        "State": state | {"Health": {"Status": health} if health else None},
        "Config": {
            "Image": spec.service.image,
            "Env": [f"{name}={value}" for name, value in spec.service.env.items()],
            "Healthcheck": {"Test": ["CMD", *spec.service.health]} if health else None,
        },
        "NetworkSettings": {"Ports": ports},
    }


def listed(container: Container) -> dict[str, Any]:
    spec, running = container.spec, container.state == "running"
    health = container.health() if running else ""
    status = "Up" + {"": "", "starting": " (health: starting)"}.get(health, f" ({health})")
    return {
        "ID": container.id[:12],
        "Name": spec.name,
        "Names": spec.name,
        "Image": spec.service.image,
        "Service": spec.service.name,
        "State": container.state,
        "Health": health,
        "ExitCode": container.exit_code or 0,
        "Status": status
        if running
        else "Created"
        if container.exit_code is None
        else f"Exited ({container.exit_code})",
        "Ports": ", ".join(f"0.0.0.0:{outer}->{inner}/tcp" for inner, outer in container.ports.items()),
    }


def table_of(rows: list[dict[str, Any]], template: str) -> list[str]:
    if template in ("", "table"):
        template = "table {{.ID}}   {{.Image}}   {{.Status}}   {{.Ports}}   {{.Names}}"
    heading = [re.sub(r"[{}.]", "", template[6:].replace("\\t", "\t")).upper()] * template.startswith("table ")
    return [*heading, *(rendered(template.removeprefix("table ").replace("\\t", "\t"), row) for row in rows)]


def rendered(template: str, data: dict[str, Any]) -> str:
    if template == "json":
        return json.dumps(data, separators=(",", ":"))
    if len(template) > _LONGEST_TEMPLATE or template.count("(") > 20:
        raise _unknown(template)
    text, open_ifs = "", list[bool]()
    for number, part in enumerate(re.split(r"\{\{-?(.*?)-?\}\}", template)):
        words = _WORD.findall(part)
        if not number % 2:
            text += part * all(open_ifs)
        elif words[:1] == ["if"]:
            open_ifs.append(all(open_ifs) and bool(_value(iter(words[1:]), data, template)))
        elif words == ["else"] and open_ifs:
            open_ifs[-1] = not open_ifs[-1]
        elif words == ["end"] and open_ifs:
            open_ifs.pop()
        elif all(open_ifs):
            value = _value(iter(words), data, template)
            text += value if isinstance(value, str) else json.dumps(value)
    return text


def _value(words: Iterator[str], data: dict[str, Any], template: str) -> Any:
    """Reads up to the bracket that closes it."""
    function, values, after_bracket = "", list[Any](), False
    for word in words:
        if word == ")":
            break
        if word == "(":
            values.append(_value(words, data, template))
        elif word.startswith("."):
            values.append(_dig(values.pop() if after_bracket else data, list(filter(None, word.split("."))), template))
        elif word.startswith('"') or word.isdecimal():
            values.append(word.strip('"') if word.startswith('"') else int(word))
        elif function or values:
            raise _unknown(template)
        else:
            function = word
        after_bracket = word == "("
    match function, values:
        case "" | "print", [value]:
            return value
        case "json", [value]:
            return json.dumps(value, separators=(",", ":"))
        case "eq", [one, other]:
            return one == other
        case "index", [value, *keys]:
            return _dig(value, keys, template)
    raise _unknown(template)


def _dig(value: Any, keys: list[Any], template: str) -> Any:
    for key in keys:
        if value is None:
            raise DockerError(f"template parsing error: nothing has the key {key}")
        try:
            value = value[key]
        except (LookupError, TypeError):
            raise _unknown(template) from None
    return value


def _unknown(template: str) -> SealrunError:
    return SealrunError(f"sealrun cannot fill in the format {template[:150]}")

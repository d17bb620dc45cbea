"""One service, from its definition in Compose's terms. CI's services and the presets come through here too."""

from collections.abc import Iterator, Mapping
from typing import Any

from sealrun.config.services import HOST_KEYS
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.services import HOST_NAME, PATIENCE, SCRATCH_FOLDER, Service
from sealrun.model.words import split_words
from sealrun.tools.files import Table, string, strings, table

_READ = "image command entrypoint environment env_file healthcheck ports expose depends_on links volumes tmpfs"
_NAMES = "container_name hostname networks"
# The sandbox decides these itself, or they make no difference in a single run.
_IGNORED_KEYS = (
    "annotations attach blkio_config build cap_drop cpu_count cpu_shares cpus cpuset deploy develop dns dns_opt "
    "dns_search domainname group_add init labels logging mem_limit mem_reservation memswap_limit oom_score_adj "
    "pids_limit platform profiles pull_policy read_only restart scale shm_size stdin_open stop_grace_period "
    "stop_signal tty ulimits user working_dir"
)
_KNOWN = {*f"{_READ} {_NAMES} {_IGNORED_KEYS}".split(), *HOST_KEYS}
_HARMLESS = {
    "privileged": "false|no|off",
    "use_api_socket": "false|no|off",
    "network_mode": r"bridge|default|none|service:\S+",
    "ipc": "private|shareable",
    "cgroup": "private",
    "security_opt": "no-new-privileges([:=]true)?",
}
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_LONGEST_WAIT = 600
_PORTS = re.compile(r"(?:(?:.*:)?(\d{1,5})?(?:-\d+)?:)?(\d{1,5})(?:-(\d{1,5}))?(?:/(\w+))?", re.ASCII)
_LONGEST_RANGE = 128


def refused(where: str, key: str, asked: str) -> UsageError:
    return UsageError(
        f"{where} is refused: its `{key}` asks for {asked}",
        f"A service has no access to the host. Drop `{key}`, or define the service under `services` in .sealrun.yml.",
    )


def read_service(name: str, definition: Table, origin: str, document: Table | None = None) -> Service:
    """`document` is the file around it, which declares named volumes and networks."""
    where = f"{origin}: the service `{name}`"
    _refuse_host_keys(where, definition, document or {})
    if unknown := [key for key in definition if key not in _KNOWN and not key.startswith("x-")]:
        raise UsageError(f"{where} has `{unknown[0]}`, which sealrun does not support", "Write the service without it.")
    image = string(definition, "image").strip()
    if not image or "build" in definition:
        raise UsageError(
            f"{where} "
            + (
                "has `build`, and a repository's Dockerfile is never built"
                if "build" in definition
                else "has no `image`"
            ),
            "Name an image or a preset for it; for the project's own server, use `runtime`.",
        )
    if not re.fullmatch(r"[A-Za-z0-9][\w./:@-]{0,254}", image, re.ASCII):
        raise UsageError(f"{where}: {image!r} is not an image's name")
    aliases = [
        *strings(definition, "container_name"),
        *strings(definition, "hostname"),
        *(alias for network in table(definition, "networks").values() for alias in strings(network, "aliases")),
    ]
    if wrong := [each for each in (name, *aliases) if not HOST_NAME.fullmatch(each)]:
        raise UsageError(f"{where}: {wrong[0]!r} cannot be a host name", "Use letters, digits and dashes.")
    listed = ports_of(where, [*items(definition.get("ports")), *items(definition.get("expose"))])
    ports = tuple(dict.fromkeys((outer or inner, inner) for outer, inner in listed))
    health = _health(table(definition, "healthcheck"))
    return Service(
        name,
        origin,
        image,
        entrypoint=words_of(where, definition.get("entrypoint")),
        arguments=words_of(where, definition.get("command")),
        env=variables(definition.get("environment")),
        aliases=tuple(dict.fromkeys(each for each in aliases if each != name)),
        writable=tuple(dict.fromkeys(_writable(where, definition, table(document, "volumes")))),
        ports=ports,
        health=health,
        awaited=() if health else tuple(inner for _, inner in ports[:1]),
        patience=_patience(table(definition, "healthcheck")),
        after=_dependencies(where, definition),
    )


def pairs(given: Any) -> Table:
    """From a mapping, or a list of NAME=VALUE."""
    listed = (each.partition("=") for each in strings(given))
    return table(given) | {name: value if equals else None for name, equals, value in listed}


def variables(given: Any, known: Mapping[str, str] | None = None) -> dict[str, str]:
    """Compose takes a name with no value from the host. Here it is set only if it is in `known`."""
    values = {name: (known or {}).get(name) if value is None else value for name, value in pairs(given).items()}
    return {name: value for name, value in values.items() if isinstance(value, str) and name and "\0" not in value}


def _refuse_host_keys(where: str, definition: Table, document: Table) -> None:
    for key, asked in HOST_KEYS.items():
        value, harmless = definition.get(key), _HARMLESS.get(key, "")
        items = value if isinstance(value, list) else [value]
        if value and not all(re.fullmatch(harmless, str(each), re.IGNORECASE) for each in items):
            raise refused(where, key, asked)
    if table(definition, "deploy", "resources", "reservations").get("devices"):
        raise refused(where, "deploy.resources.reservations.devices", HOST_KEYS["devices"])
    for name in [*strings(definition, "networks"), *table(definition, "networks")] or ["default"]:
        network = table(document, "networks", name)
        if "host" in (name, network.get("name"), network.get("driver")) or _is_external(network):
            raise refused(where, "networks", f"a host network, {name}")


def _is_external(declared: Table) -> bool:
    return bool(declared.get("external")) and str(declared["external"]).lower() != "false"


def _writable(where: str, definition: Table, declared: Table) -> Iterator[str]:
    """A named volume becomes an empty folder."""
    targets = [each.partition(":")[0] for each in strings(definition, "tmpfs")]
    for mount in items(definition.get("volumes")):
        if isinstance(mount, dict):
            source, target = string(mount, "source"), string(mount, "target")
            on_host = string(mount, "type") not in ("volume", "tmpfs")
        else:
            source, target = str(mount).split(":")[:2] if ":" in str(mount) else ("", str(mount))
            on_host = bool(re.match(r"[A-Za-z]:[\\/].*:", str(mount)))
        volume = table(declared, source)
        if on_host or re.search(r"^[.~]|[/\\]", source) or _is_external(volume) or volume.get("driver_opts"):
            raise refused(where, "volumes", f"a host mount, {source}")
        targets.append(target)
    for target in targets:
        if not SCRATCH_FOLDER.fullmatch(target.rstrip("/")):
            raise UsageError(f"{where} cannot have a volume at {target!r}", "Give a folder such as /data.")
        yield target.rstrip("/")


def items(value: Any) -> list[Any]:
    return [each for each in (value if isinstance(value, list) else [value]) if each]


def ports_of(where: str, entries: Any) -> Iterator[tuple[int, int]]:
    """Pairs of a published TCP port (0 for any) and the service's own port."""
    for entry in items(entries):
        text = str(entry)
        if isinstance(entry, dict):
            text = f"{string(entry, 'published')}:{string(entry, 'target')}/{string(entry, 'protocol') or 'tcp'}"
        found = _PORTS.fullmatch(text.strip())
        outer, inner, last = (int(each or 0) for each in found.groups()[:3]) if found else (0, 0, 0)
        if not found or not 0 < inner <= (last or inner) < 65536 or outer + max(0, last - inner) > 65535:
            raise UsageError(f"{where}: {text!r} is not a port", "Write it as 5432 or 15432:5432.")
        if last - inner >= _LONGEST_RANGE:
            raise UsageError(f"{where}: {text!r} is more than {_LONGEST_RANGE} ports", "Name those that it needs.")
        if found[4] in (None, "tcp"):
            yield from ((outer and outer + step, inner + step) for step in range((last or inner) - inner + 1))


def words_of(where: str, value: Any) -> tuple[str, ...] | None:
    try:
        return None if value is None else tuple(split_words(value) if isinstance(value, str) else strings(value))
    except ValueError:
        raise UsageError(f"{where} has a command with an unclosed quote", "Close it.") from None


def _health(check: Table) -> tuple[str, ...]:
    test = check.get("test")
    form, *words = ["CMD-SHELL", test] if isinstance(test, str) else strings(test) or ["NONE"]
    if form == "NONE" or string(check, "disable").lower() == "true":
        return ()
    return ("/bin/sh", "-c", " ".join(words)) if form == "CMD-SHELL" else tuple(words)


def _patience(check: Table) -> int:
    """As long as Compose would wait, if that is longer than the default."""

    def seconds(key: str) -> float:
        parts = re.findall(r"(\d{1,6}(?:\.\d+)?)(ms|[hms])", string(check, key))
        return sum(float(number) * _UNITS[unit] for number, unit in parts)

    retries = int(text) if re.fullmatch(r"[0-9]{1,6}", text := string(check, "retries")) else 3
    return min(_LONGEST_WAIT, max(PATIENCE, round(seconds("start_period") + seconds("interval") * retries)))


def _dependencies(where: str, definition: Table) -> tuple[str, ...]:
    conditions = table(definition, "depends_on")
    if any(string(each, "condition") == "service_completed_successfully" for each in conditions.values()):
        raise UsageError(
            f"{where} waits for `service_completed_successfully`, and services here must keep running",
            "Do that work in the check's own command.",
        )
    linked = [each.partition(":")[0] for each in strings(definition, "links")]
    return tuple(dict.fromkeys([*strings(definition, "depends_on"), *conditions, *linked]))

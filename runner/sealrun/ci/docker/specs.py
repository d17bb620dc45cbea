"""A container's spec, from its definition in Compose's terms. `docker run` comes through here too."""

from collections.abc import Iterator, Mapping

from sealrun.model.containers import ContainerSpec, Mount
from sealrun.model.errors import UsageError
from sealrun.model.processors import processor_of
from sealrun.model.workspace import HOME
from sealrun.tools.compose.definition import items, ports_of, read_service, refused
from sealrun.tools.compose.presets import with_stand_in
from sealrun.tools.compose.variables import ComposeError
from sealrun.tools.files import Table, join, string, table

# Both are UTC, here and in CI.
_SAME_EVERYWHERE = ("/etc/localtime", "/etc/timezone")
_READ_HERE = ("build", "depends_on", "links", "secrets", "configs")


def spec_of(
    name: str, definition: Table, origin: str, document: Table, env: Mapping[str, str], *, built: bool = False
) -> ContainerSpec:
    """Its volumes are in the long form. It is named for its service, and has a network of its own."""
    where = f"{origin}: the service `{name}`"
    if {string(definition, "scale"), string(definition, "deploy", "replicas")} - {"", "1"}:
        raise UsageError(f"{where} must run as exactly one container here")
    volumes = items(definition.get("volumes"))
    plain = {key: value for key, value in definition.items() if key not in _READ_HERE}
    plain["volumes"] = [each for each in volumes if each.get("type") != "bind"]
    service = read_service(name, plain, origin, document)
    mounts = [
        Mount(_source(each), join("/", string(each, "target")), string(each, "read_only").lower() == "true")
        for each in volumes
        if each.get("type") == "bind" and each["source"] not in _SAME_EVERYWHERE
    ]
    health = table(definition, "healthcheck")
    return ContainerSpec(
        name,
        service if built else with_stand_in(service),
        published=tuple(dict.fromkeys(ports_of(where, definition.get("ports")))),
        mounts=(*mounts, *_files(where, definition, document, env)),
        volumes=tuple(each["source"] for each in plain["volumes"] if string(each, "source")),
        directory=string(definition, "working_dir"),
        keeps_input="true" in (string(definition, "stdin_open").lower(), string(definition, "tty").lower()),
        restarts=string(definition, "restart") not in ("", "no"),
        has_health_check=string(health, "disable").lower() != "true" and health.get("test") != ["NONE"],
    )


def refuse_other_processor(name: str, definition: Table, processor: str) -> None:
    if (asked := string(definition, "platform")) and processor_of(asked) != processor:
        raise UsageError(f"`{name}` is for {asked}, and the engine has another processor")


def _source(mount: Table) -> str:
    source = string(mount, "source")
    return join(HOME, source[2:]) if source == "~" or source.startswith("~/") else source


def _files(where: str, definition: Table, document: Table, env: Mapping[str, str]) -> Iterator[Mount]:
    """Its secrets and configs, which come from the job's own files and variables."""
    for key, folder in (("secrets", "/run/secrets"), ("configs", "/")):
        for entry in items(definition.get(key)):
            name = entry if isinstance(entry, str) else string(entry, "source")
            declared, target = table(document, key, name), join(folder, string(entry, "target") or name)
            if not declared:
                raise ComposeError(f"{where} refers to {name}, which `{key}` does not define")
            if "file" in declared:
                yield Mount(_source({"source": declared["file"]}), target, read_only=True)
            elif "content" in declared or "environment" in declared:
                yield Mount(
                    "", target, True, string(declared, "content") or env.get(string(declared, "environment"), "")
                )
            else:
                raise refused(where, key, f"a resource of the host, {name}")

"""`services`."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sealrun.config.values import (
    Command,
    Folder,
    ImageName,
    Lowercase,
    Package,
    Seconds,
    Section,
    Text,
    Variable,
    Words,
)
from sealrun.model.services import HOST_NAME, SCRATCH_FOLDER

# Compose's keys that ask for something of the host's, and what each asks for.
HOST_KEYS = {
    "privileged": "the host's privileges",
    "cap_add": "capabilities",
    "security_opt": "a weaker sandbox",
    "network_mode": "the host's network",
    "extra_hosts": "hosts outside the sandbox",
    "external_links": "containers outside the run",
    "pid": "the host's processes",
    "ipc": "the host's shared memory",
    "uts": "the host's name",
    "userns_mode": "the host's users",
    "cgroup": "the host's control groups",
    "cgroup_parent": "the host's control groups",
    "devices": "the host's devices",
    "device_cgroup_rules": "the host's devices",
    "gpus": "the host's devices",
    "sysctls": "kernel settings",
    "runtime": "another container runtime",
    "volumes_from": "another container's mounts",
    "secrets": "the host's files or variables",
    "configs": "the host's files or variables",
    "use_api_socket": "the engine's socket",
    "provider": "a program on the host",
}


def _host_name(name: str) -> str:
    if not HOST_NAME.fullmatch(name.strip()):
        raise ValueError(f"{name!r} cannot be a service's host name; use letters, digits and dashes")
    return name.strip()


def _scratch_folder(path: str) -> str:
    if not SCRATCH_FOLDER.fullmatch(path.rstrip("/")):
        raise ValueError(f"{path!r} cannot be made writable; give a folder inside the service, such as /data")
    return path.rstrip("/")


Port = Annotated[int, Field(ge=1, le=65535)]
ServiceName = Annotated[str, AfterValidator(_host_name)]


class ServiceSettings(Section):
    """With no source, the name is looked up in the Compose file, then in CI's jobs, then among the presets."""

    preset: Annotated[str, Lowercase] | None = None
    """A preset, built from Debian's packages."""
    compose: Folder | None = None
    """The Compose file that defines it."""
    ci: str | None = None
    """The GitHub Actions job that defines it."""
    image: ImageName | None = None
    packages: Words[Package] = ()
    """Debian packages that `command` needs, in place of an image."""
    command: Command | None = None
    """Starts it in the foreground, in place of the image's entry point."""
    env: dict[Variable, Text] = Field(default_factory=dict)
    """Variables for the service."""
    port: Port | None = None
    """The port that it listens on."""
    health: Command | None = None
    """Runs inside the service until it passes."""
    timeout: Seconds | None = None
    """How long it may take to become healthy."""
    writable: Words[Annotated[str, AfterValidator(_scratch_folder)]] = ()
    """Folders that it writes to, beyond /tmp, /run and its image's volumes."""
    depends_on: Words[ServiceName] = ()
    checks: Words[str] = ()
    """The kinds or ids of the checks that get it. The default is tests, runtime and custom."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"image" if ":" in value or "/" in value else "preset": value}
        if not isinstance(value, dict):
            return value
        for key in value:
            if asked := (HOST_KEYS | {"volumes": "mounts"}).get(key.strip().lower()):
                raise ValueError(f"`{key}` is refused: it asks for {asked}, and a service has no access to the host")
        return {"env" if key == "environment" and "env" not in value else key: item for key, item in value.items()}

    @model_validator(mode="after")
    def _one_source(self) -> "ServiceSettings":
        given = [name for name in ("preset", "compose", "ci", "image", "packages") if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(f"`{given[0]}` and `{given[1]}` cannot be combined; keep one")
        if self.packages and not self.command:
            raise ValueError("`packages` needs a `command` that starts the service")
        return self


def _from_names(value: Any) -> Any:
    if isinstance(value, str):
        value = [] if value.strip().lower() in ("false", "none", "no", "off") else value.replace(",", " ").split()
    if not isinstance(value, list):
        return value
    services: dict[str, Any] = {}
    for item in filter(None, value):
        if isinstance(item, dict) and "name" in item:
            item = {str(item["name"]): {key: part for key, part in item.items() if key != "name"}}
        for name, settings in (item if isinstance(item, dict) else {str(item): None}).items():
            if name in services:
                raise ValueError(f"`{name}` is given twice; keep one")
            services[name] = settings
    return services


Services = Annotated[dict[ServiceName, ServiceSettings], BeforeValidator(_from_names)]

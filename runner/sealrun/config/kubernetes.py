"""`kubernetes` in the user's configuration."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from sealrun.config.values import Seconds, Section, Size
from sealrun.model import regex as re

_REGISTRY = r"[A-Za-z0-9][A-Za-z0-9.-]*(:\d{1,5})?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*"


def parse_registry(text: str) -> str:
    registry = text.strip().rstrip("/")
    if not re.fullmatch(_REGISTRY, registry):
        raise ValueError(f"{text!r} is not a registry; write it as registry.example.org/team, with no scheme or tag")
    # Docker would take a bare name for an account on its own public registry.
    if not re.search(r"[.:]|^localhost$", registry.partition("/")[0]):
        raise ValueError(f"{text!r} does not start with the registry's host; write it as registry.example.org/team")
    return registry


def _object_name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", text.strip()):
        raise ValueError(f"{text!r} is not a Kubernetes name, which has lower-case letters, digits and dashes")
    return text.strip()


def _cores(value: object) -> object:
    thousandths = re.fullmatch(r"\s*([0-9]{1,9})m\s*", value) if isinstance(value, str) else None
    return int(thousandths[1]) / 1000 if thousandths else value


Cores = Annotated[float, Field(ge=0.001, le=100_000), BeforeValidator(_cores)]
ObjectName = Annotated[str, AfterValidator(_object_name)]


class Kubernetes(Section):
    context: str | None = None
    namespace: ObjectName | None = None
    registry: Annotated[str, AfterValidator(parse_registry)] | None = None
    images: Path | None = None
    """The file in which `images push` records digests."""
    claim: ObjectName = "sealrun-store"
    parallel: PositiveInt = 16
    """The most steps that have a Job at once."""
    cpu_request: Cores = 0.5
    cpu_limit: Cores = 4
    memory_request: Size = 1 << 30
    start_timeout: Seconds = 600
    node_selector: dict[str, str] = Field(default_factory=dict)
    tolerate: dict[str, str] = Field(default_factory=dict)
    """Taints, each a key and its value."""

"""What a service runs and when it is healthy, given its image's own settings as Docker names them."""

from collections.abc import Mapping, Sequence
from typing import Any

from sealrun.engine.protocol import Sidecar


def command_of(sidecar: Sidecar, image: Mapping[str, Any]) -> list[str]:
    if sidecar.entrypoint is not None:
        return [*sidecar.entrypoint, *(sidecar.arguments or ())]
    arguments = image.get("Cmd") or () if sidecar.arguments is None else sidecar.arguments
    return [*(image.get("Entrypoint") or ()), *arguments]


def health_of(sidecar: Sidecar, image: Mapping[str, Any]) -> tuple[Sequence[str], Sequence[int]]:
    if sidecar.health or sidecar.ports:
        return sidecar.health, sidecar.ports
    form, *words = (image.get("Healthcheck") or {}).get("Test") or ["NONE"]
    if form != "NONE":
        return ["/bin/sh", "-c", *words] if form == "CMD-SHELL" else words, ()
    # An image may expose ports that it opens only on request, so only the lowest is awaited.
    exposed = [name.removesuffix("/tcp") for name in image.get("ExposedPorts") or ()]
    return (), sorted(int(port) for port in exposed if port.isdecimal())[:1]

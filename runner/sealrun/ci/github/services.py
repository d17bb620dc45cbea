"""The services of a job."""

from typing import Any

from sealrun.ci.expressions import to_text
from sealrun.ci.github.errors import UnsupportedError
from sealrun.model.errors import UsageError
from sealrun.model.services import MOST_SERVICES, Service
from sealrun.model.words import split_words
from sealrun.tools.compose.definition import read_service, variables
from sealrun.tools.compose.options import CREATE, Options, with_options
from sealrun.tools.compose.presets import with_stand_in
from sealrun.tools.files import Table, string, table


def read_services(given: Any, path: str) -> tuple[Service, ...]:
    """From `services`, with its expressions evaluated. An empty image is how a matrix cell goes without one."""
    try:
        found = tuple(filter(None, (_service(name, _texts(each), path) for name, each in table(given).items())))
    except UsageError as error:
        raise UnsupportedError(error.cause) from None
    if len(found) > MOST_SERVICES:
        raise UnsupportedError(f"it has more than {MOST_SERVICES} services, which is sealrun's limit")
    return found


def _texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _texts(item) for key, item in value.items()}
    return [_texts(item) for item in value] if isinstance(value, list) else to_text(value)


def _service(name: str, given: Any, path: str) -> Service | None:
    definition: Table = {"image": given} if isinstance(given, str) else dict(table(given))
    definition["image"] = string(definition, "image").strip().removeprefix("docker://")
    if not definition["image"]:
        return None
    definition = {key: value for key, value in definition.items() if value and key != "credentials"}
    env, options = variables(definition.pop("env", None)), string(definition, "options")
    definition.pop("options", None)
    where = f"{path}: the service `{name}`"
    try:
        parsed = Options(where, split_words(options), CREATE)
    except ValueError:
        raise UsageError(f"{where} has `options` with an unclosed quote", "Close it.") from None
    if parsed.operands:
        raise UsageError(f"{where} has `{parsed.operands[0]}` among its `options`, which is not an option")
    definition = with_options(definition, parsed)
    definition["environment"] = env | variables(definition.get("environment"))
    return with_stand_in(read_service(name, definition, path))

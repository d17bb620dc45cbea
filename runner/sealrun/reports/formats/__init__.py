"""The formats that a run can be exported in. Each module here is one: it has the format's name and defines `FORMAT`."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sealrun.model.errors import UsageError

if TYPE_CHECKING:
    from sealrun.model.run import Run
    from sealrun.reports.links import Links
    from sealrun.reports.sections import Section


class Format(NamedTuple):
    # Pass the run through `with_verified_logs` first.
    render: "Callable[[Run, Sequence[Section], Links], str]"
    # `--json` prints such a report as it is, and wraps any other.
    is_json: bool = False


def format_names() -> list[str]:
    """Found without loading any format, since `--help` lists them."""
    return sorted(each.stem for each in Path(__file__).parent.glob("[!_]*.py"))


def load_format(name: str) -> Format:
    if name not in format_names():
        raise UsageError(f"`{name}` is not a format", f"Choose from: {', '.join(format_names())}.")
    found: Format = import_module(f"{__name__}.{name}").FORMAT
    return found

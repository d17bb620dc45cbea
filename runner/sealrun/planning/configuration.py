"""Loads a repository's configuration. `config` sits below `tools`, so it is told here which tools it may name."""

from collections.abc import Callable

from sealrun.config.load import parse_config
from sealrun.config.schema import Config


def load_config(read: Callable[[str], bytes | None]) -> tuple[Config, str]:
    """The configuration, and the name of its file ("" if there is none)."""
    return parse_config(read, _auditor_names)


def _auditor_names() -> dict[str, str]:
    # Only a configuration that names an auditor loads the scanners.
    from sealrun.tools.security.scanners import auditor_names

    return auditor_names()

"""sealrun tells whether a git commit would pass its CI. The public names are those of `sealrun.api`."""

from importlib import import_module
from typing import TYPE_CHECKING

from sealrun.model.version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from sealrun.api import *  # noqa: F403
else:
    # The API is loaded on first use, since every command imports this package and most need only a part of it.
    def __getattr__(name: str) -> object:
        api = import_module("sealrun.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'sealrun' has no attribute {name!r}")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *import_module("sealrun.api").__all__})

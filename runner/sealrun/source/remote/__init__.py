"""Other repositories that CI names: fetched on the host as data, pinned to a commit, and copied into jobs."""

from sealrun.source.remote.local_copy import git_settings
from sealrun.source.remote.store import Remotes

__all__ = ["Remotes", "git_settings"]

"""What an install may take over from an earlier one: what its tool cannot tell has changed must not stay."""

from functools import cache, lru_cache
from pathlib import Path

from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.model.workspace import DOWNLOADS, REPO
from sealrun.source.tree import Tree

_ARCHIVES = (".tgz", ".tar.gz", ".whl", ".gem", ".crate")
# Where a project says how its dependencies are built: CI, scripts, settings, constraints and headers.
_BUILD_SETTINGS = re.compile(
    r"\.(?:ya?ml|toml|cfg|ini|txt|in|sh|bash|mk|env|h|hpp|ld)$"
    r"|(?:^|/)(?:\w*[Mm]akefile|[Jj]ustfile|noxfile\.py|Rakefile|Gemfile|\.(?:bundle|cargo)/config|pip\.conf)$"
)
# Cargo itself notices a change in the first, and a lock file builds nothing.
_NOT_BUILD_SETTINGS = ("Cargo.toml", "-lock.yaml")


@cache
def _script(name: str) -> str:
    return (Path(__file__).parent / "scripts" / name).read_text()


def cleaning() -> str:
    """For `sh`. It reads SEALRUN_WARM and SEALRUN_REBUILD, which its first lines explain."""
    return f"CACHE={DOWNLOADS}\n{_script('clean_downloads.sh')}"


def client_settings() -> str:
    """For `sh`, after `cleaning` and before anything is installed."""
    return f"CHECKOUT={REPO}\n{_script('set_up_clients.sh')}"


@lru_cache(maxsize=8)
def local_packages(tree: Tree) -> str:
    """A key for the archives in the tree. A client that has one of that name or hash does not open it again."""
    return digest([(path, entry.oid) for path, entry in tree.entries.items() if path.endswith(_ARCHIVES)])


@lru_cache(maxsize=8)
def build_settings(tree: Tree) -> str:
    """A key for what may sway the build of a dependency, where no build tool tracks all of its variables."""
    paths = (path for path in filter(_BUILD_SETTINGS.search, tree.entries) if not path.endswith(_NOT_BUILD_SETTINGS))
    return digest([(path, tree.entries[path].oid) for path in paths])

"""What an install may inherit from an earlier one. Anything that could be stale without its tool noticing must go."""

from functools import cache, lru_cache
from pathlib import Path

from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.model.workspace import DOWNLOADS
from sealrun.source.tree import Tree
from sealrun.tools.ecosystems import ECOSYSTEMS

_ARCHIVES = tuple(suffix for each in ECOSYSTEMS for suffix in each.archives)
# Where a project says how its dependencies are built: CI, scripts, settings, constraints and headers.
_NAMES = "|".join([r"\w*[Mm]akefile", "[Jj]ustfile", *(name for each in ECOSYSTEMS for name in each.build_settings)])
_BUILD_SETTINGS = re.compile(rf"\.(?:ya?ml|toml|cfg|ini|txt|in|sh|bash|mk|env|h|hpp|ld)$|(?:^|/)(?:{_NAMES})$")
_NOT_BUILD_SETTINGS = tuple(end for each in ECOSYSTEMS for end in each.not_build_settings)


@cache
def _script(name: str) -> str:
    """A line such as `@settings.xml@` stands for that file of the same folder."""
    text = (Path(__file__).parent / "ecosystems/scripts" / name).read_text()
    return re.sub(r"(?m)^@(\w+\.\w+)@\n", lambda found: _script(found[1]), text)


def cleaning() -> str:
    """For `sh`. It reads SEALRUN_WARM and SEALRUN_REBUILD, which its first lines explain."""
    folders = [name for each in ECOSYSTEMS for name in each.download_folders]
    folders += [f'"${{SEALRUN_WARM:+{name}}}"' for each in ECOSYSTEMS for name in each.compiler_folders]
    shared = _script("clean_downloads.sh").replace("@FOLDERS@", " ".join(folders))
    own = (_script(each.clean_script) for each in ECOSYSTEMS if each.clean_script)
    return "".join([f"CACHE={DOWNLOADS}\n", shared, *own])


def client_settings() -> str:
    """For `sh`, after `cleaning` and before anything is installed. Files outlast tools that drop variables."""
    return "".join(_script(each.set_up_script) for each in ECOSYSTEMS if each.set_up_script)


@lru_cache(maxsize=8)
def local_archives(tree: Tree) -> tuple[str, ...]:
    return tuple(path for path in tree.entries if path.endswith(_ARCHIVES))


def local_packages(tree: Tree) -> str:
    """A key for the archives in the tree. A client that has one of that name or hash does not open it again."""
    return digest([(path, tree.entries[path].oid) for path in local_archives(tree)])


@lru_cache(maxsize=8)
def build_settings(tree: Tree) -> str:
    """A key for what may sway the build of a dependency, where no build tool tracks all of its variables."""
    paths = (path for path in filter(_BUILD_SETTINGS.search, tree.entries) if not path.endswith(_NOT_BUILD_SETTINGS))
    return digest([(path, tree.entries[path].oid) for path in paths])

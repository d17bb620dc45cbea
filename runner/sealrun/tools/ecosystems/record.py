"""What sealrun knows of a package registry and its clients: mirrors, network settings, failures and caches."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sealrun.config.host import HostFiles
from sealrun.source.tree import Tree

# For the patterns below: an address in a log, a status that means "not here", and a setting's value as a group.
URL = r"""https?://[^\s"'`<>()]*[^\s"'`<>():.,]"""
STATUS = r"\b(?:40[34]|410)\b"
VALUE = r"""[ \t]*["']?([^\s"']+)"""

# The names of mirror variables, and those variables with their values.
Names = tuple[str, ...]
Mirrors = Mapping[str, str]


class Proxy(NamedTuple):
    """The network proxy, as a step reaches it."""

    host: str
    port: int
    # The names that bypass it.
    direct: Sequence[str]


@dataclass(frozen=True)
class Ecosystem:
    """The user's mirror always travels as variables, which enter cache keys and whose hosts the proxy allows.

    The default registry's hosts are not listed here. `images/LANGUAGE/registries.sh` has a client show them.
    """

    name: str

    # Reads the user's mirrors on the host, as the variables that steps get. For a client that reads no such variable,
    # use a name like `SEALRUN_NAME_MIRROR` and `mirror_files`. Credentials in addresses are removed afterwards.
    read_mirrors: Callable[[HostFiles], Mirrors]
    # How the names start of the variables that hold the default registry's mirror.
    mirror_variables: Names = ()
    # Given a step's mirror variables: settings files by their path under HOME. A file that exists is left alone.
    mirror_files: Callable[[Mirrors], Mapping[str, str]] = lambda _mirrors: {}

    # A mirror must not overrule a registry that the project names. By file name: a pattern whose group is that
    # address, and the variables to withhold then. Next, such patterns for CI's commands, and any others in a folder.
    registry_files: Mapping[str, tuple[str, Names]] = field(default_factory=dict)
    registry_commands: Mapping[str, Names] = field(default_factory=dict)
    other_registries: Callable[[Tree, str], Iterable[tuple[str, Names]]] = lambda _tree, _folder: ()
    # Given the mirrors, the tree and a step's script: the variables that would make a sound lock file look stale,
    # each with a value that would not, or with None to withhold it.
    fit_to_locks: Callable[[Mirrors, Tree, str], Mapping[str, str | None]] = lambda _mirrors, _tree, _script: {}

    # Further variables that name a CA bundle, and those that lead its clients to a proxy if `https_proxy` does not.
    ca_variables: Names = ()
    proxy_env: Callable[[Proxy], Mapping[str, str]] = lambda _proxy: {}
    # Shell commands that each print a default registry's address whatever mirror is set, where a client can tell.
    print_defaults: tuple[str, ...] = ()
    # For clients that go to the default registry in spite of a mirror: the variable with the mirror that the proxy
    # sends them on to. Paths are kept, unless a module in `formats/` is named to translate them.
    detour_variable: str = ""
    detour_module: str = ""
    # Keeps its clients from the uploads that they make unasked, where those would be refused.
    download_only_env: Mapping[str, str] = field(default_factory=dict)
    # Keeps a client away from the usual download cache. The values hold no space.
    own_cache_env: Mapping[str, str] = field(default_factory=dict)

    # Patterns for a failed install's output, read as one line. A version that a lock file names is missing; a package
    # or version is missing that the project may have got wrong; and the registry answered `STATUS`, at a `URL` or not.
    locked_missing: str = ""
    missing: str = ""
    refused_at: str = ""
    refused: str = ""
    # A file that it downloaded does not have the hash that it expected.
    wrong_hash: str = ""

    # The folders under ~/.cache that later installs inherit, and those that only a warm run does.
    download_folders: tuple[str, ...] = ()
    compiler_folders: tuple[str, ...] = ()
    # Files in `scripts/`. The first removes from those folders what a fresh clone would not download again, with the
    # functions of `clean_downloads.sh`. The second writes clients' settings before anything is installed.
    clean_script: str = ""
    set_up_script: str = ""
    # The suffixes of its package archives. When one changes in the repository, no downloads are inherited.
    archives: tuple[str, ...] = ()
    # Patterns for the ends of paths that may sway how a dependency is built, beside the usual settings and scripts;
    # and the ends of paths that look like such settings and are not.
    build_settings: tuple[str, ...] = ()
    not_build_settings: tuple[str, ...] = ()

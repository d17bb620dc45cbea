"""How dependencies and toolchain versions are written: `DEPENDENCIES` in `languages/NAME/dependencies.py`.

`sealrun contract` uses it to check what a description says of them. Without it, a claim that a change adds no
dependency stays unverified where one of the language's manifests changed. Each `str` is a regular expression.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from sealrun.languages.source_file import SourceFile
from sealrun.source.tree import Tree

# A package's name, and whether the product needs it to run. A namespace may come first, before a `/` or a `:`.
Declared = tuple[str, bool]


@dataclass(frozen=True)
class Dependencies:
    # The direct dependencies that a file declares, less the repository's own packages. It is given every changed
    # file, and gives nothing for one that is not the language's.
    read: Callable[[SourceFile], Iterable[Declared]]
    # The packages that a manifest or a lock file takes from a folder, a repository or another package, each with that
    # origin. An untrusted change that replaces a test tool in this way needs approval.
    origins: Callable[[Tree, str], Iterable[tuple[str, str]]] = lambda _tree, _path: ()
    # For a manifest in a format other than TOML, JSON or YAML: whether it can be parsed.
    is_readable: Callable[[SourceFile], bool] = lambda _file: True
    # Besides an address, what in a dependency's line shows that it is not the registry's package of that name.
    outside_registry: str = ""
    # The paths of files that do nothing but name packages, in which `jwt` or `tls` is no security setting.
    bare_lists: str = ""
    # The names of folders whose files declare the dependencies of the folder above.
    folders: tuple[str, ...] = ()

    # From what a sentence calls a toolchain, to what marks a line that gives its version. Case is ignored.
    toolchains: Mapping[str, str] = field(default_factory=dict)
    # Plain words that a version may follow with no space, as in `go1.22`.
    version_prefixes: tuple[str, ...] = ()
    # A version that is written without dots, with a group for each part, as in `py311`.
    compact_version: str = ""

"""What Travis CI does for a language where .travis.yml says nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sealrun.source.tree import Tree


@dataclass(frozen=True)
class TravisJob:
    tree: Tree
    # As `owner/name`.
    repository: str
    # Gives the job's value for a key of the file, or "".
    setting: Callable[[str], str]


@dataclass(frozen=True)
class Defaults:
    # The commands for the phases that the file leaves out.
    install: Sequence[str] = ()
    script: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    # Bash that runs before the first phase, in the shell that all phases share.
    prologue: str = ""


@dataclass(frozen=True)
class Preinstalled:
    """A package that Travis's machine has. It is installed if `script` matches `used`, and no install names it."""

    name: str
    used: str
    command: str


@dataclass(frozen=True)
class Travis:
    """`TRAVIS` in `languages/NAME/travis.py`."""

    # The values of `language`, Travis's own first.
    names: tuple[str, ...]
    # The keys that list versions, Travis's own first; and the variable that holds a job's version.
    version_keys: tuple[str, ...]
    version_variable: str
    # The job runs as if it had named this image, with its version as the tag. See `PublicImage`.
    image: str
    defaults: Callable[[TravisJob], Defaults]
    # The tags for versions that are words.
    tags: Mapping[str, str] = field(default_factory=dict)
    # What may stand before a version's number, beside `v`, and is left out of the tag.
    prefixes: tuple[str, ...] = ()
    # A pattern for further versions that sealrun can install.
    named_versions: str = ""
    # Further axes of the matrix, whose values are files. Each has the variable that gets the file's path.
    file_axes: Mapping[str, str] = field(default_factory=dict)
    preinstalled: tuple[Preinstalled, ...] = ()
    # Travis assumes this language where the file names none.
    is_default: bool = False

"""What a CI machine has of a language, and how a sandbox stands in for that.

Two shell scripts in `languages/NAME/scripts/` are used if they exist:

- `start.sh` runs in HOME before a job's first step, in any image, at the same time as the other languages'. It has the
  functions of `ci/machine/scripts/lib.sh`; `has NAME` tells whether the image has the toolchain.
- `lib.sh` is appended to that library, for the language's own shims. It may define these hooks:

  | `NAME_use VERSION` | for `sealrun-use`: switches later steps to /opt/$name with `add_path` and `add_env` |
  | `NAME_spelling` | rewrites `$version` from the language's own spelling into plain numbers |
  | `NAME_package PACKAGE` | sets `$version` if that system package stands for one version of the language |

In a script or a shim, `@MACHINE@` stands for `FOLDER`.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from enum import Enum, auto

from sealrun.languages.topics.project import ProjectContext
from sealrun.model import regex as re
from sealrun.model.ci import STATE
from sealrun.model.plan import Toolchain
from sealrun.source.tree import Tree

# Holds the shims. Its `bin` is ahead of the image's programs on the path, and its `fallback` comes after them.
FOLDER = f"{STATE}/machine"
# The same folder. pre-commit downloads a toolchain of its own unless it finds one whose path does not start with HOME.
FOLDER_OUTSIDE_HOME = f"/usr/..{FOLDER}"


class When(Enum):
    """Which of sealrun's own images get a file."""

    ALWAYS = auto()
    WITH_TOOLCHAIN = auto()
    WITHOUT_TOOLCHAIN = auto()


@dataclass(frozen=True)
class Shim:
    # A file in the language's folder, and the paths that it is copied to: absolute, or relative to `FOLDER`.
    source: str
    targets: tuple[str, ...]
    when: When = When.ALWAYS


def leading_version(tag: str) -> str:
    """The version in a tag such as `3.12-slim`, or "" for the default."""
    first = tag.partition("-")[0]
    return first if re.match(r"[0-9]|lts|current|latest|tip|nightly", first) else ""


@dataclass(frozen=True)
class PublicImage:
    """A well-known image that sealrun replaces with its own, because nothing could be installed in it without root."""

    name: str
    # A pattern for the account that publishes it, or "" for Docker's official images.
    publisher: str = ""
    # Given the tag: the language's version, and the versions of the conda-forge packages that the image also has.
    version: Callable[[str], str] = leading_version
    tools: Callable[[str], Mapping[str, str]] = lambda _tag: {}
    # For an official image: the programs that it has, and that the other languages' images lack. A job that runs
    # one of another image's would fail in CI, and so must not pass here.
    programs: tuple[str, ...] = ()


CIRCLECI = "cimg|circleci"


@dataclass(frozen=True)
class SystemModules:
    """Libraries that the runner's own interpreter has, which no shim can catch the lack of."""

    # A pattern for the error, whose group is the module's name.
    missing: str
    # Debian's packages, by module.
    packages: Mapping[str, str]
    # A pattern for the actions after which a job uses another interpreter.
    replaced_by: str


@dataclass(frozen=True)
class ActionRuntime:
    """For the one language that runs GitHub's JavaScript actions."""

    program: str
    oldest: tuple[int, ...]
    # The shim that runs an action where the image has no version that can.
    shim: str


@dataclass(frozen=True)
class MachineSupport:
    """`MACHINE` in `languages/NAME/machine.py`."""

    # The programs that GitHub's runner has. A job that runs one gets the toolchain: planned if its script shows
    # the call, and otherwise on demand, when a stand-in of that name asks for it.
    runner_programs: tuple[str, ...] = ()
    # Those of them that come from a further conda-forge package, each with that package.
    tools: Mapping[str, str] = field(default_factory=dict)
    # Those of them that a default or configured check finds too, without first failing for the lack of one.
    everyday_programs: tuple[str, ...] = ()
    # Programs that the runner lacks, and that are of no use without the toolchain.
    dependent_programs: tuple[str, ...] = ()
    # Programs that the runner has in one version, whichever a job sets up, each with that version.
    versioned_programs: Mapping[str, str] = field(default_factory=dict)
    # System packages that the toolchain replaces, since only with it can a job reach the language's registry.
    packages: tuple[str, ...] = ()
    # A pattern for the programs and system packages that name a version, which is its first group.
    versioned_names: str = ""
    # Recipes under `images/` that can be built only on this toolchain.
    dependent_recipes: tuple[str, ...] = ()
    # Those of them that take the place of the conda-forge package of their name. Each has a function from a version
    # ("" for the default) and its origin to the toolchain.
    recipes: Mapping[str, Callable[[str, str], Toolchain]] = field(default_factory=dict)
    # Given the tree and a job's programs: the further toolchains that the project's files make those programs use.
    implied_toolchains: Callable[[Tree, Set[str]], Iterable[Toolchain]] = lambda _tree, _programs: ()
    system_modules: SystemModules | None = None
    action_runtime: ActionRuntime | None = None
    # Where the runner's own programs obey a pin file, as rustup's do: those files, and what reads them.
    obeyed_pins: tuple[str, ...] = ()
    read_obeyed_pin: Callable[[ProjectContext], Toolchain] | None = None

    public_images: tuple[PublicImage, ...] = ()
    # Commands that may install further programs, beside any with a word such as `install` or `add`.
    installers: tuple[str, ...] = ()
    # Those of the images' programs that such a command can install from some language's registry.
    installable_programs: tuple[str, ...] = ()

    # Variables for every job, which say only where things go.
    env: Mapping[str, str] = field(default_factory=dict)
    # Further ones: in sealrun's own images; in those with the toolchain; where that replaces a public image; in an
    # image of the project's; and for a step with no network, so that clients fail at once.
    own_image_env: Mapping[str, str] = field(default_factory=dict)
    toolchain_env: Mapping[str, str] = field(default_factory=dict)
    public_image_env: Mapping[str, str] = field(default_factory=dict)
    other_image_env: Mapping[str, str] = field(default_factory=dict)
    offline_env: Mapping[str, str] = field(default_factory=dict)

    # Folders on every job's path, in this order: those that get what is installed for the whole machine, and for the
    # user; then one that needs the toolchain; and, after the image's own folders, the fallbacks.
    system_path: tuple[str, ...] = ()
    user_path: tuple[str, ...] = ()
    toolchain_path: tuple[str, ...] = ()
    fallback_path: tuple[str, ...] = ()
    shims: tuple[Shim, ...] = ()

    # Shell patterns for the shared shims. Programs that run the project's code, whose failure under `sudo` may be the
    # project's own; command lines that run tests, beside those with the word `test`; and script interpreters.
    code_runners: tuple[str, ...] = ()
    test_commands: tuple[str, ...] = ()
    interpreters: tuple[str, ...] = ()

"""The topic `runtime`: what in a project can be started, to show that it works.

`languages/NAME/runtime.py` defines `RUNTIME = RuntimeSupport(...)`. Only `find` is required. Each pattern is a regular
expression, and an empty one matches nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sealrun.languages.manifests import vendored_folders
from sealrun.languages.sources import outside_packages
from sealrun.languages.topics.project import ProjectContext
from sealrun.model import regex as re
from sealrun.model.plan import HOME
from sealrun.model.runtime import FRESH_FOLDER
from sealrun.source.tree import Tree
from sealrun.tools.end_to_end import BROWSER
from sealrun.tools.files import relative

# Where a package is installed as its user would install it. Its programs go in `bin/`.
FRESH = f"{HOME}/{FRESH_FOLDER}"
_OTHER_FOLDERS = r"[._][^/]*|third_party|examples?|samples?|demos?|fixtures?|testdata|tests?|specs?|docs?|bench\w*|e2e"
_TEST_FILES = r"(_test|_spec|\.test|\.spec)\.\w+$|(^|/)(test_|conftest)[^/]*$"
_MOST_FILES, _LARGEST = 400, 1 << 20


@dataclass(frozen=True)
class Server:
    # Runs in the foreground. It may use `$PORT`; otherwise the port that it opens is found.
    command: str
    # The file that shows it to be a server, and the folder in which it runs.
    origin: str
    directory: str
    # Runs first and does not count towards the time limit: a compile, or a migration.
    prepare: str = ""
    # False for a guess. It is then an error, and no failure, if it opens no port.
    certain: bool = True
    # Tells it from the project's other servers.
    name: str = ""


@dataclass(frozen=True)
class Package:
    origin: str
    # Builds it and installs it under FRESH.
    install: str
    # The names of its commands, each of which is run with `--help`.
    programs: tuple[str, ...] = ()
    # For a library: a command that imports or links the installed copy.
    library: str = ""


@dataclass(frozen=True)
class Site:
    """A static site."""

    # From the repository's root.
    folder: str
    origin: str
    # Writes the site, if the project's build does not.
    prepare: str = ""


@dataclass(frozen=True)
class Program:
    """All that one project has to start."""

    servers: tuple[Server, ...] = ()
    package: Package | None = None
    site: Site | None = None


@dataclass(frozen=True)
class Suite:
    """An end-to-end test suite."""

    command: str
    origin: str
    # The Debian packages that it needs.
    packages: tuple[str, ...] = BROWSER
    # Its settings start the server themselves.
    has_server: bool = False


@dataclass(frozen=True, kw_only=True)
class RuntimeSupport:
    find: Callable[[ProjectContext], Program]
    find_suite: Callable[[ProjectContext], Suite | None] | None = None
    # The program starts from what the project's build left. If false, it does so only for a configured build.
    needs_build: bool = True
    # `Package.install` downloads the package's dependencies, so it gets the network that an install has.
    install_downloads: bool = False
    # In a project of several languages, a configured site is taken to be this one's build output.
    builds_sites: bool = False
    # The endings of the files to search for routes, such as `get("/users")`.
    route_suffixes: tuple[str, ...] = ()

    # For a server's command that the configuration or a Procfile gives:
    # the words that show it to be in this language;
    commands: tuple[str, ...] = ()
    # by a phrase in it that would compile first, such as `go run`, a command that does so ahead of the time limit;
    compiles: Mapping[str, str] = field(default_factory=dict)
    # if it starts a built file, the command that builds that, and otherwise "";
    build_for: Callable[[str], str] = lambda _command: ""
    # and whether a Procfile's server also needs the `prepare` of the servers that `find` gives.
    prepares_procfile: bool = False

    # Variables for every program that is started, unless they are set already.
    env: Mapping[str, str] = field(default_factory=dict)
    # Patterns for the output. A stack trace, which tells a crash from a usage message; `re` itself reads this one.
    crash: str = ""
    # The web server is not among the dependencies. A group may hold its name.
    missing_server: str = ""
    # The library can be loaded only in a browser.
    browser_only: str = ""

    # A change to documents alone needs no runtime check, unless the program may read them. To tell that:
    # the endings of its templates and other code, besides `Sources.suffixes`;
    code_suffixes: tuple[str, ...] = ()
    # what comes before a file's name in code, besides a quote;
    names_file: str = ""
    # and the names of the source files that only package the project, and may read its README to do so.
    packaging_scripts: tuple[str, ...] = ()
    # Nor does a change to version numbers alone, which the topic `manifests` mostly tells. Besides:
    # a pattern for the lines in which a number is no package's version, so that they must stay the same;
    fixed_lines: str = ""
    # and by a file's name, a test of its text before and after that replaces the usual ones.
    bump_rules: Mapping[str, Callable[[str, str], bool]] = field(default_factory=dict)


def program_sources(tree: Tree, directory: str, *suffixes: str) -> list[str]:
    """The project's source files without tests, examples and vendored code, the shallowest first."""
    folders = outside_packages(f"(^|/)({_OTHER_FOLDERS}|{'|'.join(vendored_folders())})/")
    other = re.compile(f"{folders}|{_TEST_FILES}")
    paths = (path for path in tree.under(directory) if path.endswith(suffixes) and tree.entries[path].size < _LARGEST)
    own = (path for path in paths if not other.search(relative(path, directory)))
    return sorted(own, key=lambda path: (path.count("/"), path))[:_MOST_FILES]

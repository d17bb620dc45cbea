"""What a stack finds that can be started."""

from dataclasses import dataclass

from sealrun.model import regex as re
from sealrun.model.plan import HOME
from sealrun.model.runtime import FRESH_FOLDER
from sealrun.source.tree import Tree
from sealrun.tools.files import first, relative

FRESH = f"{HOME}/{FRESH_FOLDER}"
_NOT_THE_PROGRAM = re.compile(
    r"(^|/)([._][^/]*|node_modules|vendor|third_party|(examples?|samples?|demos?|fixtures?|testdata|tests?|specs?|docs?|bench\w*|e2e))/"
    r"|(_test|_spec|\.test|\.spec)\.\w+$|(^|/)(test_|conftest)[^/]*$"
)
_MOST_FILES, _LARGEST = 400, 1 << 20
_ROUTE = re.compile(r"""(?:\b(?:get|GET|Get|route|HandleFunc|Handle)[( ] *)["'](?:GET )?(/[\w/.-]{1,80})["']""")


@dataclass(frozen=True)
class Server:
    command: str
    origin: str
    directory: str
    prepare: str = ""
    certain: bool = True
    # Tells it from the project's other servers.
    name: str = ""


@dataclass(frozen=True)
class Package:
    """`install` builds it and installs it under FRESH. `library` then imports or links it, if it is one."""

    origin: str
    install: str
    programs: tuple[str, ...] = ()
    library: str = ""


@dataclass(frozen=True)
class Site:
    # From the repository's root.
    folder: str
    origin: str
    prepare: str = ""


@dataclass(frozen=True)
class Program:
    servers: tuple[Server, ...] = ()
    package: Package | None = None
    site: Site | None = None


def sources(tree: Tree, directory: str, *endings: str) -> list[str]:
    """The program's own files, the shallowest first."""
    paths = (path for path in tree.under(directory) if path.endswith(endings) and tree.entries[path].size < _LARGEST)
    own = (path for path in paths if not _NOT_THE_PROGRAM.search(relative(path, directory)))
    return sorted(own, key=lambda path: (path.count("/"), path))[:_MOST_FILES]


def routes(tree: Tree, directory: str) -> tuple[str, ...]:
    """A few paths that the source seems to serve."""
    found = (
        path
        for file in sources(tree, directory, ".py", ".js", ".mjs", ".ts", ".go", ".rs", ".rb")
        for path in _ROUTE.findall(tree.text(file))
    )
    return tuple(each for each in dict.fromkeys(found) if not each.startswith("//"))[:10]


def procfile_server(tree: Tree, directory: str) -> Server | None:
    path = first(tree, directory, "Procfile")
    processes = dict(re.findall(r"(?m)^([\w-]+) *: *(\S.*?) *$", tree.text(path or "")))
    if not path or "web" not in processes:
        return None
    # A platform gives the web process its port, whether or not the command names it.
    command = (
        processes["web"] if re.search(r"\$\{?PORT\b", processes["web"]) else f'export PORT="$PORT"; {processes["web"]}'
    )
    return Server(command, path, directory, processes.get("release", ""))

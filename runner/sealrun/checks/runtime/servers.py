"""What any project may say about its server, whatever the language: a Procfile, and routes in the source."""

from sealrun.languages.registry import records
from sealrun.languages.topics.runtime import RuntimeSupport, Server, program_sources
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import first

_ROUTE = re.compile(r"""(?:\b(?:get|GET|Get|route|HandleFunc|Handle)[( ] *)["'](?:GET )?(/[\w/.-]{1,80})["']""")


def routes(tree: Tree, directory: str) -> tuple[str, ...]:
    """A few paths that the source seems to serve."""
    suffixes = [suffix for each in records("runtime", RuntimeSupport).values() for suffix in each.route_suffixes]
    found = (path for file in program_sources(tree, directory, *suffixes) for path in _ROUTE.findall(tree.text(file)))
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

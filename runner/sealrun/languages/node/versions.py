"""Node's versions, and the files that pin one."""

from functools import partial

from sealrun.languages.pins import EXACT, PinFiles, exact, first_word, line, pixi
from sealrun.languages.topics.versions import Versions
from sealrun.source.tree import Tree
from sealrun.tools.files import dig, read_json, string

_NEWEST = "26"
LONG_TERM = {
    "fermium": "14",
    "gallium": "16",
    "hydrogen": "18",
    "iron": "20",
    "jod": "22",
    "krypton": "24",
    "-1": "24",
    "*": "26",
}


def _dev_engine(tree: Tree, path: str) -> str:
    found = dig(read_json(tree, path), "devEngines", "runtime")
    runtimes = found if isinstance(found, list) else [found]
    return next((exact(string(each, "version")) for each in runtimes if string(each, "name") == "node"), "")


VERSIONS = Versions(
    "node",
    default="24",
    known=("16", "18", "20", "22", "24", "26"),
    also_available=("6", "8", "9", "10", "11", "12", "13", "14", "15", "17", "25"),
    oldest_installable={"": (4,)},
    conda_package="nodejs",
    build_rank=1,
    pins=PinFiles(
        own={
            **dict.fromkeys((".nvmrc", ".node-version", ".n-node-version"), first_word),
            ".npmrc": line(rf"use-node-version *= *v?({EXACT})"),
            "pnpm-workspace.yaml": line(rf"""useNodeVersion: *["']?v?({EXACT})"""),
            "package.json": _dev_engine,
        },
        deployment={"app.yaml": line(r"runtime: *nodejs([0-9]+)"), "pixi.toml": partial(pixi, "nodejs")},
        other_names=("nodejs",),
    ),
    aliases={
        **{f"lts/{name}": major for name, major in LONG_TERM.items()},
        **dict.fromkeys(("lts", "node", "latest", "current"), _NEWEST),
    },
    ci_aliases={"stable": _NEWEST, "lts/-2": str(int(LONG_TERM["-1"]) - 2)},
    moving=("node",),
)

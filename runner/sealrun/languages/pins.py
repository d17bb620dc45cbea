"""The files in which a repository pins a language's version."""

from collections.abc import Callable, Iterator
from functools import partial

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import dig, join, read_json, read_toml, read_yaml, string, strings, upwards

Reader = Callable[[Tree, str], str]

_MISE_FILES = (
    *("mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml"),
    *(".config/mise.toml", ".config/mise/config.toml", ".rtx.toml"),
)
# What version managers call a stack, beside its own name.
_OTHER_NAMES = {"node": ("nodejs",), "go": ("golang",)}
# A floor or a range is no pin.
_EXACT = r"[0-9]+(?:\.[0-9]+){0,2}"


def _first_word(tree: Tree, path: str) -> str:
    """pyenv may add an environment's name to it, and RVM a gem set's."""
    word = next(iter(re.sub(r"#.*", "", tree.text(path)).split()), "")
    return re.sub(r"([0-9])(?:/envs/|@).*", r"\1", word)


def _line(pattern: str) -> Reader:
    def read(tree: Tree, path: str) -> str:
        found = re.search(rf"^[ \t]*{pattern}", tree.text(path), re.MULTILINE | re.IGNORECASE)
        return found[1] if found else ""

    return read


def _exact(text: str) -> str:
    found = re.fullmatch(rf"(?:==?|v)? *({_EXACT})(?:\.?\*|\.x)?", text.strip())
    return found[1] if found else ""


def _conda(name: str, tree: Tree, path: str) -> str:
    listed = strings(read_yaml(tree, path), "dependencies")
    found = (re.fullmatch(rf"(?:[\w-]+::)?{name}(?: *==? *| +)([0-9][0-9.*]*)(?:[= ]\S+)?", each) for each in listed)
    return next((_exact(each[1]) for each in found if each), "")


def _pixi(name: str, tree: Tree, path: str) -> str:
    return _exact(string(read_toml(tree, path), "dependencies", name))


def _dev_engine(tree: Tree, path: str) -> str:
    found = dig(read_json(tree, path), "devEngines", "runtime")
    runtimes = found if isinstance(found, list) else [found]
    return next((_exact(string(each, "version")) for each in runtimes if string(each, "name") == "node"), "")


def _mise(names: tuple[str, ...], tree: Tree, path: str) -> str:
    tools = (dig(read_toml(tree, path), "tools", name) for name in names)
    return next(filter(None, (string(tool, "version") or next(iter(strings(tool)), "") for tool in tools)), "")


def _devbox(names: tuple[str, ...], tree: Tree, path: str) -> str:
    packages = dig(read_json(tree, path), "packages")
    if isinstance(packages, dict):
        return next(
            (_exact(string(packages, name) or string(packages, name, "version")) for name in names if name in packages),
            "",
        )
    return next((_exact(each.partition("@")[2]) for each in strings(packages) if each.partition("@")[0] in names), "")


_OWN: dict[str, dict[str, Reader]] = {
    "python": dict.fromkeys((".python-version", ".python-versions"), _first_word),
    "node": {
        **dict.fromkeys((".nvmrc", ".node-version", ".n-node-version"), _first_word),
        ".npmrc": _line(rf"use-node-version *= *v?({_EXACT})"),
        "pnpm-workspace.yaml": _line(rf"""useNodeVersion: *["']?v?({_EXACT})"""),
        "package.json": _dev_engine,
    },
    "go": {".go-version": _first_word},
    "ruby": {
        **dict.fromkeys((".ruby-version", ".rbenv-version"), _first_word),
        ".rvmrc": _line(rf"rvm (?:use |--\S+ )*(?:ruby-)?({_EXACT})"),
    },
}
# These say what is deployed, or are for another installer, so a version manager's file comes first.
_LAST: dict[str, dict[str, Reader]] = {
    "python": {
        # Binder's may name a version of R.
        "runtime.txt": _line(r"((?:python-|pypy-?|[0-9]+\.)[\w.-]+)"),
        "app.yaml": lambda tree, path: re.sub(r"^3", "3.", _line(r"runtime: *python(3[0-9]+)")(tree, path)),
        **dict.fromkeys(("environment.yml", "environment.yaml"), partial(_conda, "python")),
        "pixi.toml": partial(_pixi, "python"),
    },
    "node": {"app.yaml": _line(r"runtime: *nodejs([0-9]+)"), "pixi.toml": partial(_pixi, "nodejs")},
}


def _readers(stack: str) -> Iterator[tuple[str, Reader]]:
    names = (stack, *_OTHER_NAMES.get(stack, ()))
    yield from _OWN.get(stack, {}).items()
    yield ".tool-versions", _line(rf"(?:{'|'.join(names)})[ \t]+([^\s#]+)")
    yield from dict.fromkeys(_MISE_FILES, partial(_mise, names)).items()
    yield ".prototools", _line(rf"""{stack} *= *["']~?({_EXACT})["']""")
    yield "devbox.json", partial(_devbox, names)
    yield from _LAST.get(stack, {}).items()


def find_pin(tree: Tree, directory: str, stack: str, outgrown: Callable[[str], bool]) -> tuple[str, str] | None:
    """The version and its file, from the nearest folder that has one. What is only deployed may be out of date."""
    readers = list(_readers(stack))
    for folder in upwards(directory):
        for name, read in readers:
            version = read(tree, path) if (path := join(folder, name)) in tree else ""
            if version and not (name in _LAST.get(stack, ()) and outgrown(version)):
                return version, path
    return None

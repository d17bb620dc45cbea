"""Reads the files in which a repository pins a language's version."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import dig, join, read_json, read_toml, read_yaml, string, strings, upwards

# Gives the version in the file at a path, or "".
Reader = Callable[[Tree, str], str]

# A minimum or a range is not a pin.
EXACT = r"[0-9]+(?:\.[0-9]+){0,2}"
_MISE_FILES = (
    *("mise.toml", ".mise.toml", "mise/config.toml", ".mise/config.toml"),
    *(".config/mise.toml", ".config/mise/config.toml", ".rtx.toml"),
)


@dataclass(frozen=True)
class PinFiles:
    """One language's pin files, by name. Those of asdf, mise, proto and Devbox are read for every language."""

    # Those of its own version managers, which come first.
    own: Mapping[str, Reader] = field(default_factory=dict)
    # Those that say what is deployed, or are for another installer. They come last, and may be out of date.
    deployment: Mapping[str, Reader] = field(default_factory=dict)
    # What asdf, mise and Devbox call the language, beside its own name.
    other_names: tuple[str, ...] = ()

    def find(
        self, tree: Tree, directory: str, language: str, outgrown: Callable[[str], bool]
    ) -> tuple[str, str] | None:
        """The version and its file, from the nearest folder that has one."""
        readers = list(self._readers(language))
        for folder in upwards(directory):
            for name, read in readers:
                version = read(tree, path) if (path := join(folder, name)) in tree else ""
                if version and not (name in self.deployment and outgrown(version)):
                    return version, path
        return None

    def _readers(self, language: str) -> Iterator[tuple[str, Reader]]:
        names = (language, *self.other_names)
        yield from self.own.items()
        yield ".tool-versions", line(rf"(?:{'|'.join(names)})[ \t]+([^\s#]+)")
        yield from dict.fromkeys(_MISE_FILES, partial(_mise, names)).items()
        yield ".prototools", line(rf"""{language} *= *["']~?({EXACT})["']""")
        yield "devbox.json", partial(_devbox, names)
        yield from self.deployment.items()


def first_word(tree: Tree, path: str) -> str:
    """Less the environment's name that pyenv may add, or the gem set's that RVM may."""
    word = next(iter(re.sub(r"#.*", "", tree.text(path)).split()), "")
    return re.sub(r"([0-9])(?:/envs/|@).*", r"\1", word)


def line(pattern: str) -> Reader:
    """Reads the pattern's first group, from the first line that starts with it."""

    def read(tree: Tree, path: str) -> str:
        found = re.search(rf"^[ \t]*{pattern}", tree.text(path), re.MULTILINE | re.IGNORECASE)
        return found[1] if found else ""

    return read


def exact(text: str) -> str:
    found = re.fullmatch(rf"(?:==?|v)? *({EXACT})(?:\.?\*|\.x)?", text.strip())
    return found[1] if found else ""


def conda(package: str, tree: Tree, path: str) -> str:
    listed = strings(read_yaml(tree, path), "dependencies")
    found = (re.fullmatch(rf"(?:[\w-]+::)?{package}(?: *==? *| +)([0-9][0-9.*]*)(?:[= ]\S+)?", each) for each in listed)
    return next((exact(each[1]) for each in found if each), "")


def pixi(package: str, tree: Tree, path: str) -> str:
    return exact(string(read_toml(tree, path), "dependencies", package))


def _mise(names: tuple[str, ...], tree: Tree, path: str) -> str:
    tools = (dig(read_toml(tree, path), "tools", name) for name in names)
    return next(filter(None, (string(tool, "version") or next(iter(strings(tool)), "") for tool in tools)), "")


def _devbox(names: tuple[str, ...], tree: Tree, path: str) -> str:
    packages = dig(read_json(tree, path), "packages")
    if isinstance(packages, dict):
        return next(
            (exact(string(packages, name) or string(packages, name, "version")) for name in names if name in packages),
            "",
        )
    return next((exact(each.partition("@")[2]) for each in strings(packages) if each.partition("@")[0] in names), "")

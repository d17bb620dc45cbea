"""Which of the user's mirrors a step is told of. A mirror stands for a default registry, and for nothing else."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import lru_cache
from posixpath import dirname
from urllib.parse import urlsplit

from sealrun.model import regex as re
from sealrun.source.tree import MAX_READ, Tree, parents

_NPM = ("npm_config_registry", "pnpm_config_registry")
_YARN = ("YARN_NPM_REGISTRY_SERVER",)
_UV = ("UV_DEFAULT_INDEX", "UV_INDEX")
_PIP = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")
_PDM = ("PDM_PYPI_URL",)
_VALUE = r"""[ \t]*["']?([^\s"']+)"""
_REGISTRY = rf"(?m)^[ \t]*registry[ \t]*[=: ]{_VALUE}"
_UV_INDEX = rf"(?m)^index-url[ \t]*={_VALUE}"
# Within one table of a list of indexes.
_UV_DEFAULT = (
    rf"\burl[ \t]*={_VALUE}[^\[{{]*\bdefault[ \t]*=[ \t]*true|\bdefault[ \t]*=[ \t]*true[^\[{{]*\burl[ \t]*={_VALUE}"
)
# How a project names a registry in the default's place, and the variables that would overrule it.
_IN_FILES = {
    ".npmrc": (_REGISTRY, _NPM),
    ".yarnrc": (_REGISTRY, _NPM),
    "bunfig.toml": (_REGISTRY, _NPM),
    "pnpm-workspace.yaml": (rf"(?m)^registry:{_VALUE}|^registries:\s+default:{_VALUE}", _NPM),
    ".yarnrc.yml": (rf"(?m)^npmRegistryServer:{_VALUE}", _YARN),
    "pyproject.toml": (f"{_UV_INDEX}|{_UV_DEFAULT}", _UV),
    "uv.toml": (f"{_UV_INDEX}|{_UV_DEFAULT}", _UV),
    "pdm.toml": (rf"(?m)^\[pypi\]\s+url[ \t]*={_VALUE}", _PDM),
}
_IN_REQUIREMENTS = rf"(?m)^(?:-i|--index-url)[ =]{_VALUE}"
_IN_SCRIPTS = {
    rf"""(?m)(?:\bset[ \t]+|["']|^[ \t]*|echo )registry[ =]{_VALUE}|^registry-url={_VALUE}""": _NPM,
    rf"\bset[ \t]+npmRegistryServer {_VALUE}": _YARN,
    rf"\bset[ \t]+\w+\.index-url {_VALUE}": _PIP[:1],
    rf"\bNPM_CONFIG_REGISTRY={_VALUE}": _NPM,
    rf"\bUV_INDEX_URL={_VALUE}": _UV[:1],
}
# These write the index's addresses into a file, which a later step may compare with the commit's.
_WRITES_ADDRESSES = r"\bpip[- ]compile\b|\bpiptools compile\b|\bpip[\d.]* lock\b|\bpip_compile\b"
_LOOKS_FOR_CHANGES = r"\bgit (?:-\S+ )*(?:diff|status|ls-files)\b"


def mirrors_for(
    mirrors: Mapping[str, str], tree: Tree, folders: Iterable[str], script: str, defaults: Callable[[], Container[str]]
) -> dict[str, str]:
    """`script` has the step's or job's commands and variables. `defaults` gives the default registries' hosts."""
    if not mirrors:
        return {}
    above = frozenset(each for folder in folders for each in (".", folder, *parents(f"{folder}/_")))
    named = [*_named_in_files(tree, above), *_named_in_script(script)]
    dropped = {
        name
        for address, names in named
        for name in names
        if name in mirrors and _host(address) != _host(mirrors[name]) and _host(address) not in defaults()
    }
    dropped.update(_at_odds_with_locks(mirrors, tree, script))
    return _spelt_as_locked({name: value for name, value in mirrors.items() if name not in dropped}, tree)


def _at_odds_with_locks(mirrors: Mapping[str, str], tree: Tree, script: str) -> Iterator[str]:
    """The variables with which a client would take a sound lock file for a stale one, or change it."""
    if re.search(_WRITES_ADDRESSES, script):
        yield from (*_PIP, *_UV)
    indexes = {url.rstrip("/") for name in _UV for url in mirrors.get(name, "").split()}
    if indexes and any(url.rstrip("/") not in indexes for url in _locked_by_uv(tree)):
        yield from _UV
    if indexes and any(_host(url) not in map(_host, indexes) for url in _locked_by_pdm(tree)):
        yield from _PDM
    if indexes and _pipenv_would_add_a_source(tree):
        yield from _PIP
    # Bun writes the mirror into its lock file whenever it saves that.
    if (npm := mirrors.get(_NPM[0])) and re.search(_LOOKS_FOR_CHANGES, script):
        yield from _NPM * any(f"//{_host(npm)}/" not in _text(tree, path) for path in tree.named("bun.lock"))


def _spelt_as_locked(mirrors: dict[str, str], tree: Tree) -> dict[str, str]:
    """To some versions of uv, a final slash makes it another index."""
    spelling = {url.rstrip("/"): url for url in _locked_by_uv(tree)}
    spelt = {
        name: " ".join(spelling.get(url.rstrip("/"), url) for url in mirrors[name].split())
        for name in _UV
        if name in mirrors
    }
    return mirrors | spelt


@lru_cache(maxsize=8)
def _locked_by_uv(tree: Tree) -> frozenset[str]:
    """The indexes in its lock files, less those that the project's own settings name."""
    locked = set()
    for path in (*tree.named("uv.lock"), *tree.named_like("*.py.lock"), *tree.named_like("pylock*.toml")):
        beside = (f"{dirname(path)}/{name}".lstrip("/") for name in ("pyproject.toml", "uv.toml"))
        settings = "".join(_text(tree, each) for each in (*beside, path.removesuffix(".lock")) if each != path)
        urls = set(re.findall(r'\b(?:registry|index) = "(https?://[^"]+)"', _text(tree, path)))
        declared = {url.rstrip("/") for url in re.findall(r"""https?://[^\s"']+""", settings)}
        locked |= {url for url in urls if url.rstrip("/") not in declared}
    return frozenset(locked)


@lru_cache(maxsize=8)
def _locked_by_pdm(tree: Tree) -> frozenset[str]:
    """The servers in those of its lock files that hold addresses."""
    paths = (*tree.named("pdm.lock"), *tree.named_like("pylock*.toml"))
    return frozenset(url for path in paths for url in re.findall(r'\burl = "(https?://[^"/]+)', _text(tree, path)))


@lru_cache(maxsize=8)
def _pipenv_would_add_a_source(tree: Tree) -> bool:
    """A Pipfile with no source gets pip's, which then enters the lock file's hash."""
    return any(
        "[[source]]" not in _text(tree, path.removesuffix(".lock")) and "pip_conf_index" not in _text(tree, path)
        for path in tree.named("Pipfile.lock")
    )


@lru_cache(maxsize=64)
def _named_in_files(tree: Tree, folders: frozenset[str]) -> list[tuple[str, tuple[str, ...]]]:
    found: list[tuple[str, tuple[str, ...]]] = []
    for folder in folders:
        start = "" if folder == "." else f"{folder}/"
        for name, (pattern, variables) in _IN_FILES.items():
            found += [(each, variables) for each in _values(pattern, _text(tree, start + name))]
        scopes = re.findall(rf"(?m)^(@[\w.-]+:registry)[ \t]*={_VALUE}", _text(tree, f"{start}.npmrc"))
        found += [(address, (f"npm_config_{key}",)) for key, address in scopes]
        found += [(each, _UV[:1]) for each in _named_in_requirements(tree).get(folder, ())]
    return found


@lru_cache(maxsize=8)
def _named_in_requirements(tree: Tree) -> dict[str, list[str]]:
    """By folder. uv puts a variable above a requirements file, as pip does not."""
    found: dict[str, list[str]] = {}
    for path in (*tree.named_like("*.txt"), *tree.named_like("*.in")):
        if match := re.fullmatch(r"(?:(.*)/)?(?:requirements/[^/]*|[^/]*requirements[^/]*)", path):
            found.setdefault(match[1] or ".", []).extend(_values(_IN_REQUIREMENTS, _text(tree, path)))
    return found


def _named_in_script(script: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for pattern, variables in _IN_SCRIPTS.items():
        yield from ((each, variables) for each in _values(pattern, script))


def _values(pattern: str, text: str) -> list[str]:
    found = (next(filter(None, match.groups())) for match in re.finditer(pattern, text))
    return [each for each in found if each.startswith(("http://", "https://", "$"))]


def _text(tree: Tree, path: str) -> str:
    return tree.text(path) if path in tree and tree.entries[path].size <= MAX_READ else ""


def _host(address: str) -> str:
    try:
        return urlsplit(address).netloc.rpartition("@")[2].lower()
    except ValueError:
        return ""

"""Python's package index, and pip, uv, Poetry, PDM and Pipenv."""

import configparser
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from posixpath import dirname

from sealrun.config.host import MIRROR_URL, HostFiles
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.ecosystems.reading import addresses_in, host_of, only_urls, text_of
from sealrun.tools.ecosystems.record import VALUE, Ecosystem, Mirrors, Names

# In each pair, the first is the default index and the second has further ones.
_UV = ("UV_DEFAULT_INDEX", "UV_INDEX")
_PIP = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")
_PDM = "PDM_PYPI_URL"
# The last two alternatives match within one table of a list of indexes.
_UV_DEFAULT = (
    rf"(?m)^index-url[ \t]*={VALUE}|\burl[ \t]*={VALUE}[^\[{{]*\bdefault[ \t]*=[ \t]*true"
    rf"|\bdefault[ \t]*=[ \t]*true[^\[{{]*\burl[ \t]*={VALUE}"
)
_IN_REQUIREMENTS = rf"(?m)^(?:-i|--index-url)[ =]{VALUE}"
# These write the index's addresses into a file, which a later step may compare with the commit's.
_WRITES_ADDRESSES = r"\bpip[- ]compile\b|\bpiptools compile\b|\bpip[\d.]* lock\b|\bpip_compile\b"
_PRINT_INDEX = 'from pip._internal.models.index import PyPI as i; print(i.url, "https://" + i.file_storage_domain)'


def _read_mirrors(host: HostFiles) -> Mirrors:
    environ, pip = host.environ, configparser.ConfigParser(interpolation=None)
    users = (host.home / ".pip/pip.conf", host.config / "pip/pip.conf")
    with suppress(configparser.Error, UnicodeError):
        pip.read(["/etc/pip.conf", *users, environ.get("PIP_CONFIG_FILE", "")])
    uv = host.toml(host.config / "uv/uv.toml")
    index = (
        environ.get("UV_DEFAULT_INDEX")
        or environ.get("UV_INDEX_URL")
        or environ.get("PIP_INDEX_URL")
        or next((each.get("url") for each in uv.get("index", []) if each.get("default")), uv.get("index-url"))
        or pip.get("global", "index-url", fallback=None)
    )
    extra = environ.get("PIP_EXTRA_INDEX_URL") or pip.get("global", "extra-index-url", fallback="")
    mirrors = only_urls(
        {
            **dict.fromkeys((_PIP[0], _UV[0], _PDM, "PIPENV_PYPI_MIRROR"), index),
            **dict.fromkeys((_PIP[1], _UV[1]), " ".join(MIRROR_URL.findall(extra))),
        }
    )
    # pip refuses a mirror without TLS unless it is listed.
    if plain := re.findall(r"http://([^/\s]+)", " ".join(mirrors.get(name, "") for name in _PIP)):
        mirrors["PIP_TRUSTED_HOST"] = " ".join(plain)
    return mirrors


def _indexes_in_requirements(tree: Tree, folder: str) -> list[tuple[str, Names]]:
    """uv puts its variable above a requirements file, as pip does not."""
    return [(address, _UV[:1]) for address in _named_in_requirements(tree).get(folder, ())]


@lru_cache(maxsize=8)
def _named_in_requirements(tree: Tree) -> dict[str, list[str]]:
    """By folder."""
    found: dict[str, list[str]] = {}
    for path in (*tree.named_like("*.txt"), *tree.named_like("*.in")):
        if match := re.fullmatch(r"(?:(.*)/)?(?:requirements/[^/]*|[^/]*requirements[^/]*)", path):
            found.setdefault(match[1] or ".", []).extend(addresses_in(_IN_REQUIREMENTS, text_of(tree, path)))
    return found


def _fit_to_locks(mirrors: Mirrors, tree: Tree, script: str) -> dict[str, str | None]:
    # To some versions of uv, a final slash makes it another index.
    spelling = {url.rstrip("/"): url for url in _locked_by_uv(tree)}
    spelt = {
        name: " ".join(spelling.get(url.rstrip("/"), url) for url in mirrors[name].split())
        for name in _UV
        if name in mirrors
    }
    return {**spelt, **dict.fromkeys(_at_odds_with_locks(mirrors, tree, script))}


def _at_odds_with_locks(mirrors: Mirrors, tree: Tree, script: str) -> Iterator[str]:
    if re.search(_WRITES_ADDRESSES, script):
        yield from (*_PIP, *_UV)
    indexes = {url.rstrip("/") for name in _UV for url in mirrors.get(name, "").split()}
    if indexes and any(url.rstrip("/") not in indexes for url in _locked_by_uv(tree)):
        yield from _UV
    if indexes and any(host_of(url) not in map(host_of, indexes) for url in _locked_by_pdm(tree)):
        yield _PDM
    if indexes and _pipenv_would_add_a_source(tree):
        yield from _PIP


@lru_cache(maxsize=8)
def _locked_by_uv(tree: Tree) -> frozenset[str]:
    """The indexes in its lock files, less those that the project's own settings name."""
    locked = set()
    for path in (*tree.named("uv.lock"), *tree.named_like("*.py.lock"), *tree.named_like("pylock*.toml")):
        beside = (f"{dirname(path)}/{name}".lstrip("/") for name in ("pyproject.toml", "uv.toml"))
        settings = "".join(text_of(tree, each) for each in (*beside, path.removesuffix(".lock")) if each != path)
        urls = set(re.findall(r'\b(?:registry|index) = "(https?://[^"]+)"', text_of(tree, path)))
        declared = {url.rstrip("/") for url in re.findall(r"""https?://[^\s"']+""", settings)}
        locked |= {url for url in urls if url.rstrip("/") not in declared}
    return frozenset(locked)


@lru_cache(maxsize=8)
def _locked_by_pdm(tree: Tree) -> frozenset[str]:
    """The servers in those of its lock files that hold addresses."""
    paths = (*tree.named("pdm.lock"), *tree.named_like("pylock*.toml"))
    return frozenset(url for path in paths for url in re.findall(r'\burl = "(https?://[^"/]+)', text_of(tree, path)))


@lru_cache(maxsize=8)
def _pipenv_would_add_a_source(tree: Tree) -> bool:
    """A Pipfile with no source gets pip's, which then enters the lock file's hash."""
    return any(
        "[[source]]" not in text_of(tree, path.removesuffix(".lock")) and "pip_conf_index" not in text_of(tree, path)
        for path in tree.named("Pipfile.lock")
    )


PYPI = Ecosystem(
    "python",
    _read_mirrors,
    mirror_variables=(_PIP[0], _UV[0], _PDM),
    registry_files={
        **dict.fromkeys(("pyproject.toml", "uv.toml"), (_UV_DEFAULT, _UV)),
        "pdm.toml": (rf"(?m)^\[pypi\]\s+url[ \t]*={VALUE}", (_PDM,)),
    },
    registry_commands={rf"\bset[ \t]+\w+\.index-url {VALUE}": _PIP[:1], rf"\bUV_INDEX_URL={VALUE}": _UV[:1]},
    other_registries=_indexes_in_requirements,
    fit_to_locks=_fit_to_locks,
    ca_variables=("PIP_CERT",),
    own_cache_env={"UV_NO_CACHE": "1", "PIP_NO_CACHE_DIR": "1"},
    wrong_hash=r"DO NOT MATCH THE HASHES|Hash mismatch for|not found in known hashes|digest for link"
    r"|has an invalid wheel|Wheel \S+ located at \S+ is invalid",
    print_defaults=(f"/opt/sealrun/venv/bin/python -c '{_PRINT_INDEX}'",),
    # uv and Poetry go to the addresses in their lock files.
    detour_variable=_PIP[0],
    detour_module="simple_index",
    locked_missing=r"Unable to find installation candidates for|CandidateNotFound|No candidate is found for",
    missing=r"No matching distribution found for|there (?:is no version|are no versions) of"
    r"|was not found in the package registry|only \S+ is available and (?:you require|your \w+ depends)"
    r"|Unable to find candidates for|Could not find a version that (?:satisfies|matches)",
    download_folders=("pip", "uv", "pypoetry", "pdm", "pipenv"),
    clean_script="clean_pypi.sh",
    archives=(".tar.gz", ".whl"),
    build_settings=(r"noxfile\.py", r"pip\.conf"),
)

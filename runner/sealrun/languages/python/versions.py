"""The versions of CPython and PyPy, and the files that pin one."""

from functools import partial

from sealrun.languages.pins import PinFiles, conda, first_word, line, pixi
from sealrun.languages.topics.versions import Versions
from sealrun.model import regex as re
from sealrun.model.releases import NUMBER
from sealrun.source.tree import Tree

_CPYTHON = rf"(?:v|c?python[-@]?)?({NUMBER})(?:\.[x*])*"
_FREE_THREADED = re.compile(rf"{_CPYTHON}(?:t|\+freethreaded)(?:-dev)?")
# The second version is PyPy's own.
_PYPY = re.compile(rf"pypy[-@]?(?P<number>{NUMBER})?(?:-v?(?:(?P<own>7\.[0-9]\.[0-9]{{1,3}})|7(?:\.3)?(?:\.x)?))?")
_NEWEST_PYPY = "3.11"


def _flavoured(text: str) -> list[str]:
    if found := _FREE_THREADED.fullmatch(text):
        return [f"{each}t" for each in VERSIONS.with_series(found[1])]
    if not (found := _PYPY.fullmatch(text)):
        return []
    number = _NEWEST_PYPY if found["number"] in (None, "3") else found["number"]
    versions = [f"pypy{each}" for each in VERSIONS.with_series(number)]
    return [f"{versions[0]}-{found['own']}", *versions] if found["own"] else versions


def _app_engine(tree: Tree, path: str) -> str:
    """It writes 3.12 as `python312`."""
    return re.sub(r"^3", "3.", line(r"runtime: *python(3[0-9]+)")(tree, path))


VERSIONS: Versions = Versions(
    "python",
    default="3.13",
    known=tuple(f"3.{minor}" for minor in range(8, 16)),
    also_available=("3.6", "3.7"),
    oldest_installable={"": (3, 8), "pypy": (3, 8), "t": (3, 13)},
    build_rank=2,
    pins=PinFiles(
        own=dict.fromkeys((".python-version", ".python-versions"), first_word),
        deployment={
            # Binder's runtime.txt may name a version of R.
            "runtime.txt": line(r"((?:python-|pypy-?|[0-9]+\.)[\w.-]+)"),
            "app.yaml": _app_engine,
            **dict.fromkeys(("environment.yml", "environment.yaml"), partial(conda, "python")),
            "pixi.toml": partial(pixi, "python"),
        },
    ),
    spelling=_CPYTHON,
    flavoured=_flavoured,
    # uv takes a series to mean its newest preview.
    preview=lambda series, _suffix: series,
)

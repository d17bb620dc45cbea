"""The newest Python that a project's pinned dependencies can be installed on."""

from collections.abc import Iterator

from sealrun.languages.python.manifest import Manifest, name_of, read_requirements
from sealrun.languages.python.needs import usual
from sealrun.languages.topics.versions import Versions
from sealrun.languages.versions import Range, numbers
from sealrun.model import regex as re

_SERIES = ("3.10", "3.11", "3.12", "3.13")
# For each series above, the first release that has wheels for it, or that imports on it. Older ones seldom compile.
_FIRST_RELEASES = {
    "aiohttp": "3.8.0 3.8.2 3.9.0 3.10.4",
    "asyncpg": "0.24.0 0.27.0 0.29.0 0.30.0",
    "cffi": "0 1.15.1 1.16.0 1.17.0",
    "django": "0 0 4.0 4.1",
    "frozenlist": "1.2.0 1.3.3 1.4.1 1.4.1",
    "greenlet": "1.1.0 1.1.3 3.0.0 3.1.0",
    "grpcio": "1.41.0 1.49.1 1.59.0 1.66.2",
    "lxml": "4.6.3 4.9.1 4.9.3 5.3.0",
    "matplotlib": "3.5.0 3.6.0 3.7.3 3.9.2",
    "multidict": "5.2.0 6.0.3 6.0.5 6.0.5",
    "numpy": "1.21.2 1.23.2 1.26.0 2.1.0",
    "pandas": "1.3.3 1.5.0 2.1.1 2.2.3",
    "pillow": "8.3.2 9.2.0 10.0.0 10.4.0",
    "psycopg-binary": "0 3.1.4 3.1.12 3.2.2",
    "psycopg2": "0 0 0 2.9.10",
    "psycopg2-binary": "2.9.1 2.9.5 2.9.9 2.9.10",
    "pyarrow": "6.0.0 10.0.1 14.0.0 18.0.0",
    "pydantic-core": "0 0 0 2.20.0",
    "scikit-learn": "1.0.1 1.1.3 1.3.1 1.5.2",
    "scipy": "1.7.2 1.9.2 1.11.2 1.14.1",
    "uvloop": "0.16.0 0.17.0 0.18.0 0.21.0",
    "yarl": "1.7.0 1.8.2 1.9.3 1.9.3",
}
_PIN = re.compile(r"[\w.-]++ *+(?:\[[^]]*+])? *+== *+(\d[\d.]*+(?:post\d+)?) *+$")


def installable(manifest: Manifest, versions: Versions) -> Range | None:
    """The Python series that the manifest allows, except those too new for a pinned dependency."""
    allowed = manifest.allowed
    for too_new, origin in sorted(_limits(manifest), key=lambda each: numbers(each[0]))[:1]:
        older = [each for each in versions.known if numbers(each) < numbers(too_new)]
        if fitting := [each for each in older if not allowed or allowed.fits(each)]:
            return Range(f"<{too_new}", origin, fitting.__contains__)
    return allowed


def _limits(manifest: Manifest) -> Iterator[tuple[str, str]]:
    for name, version, path in _pins(manifest):
        pinned = (*numbers(version), 0, 0)
        for series, first in zip(_SERIES, _FIRST_RELEASES.get(name, "").split(), strict=False):
            if numbers(version) and pinned < numbers(first):
                yield series, f"{name} {version} in {path}"


def _pins(manifest: Manifest) -> Iterator[tuple[str, str, str]]:
    """A pin under a marker may be meant for another Python, so it does not count."""
    if manifest.lock:
        # Of several releases for several Pythons, `locked` has the last, which is the newest.
        yield from ((name, version, manifest.lock) for name, version in manifest.locked.items())
        return
    lists = {manifest.origin: manifest.dependencies} | read_requirements(manifest.tree, usual(manifest).files)
    for path, requirements in lists.items():
        yield from ((name_of(each), pin[1], path) for each in requirements if (pin := _PIN.match(each)))

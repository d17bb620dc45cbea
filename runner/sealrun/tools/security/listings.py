"""Lists of packages, such as lock files: what a scanner is given, and which line names a package."""

from collections.abc import Callable, Sequence

from sealrun.model import regex as re
from sealrun.model.plan import HOME, REPO
from sealrun.model.security import Listing

REQUIREMENTS = "requirements.txt"
_PIN = re.compile(r"(?m)^[ \t]*+([A-Za-z0-9][\w.-]*+)[ \t]*+(?:\[[^\]\n]*+\][ \t]*+)?===?[ \t]*+(\d[\w.!+-]*+)(?!\*)")
_WORD = re.compile(r"@?[\w./-]+")
_MOST_SEGMENTS, _MOST_MENTIONS = 8, 500


def is_copied(listing: Listing) -> bool:
    """A scanner is given a copy of what the install resolved, and of the exact pins among requirements."""
    return bool(listing.resolved) or listing.form == REQUIREMENTS


def places(listings: Sequence[Listing]) -> list[str]:
    """The path of each in the sandbox."""
    return [
        f"{HOME}/scan/{number}/{re.sub(r'[^A-Za-z.-]|[.]{2}', '_', each.form)}"
        if is_copied(each)
        else f"{REPO}/{each.path}"
        for number, each in enumerate(listings)
    ]


def may_be_empty(listing: Listing) -> bool:
    """Whether an empty file is valid in its format, so that the other lists can be scanned without it."""
    return listing.form == REQUIREMENTS


def scanner_copy(listing: Listing, content: bytes, manifest: Callable[[], str]) -> bytes:
    """The list as the scanner must see it. `manifest` reads the file at the listing's path."""
    if listing.form != REQUIREMENTS:
        return content
    pins = exact_pins(content.decode(errors="replace"))
    return (without_seeded_pip(pins, manifest()) if listing.resolved else pins).encode()


def exact_pins(requirements: str) -> str:
    """osv-scanner would take the lower bound of a range for the version in use."""
    return "".join(f"{name}=={version}\n" for name, version in _PIN.findall(requirements))


def without_seeded_pip(pins: str, manifest: str) -> str:
    """sealrun puts pip into the environment, so it is a dependency only where the project says so."""
    declared = re.search(r"""(?m)(^|["'])pip\s*([<>=~!;"']|$)""", manifest)
    return pins if declared else re.sub(r"(?m)^pip==.*\n", "", pins)


class Mentions:
    """Where a lock file or a manifest names each package, indexed once for all of a scan's findings."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Each name's line, where it ends, and whether npm installs the package there.
        self._places: dict[str, list[tuple[int, int, bool]]] = {}
        offset = 0
        for number, line in enumerate(text.split("\n"), 1):
            for word in _WORD.finditer(line):
                parts = word[0].split("/")[-_MOST_SEGMENTS:]
                for at in range(len(parts)):
                    place = (number, offset + word.end(), parts[at - 1 : at] == ["node_modules"])
                    self._places.setdefault(_normal("/".join(parts[at:])), []).append(place)
            offset += len(line) + 1

    def line_of(self, package: str, version: str) -> int | None:
        """The line that names the package with its version beside it, or else the first that names it."""
        found = self._places.get(_normal(package.rpartition(":")[2]), [])
        # npm names a package wherever it is needed, and then once where it is installed.
        found = ([place for place in found if place[2]] or found)[:_MOST_MENTIONS]
        release = re.compile(rf"(?<![\d.]){re.escape(version.removeprefix('v'))}(?!\.?\d)")
        for lines in (1, 2) if version else ():
            for number, end, _ in found:
                if release.search(" ".join(self._text[end : end + 400].split("\n")[:lines])):
                    return number
        return found[0][0] if found else None


def _normal(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")

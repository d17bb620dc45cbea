"""A language's versions: which exist, how they are written, and where a repository pins one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sealrun.languages.pins import PinFiles
from sealrun.languages.topics.project import ProjectContext
from sealrun.languages.versions import Range, numbers, series_matches
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain
from sealrun.model.releases import NUMBER
from sealrun.tools.calls import Call

# These mean whichever version is current, in any language.
_MOVING = re.compile(r"stable|latest|current|system|default|lts.*|\*|3\.x|1\.x|[13]|[>^].*")


@dataclass(frozen=True)
class Versions:
    """`VERSIONS` in `languages/NAME/versions.py`. Every language has one, and an `Installer` in `tools/installers.py`.

    A series is a version with as many numbers as `default` has: `3.13` for Python, `24` for Node.
    """

    language: str
    # The series that is used when nothing names one.
    default: str
    # The series that conda-forge is known to have, oldest first. A manifest's range is met from these.
    known: tuple[str, ...]
    # Other series that conda-forge has, which are used only when something names them.
    also_available: tuple[str, ...] = ()
    # The oldest version that the language's own installer has, by flavour ("" for the standard releases). Without an
    # entry, only the listed series and later ones are available.
    oldest_installable: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    # The name of its conda-forge package, if that is not the language's.
    conda_package: str = ""
    # Higher for an image that is slower to build. The slowest is the lowest layer, where most images share it.
    build_rank: int = 0
    # False to leave its image out of a plain `sealrun images build`. The first run that needs it then builds it.
    prebuilt: bool = True
    pins: PinFiles = field(default_factory=PinFiles)

    # Names for versions, such as `lts/iron`; and further ones that only CI's set-up actions know.
    aliases: Mapping[str, str] = field(default_factory=dict)
    ci_aliases: Mapping[str, str] = field(default_factory=dict)
    # Further words for whichever version is current.
    moving: tuple[str, ...] = ()
    # Rewrites a version, in lower case, before anything else reads it: to drop a vendor's name, say.
    normalise: Callable[[str], str] = lambda text: text
    # A pattern for a standard release as people write it. Its one group is the number.
    spelling: str = rf"v?({NUMBER})(?:\.[x*])*"
    # For any other text, such as `pypy-3.10`: the versions to try, the wanted one first; or none, if it is unknown.
    flavoured: Callable[[str], Sequence[str]] = lambda _text: ()
    # For a preview of an unreleased series, given the series and a suffix such as `rc2` or "": the version to install.
    preview: Callable[[str, str], str] = lambda _series, _suffix: ""

    @property
    def title(self) -> str:
        return self.language.capitalize()

    def choose(
        self,
        project: ProjectContext,
        calls: Iterable[Call],
        allowed: Range | None = None,
        pin: tuple[str, str] | None = None,
    ) -> Toolchain:
        """An override, or else a pin, what CI's `calls` use, or the default if the manifest allows it."""
        fitting = [series for series in (self.default, *reversed(self.known)) if not allowed or allowed.fits(series)]

        def outgrown(version: str) -> bool:
            series = ".".join(map(str, numbers(version)[: len(numbers(self.default))]))
            older = all(numbers(series) < numbers(each) for each in fitting)
            return bool(series and allowed and older and not allowed.fits(series))

        pin = project.toolchains.get(self.language) or pin
        if pin := pin or self.pins.find(project.tree, project.directory, self.language, outgrown):
            return self.pinned(*pin)
        if allowed and not fitting:
            floor = (
                numbers(allowed.text)[: len(numbers(self.default))]
                if re.match(r"[>^]|\d", allowed.text) and "<" not in allowed.text
                else ()
            )
            return self.pinned(".".join(map(str, floor or numbers(allowed.text))), allowed.origin)
        named = (call for call in calls if self.language in call.job.versions)
        used = {call.job.versions[self.language]: call.origin or "CI" for call in named}
        if not any(map(self._is_moving, used)):
            for series in fitting:
                if origin := next(
                    (origin for version, origin in used.items() if series_matches(version, series)), None
                ):
                    return Toolchain(self.language, (series,), origin)
        return Toolchain(
            self.language, (fitting[0],), allowed.origin if allowed and fitting[0] != self.default else "default"
        )

    def pinned(self, text: str, origin: str) -> Toolchain:
        """A patch release that is not available falls back within its series, and the run says so."""
        text = self.normalise(text.strip().lower())
        text = self.aliases.get(text, self.default if self._is_moving(text) else text)
        standard = re.fullmatch(self.spelling, text)
        versions = self.with_series(standard[1]) if standard else self.flavoured(text) or [text]
        return Toolchain(self.language, tuple(dict.fromkeys(versions)), origin)

    def with_series(self, number: str) -> tuple[str, str]:
        return number, ".".join(number.split(".")[: len(numbers(self.default))])

    def _is_moving(self, text: str) -> bool:
        return text in self.moving or bool(_MOVING.fullmatch(text))

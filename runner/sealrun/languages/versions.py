"""Chooses a toolchain's version: an override, a pin, what CI uses, or the default if it fits."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from sealrun.languages.pins import find_pin
from sealrun.languages.topics.project import ProjectContext
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain
from sealrun.tools.calls import Call

_MOVING = re.compile(r"stable|latest|current|system|default|node|ruby|lts.*|\*|3\.x|1\.x|[13]|[>^].*")
_NUMBER = r"(?P<number>[0-9]{1,9}(?:\.[0-9]{1,9}){0,2})"
_STANDARD = re.compile(
    rf"(?:v|go|ruby-|c?python[-@]?)?{_NUMBER}(?:\.[x*])*(?:-?p[0-9]+)?(?:(?P<threads>t|\+freethreaded)(?:-dev)?)?"
)
# The second version is PyPy's own.
_PYPY = re.compile(rf"pypy[-@]?{_NUMBER}?(?:-v?(?:(?P<own>7\.[0-9]\.[0-9]{{1,3}})|7(?:\.3)?(?:\.x)?))?")
_NEWEST_PYPY = "3.11"


def numbers(version: str) -> tuple[int, ...]:
    match = re.search(r"\d{1,9}(\.\d{1,9})*", version)
    return tuple(map(int, match[0].split("."))) if match else ()


def is_prerelease(version: str) -> bool:
    return bool(re.search(r"nightly|beta|miri|dev|head|pypy|graal|jruby|truffle|tip|rc|\dt$", version))


def series_matches(version: str, series: str) -> bool:
    plain = re.fullmatch(r"v?[\d.]+(\.x)?", version)
    shared = min(len(numbers(version)), len(numbers(series)))
    return (
        bool(plain) and numbers(version)[:shared] == numbers(series)[:shared] and numbers(version) not in ((1,), (3,))
    )


@dataclass(frozen=True)
class Range:
    """The versions that a manifest allows. A floor is not a pin."""

    text: str
    origin: str
    fits: Callable[[str], bool]


def at_least(version: str, origin: str) -> Range | None:
    return (
        Range(version, origin, lambda series: (*numbers(series), 999) >= numbers(version)) if numbers(version) else None
    )


@dataclass(frozen=True)
class Versions:
    stack: str
    default: str
    # The series that conda-forge is known to have, oldest first.
    known: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)

    def choose(
        self,
        project: ProjectContext,
        calls: Iterable[Call],
        allowed: Range | None = None,
        pin: tuple[str, str] | None = None,
    ) -> Toolchain:
        fitting = [series for series in (self.default, *reversed(self.known)) if not allowed or allowed.fits(series)]

        def outgrown(version: str) -> bool:
            series = ".".join(map(str, numbers(version)[: len(numbers(self.default))]))
            older = all(numbers(series) < numbers(each) for each in fitting)
            return bool(series and allowed and older and not allowed.fits(series))

        pin = (
            project.toolchains.get(self.stack) or pin or find_pin(project.tree, project.directory, self.stack, outgrown)
        )
        if pin:
            return self.pinned(*pin)
        if allowed and not fitting:
            floor = (
                numbers(allowed.text)[: len(numbers(self.default))]
                if re.match(r"[>^]|\d", allowed.text) and "<" not in allowed.text
                else ()
            )
            return self.pinned(".".join(map(str, floor or numbers(allowed.text))), allowed.origin)
        named = (call for call in calls if self.stack in call.job.versions)
        used = {call.job.versions[self.stack]: call.origin or "CI" for call in named}
        if not any(_MOVING.fullmatch(version) for version in used):
            for series in fitting:
                if origin := next(
                    (origin for version, origin in used.items() if series_matches(version, series)), None
                ):
                    return Toolchain(self.stack, (series,), origin)
        return Toolchain(
            self.stack, (fitting[0],), allowed.origin if allowed and fitting[0] != self.default else "default"
        )

    def pinned(self, text: str, origin: str) -> Toolchain:
        """A patch release that cannot be had falls back within its series, and the run says so."""
        text = re.sub(r"-(x86_64|aarch64)-unknown-linux-gnu$", "", text.strip().lower())
        text = self.aliases.get(text, self.default if _MOVING.fullmatch(text) else text)
        if match := _STANDARD.fullmatch(text):
            versions = [each + "t" * bool(match["threads"]) for each in self._with_series(match["number"])]
        elif match := _PYPY.fullmatch(text):
            number = _NEWEST_PYPY if match["number"] in (None, "3") else match["number"]
            versions = [f"pypy{each}" for each in self._with_series(number)]
            versions[:0] = [f"{versions[0]}-{match['own']}"] if match["own"] else []
        else:
            versions = [text]
        return Toolchain(self.stack, tuple(dict.fromkeys(versions)), origin)

    def _with_series(self, number: str) -> tuple[str, str]:
        return number, ".".join(number.split(".")[: len(numbers(self.default))])

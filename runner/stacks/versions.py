"""Chooses a toolchain's version: an override, a pin, what CI uses, or the default if it fits."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from runner.model import regex as re
from runner.model.plan import Toolchain
from runner.stacks.automation.calls import Call
from runner.stacks.base import Survey
from runner.stacks.files import dig, first, read_toml, string, strings, upwards

_MISE_FILES = ("mise.toml", ".mise.toml", "mise/config.toml", ".config/mise.toml", ".config/mise/config.toml")
_MOVING = re.compile(r"stable|latest|current|system|default|node|ruby|lts.*|\*|3\.x|1\.x|[13]|[>^].*")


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
    pin_files: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)

    def choose(
        self, survey: Survey, calls: Iterable[Call], allowed: Range | None = None, pin: tuple[str, str] | None = None
    ) -> Toolchain:
        if pinned := survey.toolchains.get(self.stack) or pin or self._pin(survey):
            return self.pinned(*pinned)
        fitting = [series for series in (self.default, *reversed(self.known)) if not allowed or allowed.fits(series)]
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
        text = text.strip().lower()
        text = self.aliases.get(text, self.default if _MOVING.fullmatch(text) else text)
        match = re.fullmatch(r"(?:v|go|ruby-|c?python-?)?(\d+(?:\.\d+){0,2})(?:\.[x*])*(?:-?p\d+)?", text)
        if not match:
            return Toolchain(self.stack, (text,), origin)
        series = ".".join(match[1].split(".")[: len(numbers(self.default))])
        return Toolchain(self.stack, tuple(dict.fromkeys((match[1], series))), origin)

    def _pin(self, survey: Survey) -> tuple[str, str] | None:
        tree, names = survey.tree, (self.stack, *self.other_names)
        for folder in upwards(survey.directory):
            if (path := first(tree, folder, *self.pin_files)) and (
                words := re.sub(r"#.*", "", tree.text(path)).split()
            ):
                return words[0], path
            if (path := first(tree, folder, ".tool-versions")) and (
                found := re.search(rf"^\s*(?:{'|'.join(names)})[ \t]+([^\s#]+)", tree.text(path), re.MULTILINE)
            ):
                return found[1], path
            if path := first(tree, folder, *_MISE_FILES):
                for tool in (dig(read_toml(tree, path), "tools", name) for name in names):
                    if version := string(tool, "version") or next(iter(strings(tool)), ""):
                        return version, path
        return None

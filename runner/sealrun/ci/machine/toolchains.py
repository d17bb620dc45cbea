"""Versions as CI writes them, and which of them are available. Another conda-forge package is named `conda-NAME`."""

from collections.abc import Iterable, Mapping
from functools import cache

from sealrun.ci.machine.support import supported
from sealrun.languages.registry import records
from sealrun.languages.topics.versions import Versions
from sealrun.languages.versions import numbers
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.plan import Toolchain
from sealrun.model.releases import NUMBER, flavour, further_name, serves
from sealrun.tools.installers import INSTALLERS, language_of, part_of

LATEST = "latest"
_BOUND = re.compile(rf"(>=|<=|==|~=|~>|[<>=^~]|) *v?({NUMBER})(?:\.[x*])*(?:-0)?[ ,]*")
_PREVIEW = re.compile(rf"({NUMBER}?)(?:\.0)?(?:-dev|-?(alpha|beta|rc|a|b)\.?([0-9]*)[.0-9]*)")


@cache
def language_versions() -> Mapping[str, Versions]:
    return records("versions", Versions)


@cache
def build_order() -> tuple[str, ...]:
    """The languages in the order of their layers in an image."""
    return tuple(sorted(language_versions(), key=lambda name: -language_versions()[name].build_rank))


@cache
def conda_languages() -> Mapping[str, str]:
    """The names under which a step may ask for a language as if it were a conda-forge package."""
    return {name: own for own, each in language_versions().items() for name in (own, each.conda_package) if name}


@cache
def series_of(language: str) -> tuple[str, ...]:
    """Those that conda-forge is known to have, oldest first."""
    versions = language_versions()[language]
    return tuple(sorted({*versions.also_available, *versions.known}, key=numbers))


@cache
def aliases(language: str) -> Mapping[str, str]:
    versions = language_versions()[language]
    moving = dict.fromkeys(("", "stable", "latest", "default", "system", "current", "x", "*"), versions.default)
    if "." in versions.default:
        moving[versions.default.partition(".")[0]] = versions.default
    return {**moving, **versions.ci_aliases, **versions.aliases}


def toolchain(language: str, version: str, origin: str) -> Toolchain:
    """A version that is not understood is kept as it is, and `unavailable` says so."""
    text = version.strip().lower()[:100]
    if not (versions := language_versions().get(language)):
        return Toolchain(language, (text or LATEST,), origin)
    text = versions.normalise(text)
    if preview := _PREVIEW.fullmatch(text):
        series, suffix = ".".join(preview[1].split(".")[:2]), preview[2] + preview[3] if preview[3] else ""
        # It may have been released since.
        text = series if series in series_of(language) else versions.preview(series, suffix) or text
    text = aliases(language).get(text, text)
    short = re.fullmatch(r"v?([0-9]+)(\.[x*])*", text) and "." in versions.default
    if short or re.match(r"[<>=^~]", text) or "||" in text or " - " in text:
        chosen = _in_range(language, text)
        return versions.pinned(chosen, origin) if chosen else Toolchain(language, (text,), origin)
    return versions.pinned(text, origin)


def _in_range(language: str, text: str) -> str | None:
    """The default series if the range allows it, or else the newest that it does."""
    choices = [re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", each.strip()) for each in text.split("||")]
    ranges = [_BOUND.findall(each) for each in choices if each and not _BOUND.sub("", each)]
    for series in (language_versions()[language].default, *reversed(series_of(language))):
        if any(all(_allows(sign, numbers(bound), numbers(series)) for sign, bound in each) for each in ranges):
            return series
    return None


def _allows(sign: str, bound: tuple[int, ...], series: tuple[int, ...]) -> bool:
    newest = (*series, 999, 999)[: len(bound)]
    fixed = {"^": 1, "~": 2, "~>": max(len(bound) - 1, 1), "~=": max(len(bound) - 1, 1)}.get(sign, len(bound))
    shared = min(fixed, len(series), len(bound))
    compared = {">=": newest >= bound, ">": newest > bound, "<": newest < bound, "<=": series[: len(bound)] <= bound}
    return compared.get(sign, series[:shared] == bound[:shared] and newest >= bound)


def tool(package: str, version: str, origin: str) -> Toolchain:
    """A conda-forge package, or a recipe of that name. A patch release may fall back within its series."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", package):
        raise UsageError(f"{package[:80]!r} is not the name of a conda-forge package")
    if language := conda_languages().get(package):
        return toolchain(language, version, origin)
    text = re.sub(r"^v|(\.[x*])+$", "", version.strip().lower()[:100])
    is_latest = text in ("", "*", "stable", LATEST)
    if recipe := next((each.recipes[package] for each in supported().values() if package in each.recipes), None):
        return recipe("" if is_latest else text, origin)
    if is_latest:
        return Toolchain(f"conda-{package}", (LATEST,), origin)
    return Toolchain(f"conda-{package}", tuple(dict.fromkeys((text, ".".join(text.split(".")[:2])))), origin)


def unavailable(toolchain: Toolchain) -> str | None:
    """Why no source can have it. If this is None and `is_sure` is false, only the image's build can tell."""
    language, version = language_of(toolchain.name), toolchain.versions[0]
    if not language:
        plain = version == LATEST or re.fullmatch(r"[0-9]+(\.[0-9]+)*", version) or part_of(toolchain.name)
        return None if plain else f"{toolchain.name.removeprefix('conda-')} {version} is not a released version"
    versions = language_versions()[language]
    if not INSTALLERS[language].accepts(version):
        return f"{versions.title} {version} is not available: sealrun knows no source for it"
    installable = versions.oldest_installable
    oldest = installable.get(flavour(version)) or installable.get("") or numbers(series_of(language)[-1])
    if is_sure(toolchain) or flavour(version) in ("nightly", "beta") or numbers(version) >= oldest:
        return None
    return f"{versions.title} {version} is not available: neither conda-forge nor its own installer has that series"


def is_sure(toolchain: Toolchain) -> bool:
    """Whether conda-forge is known to have it, so that its build needs no other host."""
    if not (language := language_of(toolchain.name)):
        return not unavailable(toolchain)
    known = [numbers(each) for each in series_of(language)]
    standard = (each for each in toolchain.versions if re.fullmatch(NUMBER, each))
    return any(numbers(each)[: len(known[0])] in known for each in standard)


def combined(toolchains: Iterable[Toolchain]) -> tuple[Toolchain, ...]:
    """Each once, in this order, and under its name in the image."""
    found: dict[str, Toolchain] = {}
    for each in toolchains:
        language, wanted = language_of(each.name), each.versions[0]
        if not language:
            if wanted != LATEST or each.name not in found:
                found[each.name] = each
        elif not any(language_of(name) == language and serves(had.versions[0], wanted) for name, had in found.items()):
            name = further_name(language, wanted) if language in found else language
            found[name] = Toolchain(name, each.versions, each.origin)
    return tuple(found.values())

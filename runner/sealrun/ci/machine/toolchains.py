"""Versions as CI writes them, and which of them can be had. Another conda-forge package is named `conda-NAME`."""

from collections.abc import Iterable, Mapping
from functools import cache

from sealrun.languages.versions import Versions, numbers
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.plan import Toolchain
from sealrun.model.releases import flavour, further_name, is_version, rust_part, serves, stack_named

LATEST = "latest"
_TITLES = {"python": "Python", "node": "Node", "go": "Go", "rust": "Rust", "ruby": "Ruby"}
# The series that conda-forge has from before those that a stack lists as known.
_OLDER = {
    "python": ("3.6", "3.7"),
    "node": ("6", "8", "9", "10", "11", "12", "13", "14", "15", "17", "25"),
    "go": ("1.12", "1.13", "1.15", "1.16", "1.17"),
    "rust": tuple(f"1.{minor}" for minor in (36, 38, 41, 45, 48, 49, 50, 51, *range(53, 75))),
    "ruby": ("2.5", "2.6"),
}
# The oldest that each language's own installer has, by stack or flavour. Ruby has none that downloads.
_OLDEST = {"python": (3, 8), "pypy": (3, 8), "t": (3, 13), "node": (4,), "go": (1, 21), "rust": (1, 0)}
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,2}"
_BOUND = re.compile(rf"(>=|<=|==|~=|~>|[<>=^~]|) *v?({_NUMBER})(?:\.[x*])*(?:-0)?[ ,]*")


@cache
def stack_versions() -> Mapping[str, Versions]:
    from sealrun.languages.registry import languages

    return {stack.name: stack.versions for stack in languages()}


@cache
def series_of(stack: str) -> tuple[str, ...]:
    """Those that conda-forge is known to have, oldest first."""
    return tuple(sorted({*_OLDER.get(stack, ()), *stack_versions()[stack].known}, key=numbers))


@cache
def aliases(stack: str) -> Mapping[str, str]:
    versions = stack_versions()[stack]
    moving = dict.fromkeys(("", "stable", "latest", "default", "system", "current", "x", "*"), versions.default)
    if "." in versions.default:
        moving[versions.default.partition(".")[0]] = versions.default
    if stack == "go":
        moving["oldstable"] = series_of(stack)[series_of(stack).index(versions.default) - 1]
    elif stack == "node":
        moving |= {"stable": versions.aliases["latest"], "lts/-2": str(int(versions.aliases["lts/-1"]) - 2)}
    return {**moving, **versions.aliases}


def toolchain(stack: str, version: str, origin: str) -> Toolchain:
    """What is not understood is kept as it is, and `unavailable` says so."""
    text = version.strip().lower()[:100]
    if stack not in stack_versions():
        return Toolchain(stack, (text or LATEST,), origin)
    versions = stack_versions()[stack]
    text = re.sub(r"-(x86_64|aarch64)-unknown-linux-gnu$", "", text)
    if preview := re.fullmatch(rf"({_NUMBER}?)(?:\.0)?(?:-dev|-?(alpha|beta|rc|a|b)\.?([0-9]*)[.0-9]*)", text):
        series = ".".join(preview[1].split(".")[:2])
        # It may have been released since. If not, uv takes a series to mean its newest preview.
        if series in series_of(stack) or stack == "python":
            text = series
        elif stack == "go" and preview[3]:
            text = series + preview[2] + preview[3]
    if ago := re.fullmatch(r"stable minus ([0-9]{1,2}) releases?", text):
        text = f"1.{numbers(versions.default)[1] - int(ago[1])}"
    text = aliases(stack).get(text, text)
    short = re.fullmatch(r"v?([0-9]+)(\.[x*])*", text) and "." in versions.default
    if short or re.match(r"[<>=^~]", text) or "||" in text or " - " in text:
        chosen = _in_range(stack, text)
        return versions.pinned(chosen, origin) if chosen else Toolchain(stack, (text,), origin)
    return versions.pinned(text, origin)


def _in_range(stack: str, text: str) -> str | None:
    """The default series if the range allows it, or else the newest that it does."""
    choices = [re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", each.strip()) for each in text.split("||")]
    ranges = [_BOUND.findall(each) for each in choices if each and not _BOUND.sub("", each)]
    for series in (stack_versions()[stack].default, *reversed(series_of(stack))):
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
    """A conda-forge package. A patch release that cannot be had falls back within its series."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", package):
        raise UsageError(f"{package[:80]!r} is not the name of a conda-forge package")
    if stack := {"nodejs": "node"}.get(package, package if package in _TITLES else ""):
        return toolchain(stack, version, origin)
    text = re.sub(r"^v|(\.[x*])+$", "", version.strip().lower()[:100])
    if text in ("", "*", "stable", LATEST):
        return Toolchain(f"conda-{package}", (LATEST,), origin)
    return Toolchain(f"conda-{package}", tuple(dict.fromkeys((text, ".".join(text.split(".")[:2])))), origin)


def unavailable(toolchain: Toolchain) -> str | None:
    """Why no source can have it. What is neither refused here nor sure is found out when its image is built."""
    stack, version = stack_of(toolchain), toolchain.versions[0]
    if not stack:
        plain = version == LATEST or re.fullmatch(r"[0-9]+(\.[0-9]+)*", version) or rust_part(toolchain.name)
        return None if plain else f"{toolchain.name.removeprefix('conda-')} {version} is not a released version"
    if not is_version(stack, version):
        return f"{_TITLES[stack]} {version} cannot be had: sealrun knows no source for it"
    oldest = _OLDEST.get(flavour(version)) or _OLDEST.get(stack) or numbers(series_of(stack)[-1])
    if is_sure(toolchain) or flavour(version) in ("nightly", "beta") or numbers(version) >= oldest:
        return None
    return f"{_TITLES[stack]} {version} cannot be had: neither conda-forge nor its own installer has that series"


def is_sure(toolchain: Toolchain) -> bool:
    """Whether conda-forge is known to have it, so that it takes no other host."""
    if not (stack := stack_of(toolchain)):
        return not unavailable(toolchain)
    known = [numbers(each) for each in series_of(stack)]
    standard = (each for each in toolchain.versions if re.fullmatch(_NUMBER, each))
    return any(numbers(each)[: len(known[0])] in known for each in standard)


def stack_of(toolchain: Toolchain) -> str:
    """The stack that it is a version of, if any."""
    return stack_named(toolchain.name)


def combined(toolchains: Iterable[Toolchain]) -> tuple[Toolchain, ...]:
    """Each once, in this order, and under its name in the image."""
    found: dict[str, Toolchain] = {}
    for each in toolchains:
        stack, wanted = stack_of(each), each.versions[0]
        if not stack:
            if wanted != LATEST or each.name not in found:
                found[each.name] = each
        elif not any(stack_of(other) == stack and serves(other.versions[0], wanted) for other in found.values()):
            name = further_name(stack, wanted) if stack in found else stack
            found[name] = Toolchain(name, each.versions, each.origin)
    return tuple(found.values())

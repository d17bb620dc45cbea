"""actions/setup-dotnet."""

from sealrun.ci.actions.logic import lock_files
from sealrun.ci.actions.releases import from_conda, refuse, releases
from sealrun.ci.actions.use import Use
from sealrun.languages.versions import numbers
from sealrun.model import regex as re
from sealrun.tools.files import read_json, string

# `8`, `8.x`, `8.0`, `8.0.x`, `8.0.2xx` or `8.0.204`.
_VERSION = re.compile(r"v?([0-9]{1,3})(?:\.([0-9]{1,3}|[x*])(?:\.(?:[x*]|([1-9])(xx|[0-9]{2})))?)?")
# With any other `rollForward`, an SDK of a later feature band will do.
_SAME_BAND = ("", "patch", "latestPatch", "disable")


def setup_dotnet(use: Use) -> None:
    sdks = [_candidates(use, version.lower()) for version in use.lines("dotnet-version")]
    named = use["global-json-file"]
    path = use.required(named) if named else use.find("global.json")
    pinned, policy = (string(read_json(use.tree, path), "sdk", key) for key in ("version", "rollForward"))
    if pinned and policy in _SAME_BAND:
        # Also when the action is not asked for it: a hosted runner has an SDK of each recent band.
        wanted = _candidates(use, pinned)
        exact = wanted[:1] if policy == "disable" else [each for each in wanted if each.count(".") == 2] or wanted
        if (named or not sdks) or not any(_last_release(each[0]) in exact for each in sdks):
            sdks.append(exact)
    elif pinned and (named or not sdks):
        sdks.append(_candidates(use, "latest" if policy == "latestMajor" else ".".join(pinned.split(".")[:2])))
    lock_files.for_dotnet(use)
    if sdks:
        use.call("dotnet", "use_dotnet", *(from_conda(use, "dotnet", *each) for each in sdks))


def _candidates(use: Use, version: str) -> list[str]:
    """The versions to ask conda-forge for, the wanted one first."""
    known = releases()["dotnet"]["sdks"]
    found = _VERSION.fullmatch(known[-1].rpartition(".")[0] if version == "latest" else version)
    if not found:
        refuse(use, "dotnet", version, ": it is no released SDK")
    major, minor, band, patch = found.groups()
    start = f"{major}.{minor}." if minor and minor.isdigit() else f"{major}."
    in_series = [each for each in known if each.startswith(start)]
    if not in_series and int(major) <= numbers(known[-1])[0]:
        refuse(use, "dotnet", version, ": conda-forge lacks that series")
    series = in_series[-1].rpartition(".")[0] if in_series else f"{major}.0"
    if not band:
        return [series]
    in_band = [each for each in in_series if each.startswith(f"{series}.{band}")]
    if patch == "xx":
        return in_band or refuse(use, "dotnet", version, ": conda-forge lacks that feature band")
    exact = f"{series}.{band}{patch}"
    return [exact, *(each for each in in_band if numbers(each) > numbers(exact)), series]


def _last_release(version: str) -> str:
    return next((each for each in reversed(releases()["dotnet"]["sdks"]) if each.startswith(f"{version}.")), version)

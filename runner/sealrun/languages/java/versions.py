"""Java's feature releases, the files that pin one, and the releases of Gradle that go with them."""

from sealrun.languages.pins import PinFiles, first_word, line
from sealrun.languages.topics.versions import Versions
from sealrun.languages.versions import numbers
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain

GRADLE = "gradle"
# What `gradle` is on a CI machine; and for a project with no wrapper, since Gradle 9 refuses many older scripts.
NEWEST_GRADLE, LENIENT_GRADLE = "9.3.1", "8.11.1"
_GRADLE_IN_CONDA = (
    "5.3.1", "5.5.1", "5.6.4", "6.1.1", "6.2.2", "6.6.1", "6.8.2", "7.0.2", "7.4.2", "8.9.0", "8.10.2", "8.11.1",
    "9.0.0", "9.2.1", "9.3.1",
)  # fmt: skip
# By major version. No release stands in for a later one, which may not exist.
_LAST_GRADLE = {5: (5, 6, 4), 6: (6, 9, 4), 7: (7, 6, 6), 8: (8, 14, 5), 9: (9, 6, 1)}
# By JDK: the first Gradle that runs on it.
_FIRST_GRADLE = {11: (5, 0), 17: (7, 3), 21: (8, 5), 25: (9, 1)}


def feature_release(text: str) -> str:
    """`17` for `temurin-17.0.2+8`, and `8` for `1.8`. Vendors number their builds differently."""
    if re.search(r"\bea\b|^[<>=^~]", text):
        return text
    # GraalVM had version numbers of its own.
    found = re.search(r"(?:\bjava|\.r)([0-9]{1,2})\b", text)
    found = found or re.match(r"(?:[a-z_-]|openj9-|64-)*(?:1\.)?([0-9]{1,2})(?:[^0-9]|$)", text)
    return found[1] if found else text


VERSIONS = Versions(
    "java",
    # That of GitHub's runner.
    default="17",
    known=("8", "11", "17", "21", "25"),
    also_available=("20", "22", "23", "24"),
    conda_package="openjdk",
    prebuilt=False,
    pins=PinFiles(
        own={".java-version": first_word, ".sdkmanrc": line(r"java *= *(\S+)")},
        deployment={"system.properties": line(r"java\.runtime\.version *= *(\S+)")},
        other_names=("jdk",),
    ),
    normalise=feature_release,
)


def gradle_toolchain(version: str, origin: str) -> Toolchain:
    """That release; or else one of its series, or the next that conda-forge has in its major version."""
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,3}){0,2}", version := version or NEWEST_GRADLE):
        return Toolchain(GRADLE, (version,), origin)
    wanted = numbers(version)
    last = _LAST_GRADLE.get(wanted[0], ())
    others = [each for each in _GRADLE_IN_CONDA if numbers(each)[0] == wanted[0]]
    if len(wanted) == 1 and others:
        return Toolchain(GRADLE, (others[-1],), origin)
    wanted = (*wanted, 0, 0)[:3]
    exact = ".".join(map(str, wanted))
    if wanted > last:
        return Toolchain(GRADLE, (exact,), origin)
    stand_in = next((each for each in others if numbers(each) >= wanted), others[-1])
    return Toolchain(GRADLE, tuple(dict.fromkeys((exact, exact.rpartition(".")[0], stand_in))), origin)


def runs_gradle(jdk: int, gradle: Toolchain) -> bool:
    release = numbers(gradle.versions[0])
    return release >= _FIRST_GRADLE.get(jdk, ()) and (jdk >= 17 or release < (9,))

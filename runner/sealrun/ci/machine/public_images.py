"""The well-known images that sealrun's own stands in for: what each holds, and what it lacks."""

from collections.abc import Iterable, Mapping
from functools import cache

from sealrun.ci.machine.support import supported
from sealrun.ci.machine.toolchains import tool, toolchain
from sealrun.languages.topics.machine import CIRCLECI, PublicImage
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain
from sealrun.tools.calls import Call

_LONGEST_REFERENCE = 400
# The images of no language.
_SYSTEMS = ("debian", "ubuntu", "alpine")
_PLAIN = (*map(PublicImage, (*_SYSTEMS, "buildpack-deps")), PublicImage("base", CIRCLECI))
# Docker's official images may be named directly, through a registry's `library`, or through a mirror.
_OFFICIAL = r"(?:(?:[^/]+/)*(?:library|dependency_proxy/containers)/|[^/]*(?:docker|mirror|proxy|cache)[^/]*\.[^/]*/)?"
_TAG = r"(?::([\w.-]+))?(?:@sha256:[0-9a-f]+)?"
# Only from Docker Hub is an image sure to be the official one, with nothing added.
_ON_DOCKER_HUB = re.compile(
    r"(?:(?:docker\.io/)?library/|docker\.io/)?([a-z0-9-]+)(?::([\w.-]{1,128}))?(?:@sha256:[0-9a-f]{64})?"
)
_IN_NO_IMAGE = {"jq", "zip", "rsync", "sqlite3", "cmake", "yq", "shellcheck", "psql"}
# The full images are built on buildpack-deps, which has these.
_NOT_IN_SMALL = {"git", "curl", "make", "ssh", "python3"}
# After one of these, any program may be there.
_MAY_ADD = re.compile(r"apt|apt-get|aptitude|apk|dpkg|ln|cp|mv|install|tar|curl|wget|eval|[.]")
_INSTALLERS = ("install", "sync", "ci", "add", "source")
# Some language's registry has these too.
_INSTALLABLE = ("cmake", "yq", "shellcheck", "jq")


def is_well_known(reference: str) -> bool:
    return _find(reference) is not None


def image_toolchain(reference: str) -> Toolchain | None:
    language, image, tag = _find(reference) or ("", None, "")
    return toolchain(language, image.version(tag), reference) if language and image else None


def image_tools(reference: str) -> list[Toolchain]:
    """The conda-forge packages that it has beside its language."""
    _, image, tag = _find(reference) or ("", None, "")
    return [tool(name, version, reference) for name, version in image.tools(tag).items()] if image else []


def stand_in_note(reference: str) -> str | None:
    """What a run should say of a job that names this image."""
    if not is_well_known(reference):
        return None
    own = image_toolchain(reference)
    having = f" with {own.name} {own.versions[0]}" if own else ""
    return f"sealrun's own Debian image{having} stands in for {reference}, in which only root could install anything."


def absent_call(reference: str, calls: Iterable[Call]) -> Call | None:
    """The first of a job's calls that surely runs, and whose program the image surely lacks.

    sealrun's own image has more programs than the one that it stands in for, which must not make a job pass.
    """
    found = _ON_DOCKER_HUB.fullmatch(reference)
    if not found or found[1] not in (*_SYSTEMS, *_official_programs()):
        return None
    absent = _absent(found[1], found[2] or "")
    installers = "|".join([*_INSTALLERS, *(name for each in supported().values() for name in each.installers)])
    installable = {*_INSTALLABLE, *(name for each in supported().values() for name in each.installable_programs)}
    for call in calls:
        doubtful = call.conditional or call.tested or call.tolerated or call.captured or call.launcher
        if call.words and call.words[0] in absent and not doubtful:
            return call
        if _MAY_ADD.fullmatch(call.program) or call.opaque or ("/" in "".join(call.argv[:1]) and not call.is_target):
            return None
        if re.search(rf"\b(?:{installers})\b", " ".join([*call.launcher, call.text])):
            absent -= installable
    return None


def _absent(name: str, tag: str) -> set[str]:
    programs = _official_programs()
    absent = _IN_NO_IMAGE.union(*programs.values()) - _NOT_IN_SMALL
    if name not in programs or "slim" in tag or "alpine" in tag:
        absent |= _NOT_IN_SMALL
    if "alpine" in name + tag:
        absent.add("bash")
    return absent.difference(programs.get(name, ()))


@cache
def _official_programs() -> Mapping[str, tuple[str, ...]]:
    return {image.name: image.programs for _, image, _ in _known() if image.programs}


@cache
def _known() -> list[tuple[str, PublicImage, re.Pattern[str]]]:
    """Each with its language, if it has one, and the pattern for its references."""

    def pattern(image: PublicImage) -> re.Pattern[str]:
        account = rf"(?:[^/]+/)*(?:{image.publisher})/" if image.publisher else _OFFICIAL
        return re.compile(account + re.escape(image.name) + _TAG)

    images = [(language, image) for language, each in supported().items() for image in each.public_images]
    return [(language, image, pattern(image)) for language, image in (*images, *(("", each) for each in _PLAIN))]


def _find(reference: str) -> tuple[str, PublicImage, str] | None:
    """The image's language, its record and its tag."""
    for language, image, pattern in _known() if len(reference) <= _LONGEST_REFERENCE else ():
        if image.name in reference and (found := pattern.fullmatch(reference)):
            return language, image, found[1] or ""
    return None

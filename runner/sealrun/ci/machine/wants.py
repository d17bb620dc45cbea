"""Reads what a step found its image to lack. The job's own code can write these lines, so none is trusted."""

from dataclasses import replace

from sealrun.ci.machine.toolchains import combined, language_versions, tool, toolchain, unavailable
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.releases import part_name
from sealrun.tools.installers import INSTALLERS, language_of
from sealrun.tools.runner_programs import REFUSED
from sealrun.tools.system_packages import debian_names, is_package_name

_MOST_CHARACTERS = 1 << 20
_MOST_TOOLCHAINS, _MOST_PACKAGES = 24, 300
_ORIGIN = "a step"
_WAIVE = "Waive the step under `ci.waive` in .sealrun.yml."


def widened(image: ImageSpec, wants: str) -> ImageSpec:
    """Additions go on top, so that the layers which are built already are kept.

    A refusal is raised only if nothing could be added, since the step may not repeat that request on a fuller image.
    """
    wider = image
    refusals: list[SealrunError] = []
    lines = [line for line in dict.fromkeys(wants[:_MOST_CHARACTERS].split("\n")) if line.strip()]
    for line in lines[: _MOST_TOOLCHAINS + _MOST_PACKAGES]:
        try:
            wider = _granted(wider, line.split())
        except SealrunError as error:
            refusals.append(error)
        if len(wider.toolchains) > _MOST_TOOLCHAINS or len(wider.packages) > _MOST_PACKAGES:
            raise SealrunError(f"it asks for over {_MOST_TOOLCHAINS} toolchains or {_MOST_PACKAGES} packages", _WAIVE)
    if not lines or (wider != image and not image.reference):
        return wider
    if refusals:
        raise refusals[0]
    if image.reference:
        raise SealrunError(
            f"it needs {_shown(lines[0])}, which cannot be added to the image {image.reference}",
            "Use an image that has it, or waive the step under `ci.waive` in .sealrun.yml.",
        )
    raise SealrunError(f"it asks for {_shown(lines[0])}, and adding to the image cannot provide that", _WAIVE)


def _granted(image: ImageSpec, words: list[str]) -> ImageSpec:
    match words:
        case ["toolchain", language, *version] if language in language_versions():
            return _with(image, toolchain(language, _printable(" ".join(version)), _ORIGIN))
        case ["tool", name, *version]:
            return _with(image, tool(name, _printable(" ".join(version)), _ORIGIN))
        case [kind, name, part] if (language := language_of(name)) and kind == f"{language}-part":
            wanted = next((each.versions[0] for each in image.toolchains if each.name == name), None)
            if wanted and INSTALLERS[language].has_part(part):
                return _with(image, Toolchain(part_name(language, wanted, part), (wanted,), _ORIGIN))
        case ["package", *names] if names:
            if odd := [name for name in names if not is_package_name(name)]:
                raise SealrunError(f"it installs {_shown(odd[0])}, which is not the name of a Debian package", _WAIVE)
            return replace(image, packages=tuple(sorted({*image.packages, *debian_names(names)})))
        case ["root", *command]:
            raise SealrunError(f"{_shown(' '.join(command))} needs root, and no step runs as root", _WAIVE)
        case ["program", name, *_] if name in REFUSED:
            raise SealrunError(f"it runs `{name}`, and {REFUSED[name]}", _WAIVE)
        case ["missing", *what]:
            raise SealrunError(f"it needs {_shown(' '.join(what))}, which is not available", _WAIVE)
    raise SealrunError(f"it asks its image for {_shown(' '.join(words))}, which sealrun does not understand", _WAIVE)


def _with(image: ImageSpec, wanted: Toolchain) -> ImageSpec:
    if reason := unavailable(wanted):
        raise SealrunError(reason, _WAIVE)
    return replace(image, toolchains=combined([*image.toolchains, wanted]))


def _printable(text: str) -> str:
    return re.sub(r"[^ -_a-~]", "?", text[:120])


def _shown(text: str) -> str:
    return f"`{_printable(text)}`"

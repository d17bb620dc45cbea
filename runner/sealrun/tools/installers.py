"""What the build of an image knows of each language: the versions that it accepts, and the installer's mirrors.

Only the user can name a mirror, and only the builds of images are told of it.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from sealrun.config.folders import user_config_file
from sealrun.config.host import HostFiles, without_credentials
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.releases import CHANNEL, NUMBER, PREVIEW

SWITCH = "SEALRUN_INSTALLERS"


@dataclass(frozen=True)
class Installer:
    """Describes `images/LANGUAGE/LANGUAGE_stack.py`. Every language has one in `INSTALLERS`; the defaults suit a
    language whose numbered releases all come from conda-forge."""

    # A pattern for the versions that the script understands.
    versions: str = NUMBER
    # A pattern for those among them that no source can select, so that the next fallback is tried at once.
    unselectable: str = ""
    # The variable that names a mirror of the language's own installer, by flavour of version ("" for the standard).
    mirrors: Mapping[str, str] = field(default_factory=dict)
    # The variables that the user may set for builds, each with the other names that it is known by.
    variables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Those of them that may name a file on the host, each with the file's name in the build.
    files: Mapping[str, str] = field(default_factory=dict)
    # Reads values for these variables from the installer's own settings on the host.
    read_settings: Callable[[HostFiles], Mapping[str, str]] = lambda _: {}
    # A pattern for the optional parts of a toolchain, which `images/LANGUAGE-part` adds.
    parts: str = ""

    def accepts(self, version: str) -> bool:
        return bool(re.fullmatch(self.versions, version))

    def can_select(self, version: str) -> bool:
        return not re.fullmatch(self.unselectable, version)

    def has_part(self, part: str) -> bool:
        return bool(part and re.fullmatch(self.parts, part))


def _uv_settings(host: HostFiles) -> dict[str, str]:
    settings = host.toml(host.config / "uv/uv.toml")
    return {f"UV_{key.upper().replace('-', '_')}": str(value) for key, value in settings.items()}


INSTALLERS = {
    "python": Installer(
        versions=rf"pypy{NUMBER}(?:-{NUMBER})?|{NUMBER}{PREVIEW}t?",
        # PyPy by its own release, as in `pypy3.10-7.3.17`.
        unselectable=r"pypy.*-.*",
        mirrors={"": "UV_PYTHON_INSTALL_MIRROR", "pypy": "UV_PYPY_INSTALL_MIRROR"},
        variables={"UV_PYTHON_INSTALL_MIRROR": (), "UV_PYPY_INSTALL_MIRROR": (), "UV_PYTHON_DOWNLOADS_JSON_URL": ()},
        files={"UV_PYTHON_DOWNLOADS_JSON_URL": "pythons.json"},
        read_settings=_uv_settings,
    ),
    "node": Installer(
        mirrors={"": "NVM_NODEJS_ORG_MIRROR"},
        variables={"NVM_NODEJS_ORG_MIRROR": ("NODEJS_ORG_MIRROR", "FNM_NODE_DIST_MIRROR", "N_NODE_MIRROR")},
    ),
    "rust": Installer(
        versions=rf"{NUMBER}|{CHANNEL}",
        mirrors={"": "RUSTUP_DIST_SERVER"},
        variables={"RUSTUP_DIST_SERVER": ()},
        # `src`, `std-TARGET` or `with-COMPONENT`.
        parts=r"src|(?:std|with)-[a-z0-9](?:[a-z0-9_.-]{0,58}[a-z0-9])?",
    ),
    # GOPROXY is read with the registries' mirrors, since installs need it too.
    "go": Installer(versions=NUMBER + PREVIEW, mirrors={"": "GOPROXY"}),
    "ruby": Installer(),
    # For `images/java/gradle`. JDKs come only from conda-forge.
    "java": Installer(variables={"GRADLE_DISTRIBUTIONS_MIRROR": ()}),
}
VARIABLES = {name: others for each in INSTALLERS.values() for name, others in each.variables.items()}

_FLAVOURS = "|".join(["nightly", "beta", *(name for each in INSTALLERS.values() for name in each.mirrors if name)])
# What `further_name` adds to a language's name.
_FURTHER = rf"-(?:[0-9]|{_FLAVOURS})[a-z0-9]{{0,12}}(?:-[0-9][a-z0-9]{{0,12}}){{0,5}}"


def language_of(name: str) -> str:
    """The language that a toolchain's name is a version of, if any: `python` for `python-3-10`."""
    language = name.partition("-")[0]
    return language if language in INSTALLERS and re.fullmatch(rf"{language}(?:{_FURTHER})?", name) else ""


def part_of(name: str) -> str:
    """The part of a toolchain that this names, if any: `src` for `rust-1-96-src`."""
    language = name.partition("-")[0]
    parts = INSTALLERS[language].parts if language in INSTALLERS else ""
    found = parts and re.fullmatch(rf"{language}{_FURTHER}-({parts})", name)
    return found[1] if found else ""


def refuse_unknown_variables(names: Iterable[str]) -> None:
    """For the keys under `installers` in the user's file."""
    for name in names:
        if name not in (*VARIABLES, SWITCH):
            raise UsageError(
                f"{user_config_file()}: `installers.{name}`: expected one of {', '.join([*VARIABLES, SWITCH])}"
            )


def installer_settings(own: Mapping[str, str], environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    """As variables. The environment comes first, then `own`, from the user's file, then the installers' own files."""
    refuse_unknown_variables(own)
    host, found = HostFiles(environ), {}
    for installer in INSTALLERS.values():
        settings = {**installer.read_settings(host), **own}
        for name, others in installer.variables.items():
            found[name] = next(filter(None, map(environ.get, (name, *others))), settings.get(name, ""))
    if (switch := environ.get(SWITCH) or own.get(SWITCH, "")) not in ("", "mirrored"):
        raise UsageError(f"{SWITCH} is {switch[:40]!r}", "Set it to `mirrored`, or unset it.")
    return {name: without_credentials(text.strip()) for name, text in {**found, SWITCH: switch}.items() if text.strip()}

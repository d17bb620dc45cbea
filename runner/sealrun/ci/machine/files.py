"""The files that a job's machine is made of: shims ahead of the image's programs, and stand-ins after them."""

import shlex
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from sealrun.ci.machine.images import is_the_jobs_own
from sealrun.ci.machine.programs import REFUSED, STACK_OF_PACKAGE
from sealrun.ci.machine.toolchains import aliases, language_versions, series_of
from sealrun.ci.machine.usual import stand_ins
from sealrun.model.ci import ORIGIN, STATE, WANTS
from sealrun.model.plan import ImageSpec
from sealrun.model.workspace import DOWNLOADS, HOME
from sealrun.tools.system_packages import OTHER_NAMES

FOLDER = f"{STATE}/machine"
# A script in `shims/`, and the programs that it stands in for.
_ANYWHERE = {
    "sealrun-use": "sealrun-use",
    "sealrun-want": "sealrun-want",
    "sudo": "sudo",
    "systemctl": "systemctl service",
    "apt-get": "apt-get apt apt-fast aptitude apk",
    "add-apt-repository": "add-apt-repository apt-add-repository",
    "locale-gen": "locale-gen update-locale",
}
_OWN = {"git": "git", "locale-gen": "localedef dpkg-reconfigure"}
_RUST = {"rustup": "rustup", "cargo": "cargo rustc rustdoc rustfmt cargo-fmt cargo-clippy clippy-driver cargo-miri"}
_LAST = {"nvm": "nvm", "hg": "hg", "lsb_release": "lsb_release"}
_NODE = {"corepack": "corepack"}


@cache
def script(name: str) -> str:
    return (Path(__file__).parent / name).read_text().replace("@MACHINE@", FOLDER)


def files_for(image: ImageSpec) -> dict[str, bytes]:
    texts = {"lib.sh": _facts(image) + script("scripts/lib.sh"), **_shims("bin", _ANYWHERE)}
    texts["action-node"] = script("scripts/action-node")
    texts |= {f"fallback/{name}": _asking(f"program {name}") for name in REFUSED} | _shims("fallback", {"gh": "gh"})
    if not image.reference:
        texts |= _for_own_image(image)
    files = {f"{FOLDER}/{name}": text.encode() for name, text in texts.items()}
    return files if image.reference else files | {f"{HOME}/.nvm/nvm.sh": script("scripts/nvm.sh").encode()}


def _for_own_image(image: ImageSpec) -> dict[str, str]:
    stacks = {each.name for each in image.toolchains}
    texts = {f"fallback/{name}": _asking(want) for name, want in stand_ins(image).items()} | _shims("bin", _OWN)
    # With no Rust in the image, these still know which one to ask for.
    texts |= _shims("bin" if "rust" in stacks else "fallback", _RUST) | _shims("fallback", _LAST)
    texts["rust.sh"] = script("scripts/rust.sh")
    if "node" in stacks:
        texts |= _shims("bin", _NODE)
    if "python" in stacks:
        texts["fallback/pipx"] = script("shims/pipx")
        texts["uv-python"] = script("scripts/uv-python")
        texts["uv/downloads.awk"] = script("scripts/downloads.awk")
    return texts


def _shims(folder: str, scripts: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}": script(f"shims/{each}") for each, names in scripts.items() for name in names.split()}


def _asking(want: str) -> str:
    return f"#!/bin/sh\n. {FOLDER}/lib.sh\nask {want}\n"


def _facts(image: ImageSpec) -> str:
    """What the scripts know of the image and of sealrun's tables, as shell."""
    toolchains = () if image.reference else image.toolchains
    rusts = [each.versions[0] for each in toolchains if each.name == "rust" and is_the_jobs_own(each)]
    values = {
        "MACHINE": FOLDER,
        "WANTS": WANTS,
        "ORIGIN": ORIGIN,
        "JOB_HOME": HOME,
        "CACHE": DOWNLOADS,
        "OWN_IMAGE": "" if image.reference else "1",
        "TOOLCHAINS": " ".join(f"{each.name}={each.versions[0]}" for each in toolchains),
        "PACKAGES": "" if image.reference else " ".join(image.packages),
        "DEFAULT_RUST": next(iter(rusts), "stable"),
        "PYTHON_SERIES": " ".join(series_of("python")),
    }
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in values.items()) + _tables()


@cache
def _tables() -> str:
    versions = [
        (f"{stack} {name}", f"version={version}")
        for stack in language_versions()
        for name, version in {**aliases(stack), "newest": series_of(stack)[-1]}.items()
    ]
    packages = {**OTHER_NAMES, **{name: f"@{stack}" for name, stack in STACK_OF_PACKAGE.items()}}
    return _function("version_alias", versions, ":") + _function(
        "debian_name", ((name, f"echo {ours}") for name, ours in packages.items()), 'echo "$1"'
    )


def _function(name: str, cases: Iterable[tuple[str, str]], otherwise: str) -> str:
    arms = "".join(f"    {shlex.quote(words)}) {command} ;;\n" for words, command in cases)
    return f'{name}() {{\n    case "$*" in\n{arms}    *) {otherwise} ;;\n    esac\n}}\n'

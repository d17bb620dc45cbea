"""The files that a job's machine is made of: shims ahead of the image's programs, and stand-ins after them."""

import posixpath
from collections.abc import Mapping

from sealrun.ci.machine.shell import language_script, library, script
from sealrun.ci.machine.support import action_runtime, supported
from sealrun.ci.machine.usual import stand_ins
from sealrun.languages.topics.machine import FOLDER, When
from sealrun.model.plan import ImageSpec
from sealrun.tools.runner_programs import REFUSED

# Runs a JavaScript action where the image has no toolchain for that.
ACTION_SHIM = f"{FOLDER}/action-node"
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
_IN_OWN_IMAGE = {"git": "git", "locale-gen": "localedef dpkg-reconfigure"}
_FALLBACKS = {"hg": "hg", "lsb_release": "lsb_release"}


def files_for(image: ImageSpec) -> dict[str, bytes]:
    """By absolute path."""
    language, runtime = action_runtime()
    texts = {"lib.sh": library(image), ACTION_SHIM: language_script(language, runtime.shim), **_shims("bin", _ANYWHERE)}
    texts |= {f"fallback/{name}": _asking(f"program {name}") for name in REFUSED} | _shims("fallback", {"gh": "gh"})
    if not image.reference:
        texts |= _for_own_image(image)
    return {posixpath.join(FOLDER, name): text.encode() for name, text in texts.items()}


def _for_own_image(image: ImageSpec) -> dict[str, str]:
    texts = {f"fallback/{name}": _asking(want) for name, want in stand_ins(image).items()}
    texts |= _shims("bin", _IN_OWN_IMAGE) | _shims("fallback", _FALLBACKS)
    present = {each.name for each in image.toolchains}
    for language, support in supported().items():
        when = When.WITH_TOOLCHAIN if language in present else When.WITHOUT_TOOLCHAIN
        for shim in support.shims:
            if shim.when in (When.ALWAYS, when):
                texts |= dict.fromkeys(shim.targets, language_script(language, shim.source))
    return texts


def _shims(folder: str, scripts: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}": script(f"shims/{each}") for each, names in scripts.items() for name in names.split()}


def _asking(want: str) -> str:
    return f"#!/bin/sh\n. {FOLDER}/lib.sh\nask {want}\n"

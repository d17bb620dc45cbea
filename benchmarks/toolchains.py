"""Times one more version of each language: its image, the same release under another name, and a copy beside another.

Each language's own image is built first. What is built for a version is removed afterwards.
"""

import argparse
import os
import sys
import time
from contextlib import closing

from sealrun.ci import machine
from sealrun.ci.machine.toolchains import combined
from sealrun.config.folders import cache_folder
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.protocol import Image
from sealrun.model import regex as re
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.releases import satisfies
from sealrun.tools.host_settings import read_host_settings

VERSIONS = ("python=3.11", "node=22", "go=1.24", "rust=1.90", "ruby=3.4")


def timed(engine: DockerEngine, *toolchains: Toolchain) -> tuple[Image, float]:
    start = time.monotonic()
    image = engine.image(ImageSpec(combined(toolchains)), lambda _: None)
    return image, time.monotonic() - start


def installer_cpu(image: Image) -> str:
    log = cache_folder("image-logs") / (re.sub(r"\W", "-", image.name) + ".log")
    if found := re.search(r"CPU time: (\S+) s", log.read_text()):
        return found[1]
    sys.exit(f"{image.name} came from the engine's build cache. Name another version.")


def measure(engine: DockerEngine, language: str, version: str) -> str:
    wanted, default = (machine.toolchain(language, each, "") for each in (version, ""))
    timed(engine, default)
    had = (release for image in engine.images.all() for name, release in image.toolchains.items() if language in name)
    if any(satisfies(release, wanted.versions[0]) for release in had):
        sys.exit(f"An image has {language} {version} already. Name another version, or run `sealrun images prune`.")
    image, first = timed(engine, wanted)
    release = image.toolchains[language]
    same, respelt = timed(engine, machine.toolchain(language, release, ""))
    both, copied = timed(engine, default, wanted)
    for each in (both, same, image):
        engine.images.remove(each)
    if same.id != image.id:
        sys.exit(f"{language} {version} and {release} made two images.")
    load = os.getloadavg()[0]
    return (
        f"| {language} {release} | {installer_cpu(image)} | {first:.1f} | {respelt:.1f} | {copied:.1f} | {load:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="*", default=VERSIONS, metavar="LANGUAGE=VERSION")
    asked = parser.parse_args().versions
    print(
        "| Version | Installer's CPU | Ready | By its whole number | Beside the default | Load |\n" + "|---" * 6 + "|"
    )
    with closing(DockerEngine(read_host_settings())) as engine:
        for language, _, version in (each.partition("=") for each in asked):
            print(measure(engine, language, version), flush=True)


if __name__ == "__main__":
    main()

"""What must hold of every language's records, so that a new language learns here what it left out."""

import subprocess

import pytest

from sealrun.ci import machine
from sealrun.ci.machine.support import supported
from sealrun.ci.machine.toolchains import language_versions, series_of
from sealrun.engine.recipes import FOLDER
from sealrun.languages.registry import NAMES, records
from sealrun.languages.topics.travis import Travis
from sealrun.model.plan import ImageSpec
from sealrun.tools.installers import INSTALLERS


@pytest.mark.parametrize("language", NAMES)
def test_every_listed_series_can_be_installed(language):
    assert language in INSTALLERS, "add an Installer to tools/installers.py"
    assert (FOLDER / language / f"{language}_stack.py").is_file()
    assert language_versions()[language].default in series_of(language)
    wanted = [machine.toolchain(language, each, "") for each in series_of(language)]
    assert [each for each in wanted if machine.unavailable(each) or not machine.is_sure(each)] == []


@pytest.mark.parametrize("language", supported())
def test_a_runners_program_asks_for_its_language(language):
    files = machine.machine_for(ImageSpec()).files
    for program in supported()[language].runner_programs:
        assert any(path.endswith(f"/fallback/{program}") for path in files)
        assert machine.lacking(ImageSpec(), f"sh: 1: {program}: not found", None) == f"toolchain {language}"


@pytest.mark.parametrize("language", records("travis", Travis))
def test_travis_names_an_image_that_sealrun_stands_in_for(language):
    travis, version = records("travis", Travis)[language], series_of(language)[-1]
    assert machine.image_toolchain(f"{travis.image}:{version}") == machine.toolchain(language, version, "")


def test_the_assembled_scripts_are_valid_shell():
    full = machine.widened(ImageSpec(), "\n".join(f"toolchain {each}" for each in NAMES))
    made = [machine.machine_for(each) for each in (ImageSpec(), full)]
    files = {text.decode() for each in made for text in each.files.values() if text.startswith(b"#!/bin/sh")}
    # The stand-ins differ only in what they ask for.
    for text in (*(each for each in files if each.count("\n") > 3), *(each.start for each in made)):
        done = subprocess.run(["sh", "-n"], input=text, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr

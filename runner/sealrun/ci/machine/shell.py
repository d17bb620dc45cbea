"""Assembles the machine's shell code from the shared scripts, the languages' scripts and their records."""

import shlex
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from sealrun.ci.machine.images import is_the_jobs_own
from sealrun.ci.machine.support import language_of_package, supported
from sealrun.ci.machine.toolchains import aliases, conda_languages, language_versions, series_of
from sealrun.languages.topics.machine import FOLDER
from sealrun.model.ci import ORIGIN, WANTS
from sealrun.model.plan import ImageSpec
from sealrun.model.workspace import DOWNLOADS, HOME
from sealrun.tools.installers import part_of
from sealrun.tools.system_packages import OTHER_NAMES

_LANGUAGES = Path(__file__).parents[2] / "languages"


def script(name: str) -> str:
    return _read(Path(__file__).parent / name)


def language_script(language: str, name: str) -> str:
    return _read(_LANGUAGES / language / name)


def library(image: ImageSpec) -> str:
    """`lib.sh`, which every shim sources."""
    return "".join([_image_facts(image), _tables(), script("scripts/lib.sh"), *_of_every_language("scripts/lib.sh")])


def start_script() -> str:
    """It needs the library before it. The languages' parts run side by side, and any failure fails the whole."""
    parts = (f'(\n{each}) &\nstarted="$started $!"\n' for each in _of_every_language("scripts/start.sh"))
    return "".join([script("scripts/start.sh"), "started=\n", *parts, 'for part in $started; do wait "$part"; done\n'])


def _of_every_language(name: str) -> list[str]:
    return [language_script(each, name) for each in supported() if (_LANGUAGES / each / name).is_file()]


@cache
def _read(path: Path) -> str:
    text = path.read_text()
    for placeholder, value in _placeholders().items():
        text = text.replace(placeholder, value)
    return text


@cache
def _placeholders() -> Mapping[str, str]:
    def alternatives(patterns: Iterable[str]) -> str:
        return " | ".join(each.replace(" ", "\\ ") for each in patterns)

    records = supported().values()
    return {
        "@MACHINE@": FOLDER,
        "@CODE_RUNNERS@": alternatives(name for each in records for name in each.code_runners),
        "@TEST_COMMANDS@": alternatives(line for each in records for line in each.test_commands),
        "@INTERPRETERS@": alternatives(f"*/{name}" for each in records for name in each.interpreters),
        "@LANGUAGES@": " ".join(supported()),
    }


def _image_facts(image: ImageSpec) -> str:
    toolchains = [] if image.reference else [each for each in image.toolchains if not part_of(each.name)]
    values = {
        "MACHINE": FOLDER,
        "WANTS": WANTS,
        "ORIGIN": ORIGIN,
        "JOB_HOME": HOME,
        "CACHE": DOWNLOADS,
        "OWN_IMAGE": "" if image.reference else "1",
        "TOOLCHAINS": " ".join(f"{each.name}={each.versions[0]}" for each in toolchains),
        "PACKAGES": "" if image.reference else " ".join(image.packages),
    }
    own = {each.name: f"version={shlex.quote(each.versions[0])}" for each in toolchains if is_the_jobs_own(each)}
    variables = "".join(f"{name}={shlex.quote(value)}\n" for name, value in values.items())
    return variables + _function("job_version", own, ":")


@cache
def _tables() -> str:
    """The first lines of `lib.sh` say what each function does."""
    versions = {
        f"{language} {name}": f"version={version}"
        for language in language_versions()
        for name, version in {**aliases(language), "newest": series_of(language)[-1]}.items()
    }
    series = {language: f"echo {' '.join(series_of(language))}" for language in language_versions()}
    packages = {**OTHER_NAMES, **{name: f"@{language}" for name, language in language_of_package().items()}}
    return (
        _function("version_alias", versions, ":")
        + _function("known_series", series, ":")
        + _function("language_of_tool", {name: f"language={own}" for name, own in conda_languages().items()}, "false")
        + _function("debian_name", {name: f"echo {ours}" for name, ours in packages.items()}, 'echo "$1"')
    )


def _function(name: str, commands: Mapping[str, str], otherwise: str) -> str:
    """A shell function that runs the command which is listed for its arguments."""
    arms = "".join(f"    {shlex.quote(words)}) {command} ;;\n" for words, command in commands.items())
    return f'{name}() {{\n    case "$*" in\n{arms}    *) {otherwise} ;;\n    esac\n}}\n'

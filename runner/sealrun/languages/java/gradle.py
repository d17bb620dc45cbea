"""Gradle projects: the Java and the Gradle that they need, their downloads and their default commands.

A build script is a program, so it is only searched for what most scripts spell alike.
"""

from collections.abc import Iterator, Sequence

from sealrun.languages.java.downloads import in_copy
from sealrun.languages.java.versions import GRADLE, LENIENT_GRADLE, VERSIONS, gradle_toolchain
from sealrun.languages.topics.project import ProjectContext
from sealrun.model import regex as re
from sealrun.model.plan import Install, Toolchain
from sealrun.source.tree import Tree
from sealrun.tools.files import first, folder_of, join, relative, upwards
from sealrun.tools.jvm_builds import (
    GRADLE_SCRIPTS,
    GRADLE_SETTINGS,
    GRADLE_WRAPPER,
    gradle,
    gradle_scripts,
    in_gradle_scripts,
    wrapper_version,
)

_TOOLCHAIN = re.compile(r"""(?:JavaLanguageVersion\.of|jvmToolchain)\( *["']?([0-9]{1,2})\b""")
_RELEASE = re.compile(
    r"""(?:(?:source|target)Compatibility|options\.release)(?:\.set)?[ =("']+(?:JavaVersion\.VERSION_)?"""
    r"(?:1[._])?([0-9]{1,2})\b"
)
# A plugin that does not come with Gradle may download more as it runs.
_OTHER_PLUGIN = r"""["')] +version\b|\balias\(|\bclasspath\b *[("' ]|kotlin"""
_BUILD_FILE = re.compile(r"\.gradle(\.kts)?$|\.lockfile$|(^|/)(gradle\.properties$|gradlew$|gradle/|buildSrc/)")


def member_folders(tree: Tree, directory: str) -> list[str]:
    """The folders below it with a script, apart from builds of their own that its settings do not include."""
    if not (settings := first(tree, directory, *GRADLE_SETTINGS)):
        return []
    included = {join(directory, name) for name in re.findall(r"""includeBuild[( ]+["']([^"']+)""", tree.text(settings))}
    own = {directory, join(directory, "buildSrc"), *included}

    def is_own(folder: str) -> bool:
        return next(each for each in upwards(folder) if first(tree, each, *GRADLE_SETTINGS)) in own

    names = (*GRADLE_SCRIPTS, *GRADLE_SETTINGS)
    folders = {folder_of(path) for path in gradle_scripts(tree, directory) if path.rpartition("/")[2] in names}
    return sorted(filter(is_own, folders - {directory}))


def is_android(tree: Tree, directory: str) -> bool:
    return in_gradle_scripts(tree, directory, r"com\.android\.|plugins\.android|(?m:^android *\{)")


def toolchain(project: ProjectContext) -> Toolchain:
    if pin := project.toolchains.get(GRADLE):
        return gradle_toolchain(*pin)
    wrapper = next(filter(None, (first(project.tree, each, GRADLE_WRAPPER) for each in upwards(project.directory))), "")
    if version := wrapper_version(project.tree, wrapper):
        return gradle_toolchain(version, wrapper)
    return gradle_toolchain(LENIENT_GRADLE, "default")


def toolchain_jdks(tree: Tree, directory: str) -> list[Toolchain]:
    """The JDKs that it compiles and tests with, whichever one runs Gradle."""
    scripts = gradle_scripts(tree, directory).items()
    found = {version: path for path, text in scripts for version in _TOOLCHAIN.findall(text)}
    return [VERSIONS.pinned(version, path) for version, path in sorted(found.items())]


def releases(tree: Tree, directory: str) -> Iterator[tuple[int, str]]:
    for path, text in gradle_scripts(tree, directory).items():
        yield from ((int(each), path) for pattern in (_RELEASE, _TOOLCHAIN) for each in pattern.findall(text))


def build_command(tree: Tree, directory: str) -> str:
    return f"{gradle(tree, directory)} testClasses"


def test_command(tree: Tree, directory: str) -> str:
    return f"{gradle(tree, directory)} --no-build-cache --continue test"


def install(project: ProjectContext, others: Sequence[str]) -> Install:
    """`others` are the further commands that must then run offline. `sealrunDownload` is from sealrun's init script."""
    tree, directory = project.tree, project.directory
    download = f"{gradle(tree, directory)} -Dorg.gradle.configuration-cache=false sealrunDownload"
    locked = not in_gradle_scripts(tree, directory, r"""[:.]\+["']|latest\.(?:release|integration)""")
    has_plugins = in_gradle_scripts(tree, directory, _OTHER_PLUGIN)
    commands = [*[build_command(tree, directory)] * has_plugins, *others]
    whole = in_copy(directory, download, *(f"attempt {each}" for each in commands))
    if commands:
        return Install(whole, locked=locked)
    inputs = tuple(path for path in tree.under(directory) if _BUILD_FILE.search(relative(path, directory)))
    return Install(whole, whole, inputs, locked=locked)

"""pom.xml, Gradle's scripts and its lock files."""

from collections.abc import Iterator

from sealrun.languages.topics.manifests import LockFile, Manifests, by_pattern, folders_by_name
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of
from sealrun.tools.jvm_builds import GRADLE_SCRIPTS, GRADLE_SETTINGS
from sealrun.tools.pom import read_pom, text_at

_LOCKED = by_pattern(r"^([\w.-]+:[\w.-]+):([^=\s]+)=")
_NUMBER = r"\d[\w.+-]*"


def _artifact(tree: Tree, path: str) -> str:
    return text_at(read_pom(tree, folder_of(path)), "artifactId")


def _named_artifacts(tree: Tree, folder: str) -> Iterator[str]:
    """Its parent, dependencies and plugins."""
    for name in {(each.text or "").strip() for each in read_pom(tree, folder).iterfind("*//artifactId")}:
        yield from folders_by_name(tree, "pom.xml", _artifact).get(name, ())


MANIFESTS = Manifests(
    files=("pom.xml", *GRADLE_SCRIPTS, *GRADLE_SETTINGS),
    lock_files=(
        LockFile("gradle.lockfile", _LOCKED),
        LockFile("buildscript-gradle.lockfile", _LOCKED),
        LockFile("settings-gradle.lockfile", _LOCKED, same_format_as="gradle.lockfile"),
    ),
    generated=(".gradle/",),
    build_folders=("target", "build"),
    path_settings=("gradle.properties", ".mvn/maven.config"),
    named_dependencies=_named_artifacts,
    inherited=("pom.xml", "*.gradle", "*.gradle.kts", "gradle.properties", "gradle/", ".mvn/", "mvnw", "gradlew"),
    build_files=("pom.xml", *GRADLE_SCRIPTS),
    version_numbers={
        r"pom\.xml": rf"(?<=[vV]ersion>){_NUMBER}(?=</)",
        r"gradle\.properties": rf"(?m)(?<=^version=){_NUMBER}$",
    },
)

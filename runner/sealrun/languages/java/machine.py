"""Java on a CI machine."""

from collections.abc import Iterator, Mapping, Set

from sealrun.languages.java.gradle import toolchain_jdks
from sealrun.languages.java.versions import GRADLE, VERSIONS, gradle_toolchain
from sealrun.languages.topics.machine import CIRCLECI, FOLDER, MachineSupport, PublicImage, Shim, When
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain
from sealrun.source.tree import Tree
from sealrun.tools.jvm_builds import wrapper_version

_JDK_PROGRAMS = ("java", "javac", "jar", "javadoc", "javap", "jdeps", "jlink", "jshell", "keytool", "jarsigner")
_JDK_IMAGES = ("eclipse-temurin", "openjdk", "amazoncorretto", "sapmachine", "java")
# `images/java` has this series.
_MAVEN = "3.9"


def _implied_toolchains(tree: Tree, programs: Set[str]) -> Iterator[Toolchain]:
    """The outermost wrapper's Gradle. A step that runs another wrapper asks for that one's."""
    if "gradlew" in programs:
        wrappers = sorted(tree.named("gradle-wrapper.properties"), key=lambda path: path.count("/"))
        for path in wrappers[:1]:
            yield from (gradle_toolchain(each, path) for each in filter(None, [wrapper_version(tree, path)]))
    if not programs.isdisjoint(("gradle", "gradlew")):
        # GitHub's runner has these JDKs, and Gradle finds them there.
        yield from toolchain_jdks(tree, ".")


def _jdk_in(tag: str) -> str:
    """From a build tool's tag, such as `3.9-eclipse-temurin-21` or `8.5-jdk17`. Without one it has the newest."""
    found = re.search(r"(?:jdk|jre|temurin|corretto|sapmachine|semeru|ibmjava|graalvm(?:-community)?)-?([0-9]+)", tag)
    return found[1] if found else VERSIONS.known[-1]


def _own_version(tag: str) -> str:
    return tag.partition("-")[0] if tag[:1].isdigit() else ""


def _other_maven(tag: str) -> Mapping[str, str]:
    version = _own_version(tag)
    return {} if version in ("", "3") or version.startswith(_MAVEN) else {"maven": version}


MACHINE = MachineSupport(
    runner_programs=(*_JDK_PROGRAMS, "mvn", GRADLE),
    tools={GRADLE: GRADLE},
    dependent_programs=("mvnw", "gradlew"),
    packages=("default-jdk", "default-jdk-headless", "maven"),
    versioned_names=r"openjdk-?([0-9]+)-(?:jdk|jre)(?:-headless)?",
    dependent_recipes=(GRADLE,),
    recipes={GRADLE: gradle_toolchain},
    implied_toolchains=_implied_toolchains,
    public_images=(
        PublicImage("maven", version=_jdk_in, tools=_other_maven, programs=("java", "mvn")),
        PublicImage(
            "gradle", version=_jdk_in, tools=lambda tag: {GRADLE: _own_version(tag)}, programs=("java", GRADLE)
        ),
        *(PublicImage(name, programs=("java",)) for name in _JDK_IMAGES),
        PublicImage("openjdk", CIRCLECI),
    ),
    toolchain_env={f"JAVA_HOME_{each}_X64": f"{FOLDER}/jdk-{each}" for each in VERSIONS.known},
    offline_env={"SEALRUN_OFFLINE": "1"},
    shims=(
        Shim(
            "shims/jdk",
            tuple(f"jdk-{each}/bin/{name}" for each in VERSIONS.known for name in ("java", "javac", "javadoc", "jar")),
            When.WITH_TOOLCHAIN,
        ),
    ),
    code_runners=("java", "mvn", "mvnw", "gradle", "gradlew"),
)

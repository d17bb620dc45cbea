"""Java on Travis CI."""

from sealrun.languages.topics.travis import Defaults, Travis, TravisJob
from sealrun.tools.jvm_builds import GRADLE_SCRIPTS


def _defaults(job: TravisJob) -> Defaults:
    if any(name in job.tree for name in GRADLE_SCRIPTS):
        gradle = "./gradlew" if "gradlew" in job.tree else "gradle"
        return Defaults([f"{gradle} assemble"], [f"{gradle} check"])
    if "pom.xml" in job.tree:
        maven = "./mvnw" if "mvnw" in job.tree else "mvn"
        return Defaults([f"{maven} install -DskipTests=true -Dmaven.javadoc.skip=true -B -V"], [f"{maven} test -B"])
    return Defaults(script=["ant test"])


TRAVIS = Travis(
    names=("java", "groovy"),
    version_keys=("jdk",),
    version_variable="TRAVIS_JDK_VERSION",
    image="cimg/openjdk",
    defaults=_defaults,
    # Travis's machines have this one where the file names none.
    tags={"": "11", "default": "11"},
    prefixes=("openjdk", "oraclejdk"),
)
